rule make_variant:
    input:
        cut_from,
    output:
        RESULTS / "variants/{tag}.npz",
    log:
        LOGS / "make_variant/{tag}.log",
    localrule: True
    resources:
        login_jobs=1,
        mem_mb=2000,
    params:
        command=lambda wildcards: command("make_variant"),
        about=lambda wildcards: f"Splitting {plan.variants[wildcards.tag][0].dataset.name}",
    message:
        "{params.about}"
    shell:
        "{params.command:q} {output[0]:q} > {log:q} 2>&1"
