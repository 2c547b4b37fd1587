"""The compact model as one HTML page. `reports/calculator.js` does its sums."""

from typing import Any

import jinja2
import numpy as np
from scipy.special import ndtri

from aleator.core.locations import ROOT
from aleator.decisions.tolerance import Tolerance, pile_doubt
from aleator.fitting import compact
from aleator.fitting.compact import CompactModel
from aleator.fitting.table import FittedTable
from aleator.fitting.trend.ordering import SCORES, WEIGHTS, Trend, pile_signs
from aleator.transforms.columns import Column, positions


def calculator_page(table: FittedTable, models: dict[str, CompactModel], title: str) -> str:
    first = next(iter(models.values()))
    columns = table.used_columns
    inputs = positions(columns)
    fields = [_field(column, inputs[column.name], first) for column in columns]
    targets = [_target(name, model) for name, model in models.items()]
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ROOT / "reports"), autoescape=True
    )
    page = templates.get_template("calculator.html")
    return page.render(title=title, fields=fields, targets=targets)


def _field(column: Column, inputs: np.ndarray, model: CompactModel) -> dict[str, Any]:
    """It starts at the column's mean, or at its most common label."""
    ramps = model.network.ramps
    rising = [(ramps.column == i) & (ramps.slope > 0) for i in inputs]
    means = [
        ramps.start[at].min() + (ramps.at_gap[at] / ramps.slope[at]).sum()
        if at.any()
        else column.low
        for at in rising
    ]
    return {
        "name": column.name,
        "kind": column.kind,
        "low": column.low,
        "high": column.high,
        "labels": list(column.spelt or column.categories),
        "start": int(np.argmax(means)) if column.kind == "text" else float(means[0]),
        "blankIsGap": column.blank_is_gap,
        "takesUnknown": model.allows_for_unknown(inputs),
    }


def _target(name: str, model: CompactModel) -> dict[str, Any]:
    network, basis, cautions = model.network, None, []
    if model.extent and model.depths is not None:
        basis = {
            "logShares": np.log(compact.SHARES),
            "output": compact.DEPTHS.start + compact.BASIS_OF_SHARE,
            "factors": model.depth_factors(0.95, 1),
            "doubt": pile_doubt(model.extent, 0.95),
        }
        tolerance = Tolerance(model, 0.9, 0.95, "lower", None)
        cautions = list(tolerance.cautions(np.empty((0, len(model.extent.low))), np.empty(0)))
    numbers = {
        "ramps": network.ramps._asdict(),
        "layers": network.layers,
        "line": network.line,
        "origin": network.origin,
        "unit": network.unit,
        "link": model.link._asdict(),
        "piles": model.piles,
        "taught": model.taught,
        "reins": model.reins,
        "basis": basis,
        "trend": model.trend and _trend(model.trend, model),
        "steps": model.steps and model.steps._asdict() | {"ends": model.steps.ends},
        "error": model.error,
        "measured": model.extent.measured if model.extent else [-np.inf, np.inf],
    }
    return {"name": name, "cautions": cautions, "numbers": _plain(numbers)}


def _trend(trend: Trend, model: CompactModel) -> dict[str, Any]:
    return vars(trend) | {
        "index": trend.index._asdict(),
        "scores": SCORES,
        "shares": WEIGHTS,
        "pileSigns": pile_signs(model.piles, model.link),
        "basisScore": float(ndtri(0.05)),
    }


def _plain(value: Any) -> Any:
    """For JSON. Single precision keeps its short decimal form."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, np.ndarray):
        return (value.astype(str).astype(float) if value.dtype == np.float32 else value).tolist()
    return value
