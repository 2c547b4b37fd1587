rule search_architecture:
    input:
        lambda wildcards: plan.variants_path(plan.architecture_variant.dataset),
    output:
        made=RESULTS / "architecture/{tag}.yaml",
    log:
        LOGS / "search_architecture/{tag}.log",
    resources:
        **needs(FIXED["search_architecture"]),
    params:
        script=script_of("search_architecture"),
    message:
        "Searching for an architecture, into {output.made}"
    shell:
        RUN_SCRIPT


rule architecture:
    """Optional: the layers that score best on validation rows."""
    input:
        lambda wildcards: plan.architecture_path,
