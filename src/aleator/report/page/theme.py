"""One look for every figure, and one colour and marker for each model throughout."""

import zlib
from collections.abc import Sequence
from math import ceil
from typing import Any

import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.ticker import EngFormatter, MaxNLocator
from matplotlib.transforms import Affine2D

from aleator.core.arrays import Array

# In inches. A single panel fits a phone without scrolling.
WIDTH, _PHONE_WIDTH = 9.0, 4.6
INK, GREY = "#222222", "#8a8a8a"

# Okabe and Ito's colours, then Tol's muted ones: both are safe for colour-blind readers.
PALETTE = (
    *("#D55E00", "#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#332288"),
    *("#882255", "#999933", "#44AA99", "#AA4499", "#117733", "#661100"),
)
_MARKERS = "osD^vP"
# In this order, models that share a figure differ in colour.
_ORDER = (
    *("hvbll", "vbll", "gp_matern", "extra_trees", "bayesian_ridge", "mc_dropout", "mdn"),
    *("pnn", "swag", "dvi", "ldbll", "deep_ensemble", "auto"),
    *("unclipped", "chosen", "exact_gp", "concrete_dropout", "mdn2", "robust", "mdn4"),
    *("hvbll_ensemble", "gp_multiscale", "catboost", "lightgbm", "ngboost", "helped", "tabpfn"),
    *("auto quick", "conformal", "lasso", "tabicl", "quantile_forest"),
)

METRICS = {
    "nll": "NLL",
    "crps": "CRPS",
    "mae": "MAE",
    "mse": "MSE",
    "r2": "R²",
    "median_ae": "Median error",
}

sns.set_theme(
    style="whitegrid",
    context="paper",
    font_scale=1.05,
    # Users' names stay text: a dollar sign starts no formula.
    rc={"grid.color": "#e8e8e8", "axes.edgecolor": "#bbbbbb", "text.parse_math": False},
)


def style(label: str) -> dict[str, Any]:
    """Keyword arguments for `Axes.plot`."""
    if label == "constant":
        return {"color": GREY, "marker": "X", "label": label}
    index = _ORDER.index(label) if label in _ORDER else zlib.crc32(label.encode())
    colour, marker = PALETTE[index % len(PALETTE)], _MARKERS[index % len(_MARKERS)]
    return {"color": colour, "marker": marker, "label": label}


def panels(
    count: int, columns: int = 4, height: float = 2.4, width: float | None = None, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = ceil(count / columns)
    width = width or min(WIDTH, _PHONE_WIDTH * columns)
    drawing = Figure(figsize=(width, height * rows + 0.5), layout="constrained")
    axes = list(drawing.subplots(rows, columns, squeeze=False, **sharing).flat)
    for unused in axes[count:]:
        unused.remove()
    return drawing, axes[:count]


def legend(drawing: Figure, axes: Sequence[Axes]) -> None:
    """One legend above all panels."""
    entries: dict[str, Any] = {}
    for ax in axes:
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    inches = 0.75 + 0.07 * max(map(len, entries))
    columns = max(1, min(len(entries), int(drawing.get_figwidth() / inches)))
    handles, labels = list(entries.values()), list(entries)
    drawing.legend(handles, labels, loc="outside upper center", ncols=columns, frameon=False)


def band(
    ax: Axes, x: Array, mean: Array, std: Array, colour: str, alpha: float, label: str
) -> None:
    """Shade one standard deviation on each side of the mean."""
    ax.fill_between(x, mean - std, mean + std, color=colour, alpha=alpha, linewidth=0, label=label)


def specimens(ax: Axes, across: Array, target: Array, sides: Array, is_turned: bool) -> None:
    """Dots, and arrows towards the true values of censored rows. Turned, the target is across."""
    arrows = "→←" if is_turned else "↑↓"
    kinds = {0: "measured", 1: "true value is larger", -1: "true value is smaller"}
    for side, label in kinds.items():
        if (some := sides == side).any():
            points = (across[some], target[some])[:: -1 if is_turned else 1]
            marker = _arrow(arrows[side < 0]) if side else "o"
            look = {"markersize": 20, "markerfacecolor": "none"} if side else {"markersize": 3}
            ax.plot(
                *points,
                linestyle="",
                marker=marker,
                color=INK,
                label=label,
                markeredgewidth=0.8,
                **look,
            )


def _arrow(direction: str) -> Path:
    """It starts at the marked point."""
    strokes = Path([(0, 0), (1, 0), (0.6, 0.22), (1, 0), (0.6, -0.22)], [1, 2, 1, 2, 2])
    return strokes.transformed(Affine2D().rotate_deg(90 * "→↑←↓".index(direction)))


def log_axis(ax: Axes, which: str, ticks: Any = None) -> None:
    """A logarithmic axis with plain numbers, as formulas are switched off."""
    axis = ax.xaxis if which == "x" else ax.yaxis
    (ax.set_xscale if which == "x" else ax.set_yscale)("log")
    low, high = axis.get_view_interval()
    if ticks is not None:
        axis.set_ticks(ticks)
    elif high < 3 * low:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    elif high < 200 * low:
        axis.get_major_locator().set_params(subs=(1, 2, 5))  # type: ignore[call-arg]
    # Written out, large numbers would run into each other.
    axis.set_major_formatter(EngFormatter(sep="") if high >= 1e5 and low >= 1 else "{x:g}")
    axis.set_minor_formatter("")
