rule search_architecture:
    input:
        lambda wildcards: plan.variants_path(plan.architecture_variant.dataset),
    output:
        RESULTS / "architecture/{tag}.yaml",
    log:
        LOGS / "search_architecture/{tag}.log",
    resources:
        **needs(FIXED["search_architecture"]),
    message:
        "Searching for an architecture, into {output}"
    shell:
        run_script("search_architecture")


rule architecture:
    """Optional: the layers that score best on validation rows."""
    input:
        lambda wildcards: plan.architecture_path,
