"""A table as LaTeX, for a document that loads booktabs and graphicx."""

import re
from collections.abc import Sequence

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
_SPREAD = "± is the standard deviation between the seeds of a case."


def latex(shown: pd.DataFrame, marks: Array, numeric: Sequence[bool], title: str) -> str:
    """`shown` has the cells' text, and `marks` "best", "tied" or nothing for each."""
    legend = [words for name, (_, words) in _MARKS.items() if (marks == name).any()]
    spread = shown.loc[:, list(numeric)].map(lambda text: "±" in text).any(axis=None)
    caption = " ".join([f"{title}.", *legend, *([_SPREAD] if spread else [])])
    rows = [
        " & ".join(map(_cell, texts, row_marks, numeric)) + r" \\"
        for texts, row_marks in zip(shown.to_numpy(), marks, strict=True)
    ]
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_text(caption)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join(map(_column, shown.to_numpy().T, numeric))}}}",
        r"\toprule",
        " & ".join(_text(str(name)) for name in shown.columns) + r" \\",
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _column(texts: Array, numeric: bool) -> str:
    return "r" if numeric else "p{20em}" if any(len(text) > 50 for text in texts) else "l"


def _cell(text: str, mark: str, numeric: bool) -> str:
    value = text.replace("-", "$-$").replace("±", r"$\pm$").replace("–", "--")
    value = value if numeric else _text(text)
    return f"{_MARKS[mark][0]}{{{value}}}" if mark else value


def _text(text: str) -> str:
    escaped = str(_ENCODER.unicode_to_latex(_UNSET.sub("?", " ".join(text.split()))))
    # At the start of a row, these would be read as options of the command before it.
    return f"{{}}{escaped}" if escaped.startswith(("[", "*")) else escaped
