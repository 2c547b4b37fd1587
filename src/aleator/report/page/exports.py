"""Every figure and table of a report as a file, for authors."""

import base64
import re
from collections.abc import Iterator, Mapping
from html import unescape
from pathlib import Path

from aleator.files import write_text

FOLDER = "exports"
# It names the files of the last report, so that the next removes those and no others.
_LIST = ".written"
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


def write_exports(files: Mapping[str, bytes], results: Path) -> None:
    folder = results / FOLDER
    for name in _written(folder):
        (folder / name).unlink(missing_ok=True)
    write_text(folder / _LIST, "\n".join(files))
    for name, content in files.items():
        (folder / name).write_bytes(content)


def read_exports(results: Path) -> dict[str, bytes]:
    return {name: (results / FOLDER / name).read_bytes() for name in _written(results / FOLDER)}


def _written(folder: Path) -> list[str]:
    listed = folder / _LIST
    names = listed.read_text(encoding="utf-8").splitlines() if listed.exists() else []
    return [Path(name).name for name in names]
