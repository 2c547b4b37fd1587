rule notebook:
    input:
        lambda wildcards: [plan.scores_path(each) for each in plan.shown_in(study_of(wildcards))],
        lambda wildcards: [plan.noise_path(each) for each in plan.shown_in(study_of(wildcards))],
    output:
        made=RESULTS / "notebooks/{study}/{tag}.ipynb",
    log:
        LOGS / "notebook/{study}/{tag}.log",
    localrule: True
    resources:
        login_jobs=1,
        mem_mb=3000,
    params:
        script=script_of("run_notebook"),
    message:
        "Running the notebook of {wildcards.study}"
    shell:
        RUN_SCRIPT
