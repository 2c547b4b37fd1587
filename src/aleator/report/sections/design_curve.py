"""The design curve: the median and the bases against one input, with the tests on it."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from scipy.stats import spearmanr

from aleator.core.arrays import Array
from aleator.core.observations import Observations
from aleator.decisions.importance import traced
from aleator.decisions.tolerance import CONTENT_OF_BASIS, Tolerance
from aleator.fitting.model import FittedModel
from aleator.fitting.trend.laws import LOGARITHM, NO_LAW, RECIPROCAL, Known
from aleator.report.page import theme
from aleator.report.page.blocks import Block, figure
from aleator.transforms.columns import Column, positions

_MAX_CONDITIONS, _MAX_CURVES, _MAX_TESTS = 6, 3, 1000


def design_curves(fitted: FittedModel, columns: Sequence[Column], target: str) -> Iterator[Block]:
    """For each input with a direction or a law, or else for the one that the target follows."""
    rows = fitted.sample.rows.sampled(_MAX_TESTS, 0, "tests")
    for known in fitted.known[:_MAX_CURVES] or _leading(rows, columns):
        tests = rows[~np.isnan(rows.x[:, known.column])]
        if not len(tests):
            continue
        others = tests.x.copy()
        others[:, known.column] = 0
        condition = Observations(others, tests.y).specimens()
        caption = "The median, its 90 % interval and the bases, with the tests."
        if condition.max() >= _MAX_CONDITIONS:
            tests, condition = _at_one_condition(fitted, tests, known.column), 0 * condition
            caption += (
                " The other inputs are those of a typical row, and each test is moved by the "
                "model's effect of its own."
            )
        drawing, axes = theme.panels(condition.max() + 1, 2, 3.2, sharex=True, sharey=True)
        for number, ax in enumerate(axes):
            here = tests[condition == number]
            _draw(ax, fitted, known, here, rows, target)
            ax.set_title(_title(here.x[0], known, columns))
        theme.legend(drawing, axes)
        yield figure(drawing, f"The design curve for {known.name}. {caption}")


def _leading(rows: Observations, columns: Sequence[Column]) -> list[Known]:
    at = positions(columns)
    numbers = [(c.name, int(at[c.name][0])) for c in columns if c.kind == "number"]
    numbers = [(name, i) for name, i in numbers if len(np.unique(rows.x[:, i])) > 2]
    with warnings.catch_warnings(action="ignore"):  # a constant has no correlation
        follows = [spearmanr(rows.x[:, i], rows.y, nan_policy="omit")[0] for _, i in numbers]
    order = np.argsort(-np.abs(np.nan_to_num(follows)))
    return [
        Known(numbers[i][0], numbers[i][1], 1 if follows[i] > 0 else -1, NO_LAW) for i in order[:1]
    ]


def _at_one_condition(fitted: FittedModel, tests: Observations, column: int) -> Observations:
    """That of the row nearest the middle of all."""
    inputs = fitted.preprocessing.apply(tests.x)
    distances = np.abs(inputs - np.median(inputs, axis=0)).sum(axis=1)
    moved = np.tile(
        tests.x[np.lexsort((distances, np.isnan(tests.x).sum(axis=1)))[0]], (len(tests), 1)
    )
    moved[:, column], link = tests.x[:, column], fitted.link
    here, there = (link.forward(fitted.predict(x).median) for x in (tests.x, moved))
    y = np.clip(link.inverse(link.forward(tests.y) + there - here), link.low, link.high)
    return Observations(moved, y, censored=tests.censored)


def _title(row: Array, known: Known, columns: Sequence[Column]) -> str:
    parts = []
    for column, at in zip(columns, positions(columns).values(), strict=True):
        if column.kind == "text" and (row[at] == 1).any():
            parts.append((column.spelt or column.categories)[int(row[at].argmax())][:20])
        elif column.kind == "number" and at[0] != known.column:
            parts.append(f"{column.name[:16]} {row[at[0]]:.4g}")
    return ", ".join(parts) if len(parts) <= 3 else ""


def _draw(
    ax: Axes,
    fitted: FittedModel,
    known: Known,
    tests: Observations,
    rows: Observations,
    target: str,
) -> None:
    """Fatigue has its life along the foot, and Arrhenius's law a reciprocal temperature."""
    tested = rows.x[~np.isnan(rows.x[:, known.column]), known.column]
    bases = [Tolerance(fitted, share, 0.95, "lower", None) for share in CONTENT_OF_BASIS.values()]

    def curves(values: Array) -> Array:
        x = np.tile(tests.x[0], (len(values), 1))
        x[:, known.column] = values
        quantiles = fitted.predict(x).quantiles([0.5, 0.05, 0.95]).T
        return np.vstack([quantiles, *(each.bound(x) for each in bases)])

    at, lines = traced(curves, tested)
    median, lower, upper, b_basis, a_basis = lines
    is_logarithmic = fitted.link.anchors == 1 and lines[[0, 1, 3]].min() > 0 < tests.y.min()
    may_be_fatigue = known.law.coordinate == LOGARITHM or (not known.has_law and rows.sides.any())
    is_turned = bool(may_be_fatigue and is_logarithmic and median[0] > median[-1] and at[0] > 0)
    order, colour = -1 if is_turned else 1, theme.PALETTE[1]
    fill = ax.fill_betweenx if is_turned else ax.fill_between
    fill(at, lower, upper, color=colour, alpha=0.15, linewidth=0, label="90 % interval")
    ax.plot(*(at, median)[::order], color=colour, label="median")
    ax.plot(*(at, b_basis)[::order], "--", color=theme.PALETTE[0], label="B-basis")
    ax.plot(*(at, a_basis)[::order], ":", color=theme.PALETTE[0], label="A-basis")
    theme.specimens(ax, tests.x[:, known.column], tests.y, tests.sides, is_turned)
    of_input, of_target = ("x", "y")[::order]
    ax.set(**{f"{of_input}label": known.name[:32], f"{of_target}label": target[:32]})
    if is_logarithmic:
        theme.log_axis(ax, of_target)
    if known.law.coordinate == LOGARITHM or is_turned:
        theme.log_axis(ax, of_input)
    if known.law.coordinate == RECIPROCAL:
        zero = known.law.zero
        ax.set_xscale("function", functions=(lambda t: -1 / (t - zero), lambda c: zero - 1 / c))
        ax.set_xlabel(f"{known.name[:32]}, on a reciprocal scale")
    ax.tick_params(labelbottom=True)
