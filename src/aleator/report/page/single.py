"""A page that a command writes by itself, without a study."""

from collections.abc import Mapping, Sequence

import jinja2

from aleator.core.locations import ROOT
from aleator.report.page.blocks import Block


def single_page(title: str, subtitle: str, sections: Mapping[str, Sequence[Block]]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ROOT / "reports"), autoescape=True
    )
    page = templates.get_template("single.html")
    return page.render(title=title, subtitle=subtitle, sections=sections)
