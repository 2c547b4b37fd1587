import re
import runpy

import pytest

import aleator
from aleator.study.config.files import parse_config, read_yaml
from project import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = [
    code for page in PAGES for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.S)
]


@pytest.mark.parametrize("code", EXAMPLES, ids=range(len(EXAMPLES)))
def test_a_library_example_runs(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_to_a_heading_find_it(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / path if path else page).read_text(), re.M)
        assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_each_place_on_the_results_page_belongs_to_a_study():
    configs = [parse_config(read_yaml(ROOT / f"config/{n}.yaml")) for n in ("full", "paper_size")]
    places = set(re.findall(r"<!-- (\w+) -->", (ROOT / "docs/results.md").read_text()))
    configs.append(parse_config({"studies": ["shift"]}))
    assert places - {"end", "claims"} <= {study.name for each in configs for study in each.studies}


def test_the_reference_has_every_public_name_as_its_docstring_is_now():
    written = runpy.run_path(str(ROOT / "docs/write_reference.py"))["page"]()
    assert (ROOT / "docs/reference.md").read_text() == written
    assert all(f"`aleator.{name}(" in written for name in aleator.__all__)
