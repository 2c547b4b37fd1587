"""A table as LaTeX, for a document that loads booktabs."""

from collections.abc import Sequence

import pandas as pd
from pylatexenc.latexencode import UnicodeToLatexEncoder

from aleator.arrays import Array

_ENCODER = UnicodeToLatexEncoder(
    replacement_latex_protection="braces-all",
    unknown_char_policy="replace",
    unknown_char_warning=False,
)
_MARKS = {
    "best": (r"\textbf", "The best is bold."),
    "tied": (r"\underline", "Underlined: its gap to the best is not settled."),
}
_SPREAD = "± is the standard deviation between the seeds of a case."


def latex(shown: pd.DataFrame, marks: Array, numeric: Sequence[bool], title: str) -> str:
    """`shown` has the cells' text, and `marks` "best", "tied" or nothing for each."""
    legend = [words for name, (_, words) in _MARKS.items() if (marks == name).any()]
    spread = shown.loc[:, list(numeric)].map(lambda text: "±" in text).any(axis=None)
    caption = " ".join([f"{title}.", *legend, *([_SPREAD] if spread else [])])
    rows = [
        " & ".join(map(_cell, texts, own, numeric)) + r" \\"
        for texts, own in zip(shown.to_numpy(), marks, strict=True)
    ]
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_text(caption)}}}",
        rf"\begin{{tabular}}{{{''.join('r' if number else 'l' for number in numeric)}}}",
        r"\toprule",
        " & ".join(_text(str(name)) for name in shown.columns) + r" \\",
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _cell(text: str, mark: str, numeric: bool) -> str:
    value = text.replace("-", "$-$").replace("±", r"$\pm$").replace("–", "--")
    value = value if numeric else _text(text)
    return f"{_MARKS[mark][0]}{{{value}}}" if mark else value


def _text(text: str) -> str:
    escaped = str(_ENCODER.unicode_to_latex(" ".join(text.split())))
    # At the start of a row, these would be read as options of the command before it.
    return f"{{}}{escaped}" if escaped.startswith(("[", "*")) else escaped
