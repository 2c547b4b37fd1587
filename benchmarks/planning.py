"""Time, memory and jobs of planning config/paper.yaml, and the same with ten times the seeds.

Targets: under 15 s and 1,500 jobs, and at most ten times the cost for ten times the seeds.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from aleator.core.locations import ROOT
from aleator.study.config.files import load_config
from aleator.study.planning.plan import Plan

paper = load_config([ROOT / "config/paper.yaml"])
for factor in (1, 10):
    studies = [
        s.model_copy(update={"seeds": tuple(range(factor * len(s.seeds)))}) for s in paper.studies
    ]
    config = paper.model_copy(update={"studies": tuple(studies)})
    with tempfile.TemporaryDirectory() as folder, Path(folder, "output").open("w+") as output:
        Path(folder, "run.json").write_text(config.model_dump_json())
        command = [sys.executable, "-m", "snakemake", "--dry-run", "--quiet", "rules"]
        command += ["--snakefile", str(ROOT / "workflow/Snakefile"), "--configfile", "run.json"]
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        _, code, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        text = output.read()
    if code:
        sys.exit(text)
    jobs = re.findall(r"^total +(\d+)", text, re.M)[0]
    cells = sum(len(batch.cells) for batch in Plan(config).batches.values())
    megabytes = usage.ru_maxrss // 1024
    print(f"seeds × {factor}: {cells} cells, {jobs} jobs, {seconds:.1f} s, {megabytes} MB")
