"""Imports run one way, in the order that docs/architecture.md gives."""

import re

from aleator.core.locations import PACKAGE
from aleator.study.planning.keys import analyse
from project import ROOT


def test_each_package_imports_only_from_those_above_it():
    page = (ROOT / "docs/architecture.md").read_text()
    rows = page[page.index("| Package |") :].partition("\n\n")[0].splitlines()
    order = [name for row in rows for name in re.findall(r"`(\w+)`", row.split("|")[1])]
    wrong = []
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        if own.startswith("__"):
            continue
        for imported in analyse(path.read_bytes())[1]:
            other = re.match(r"aleator\.([a-z]\w*)", imported)
            if other and order.index(other[1]) > order.index(own):
                wrong.append(f"{path.name} imports {imported}")
    assert wrong == []
