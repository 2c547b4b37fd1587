import re

import pytest

from aleator.study.config_files import parse_config, read_yaml
from project import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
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


def test_the_results_page_has_a_place_for_every_study_of_the_full_config():
    studies = parse_config(read_yaml(ROOT / "config/full.yaml")).studies
    places = set(re.findall(r"<!-- (\w+) -->", (ROOT / "docs/results.md").read_text()))
    assert places - {"end"} == {study.name for study in studies}
