"""Choosing a network's layers by Bayesian optimisation (Winsorization paper, section 4.2)."""

from copy import deepcopy
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from aleator.core.errors import DivergedError, InputError
from aleator.core.files import write_text
from aleator.data.table import RowSets
from aleator.models.registry import build
from aleator.study.config.schema import Architecture
from aleator.study.jobs.preparing import read_variants
from aleator.study.planning.plan import Plan
from aleator.study.store.predictions import fit_variants


def search(rows: RowSets, space: Architecture, device: str = "cpu") -> dict[str, Any]:
    """The widths with the lowest validation NLL, and every trial. Test rows are never read."""
    if not find_spec("optuna"):
        raise InputError("The architecture search needs Optuna: pip install '.[search]'.")
    import optuna

    seen = {use: rows[use] for use in ("training", "validation")}

    def validation_nll(trial: optuna.Trial) -> float:
        depth = trial.suggest_int("layers", *space.layers)
        # Every trial draws every width, as the sampler's GP needs one fixed space.
        widths = [
            trial.suggest_int(f"width {i}", *space.widths, log=True) for i in range(space.layers[1])
        ]
        trial.set_user_attr("hidden", widths[:depth])
        model = build(space.model, space.settings | {"hidden": widths[:depth]}, device)
        (fitted,) = fit_variants(model, [seen], [space.seed])
        try:
            return float(
                -np.mean(fitted.predict(seen["validation"].x).log_prob(seen["validation"].y))
            )
        except DivergedError:
            raise optuna.TrialPruned from None

    # After a few random trials, each maximises the (log) expected improvement under a GP.
    sampler = optuna.samplers.GPSampler(seed=space.seed, n_startup_trials=max(2, space.trials // 4))
    study = optuna.create_study(sampler=sampler)
    study.optimize(validation_nll, n_trials=space.trials)
    trials = [
        t.user_attrs | {"validation_nll": t.value} for t in study.trials if t.value is not None
    ]
    if not trials:
        raise DivergedError("Every trial diverged. Lower architecture.settings.learning_rate.")
    return deepcopy(min(trials, key=lambda trial: trial["validation_nll"])) | {"trials": trials}


def write_search(plan: Plan, path: Path) -> None:
    variant, space = plan.architecture_variant, plan.config.architecture
    assert variant is not None
    assert space is not None
    (rows,) = read_variants([variant], plan.variants_path(variant.dataset))
    write_text(
        path, yaml.safe_dump(search(rows, space, plan.config.device), default_flow_style=None)
    )
