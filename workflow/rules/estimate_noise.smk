rule estimate_noise:
    input:
        lambda wildcards: variants_of(plan.cells[wildcards.study]),
    output:
        RESULTS / "noise/{study}/{tag}.csv",
    log:
        LOGS / "estimate_noise/{study}/{tag}.log",
    resources:
        **needs(FIXED["estimate_noise"]),
    message:
        "Estimating noise levels for {wildcards.study}"
    shell:
        run_script("estimate_noise")
