rule prepare:
    input:
        prepared_from,
    output:
        made=RESULTS / "data/{tag}.npz",
    log:
        LOGS / "prepare/{tag}.log",
    localrule: True
    resources:
        login_jobs=1,
        mem_mb=2000,
    params:
        script=script_of("prepare"),
        about=lambda wildcards: f"Preparing {plan.datasets[wildcards.tag].name}",
    message:
        "{params.about}"
    shell:
        RUN_SCRIPT
