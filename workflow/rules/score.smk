rule score:
    input:
        lambda wildcards: plan.receipts_of(study_of(wildcards)),
        lambda wildcards: variants_of(plan.cells[wildcards.study]),
    output:
        made=RESULTS / "scores/{study}/{tag}.csv",
    log:
        LOGS / "score/{study}/{tag}.log",
    resources:
        **needs(FIXED["score"]),
    params:
        script=script_of("score"),
    message:
        "Scoring {wildcards.study}"
    shell:
        RUN_SCRIPT
