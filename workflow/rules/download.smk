rule download:
    output:
        RESULTS / "downloads/{file}",
    log:
        LOGS / "download/{file}.log",
    localrule: True
    resources:
        **needs(1000, 60),
    params:
        command=lambda wildcards: command("download"),
        about=lambda wildcards: f"Fetching {plan.downloads[wildcards.file].name}",
    message:
        "{params.about}"
    shell:
        "{params.command:q} {output[0]:q} > {log:q} 2>&1"
