"""A data frame as a sortable table, with its downloads."""

from html import escape
from typing import Any

import numpy as np
import pandas as pd

from aleator.core.arrays import Array
from aleator.evaluation.intervals import Estimate
from aleator.report.page.blocks import Block, counted, data_uri, split_caption
from aleator.report.page.latex import latex
from aleator.tables.writing import as_text

HEADINGS = {"dataset": "Data set", "omitted": "Omitted inputs", "n_samples": "Rows"}
CASE_AXES = list(HEADINGS)


def table(
    frame: pd.DataFrame,
    caption: str,
    best: pd.DataFrame | None = None,
    tied: pd.DataFrame | None = None,
    folded: bool = False,
    spread: pd.DataFrame | None = None,
) -> Block:
    """`best` and `tied` are masks on some rows and columns. The index is not shown.

    `spread` has standard deviations between seeds for some of them, which go into the downloads.
    """
    marks = np.full(frame.shape, "", dtype=object)
    for name, mask in (("tied", tied), ("best", best)):
        if mask is not None:
            aligned = mask.reindex(index=frame.index, columns=frame.columns, fill_value=False)
            marks[aligned.to_numpy(dtype=bool)] = name
    shown = _shown(frame)
    kinds = [" number" if pd.api.types.is_numeric_dtype(kind) else "" for kind in frame.dtypes]
    naming = _naming_columns(frame)
    kinds[max(naming, key=lambda at: (not kinds[at], frame.iloc[:, at].nunique()))] += " pinned"
    head = "".join(
        f'<th class="{kind}" scope="col"><button>{_breakable(str(name))}</button></th>'
        for name, kind in zip(frame.columns, kinds, strict=True)
    )
    body = "".join(
        "<tr>"
        + "".join(
            f'<td class="{mark}{kind}">{escape(text)}</td>'
            for text, mark, kind in zip(row, row_marks, kinds, strict=True)
        )
        + "</tr>"
        for row, row_marks in zip(shown.to_numpy(), marks, strict=True)
    )
    grid = f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody>"
    grid = f'<div class="scroll"><table style="--columns: {frame.shape[1]}">{grid}</table></div>'
    grid += _downloads(table_files(frame, split_caption(caption)[0], marks, spread))
    title, rest = map(escape, split_caption(caption))
    if folded:
        summary = f"<summary>{title} ({counted(len(frame), 'row')})</summary>"
        grid = f'{summary}<p class="caption">{rest}</p>{grid}'
        return Block(f'<details data-title="{title}">{grid}</details>')
    grid = f"<figcaption><strong>{title}.</strong> {rest}</figcaption>{grid}"
    return Block(f'<figure data-title="{title}">{grid}</figure>')


def ranked_table(
    frame: pd.DataFrame, caption: str, ranked: pd.DataFrame, spread: pd.Series | None = None
) -> Block:
    """A table of models whose column NLL is marked by their `ranking`."""
    best, tied = (pd.DataFrame({"NLL": mask}) for mask in (ranked["gap"] == 0, ranked["tied"]))
    spreads = None if spread is None else spread.to_frame("NLL")
    return table(frame, caption, best, tied, spread=spreads)


def interval_columns(name: str, effect: Estimate) -> dict[str, float]:
    """The cells of one row for an effect and the ends of its interval."""
    return {name: effect.mean, "95 % from": effect.lower, "95 % to": effect.upper}


def number(value: Any, fixed: bool = False) -> str:
    """Three decimals where they say enough, and three significant digits elsewhere."""
    if pd.isna(value):
        return "–"
    if not isinstance(value, float):
        return str(value)
    size = abs(value)
    if size >= 1e5 or (0 < size < 0.01 and not fixed):
        return f"{value:.4f}" if 0.001 <= size < 1e5 else f"{value:.2e}"
    return f"{value:z.{sum(size < bound for bound in (10, 100, 1000))}f}"


def _formatted(column: pd.Series) -> pd.Series:
    # Beside larger values, a tiny one reads best as 0.000.
    coarse = pd.api.types.is_float_dtype(column) and column.abs().gt(0.01).mean() >= 0.5
    return column.astype(object).map(lambda value: number(value, coarse)).astype(str)


def _naming_columns(frame: pd.DataFrame) -> range:
    """The first columns, as many as it takes to tell the rows apart. No score is among them."""
    count = 1
    while count < frame.shape[1] and frame.iloc[:, :count].astype(str).duplicated().any():
        if pd.api.types.is_float_dtype(frame.iloc[:, count]):
            break
        count += 1
    return range(count)


def _shown(frame: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([_formatted(column) for _, column in frame.items()], axis=1)


def table_files(
    frame: pd.DataFrame, title: str, marks: Array | None = None, spread: pd.DataFrame | None = None
) -> dict[str, bytes]:
    """By suffix. The CSV has more digits than the page, and the LaTeX table the same."""
    shown, numeric = _shown(frame), [pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes]
    if spread is not None:
        spread = spread.reindex(frame.index).dropna(axis=1, how="all")
        for name, column in spread.items():
            shown[name] += (" ± " + _formatted(column)).where(column.notna(), "")
        frame = pd.concat([frame, spread.add_suffix(" s.d.")], axis=1)
    columns = [as_text(column) for _, column in frame.items()]
    header = list(as_text(frame.columns.astype(str).to_series()))
    csv = pd.concat(columns, axis=1).to_csv(index=False, header=header, float_format="%.6g")
    marks = np.full(shown.shape, "") if marks is None else marks
    tex = latex(shown, marks, numeric, title, _naming_columns(frame))
    # The mark tells Excel that the text is UTF-8.
    return {"csv": csv.encode("utf-8-sig"), "tex": tex.encode()}


def _downloads(files: dict[str, bytes]) -> str:
    links = [
        f'<a download="table.{kind}" href="{data_uri(f"text/{kind}", files[kind])}">{name}</a>'
        for name, kind in (("CSV", "csv"), ("LaTeX", "tex"))
    ]
    return f'<p class="downloads">Download: {" · ".join(links)}</p>'


def _breakable(name: str) -> str:
    return escape(name).replace("_", "_<wbr>")
