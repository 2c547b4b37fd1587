"""What a notebook shows: findings, notes, tables and figures, each as a piece of HTML."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

FINDING_MIME = "application/x-aleator-finding"


@dataclass(frozen=True)
class Block:
    """A block with a `finding` is repeated at the top of the page."""

    html: str
    finding: bool = False

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/html": self.html} | ({FINDING_MIME: self.html} if self.finding else {})


def show(*parts: Block | Iterable[Block]) -> None:
    for part in parts:
        for block in [part] if isinstance(part, Block) else part:
            display(block)


def finding(headline: str, detail: str = "", lead: bool = True) -> Block:
    text = f"<strong>{escape(headline)}</strong> {escape(detail)}"
    return Block(f'<p class="finding">{text}</p>', finding=lead)


def note(text: str) -> Block:
    return Block(f'<p class="note">{escape(text)}</p>')


def figure(drawing: Figure, caption: str) -> Block:
    buffer = io.BytesIO()
    drawing.savefig(buffer, format="png", dpi=130, metadata={"Software": None})
    source = _data_uri("image/png", buffer.getvalue())
    image = f'<img src="{source}" alt="{escape(caption.partition(". ")[0])}">'
    return Block(
        f'<figure><div class="scroll">{image}</div>'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
    )


def table(
    frame: pd.DataFrame,
    caption: str,
    best: pd.DataFrame | None = None,
    tied: pd.DataFrame | None = None,
    folded: bool = False,
) -> Block:
    """`best` and `tied` are masks on some rows and columns. The index is not shown."""
    marks = np.full(frame.shape, "", dtype=object)
    for name, mask in (("tied", tied), ("best", best)):
        if mask is not None:
            aligned = mask.reindex(index=frame.index, columns=frame.columns, fill_value=False)
            marks[aligned.to_numpy(dtype=bool)] = name
    numeric = [" number" * pd.api.types.is_numeric_dtype(frame[column]) for column in frame]
    # Beside larger values, a tiny one reads best as 0.000.
    coarse = [
        bool(kind) and frame[c].astype(float).abs().median() >= 0.01
        for c, kind in zip(frame, numeric, strict=True)
    ]
    head = "".join(
        f'<th class="{kind}" scope="col">{_breakable(str(column))}</th>'
        for column, kind in zip(frame.columns, numeric, strict=True)
    )
    body = "".join(
        "<tr>"
        + "".join(
            f'<td class="{mark}{kind}">{escape(number(value, fixed))}</td>'
            for value, mark, kind, fixed in zip(row, row_marks, numeric, coarse, strict=True)
        )
        + "</tr>"
        for row, row_marks in zip(frame.itertuples(index=False), marks, strict=True)
    )
    grid = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    grid = f'<div class="scroll">{grid}</div>'
    title, _, rest = escape(caption).removesuffix(".").partition(". ")
    rest += "." * bool(rest)
    if folded:
        summary = f"<summary>{title} ({counted(len(frame), 'row')})</summary>"
        return Block(f'<details>{summary}<p class="caption">{rest}</p>{grid}</details>')
    return Block(
        f"<figure><figcaption><strong>{title}.</strong> {rest}</figcaption>{grid}</figure>"
    )


def number(value: Any, fixed: bool = False) -> str:
    """Three decimals where they say enough, and three significant digits elsewhere."""
    if value is None or value is pd.NA or (isinstance(value, float) and np.isnan(value)):
        return "–"
    if not isinstance(value, float):
        return str(value)
    size = abs(value)
    if size >= 1e5 or (0 < size < 0.01 and not fixed):
        return f"{value:.2e}" if size < 0.001 or size >= 1e5 else f"{value:.4f}"
    return (
        f"{value:.3f}"
        if size < 10
        else f"{value:.2f}"
        if size < 100
        else f"{value:.1f}"
        if size < 1000
        else f"{value:.0f}"
    )


def listing(names: Sequence[str]) -> str:
    """Names as a sentence lists them: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _breakable(name: str) -> str:
    return escape(name).replace("_", "_<wbr>")


def _data_uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
