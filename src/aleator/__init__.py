"""Regression with error bars, and a benchmark that says whose error bars to trust."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aleator.distributions.predictive import Predictive
    from aleator.estimator import Regressor, load
    from aleator.head import HVBLLHead
    from aleator.noise import estimate_noise
    from aleator.scorers import predict_distribution, scorer
    from aleator.study.jobs.stored import predictions
    from aleator.transforms.winsorizer import Winsorizer

__version__ = "0.1.0"
__all__ = [
    "HVBLLHead",
    "Predictive",
    "Regressor",
    "Winsorizer",
    "estimate_noise",
    "load",
    "predict_distribution",
    "predictions",
    "scorer",
]

# Imported on first use: every cluster job plans the study again, and must not wait for torch.
_HOMES = {
    "HVBLLHead": "aleator.head",
    "Predictive": "aleator.distributions.predictive",
    "Regressor": "aleator.estimator",
    "Winsorizer": "aleator.transforms.winsorizer",
    "load": "aleator.estimator",
    "estimate_noise": "aleator.noise",
    "predict_distribution": "aleator.scorers",
    "scorer": "aleator.scorers",
    "predictions": "aleator.study.jobs.stored",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'aleator' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
