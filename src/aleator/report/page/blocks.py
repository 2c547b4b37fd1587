"""What a notebook shows: findings, notes and figures, each as a piece of HTML."""

import base64
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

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
    source = data_uri("image/png", buffer.getvalue())
    image = f'<img src="{source}" alt="{escape(split_caption(caption)[0])}">'
    return Block(
        f'<figure><div class="scroll">{image}</div>'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
    )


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
