"""What a notebook shows: findings, notes and figures, each as a piece of HTML."""

import base64
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from math import ceil
from typing import Any, Literal

import numpy as np
from IPython.display import display
from matplotlib import rc_context
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from aleator.evaluation.intervals import MIN_SEEDS, Estimate

FINDING_MIME = "application/x-aleator-finding"
ROLE_MIME = "application/vnd.aleator.role+json"
# A collection or line with more points than this goes into a figure as an image.
_MAX_POINTS = 1000
# On a narrow screen a figure scrolls, rather than shrink its text below this.
_LEAST_TEXT_PIXELS = 9.5


@dataclass(frozen=True)
class Block:
    """A piece of the report's HTML: a finding, note, figure or table.

    The top of the page repeats a `finding`, and takes the `answer` and each `claim`.
    """

    html: str
    finding: bool = False
    answer: Literal["", "warning", "sentence", "picture", "note"] = ""
    claim: Mapping[str, str] | None = None

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        role = {"answer": self.answer, "claim": self.claim and dict(self.claim)}
        bundle = {"text/html": self.html, ROLE_MIME: role}
        return bundle | ({FINDING_MIME: self.html} if self.finding else {})


def show(*parts: Block | Iterable[Block]) -> None:
    """Put blocks into the report, in order. Each argument is a block or an iterable of them."""
    for part in parts:
        for block in [part] if isinstance(part, Block) else part:
            display(block)


def finding(headline: str, detail: str = "", lead: bool = True) -> Block:
    text = f"<strong>{escape(headline)}</strong> {escape(detail)}"
    return Block(f'<p class="finding">{text}</p>', finding=lead)


def note(text: str) -> Block:
    return Block(f'<p class="note">{escape(text)}</p>')


def sentence(headline: str, detail: str = "") -> Block:
    """One of the three sentences with which a report opens."""
    return replace(finding(headline, detail, lead=False), answer="sentence")


def figure(drawing: Figure, caption: str) -> Block:
    for ax in drawing.axes:
        for artist in (*ax.lines, *ax.collections):
            artist.set_rasterized(_points(artist) > _MAX_POINTS)
    buffer = io.BytesIO()
    with rc_context({"svg.hashsalt": "aleator"}):
        # A tight box grows to hold any label that the layout could not fit.
        metadata = {"Date": None, "Creator": None}
        drawing.savefig(buffer, format="svg", dpi=200, bbox_inches="tight", metadata=metadata)
    source, title = data_uri("image/svg+xml", buffer.getvalue()), escape(split_caption(caption)[0])
    points = float(re.findall(rb'width="([\d.]+)pt"', buffer.getvalue())[0])
    texts = (text for text in drawing.findobj(Text) if text.get_visible() and text.get_text())
    least = ceil(
        points
        * _LEAST_TEXT_PIXELS
        / min((float(text.get_fontsize()) for text in texts), default=10)
    )
    return Block(
        f'<figure data-title="{title}"><div class="scroll" style="--readable: {least}px">'
        f'<img src="{source}" alt="{title}"></div>'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
    )


def _points(artist: Any) -> int:
    if isinstance(artist, Line2D):
        return len(np.asarray(artist.get_xydata()))
    if isinstance(artist, QuadMesh):
        return int(np.size(artist.get_coordinates()))
    return sum(len(path.vertices) for path in artist.get_paths()) // 4


def rounded(value: float) -> str:
    return f"{value:z,.{3 if abs(value) < 10 else 1 if abs(value) < 100 else 0}f}"


def with_interval(effect: Estimate, form: Callable[[float], str] = rounded) -> str:
    if np.isnan(effect.lower):
        return f"{form(effect.mean)} (no interval, with fewer than {MIN_SEEDS} seeds)"
    return f"{form(effect.mean)} (95 % interval {form(effect.lower)} to {form(effect.upper)})"


def split_caption(caption: str) -> tuple[str, str]:
    """Its first sentence, without the full stop, and the rest."""
    title, *rest = re.split(r"(?<!Fig)(?<!Eq)\.(?: |$)", caption, maxsplit=1)
    return title, "".join(rest)


def listing(names: Sequence[str]) -> str:
    """Names as a sentence lists them: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float, decimals: int = 0) -> str:
    return f"{100 * share:.{decimals}f} %"


def data_uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
