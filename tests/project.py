"""A throwaway copy of the project, run through the real `snakemake` command."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from aleator.study.jobs.scoring import read_table
from aleator.study.store.cells import Store

ROOT = Path(__file__).resolve().parents[1]
# Copies of the publishers' files, which may not be committed.
MIRROR = ROOT.parent / "shared/mirror"
NO_MIRROR = f"needs the publishers' files, which are not in {MIRROR}"
needs_mirror = pytest.mark.skipif(not MIRROR.is_dir(), reason=NO_MIRROR)


def small_study(**changes):
    study = {
        "name": "small",
        "cases": [{"dataset": "concrete_rounded", "sizes": [50]}],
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
        shutil.copy(ROOT / "tests/faulty_models.py", folder)
        (folder / "resources").symlink_to(ROOT / "resources")
        (folder / "slurm").symlink_to((ROOT / "slurm").readlink())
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

    def call(self, command, succeeds=True, **options):
        before = self.stored()
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
            **options,
        )
        assert (done.returncode == 0) == succeeds, done.stdout
        trained = {key for key, time in self.stored().items() if before.get(key) != time}
        return Run(done.returncode, done.stdout, trained)

    def aleator(self, *arguments, succeeds=True):
        return self.call([sys.executable, "-m", "aleator", *arguments], succeeds).output

    @contextmanager
    def start(self, command):
        """In the background, with its output in a file. It does not outlive the block."""
        with (self.folder / "background.log").open("a") as log:
            process = subprocess.Popen(
                command, cwd=self.folder, env=self.environment, stdout=log, stderr=log
            )
        try:
            yield process
        finally:
            process.kill()
            process.wait()

    def described(self, keys=None):
        store = Store(self.results)
        return sorted(store.read(key)[0].cell for key in (self.stored() if keys is None else keys))

    def train(self):
        """The descriptions of the cells that a run trains."""
        return self.described(self.run("cells").trained)

    def scores(self):
        return read_table(self.results / "scores.csv")

    def score(self):
        """A study's scores, without the time that its report takes."""
        self.run("--until", "score")
        newest = max(self.results.glob("scores/*/*.csv"), key=lambda path: path.stat().st_mtime)
        return read_table(newest)

    def report(self):
        return (self.results / "report.html").read_text()
