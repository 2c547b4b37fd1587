"""Where intervals that hold on average fail: in a group, for a label or along the prediction."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from aleator.core.names import plain_number
from aleator.data.table import Table
from aleator.report.page import theme
from aleator.report.page.blocks import Block, counted, figure, finding, percent
from aleator.report.page.tables import table

_LEVEL, _MIN_ROWS, _BANDS, _MAX_DRAWN, _MAX_NAMED = 0.9, 10, 5, 20, 3


def subsets(data: Table, held: pd.DataFrame) -> pd.DataFrame:
    """The coverage of each subset of the held-out rows that is large enough to judge.

    A subset fails if chance does not explain its shortfall, allowing for how many are tested.
    """
    masks = {}
    bands = (held["median"].rank(method="min") - 1) * _BANDS // len(held)
    for _, band in held["median"].groupby(bands):
        ends = dict.fromkeys(plain_number(end, 4) for end in (band.min(), band.max()))
        masks[f"predicted {' to '.join(ends)}"] = held.index.isin(band.index)
    for name, values in zip(data.inputs, data.x[held.index].T, strict=True):
        if " = " in name:
            masks[name] = values == 1
        elif np.isnan(values).any():
            masks[f"{name} is missing"] = np.isnan(values)
    if "group_name" in data.extras:
        groups = data.extras["group"][held.index]
        for group, first in zip(*np.unique(groups, return_index=True), strict=True):
            masks[f"group {data.extras['group_name'][held.index[first]]}"] = groups == group
    found = {name: held["covered"][mask] for name, mask in masks.items() if mask.sum() >= _MIN_ROWS}
    rows, inside = (np.array([f(each) for each in found.values()]) for f in (len, sum))
    frame = pd.DataFrame({"rows": rows, "coverage": inside / rows}, list(found))
    # Clopper and Pearson's ends, so that the chart is the test.
    risk = 0.05 / max(len(found), 1)
    upper = np.nan_to_num(stats.beta.isf(risk, inside + 1, rows - inside), nan=1)
    lower = np.nan_to_num(stats.beta.ppf(risk, inside, rows - inside + 1))
    return frame.assign(lower=lower, upper=upper, fails=upper < _LEVEL)


def where_it_fails(data: Table, held: pd.DataFrame) -> Iterator[Block]:
    frame = subsets(data, held)
    if frame.empty:
        yield finding("There are too few rows to tell where the intervals fail.", lead=False)
        return
    failing = frame[frame["fails"]].sort_values("coverage")
    if failing.empty:
        yield finding(
            "No part of the table is shown to be covered too little.",
            f"That is of {counted(len(frame), 'part')} with at least {_MIN_ROWS} rows. In a small "
            "one, only a large shortfall would show.",
        )
    else:
        named = "; ".join(
            f"{name}, {percent(row['coverage'])} of {counted(row['rows'], 'row')}"
            for name, row in failing.head(_MAX_NAMED).iterrows()
        )
        yield finding(
            f"The 90 % intervals are too narrow in {counted(len(failing), 'part')} of the table.",
            f"They cover least in: {named}.",
        )
    drawn = frame[frame.index.isin(frame["upper"].nsmallest(_MAX_DRAWN).index)]
    drawing, (ax,) = theme.panels(1, height=0.4 + 0.22 * len(drawn))
    for position, (_, row) in enumerate(drawn.iterrows()):
        colour = theme.PALETTE[0] if row["fails"] else theme.INK
        ax.plot([100 * row["lower"], 100 * row["upper"]], [position] * 2, color=colour)
        ax.plot(100 * row["coverage"], position, "o", color=colour, markersize=4)
    ax.axvline(100 * _LEVEL, color=theme.GREY, linewidth=0.8)
    ax.set_yticks(range(len(drawn)), [name[:40] for name in drawn.index])
    ax.set(xlabel="Rows inside the 90 % interval (%)", ylim=(len(drawn) - 0.5, -0.5))
    yield figure(
        drawing,
        "Coverage along the prediction, by label and by group. The lines show what chance allows "
        "among so many parts, and one that stays short of 90 % is orange. At most "
        f"{_MAX_DRAWN} parts are drawn: the worst.",
    )
    names = {"rows": "Rows", "coverage": "Coverage", "lower": "At least", "upper": "At most"}
    yield table(
        frame[list(names)].rename(columns=names).reset_index(names="Part"),
        "Coverage of the 90 % intervals in each part. Rows of one group are alike, so a group's "
        "shortfall may be one wrong prediction that all of them share.",
        folded=True,
    )
