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
        about=lambda wildcards: f"Splitting {plan.variants[wildcards.tag][0].dataset.name}",
    message:
        "{params.about}"
    shell:
        run_script("make_variant")
