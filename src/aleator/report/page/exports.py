"""Every figure and table of a report as a file, for authors."""

import base64
import re
import textwrap
from collections.abc import Iterator
from html import escape, unescape
from io import BytesIO

import pandas as pd

from aleator.report.page.latex import with_note
from aleator.tables.writing import as_text

_LINK = re.compile(
    r'data-title="([^"]*)"|download="table\.(csv|tex)" href="data:[^,]+,([^"]+)"'
    r'|src="data:image/(svg)\+xml;base64,([^"]+)"'
)
_DOWNLOAD = re.compile(r'(?<=download="table\.)(csv|tex)(" href="data:[^,]+,)([^"]+)')
_SVG_SIZE = re.compile(r'width="([\d.]+)pt" height="([\d.]+)pt" viewBox="[^"]*"')
# In points: a caveat's letters under a figure, their average width, and its lines.
_TEXT_SIZE, _LETTER, _LINE = 8, 4.6, 11


def with_caveat(suffix: str, content: bytes, caveat: str) -> bytes:
    """Under a figure, in a LaTeX table's caption, or in a last column."""
    if not caveat:
        return content
    if suffix == "tex":
        return with_note(content.decode(), caveat).encode()
    if suffix == "csv":
        rows = pd.read_csv(BytesIO(content), header=None, dtype=str, keep_default_na=False)
        rows["caveat"] = ["Caveat", *as_text(pd.Series([caveat] * (len(rows) - 1), dtype=object))]
        return str(rows.to_csv(index=False, header=False)).encode("utf-8-sig")
    svg = content.decode()
    width, height = map(float, _SVG_SIZE.findall(svg)[0])
    lines = textwrap.wrap(caveat, int(width / _LETTER))
    size = width, height + _LINE * (len(lines) + 0.5)
    texts = "".join(
        f'<text x="4" y="{height + _LINE * at}" font-size="{_TEXT_SIZE}" font-family="sans-serif">'
        f"{escape(line)}</text>"
        for at, line in enumerate(lines, 1)
    )
    larger = 'width="{0}pt" height="{1}pt" viewBox="0 0 {0} {1}"'.format(*size)
    return _SVG_SIZE.sub(larger, svg, 1).replace("</svg>", f"{texts}</svg>").encode()


def downloads_with_caveat(html: str, caveat: str) -> str:
    def changed(link: re.Match[str]) -> str:
        content = with_caveat(link[1], base64.b64decode(link[3]), caveat)
        return link[1] + link[2] + base64.b64encode(content).decode()

    return _DOWNLOAD.sub(changed, html)


def embedded(study: str, html: str, caveat: str = "") -> Iterator[tuple[str, bytes]]:
    """The files in a section's HTML, named by their place in it and their title.

    Figures get the `caveat` that the page has beside them. Its tables' downloads have it already.
    """
    number, words = 0, ""
    for title, *parts in (match.groups() for match in _LINK.finditer(html)):
        if title is not None:
            number += 1
            words = "-".join(re.findall(r"[a-z0-9]+", unescape(title).lower())[:6])[:60]
        else:
            suffix, content = filter(None, parts)
            file = with_caveat(suffix, base64.b64decode(content), caveat * (suffix == "svg"))
            yield f"{study}-{number:02}-{words}.{suffix}", file
