rule prepare:
    input:
        prepared_from,
    output:
        RESULTS / "data/{tag}.npz",
    log:
        LOGS / "prepare/{tag}.log",
    localrule: True
    resources:
        login_jobs=1,
        mem_mb=2000,
    params:
        about=lambda wildcards: f"Preparing {plan.datasets[wildcards.tag].name}",
    message:
        "{params.about}"
    shell:
        run_script("prepare")
