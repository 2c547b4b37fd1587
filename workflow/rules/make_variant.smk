rule make_variant:
    input:
        cut_from,
    output:
        made=RESULTS / "variants/{tag}.npz",
    log:
        LOGS / "make_variant/{tag}.log",
    localrule: True
    resources:
        login_jobs=1,
        mem_mb=2000,
    params:
        script=script_of("make_variant"),
        about=lambda wildcards: f"Splitting {plan.variants[wildcards.tag][0].dataset.name}",
    message:
        "{params.about}"
    shell:
        RUN_SCRIPT
