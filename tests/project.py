"""A throwaway copy of the project, run through the real `snakemake` command."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import yaml

ROOT = Path(__file__).resolve().parents[1]


def small_study(**changes):
    study = {
        "name": "small",
        "cases": [{"dataset": "airfoil", "sizes": [50]}],
        "models": ["constant", "bayesian_ridge"],
        "seeds": 2,
    }
    return study | changes


@dataclass
class Run:
    code: int
    output: str
    trained: set


@dataclass
class Project:
    folder: Path

    @classmethod
    def create(cls, folder):
        for part in ("src", "workflow", "scripts", "config", "reports"):
            shutil.copytree(ROOT / part, folder / part)
        (folder / "resources").symlink_to(ROOT / "resources")
        return cls(folder)

    @property
    def results(self):
        return self.folder / "results"

    @property
    def environment(self):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        return os.environ | {"PYTHONPATH": str(self.folder / "src"), "PATH": path}

    def configure(self, *studies, **config):
        text = yaml.safe_dump({"studies": list(studies)} | config, sort_keys=False)
        (self.folder / "run.yaml").write_text(text)

    def edit(self, path, old, new):
        file = self.folder / path
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def stored(self):
        return {p.stem: p.stat().st_mtime_ns for p in self.results.glob("store/*/[!.]*.npz")}

    def command(self, *arguments, config="run.yaml"):
        return ["snakemake", *arguments, "--cores", "2", "--configfile", config]

    def run(self, *arguments, config="run.yaml", succeeds=True):
        return self.call(self.command(*arguments, config=config), succeeds)

    def call(self, command, succeeds=True):
        before = self.stored()
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        assert (done.returncode == 0) == succeeds, done.stdout
        trained = {key for key, time in self.stored().items() if before.get(key) != time}
        return Run(done.returncode, done.stdout, trained)

    def train(self):
        """The descriptions of the cells that a run trains."""
        from aleator.study.store import Store

        return sorted(Store(self.results).read(key)[0].cell for key in self.run("cells").trained)

    def scores(self):
        return pd.read_csv(self.results / "scores.csv", converters={"omitted": str})

    def report(self):
        return (self.results / "report.html").read_text()
