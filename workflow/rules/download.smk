rule download:
    output:
        made=RESULTS / "downloads/{file}",
    log:
        LOGS / "download/{file}.log",
    localrule: True
    threads: lambda wildcards: 0 if is_queued(wildcards) else 1
    resources:
        era5_requests=lambda wildcards: int(is_queued(wildcards)),
        login_jobs=lambda wildcards: int(not is_queued(wildcards)),
    params:
        script=script_of("download"),
        about=lambda wildcards: f"Fetching {plan.downloads[wildcards.file].name}",
    message:
        "{params.about}"
    shell:
        RUN_SCRIPT
