rule regrid:
    input:
        piece_from,
    output:
        made=RESULTS / "pieces/regrid/{tag}.npz",
    log:
        LOGS / "regrid/{tag}.log",
    resources:
        **needs(FIXED["regrid"]),
    params:
        script=script_of("make_piece"),
    message:
        "Regridding {input}"
    shell:
        RUN_SCRIPT


rule generate:
    output:
        made=RESULTS / "pieces/generate/{tag}.npz",
    log:
        LOGS / "generate/{tag}.log",
    resources:
        **needs(FIXED["generate"]),
    params:
        script=script_of("make_piece"),
    message:
        "Computing a lot of laminate specimens"
    shell:
        RUN_SCRIPT
