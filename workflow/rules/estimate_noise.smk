rule estimate_noise:
    input:
        lambda wildcards: variants_of(plan.cells[wildcards.study]),
    output:
        RESULTS / "noise/{study}/{tag}.csv",
    log:
        LOGS / "estimate_noise/{study}/{tag}.log",
    resources:
        **needs(FIXED["estimate_noise"]),
    params:
        command=lambda wildcards: command("estimate_noise"),
        about="Estimating noise levels for {study}",
    message:
        "{params.about}"
    shell:
        "{params.command:q} {output[0]:q} > {log:q} 2>&1"
