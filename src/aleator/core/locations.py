"""Where the workflow, configs, notebooks and bundled data are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries them inside the package; a checkout has them beside `src`.
ROOT = PACKAGE / "_bundle" if (PACKAGE / "_bundle").is_dir() else PACKAGE.parents[1]


def find(path: str | Path) -> Path:
    """A path from a config: in the working folder if it is there, or else among shipped files."""
    given = Path(path).expanduser()
    return given.absolute() if given.exists() or not (ROOT / given).exists() else ROOT / given
