# snakemake --profile slurm. Your account, partitions and GPU type go in config/cluster.yaml.
executor: slurm
jobs: 100
# On the login node: light steps at a time, and requests that wait in ERA5's queue. Snakemake has
# five threads for both.
resources: {login_jobs: 2, era5_requests: 3}
# Each retry doubles the memory, and the time up to cluster.max_minutes.
retries: 2
latency-wait: 60
# Unlike sacct, squeue needs no accounting database.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
