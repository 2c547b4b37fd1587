from aleator.study import resources as cost


rule train:
    input:
        lambda wildcards: variants_of(batch_of(wildcards).cells),
    output:
        RESULTS / "receipts/{tag}.json",
    log:
        LOGS / "train/{tag}.log",
    threads: plan.config.jobs.threads
    resources:
        **needs(
            lambda wildcards: cost.megabytes(batch_of(wildcards), plan.config.jobs.stack_cells),
            lambda wildcards: cost.minutes(batch_of(wildcards)),
            gpu=lambda wildcards: batch_of(wildcards).takes_gpu,
        ),
    params:
        command=lambda wildcards: command("train"),
        about=lambda wildcards: f"Training {batch_of(wildcards)}",
    message:
        "{params.about}"
    shell:
        "{params.command:q} {output[0]:q} > {log:q} 2>&1"
