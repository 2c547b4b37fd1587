rule regrid:
    input:
        piece_from,
    output:
        RESULTS / "pieces/regrid/{tag}.npz",
    log:
        LOGS / "regrid/{tag}.log",
    resources:
        **needs(FIXED["regrid"]),
    params:
        command=lambda wildcards: command("make_piece"),
    message:
        "Regridding {input}"
    shell:
        "{params.command:q} {output[0]:q} > {log:q} 2>&1"


rule generate:
    output:
        RESULTS / "pieces/generate/{tag}.npz",
    log:
        LOGS / "generate/{tag}.log",
    resources:
        **needs(FIXED["generate"]),
    params:
        command=lambda wildcards: command("make_piece"),
    message:
        "Computing a lot of laminate specimens"
    shell:
        "{params.command:q} {output[0]:q} > {log:q} 2>&1"
