"""Every figure and table of a report as a file, for authors."""

import base64
import re
from collections.abc import Iterator
from html import unescape

_LINK = re.compile(
    r'data-title="([^"]*)"|download="table\.(csv|tex)" href="data:[^,]+,([^"]+)"'
    r'|src="data:image/(svg)\+xml;base64,([^"]+)"'
)


def embedded(study: str, html: str) -> Iterator[tuple[str, bytes]]:
    """The files in a section's HTML, named by their place in it and their title."""
    number, words = 0, ""
    for title, *parts in (match.groups() for match in _LINK.finditer(html)):
        if title is not None:
            number += 1
            words = "-".join(re.findall(r"[a-z0-9]+", unescape(title).lower())[:6])[:60]
        else:
            suffix, content = filter(None, parts)
            yield f"{study}-{number:02}-{words}.{suffix}", base64.b64decode(content)
