"""What a fitted model learned: its drivers, its responses, and its predictions out of fold."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from aleator.core.arrays import Array
from aleator.core.seeds import subsample
from aleator.decisions.importance import importance, response
from aleator.fitting.model import FittedModel
from aleator.report.page import theme
from aleator.report.page.blocks import Block, figure, finding, listing, percent
from aleator.report.page.tables import table
from aleator.transforms.columns import Column, positions

_MAX_BARS, _MAX_PANELS, _MAX_POINTS = 15, 8, 2000
# An input is named as a driver from this share on.
_NOTABLE = 0.15


def drivers(fitted: FittedModel, columns: Sequence[Column], target: str) -> Iterator[Block]:
    inputs = {name: at for name, at in positions(columns).items() if len(at)}
    result = importance(fitted, inputs)
    shares = result.shares.sort_values(["mean", "noise"], ascending=False)
    if not shares["mean"].any():
        yield finding(f"No input moves the prediction of {target}.")
        return
    noise = "" if result.is_noise_even else f"The noise follows {_named(shares['noise'])}."
    detail = " ".join(filter(None, [noise, *result.cautions()]))
    yield finding(f"The mean follows {_named(shares['mean'])}.", detail)
    yield _bars(shares.loc[shares.max(axis=1).nlargest(_MAX_BARS).index], result.is_noise_even)
    names = {"input": "Input", "mean": "Share in the mean", "noise": "Share in the noise"}
    yield table(shares.reset_index().rename(columns=names), "Each input's shares.", folded=True)
    by_name = {column.name: column for column in columns}
    shown = shares.index[shares["mean"] > 0][:_MAX_PANELS]
    drawing, axes = theme.panels(len(shown), sharey=True, height=2.8)
    for ax, name in zip(axes, shown, strict=True):
        _response(ax, by_name[name], *response(fitted, inputs[name], by_name[name].kind == "text"))
    _scale(axes[0], "y")
    drawing.supylabel(target[:40], fontsize="medium")
    yield figure(
        drawing,
        "The response to each input. The median and the 90 % interval of a new row, averaged over "
        "the other inputs as they are in the table. It shows association, not cause.",
    )


def against_measured(held: pd.DataFrame, target: str) -> Block:
    """`held` has the columns y, censored, median, lower and upper."""
    held = held.iloc[subsample(len(held), _MAX_POINTS, 0, "points")]
    drawing, (ax,) = theme.panels(1, height=4)
    ax.vlines(held["y"], held["lower"], held["upper"], theme.PALETTE[5], linewidth=0.7, alpha=0.5)
    predicted, measured, sides = held[["median", "y", "censored"]].to_numpy().T
    theme.specimens(ax, predicted, measured, sides, is_turned=True)
    ends = np.linspace(held["y"].min(), held["y"].max())
    ax.plot(ends, ends, color=theme.GREY, linewidth=0.8)
    if _scale(ax, "y") or _scale(ax, "x"):
        theme.log_axis(ax, "x")
        theme.log_axis(ax, "y")
    ax.set(xlabel=f"Measured {target}"[:60], ylabel="Predicted")
    if held["censored"].any():
        theme.legend(drawing, [ax])
    return figure(
        drawing,
        "Predicted against measured. Each row's median and 90 % interval come from a fit that left "
        "it out. Nine in ten of the lines of measured rows should cross the diagonal.",
    )


def _named(shares: pd.Series) -> str:
    ordered = shares.sort_values(ascending=False)
    notable = ordered[ordered >= min(_NOTABLE, ordered.iloc[0])].head(3)
    return listing([f'"{name}" ({percent(share)})' for name, share in notable.items()])


def _bars(shares: pd.DataFrame, is_noise_even: bool) -> Block:
    shares = shares.sort_values("mean", ascending=False)
    drawing, axes = theme.panels(2, height=0.6 + 0.24 * len(shares), sharey=True, sharex=True)
    colours = theme.PALETTE[1], theme.GREY if is_noise_even else theme.PALETTE[0]
    for ax, name, colour in zip(axes, shares, colours, strict=True):
        ax.barh(range(len(shares)), 100 * shares[name], color=colour)
        ax.set(xlabel=f"Share in the variation of the {name} (%)")
    axes[0].set_yticks(range(len(shares)), [name[:32] for name in shares.index])
    axes[0].set_ylim(len(shares) - 0.5, -0.5)
    return figure(
        drawing,
        "What drives the mean and the noise. A share is how far the prediction moves when that "
        "input is drawn again, with its interactions.",
    )


def _response(ax: Axes, column: Column, values: Array, quantiles: Array) -> None:
    (median, lower, upper), colour = quantiles, theme.PALETTE[1]
    if column.kind == "text":
        at = np.arange(len(values))
        ax.vlines(at, lower, upper, colour)
        ax.plot(at, median, "o", color=colour, markersize=4)
        ax.set_xticks(at, [column.categories[i][:14] for i in values], rotation=45, ha="right")
        ax.set_xlim(-0.5, len(at) - 0.5)
    else:
        across = pd.to_datetime(values, unit="D") if column.kind == "date" else values
        ax.fill_between(across, lower, upper, color=colour, alpha=0.2, linewidth=0)
        ax.plot(across, median, color=colour)
        ax.tick_params("x", labelrotation=45 if column.kind == "date" else 0)
    ax.set_xlabel(column.name[:32])


def _scale(ax: Axes, which: str) -> bool:
    """A logarithmic axis for values that span decades."""
    low, high = ax.dataLim.intervalx if which == "x" else ax.dataLim.intervaly
    if wide := 0 < 50 * low < high:
        theme.log_axis(ax, which)
    return bool(wide)
