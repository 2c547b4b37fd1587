"""The page of `aleator basis`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from aleator.core.arrays import Array
from aleator.core.observations import Observations
from aleator.report.page import theme
from aleator.report.page.blocks import figure, note
from aleator.report.page.single import single_page
from aleator.report.page.tables import table

_HEADINGS = {
    "n": "Specimens",
    "batches": "Batches",
    "mean": "Mean",
    "std": "Scatter",
    "b_basis": "B-basis",
    "a_basis": "A-basis",
    "note": "What limits them",
    "b_normal": "B, normal",
    "b_anova": "B, ANOVA",
    "a_normal": "A, normal",
    "a_anova": "A, ANOVA",
}
_LINES = {
    "b_basis": (theme.PALETTE[0], "-"),
    "a_basis": (theme.PALETTE[6], "-"),
    "b_normal": (theme.GREY, ":"),
    "b_anova": (theme.GREY, "--"),
}
_MAX_TICKS = 12


def basis_page(
    conditions: pd.DataFrame,
    values: pd.DataFrame,
    specimens: Sequence[Observations],
    batches: Array,
    target: str,
    source: str,
) -> str:
    """The first three have a row for each condition. Groups are positions among `batches`."""

    def shown(*names: str) -> pd.DataFrame:
        return pd.concat([conditions, values[list(names)].rename(columns=_HEADINGS)], axis=1)

    drawing, axes = theme.panels(len(values), columns=3, height=2.6)
    for index, ax in enumerate(axes):
        _condition(ax, specimens[index], values.iloc[index], batches)
        ax.set_title(", ".join(map(str, conditions.iloc[index].dropna()))[:40])
    drawing.supylabel(target[:40], fontsize="medium")
    theme.legend(drawing, axes)
    sections = {
        "The values": [
            table(
                shown("b_basis", "a_basis", "n", "batches", "mean", "std", "note"),
                "Basis values. With 95 % confidence, 90 % of new specimens exceed the B-basis and "
                "99 % the A-basis. The scatter is a standard deviation.",
            ),
            note(
                "They allow for a tail of unknown shape and, with batches, for a new one. They do "
                "not replace a certification procedure."
            ),
        ],
        "The specimens": [
            figure(drawing, "Every specimen, by batch. The grey lines are the formulas' B-basis.")
        ],
        "Beside the handbook": [
            table(
                shown("b_basis", "b_normal", "b_anova", "a_basis", "a_normal", "a_anova"),
                "The formulas of CMH-17. Each takes one condition alone, and assumes a normal law. "
                "The normal formula ignores batches, and that for ANOVA needs two or more.",
            )
        ],
    }
    return single_page(f"Basis values of {target}", f"From {source}.", sections)


def _condition(ax: Axes, rows: Observations, values: pd.Series, batches: Array) -> None:
    present, place = np.unique(
        np.zeros(len(rows), int) if rows.groups is None else rows.groups, return_inverse=True
    )
    across = place + 0.08 * (np.arange(len(rows)) % 5 - 2)
    theme.specimens(ax, across, rows.y, rows.sides, is_turned=False)
    for name, (colour, style) in _LINES.items():
        if np.isfinite(values[name]):
            ax.axhline(values[name], color=colour, linestyle=style, label=_HEADINGS[name])
    ticks = range(0, len(present), -(-len(present) // _MAX_TICKS))
    names = [str(batches[present[tick]])[:12] for tick in ticks]
    ax.set_xticks(ticks, names, rotation=45 if sum(map(len, names)) > 24 else 0)
    ax.set(xlim=(-0.6, len(present) - 0.4), xlabel="" if rows.groups is None else "Batch")
