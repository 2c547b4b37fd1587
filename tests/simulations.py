"""The simulations in `benchmarks`, for tests that run a few seeds of them."""

import runpy
from types import SimpleNamespace

from project import ROOT


def benchmark(name):
    return SimpleNamespace(**runpy.run_path(ROOT / "benchmarks" / f"{name}.py"))
