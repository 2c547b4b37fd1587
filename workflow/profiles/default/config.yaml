# Snakemake reads this for every run, and it wins over --profile. Keep to what suits any machine.

# Paths carry a hash of settings, data and code, so the other triggers would only repeat work.
rerun-triggers: mtime
keep-going: true
rerun-incomplete: true
show-failed-logs: true
scheduler: greedy
quiet: [host, reason]
