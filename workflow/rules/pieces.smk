rule regrid:
    input:
        piece_from,
    output:
        RESULTS / "pieces/regrid/{tag}.npz",
    log:
        LOGS / "regrid/{tag}.log",
    resources:
        **needs(FIXED["regrid"]),
    message:
        "Regridding {input}"
    shell:
        run_script("make_piece")


rule generate:
    output:
        RESULTS / "pieces/generate/{tag}.npz",
    log:
        LOGS / "generate/{tag}.log",
    resources:
        **needs(FIXED["generate"]),
    message:
        "Computing a lot of laminate specimens"
    shell:
        run_script("make_piece")
