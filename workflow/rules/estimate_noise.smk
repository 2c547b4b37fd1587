rule estimate_noise:
    input:
        lambda wildcards: variants_of(plan.cells[wildcards.study]),
    output:
        made=RESULTS / "noise/{study}/{tag}.csv",
    log:
        LOGS / "estimate_noise/{study}/{tag}.log",
    resources:
        **needs(FIXED["estimate_noise"]),
    params:
        script=script_of("estimate_noise"),
    message:
        "Estimating noise levels for {wildcards.study}"
    shell:
        RUN_SCRIPT
