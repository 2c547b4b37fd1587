"""The failure index around the hole, and the safety margin that a model predicts."""

import numpy as np
from matplotlib.patches import Circle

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
    row = results.showcase("hvbll")
    p, table = results.predictive(row["key"], "grid"), results.table(row["key"])
    position, radius = table.extras["grid"].T
    margin = 1 / p.quantile(_RELIABILITY) - 1
    fields = {
        "Mean failure index": (p.mean, "magma_r", {}),
        "Noise s.d. from the layup": (np.sqrt(p.aleatoric_variance), "viridis", {}),
        "Safety margin": (margin, "RdBu", {"vmin": -abs(margin).max(), "vmax": abs(margin).max()}),
    }
    drawing, axes = theme.panels(3, height=2.7, sharey=True)
    for ax, (title, (values, colours, limits)) in zip(axes, fields.items(), strict=True):
        drawing.colorbar(ax.tricontourf(position, radius, values, 12, cmap=colours, **limits))
        ax.set(title=title, xlabel=table.inputs[0])
        ax.grid(False)
    axes[0].set_ylabel(table.inputs[1])
    if margin.min() < 0 < margin.max():
        axes[2].tricontour(position, radius, margin, [0], colors=theme.INK)
    return figure(
        drawing,
        f"What {row['label']} predicts over the design space, from {row['n_samples']:,} specimens. "
        "The margin is the share by which the load could rise before 5 % of layups start to fail. "
        f"It is negative for {percent((margin < 0).mean())} of the designs; a black line marks "
        "zero.",
    )
