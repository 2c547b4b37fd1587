rule report:
    input:
        [plan.notebook_path(study) for study in plan.reported],
        [plan.scores_path(study) for study in plan.scored],
    output:
        plan.stamp_path,
        # Marked so that Snakemake does not delete them first, with their permissions.
        report(update(str(RESULTS / "report.html")), category="Results"),
        report(update(str(RESULTS / "scores.csv")), category="Results"),
    log:
        LOGS / f"report/{plan.stamp_path.name}.log",
    localrule: True
    resources:
        login_jobs=1,
        mem_mb=2000,
    message:
        "Writing the report"
    shell:
        run_script("report")
