"""A user's own models that stall or crash on cue. Each test project has a copy of this file."""

import os
import time
from pathlib import Path

import numpy as np

from aleator import Predictive
from aleator.core.files import atomic
from aleator.models.interface import Fit, SequentialModel


class Mean(SequentialModel):
    def before_fit(self, seed):
        pass

    def fit_one(self, task):
        self.before_fit(task.seed)
        return Fit({"mean": np.array(task.y.mean()), "variance": np.array(task.y.var())})

    def predictor(self, state):
        return lambda x: Predictive.gaussian(np.full(len(x), state["mean"]), state["variance"])


class Held(Mean):
    """Waits at seed 2 while the file `hold` exists, with its process id in the file `pid`."""

    def before_fit(self, seed):
        while seed == 2 and Path("hold").exists():
            Path("pid.new").write_text(str(os.getpid()))
            Path("pid.new").replace("pid")
            self.wait()

    def wait(self):
        time.sleep(0.1)


class HeldWhileWriting(Held):
    def wait(self):
        with atomic(Path("held")) as partial:
            partial.touch()
            time.sleep(1)


class Crashing(Mean):
    """Fails at seed 1 while the file `broken` exists."""

    def before_fit(self, seed):
        if seed == 1 and Path("broken").exists():
            raise RuntimeError("<out of luck>")
