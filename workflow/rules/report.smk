rule report:
    input:
        [plan.notebook_path(study) for study in plan.reported],
        [plan.scores_path(study) for study in plan.scored],
    output:
        made=plan.stamp_path,
        # Marked so that Snakemake does not delete them first, with their permissions.
        page=report(update(str(RESULTS / "report.html")), category="Results"),
        scores=report(update(str(RESULTS / "scores.csv")), category="Results"),
    log:
        LOGS / f"report/{plan.stamp_path.name}.log",
    localrule: True
    resources:
        login_jobs=1,
        mem_mb=2000,
    params:
        script=script_of("report"),
    message:
        "Writing the report"
    shell:
        RUN_SCRIPT
