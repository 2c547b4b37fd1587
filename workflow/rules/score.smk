rule score:
    input:
        lambda wildcards: plan.receipts_of(study_of(wildcards)),
        # Cells of older code are checked against the rows that they would get now.
        lambda wildcards: variants_of(cell for cell in plan.cells[wildcards.study] if cell.older),
    output:
        RESULTS / "scores/{study}/{tag}.csv",
    log:
        LOGS / "score/{study}/{tag}.log",
    resources:
        **needs(2000, 60),
    params:
        command=lambda wildcards: command("score"),
        about="Scoring {study}",
    message:
        "{params.about}"
    shell:
        "{params.command:q} {output[0]:q} > {log:q} 2>&1"
