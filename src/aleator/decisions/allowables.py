"""One condition's line in a table of basis values: its statistics, and what limits its values."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from aleator.core.observations import Observations
from aleator.decisions.handbook import Anova, normal_bound
from aleator.decisions.tolerance import CONTENT_OF_BASIS, ENOUGH_FOR_A, ENOUGH_FOR_B

# CMH-17 asks for so many batches, and judges batches and single specimens at these levels.
_ENOUGH_BATCHES, _BATCH_LEVEL, _OUTLIER_LEVEL = 3, 0.025, 0.05


def describe(rows: Observations) -> dict[str, Any]:
    """The formulas, the mean and the scatter take measured values, and are NaN with any other."""
    batches = 1 if rows.groups is None else len(np.unique(rows.groups))
    is_measured = not rows.sides.any()
    has_scatter = is_measured and len(rows) > 1
    line = {
        "n": len(rows),
        "batches": batches,
        "mean": rows.y.mean() if is_measured else np.nan,
        "std": rows.y.std(ddof=1) if has_scatter else np.nan,
        "note": _limits(rows, batches),
    }
    methods = {"normal": replace(rows, groups=None), "anova": rows if Anova.of(rows) else None}
    return line | {
        f"{basis.lower()}_{method}": (
            normal_bound(given, content, 0.95, 1) if given and has_scatter else np.nan
        )
        for method, given in methods.items()
        for basis, content in CONTENT_OF_BASIS.items()
    }


def _limits(rows: Observations, batches: int) -> str:
    found, measured = [], rows[rows.sides == 0]
    if (anova := Anova.of(measured)) and anova.between:
        free = anova.batches - 1, len(measured) - anova.batches
        if anova.between > stats.f.isf(_BATCH_LEVEL, *free) * anova.within:
            found.append("the batches differ")
    if (count := len(measured)) > 2 and np.ptp(y := measured.y):
        # Grubbs's test, which the handbook calls the maximum normed residual.
        t = stats.t.isf(_OUTLIER_LEVEL / (2 * count), count - 2)
        furthest = (count - 1) * t / np.sqrt(count * (count - 2 + t**2))
        if y.mean() - y.min() > furthest * y.std(ddof=1):
            found.append(f"one specimen is low, at {y.min():.4g}")
    if count < ENOUGH_FOR_B:
        found.append(f"too few measured specimens: {count} of {ENOUGH_FOR_B}")
    if batches < _ENOUGH_BATCHES:
        found.append(f"too few batches: {batches} of {_ENOUGH_BATCHES}")
    if not found and count < ENOUGH_FOR_A:
        found.append(f"only the scatter, though an A-basis wants {ENOUGH_FOR_A} specimens")
    text = "; ".join(found) or "only the scatter"
    return f"{text[0].upper()}{text[1:]}."
