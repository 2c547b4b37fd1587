"""A table as LaTeX, for a document that loads booktabs and graphicx."""

import re
from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from pylatexenc.latexencode import UnicodeToLatexEncoder

from aleator.core.arrays import Array

_ENCODER = UnicodeToLatexEncoder(replacement_latex_protection="braces-all")
# Characters that LaTeX cannot set without more packages or another font encoding.
_UNSET = re.compile("[¸«»ÐÞðþĄąĐđĘęĮįŉŊŋŲų]|[^ -~¡-žΑ-ΡΣ-Ωα-ω–—‘’“”…‰⁰⁴-⁻₀-₉€℃Ω→∆−√∞≈≠≤≥]")
_MARKS = {
    "best": (r"\textbf", "The best is bold."),
    "tied": (r"\underline", "Underlined: its gap to the best is not settled."),
}
# In characters: the width of a page, of a column that wraps, and of the space between two.
# In lines: the length of a page.
_WIDTH, _WRAPPED, _PADDING, _LINES = 90, 32, 3, 42
_PARAGRAPH = "p{15em}"
_SPREAD = "± is the standard deviation between the seeds of a case."


def latex(
    shown: pd.DataFrame, marks: Array, numeric: Sequence[bool], title: str, naming: range
) -> str:
    """`shown` has the cells' text, and `marks` "best", "tied" or nothing for each.

    A table that is too wide or too long for a page becomes several, which all have the `naming`
    columns.
    """
    legend = [words for name, (_, words) in _MARKS.items() if (marks == name).any()]
    spread = shown.loc[:, list(numeric)].map(lambda text: "±" in text).any(axis=None)
    notes, texts = [*legend, *([_SPREAD] if spread else [])], shown.to_numpy()
    lengths = np.vectorize(len, otypes=[int])(np.vstack([list(map(str, shown.columns)), texts]))
    widths = np.minimum(lengths.max(axis=0), _WRAPPED) + _PADDING
    heights = -(-lengths[1:].max(axis=1, initial=1) // _WRAPPED)
    others = range(len(naming), len(widths))
    across = [[*naming, *run] for run in _runs(others, widths, _WIDTH - widths[naming].sum())]
    parts, tables = list(product(_runs(range(len(texts)), heights, _LINES), across)), []
    for number, (rows, columns) in enumerate(parts, 1):
        part = f" (part {number} of {len(parts)})" if len(parts) > 1 else ""
        kinds = [
            "r" if numeric[c] else _PARAGRAPH if lengths[:, c].max() > _WRAPPED else "l"
            for c in columns
        ]
        cells = [[_cell(texts[r, c], marks[r, c], numeric[c]) for c in columns] for r in rows]
        heading = [_text(str(shown.columns[c])) for c in columns]
        tables.append(_table(" ".join([f"{title}{part}.", *notes]), kinds, heading, cells))
    return "\n".join(tables)


def with_note(tables: str, note: str) -> str:
    """At the end of every caption."""
    return re.sub(r"(?m)^(\\caption\{.*)\}$", lambda m: f"{m[1]} {_text(note)}}}", tables)


def _runs(items: range, sizes: Array, most: int) -> list[list[int]]:
    """Each has at least one item, and otherwise no more than fit."""
    runs: list[list[int]] = [[]]
    for item in items:
        if runs[-1] and sizes[[*runs[-1], item]].sum() > most:
            runs.append([])
        runs[-1].append(item)
    return runs


def _table(caption: str, kinds: list[str], heading: list[str], cells: list[list[str]]) -> str:
    lines = [
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{_text(caption)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join(kinds)}}}",
        r"\toprule",
        " & ".join(heading) + r" \\",
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in cells),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _cell(text: str, mark: str, numeric: bool) -> str:
    value = text.replace("-", "$-$").replace("±", r"$\pm$").replace("–", "--")
    value = value if numeric else _text(text)
    return f"{_MARKS[mark][0]}{{{value}}}" if mark else value


def _text(text: str) -> str:
    escaped = str(_ENCODER.unicode_to_latex(_UNSET.sub("?", " ".join(text.split()))))
    # At the start of a row, these would be read as options of the command before it.
    return f"{{}}{escaped}" if escaped.startswith(("[", "*")) else escaped
