"""The failure index around the hole, and the safety margin that a model predicts."""

import numpy as np
import pandas as pd
from matplotlib.patches import Circle
from scipy.stats import binomtest

from aleator.data.sets.laminate.failure import MODES
from aleator.report.page import theme
from aleator.report.page.blocks import Block, figure, percent
from aleator.report.results import StudyResults

_RELIABILITY = 0.95


def failure_map(results: StudyResults) -> Block:
    extras = results.table(results.showcase("hvbll")["key"]).extras
    (x, y, radius), indexes = extras["hole"], extras["indexes"]
    fields = {"Fibre failure": indexes[:2].max(axis=0), "Matrix failure": indexes[2:].max(axis=0)}
    drawing, axes = theme.panels(2, height=4, sharey=True)
    levels = np.linspace(0, indexes.max(), 21)
    for ax, (title, values) in zip(axes, fields.items(), strict=True):
        contours = ax.tricontourf(
            extras["points"][0], extras["points"][1], values, levels=levels, cmap="magma_r"
        )
        ax.add_patch(Circle((x, y), radius, facecolor="white", edgecolor=theme.INK, linewidth=0.5))
        ax.set(title=title, xlabel="x (mm)", ylabel="y (mm)", aspect="equal", ylim=(y - 28, y + 28))
        ax.grid(False)
    drawing.colorbar(contours, ax=axes, label="Failure index", format="%.2f")
    return figure(
        drawing,
        "The failure index around the hole of one regenerated specimen (as Fig. 7 of the HVBLL "
        f"paper), in its worst ply. The load is along y. The target is the largest value, here "
        f"{indexes.max():.2f} in {MODES[indexes.max(axis=1).argmax()]}; failure starts at 1.",
    )


def margin_map(results: StudyResults) -> Block:
    row = results.showcase("auto")
    p, table = results.predictive(row["key"], "grid"), results.table(row["key"])
    position, radius = table.extras["grid"].T
    margins = {f"Safety margin by {row['label']}": 1 / p.quantile(_RELIABILITY) - 1}
    if "simulated" in table.extras:
        limit = np.quantile(table.extras["simulated"], _RELIABILITY, axis=0)
        margins["Safety margin by the simulator"] = 1 / limit - 1
    reach = max(abs(margin).max() for margin in margins.values())
    fields = {
        "Mean failure index": (p.mean, "magma_r", 12),
        "Noise s.d. from the layup": (np.sqrt(p.aleatoric_variance), "viridis", 12),
    } | {title: (m, "RdBu", np.linspace(-reach, reach, 17)) for title, m in margins.items()}
    drawing, axes = theme.panels(len(fields), 4 - len(margins), height=2.7, sharey=True)
    for ax, (title, (values, colours, levels)) in zip(axes, fields.items(), strict=True):
        contours = ax.tricontourf(position, radius, values, levels, cmap=colours)
        drawing.colorbar(contours, format="%.2f")
        ax.set(title=title, xlabel=table.inputs[0])
        ax.locator_params("x", nbins=4)
        ax.grid(False)
        if title in margins and values.min() < 0 < values.max():
            ax.tricontour(position, radius, values, [0], colors=theme.INK)
    drawing.supylabel(table.inputs[1], fontsize="medium")
    unsafe = [percent((margin < 0).mean()) for margin in margins.values()]
    simulator = (
        f", and for {unsafe[1]} by the simulator's {len(table.extras['simulated'])} layups"
        if "simulated" in table.extras
        else " (the simulator's own map needs at least 2,000 specimens)"
    )
    return figure(
        drawing,
        f"What {row['label']} predicts over the design space, from {row['n_samples']:,} specimens. "
        "The margin is the share by which the load could rise before 5 % of layups start to fail, "
        f"and a black line marks zero. It is negative for {unsafe[0]} of the designs{simulator}. "
        + _check(results, row),
    )


def _check(results: StudyResults, shown: pd.Series) -> str:
    """How many test specimens exceed the 95 % quantile, over all seeds of this model and size."""
    scores, passed = results.scores, []
    alike = (scores["label"] == shown["label"]) & (scores["n_samples"] == shown["n_samples"])
    for key in scores.loc[alike, "key"]:
        test, p = results.rows(key)["untouched"], results.predictive(key, "untouched")
        passed.append(pd.Series(test.y > p.quantile(_RELIABILITY), test.positions))
    specimens = pd.concat(passed).groupby(level=0).mean()
    low, high = binomtest(round(specimens.sum()), len(specimens)).proportion_ci()
    verdict = ", so the map is not safe to use" if low > 1 - _RELIABILITY else ""
    return (
        f"Of {len(specimens):,} specimens that the model had not seen, "
        f"{percent(specimens.mean(), 1)} exceed the failure index that it says 5 % will (95 % "
        f"interval {percent(low, 1)} to {percent(high, 1)}){verdict}."
    )
