rule train:
    input:
        lambda wildcards: variants_of(batch_of(wildcards).cells),
        lambda wildcards: [ancient(path) for path in batch_of(wildcards).weights],
    output:
        made=RESULTS / "receipts/{tag}.json",
    log:
        LOGS / "train/{tag}.log",
    threads: plan.config.jobs.threads
    resources:
        **needs(lambda wildcards: training_request(wildcards.tag)),
        local_gpus=lambda wildcards: int(batch_of(wildcards).takes_gpu),
        try_number=lambda wildcards, attempt: attempt,
    params:
        script=script_of("train"),
        about=lambda wildcards: f"Training {batch_of(wildcards)}",
    message:
        "{params.about}"
    shell:
        "{params.script:q} {output.made:q} {resources.try_number} > {log:q} 2>&1"
