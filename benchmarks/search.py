"""Run the search for defaults, and write each trial's mean test NLL to docs/results/search.csv."""

import argparse
import json
import subprocess
import sys

from aleator.core.locations import ROOT
from aleator.study.config.files import parse_config, read_yaml
from aleator.study.jobs.scoring import score_study
from aleator.study.planning.plan import Plan

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--mirror", action="append", default=[], help="a folder with the UCI files")
mirrors = parser.parse_args().mirror

config = ROOT / "config/search.yaml"
command = [sys.executable, "-m", "snakemake", "cells", "--cores", "all", "--configfile", config]
subprocess.run([*command, "--config", f"mirrors={json.dumps(mirrors)}"], check=True)

plan = Plan(parse_config(read_yaml(config) | {"mirrors": mirrors}))
scores = score_study(plan, plan.studies["search"])
trials = scores.groupby(["model", "label"], as_index=False).agg(
    cells=("nll", "count"), nll=("nll", "mean"), coverage_90=("coverage_90", "mean")
)
trials = trials.sort_values(["model", "nll"])
trials.to_csv(ROOT / "docs/results/search.csv", index=False, float_format="%.4f")
print(trials.groupby("model").head(1).to_string(index=False))
