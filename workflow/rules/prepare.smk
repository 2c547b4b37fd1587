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
        command=lambda wildcards: command("prepare"),
        about=lambda wildcards: f"Preparing {plan.datasets[wildcards.tag].name}",
    message:
        "{params.about}"
    shell:
        "{params.command:q} {output[0]:q} > {log:q} 2>&1"
