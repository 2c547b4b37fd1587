from aleator.study import resources as cost


rule train:
    input:
        lambda wildcards: variants_of(batch_of(wildcards).cells),
    output:
        RESULTS / "receipts/{tag}.json",
    log:
        LOGS / "train/{tag}.log",
    resources:
        mem_mb=lambda wildcards, attempt: cost.megabytes(
            batch_of(wildcards), plan.config.jobs.stack_cells, attempt
        ),
        runtime=lambda wildcards, attempt: cost.minutes(batch_of(wildcards), attempt),
    params:
        command=lambda wildcards: command("train"),
        about=lambda wildcards: f"Training {batch_of(wildcards)}",
    message:
        "{params.about}"
    shell:
        "{params.command:q} {output[0]:q} > {log:q} 2>&1"
