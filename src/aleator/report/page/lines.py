"""A grid of line plots from a table of scores."""

from textwrap import fill

import pandas as pd
from matplotlib.figure import Figure

from aleator.report.page import theme

NAMES = {
    "none": "no noise",
    "target": "noise in the target",
    "features": "noise in the inputs",
    "both": "noise in both",
    "limit": "Limit (share clipped in each tail)",
    "noise_fraction": "Share of rows with noise",
}


def line_grid(
    frame: pd.DataFrame,
    x: str,
    y: str,
    y_label: str,
    columns: str = "noise_site",
    lines: str = "label",
    log: bool = True,
    reference: float | None = None,
) -> Figure:
    """A row of panels for each data set. Points are medians over seeds, as Cauchy noise needs."""
    datasets, kinds = frame["dataset"].unique(), frame[columns].unique()
    drawing, axes = theme.panels(len(datasets) * len(kinds), len(kinds), height=1.75, sharex=True)
    for index, ax in enumerate(axes):
        dataset, kind = datasets[index // len(kinds)], kinds[index % len(kinds)]
        rows = frame[(frame["dataset"] == dataset) & (frame[columns] == kind)]
        for name, line in rows.groupby(lines, sort=False):
            ax.plot(line.groupby(x)[y].median(), markersize=3, linewidth=1, **theme.style(name))
        if reference is not None:
            ax.axhline(reference, color=theme.INK, linestyle="--", linewidth=0.8)
        if log and (rows[y] > 0).any():
            theme.log_axis(ax, "y")
        ax.tick_params(labelsize="x-small", pad=0)
        ax.set_title(NAMES.get(kind, kind) if index < len(kinds) else "")
        ax.set_ylabel("" if index % len(kinds) else dataset, fontsize="small")
    if (frame[x] > 0).all():
        theme.log_axis(axes[0], "x", frame[x].unique())
    drawing.supxlabel(NAMES[x], fontsize="medium")
    drawing.supylabel(fill(y_label, 28 * len(datasets)), fontsize="medium")
    theme.legend(drawing, axes)
    return drawing
