rule train:
    input:
        lambda wildcards: variants_of(batch_of(wildcards).cells),
    output:
        RESULTS / "receipts/{tag}.json",
    log:
        LOGS / "train/{tag}.log",
    threads: plan.config.jobs.threads
    resources:
        **needs(lambda wildcards: training_request(wildcards.tag)),
        local_gpus=lambda wildcards: int(batch_of(wildcards).takes_gpu),
        try_number=lambda wildcards, attempt: attempt,
    params:
        about=lambda wildcards: f"Training {batch_of(wildcards)}",
    message:
        "{params.about}"
    shell:
        "ALEATOR_ATTEMPT={resources.try_number} " + run_script("train")
