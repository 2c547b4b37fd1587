"""The page, in a real browser, and the tables that it offers."""

import base64
import io
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from aleator.report.page import theme
from aleator.report.page.glossary import terms_in
from aleator.report.page.tables import number, table
from aleator.report.papers.parts import papers_best
from project import Project, small_study


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("report") / "project")
    cases = [{"dataset": name, "sizes": [50, 120]} for name in ("concrete_rounded", "diabetes")]
    project.configure(small_study(cases=cases, models=["bayesian_ridge", "constant", "lasso"]))
    project.run()
    return project


@pytest.fixture
def page(finished):
    browser = shutil.which("chromium") or pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page(offline=True)
        address, events = (finished.results / "report.html").as_uri(), []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(str(error)))
        page.goto(address)
        yield page
        assert events == [address]


def test_in_a_browser_tables_sort_and_download_and_the_page_fits_a_phone(page, finished):
    board = page.locator("#study-small figure:has(table)").first

    def after_clicking(name):
        board.get_by_role("button", name=name, exact=True).click()
        return board.locator("td:first-child").all_inner_texts()

    means = finished.scores().groupby("label")["r2"].mean().sort_values()
    assert after_clicking("R²") == list(means.index)
    assert after_clicking("R²") == list(means.index)[::-1]
    assert after_clicking("Model") == ["bayesian_ridge", "constant", "lasso"]

    with page.expect_download() as event:
        board.get_by_role("link", name="CSV").click()
    assert event.value.suggested_filename == "study-small-1.csv"
    saved = pd.read_csv(Path(event.value.path()), index_col="Model")
    assert saved.loc[means.index, "R²"].to_numpy() == pytest.approx(means, rel=1e-4)

    cases = page.locator("figure", has_text="Test NLL in each case")
    cases.get_by_role("button", name="Rows").click()
    assert cases.locator("td:nth-child(3)").all_inner_texts() == ["50", "50", "120", "120"]

    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_snakemakes_own_report_holds_the_results(finished):
    run = finished.run("--report", "workflow.html")
    assert run.trained == set()
    text = (finished.folder / "workflow.html").read_text()
    assert "scores.csv" in text
    assert base64.b64encode((finished.results / "scores.csv").read_bytes())[:60].decode() in text


def test_the_first_screen_has_the_scope_a_picture_and_three_sentences(page):
    page.set_viewport_size({"width": 1280, "height": 720})
    assert "2 seeds" in page.locator("#scope").inner_text()
    parts = page.locator("#answer .opening").locator(".finding, img").all()
    assert len(parts) == 4
    assert all(box["y"] + box["height"] < 720 for box in (part.bounding_box() for part in parts))
    assert "Bayesian linear regression" in page.locator("#answer .key").inner_text()
    assert page.locator("h2 a[href='#contents']").count() == 3


def test_the_contents_explain_the_terms_that_the_page_uses_and_no_others(page):
    explained = page.locator("#contents .key strong").all_inner_texts()
    assert {"NLL", "CRPS", "R²"} <= set(explained)
    assert "MSE" not in explained
    assert list(terms_in('<img src="data:image/svg+xml;base64,a+MSE/b"><th>MAE</th>')) == ["MAE"]


def test_nothing_is_wider_than_a_printed_page(page):
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})
    edges = "[...document.querySelectorAll('table, img')].map(e => e.getBoundingClientRect().right)"
    assert max(page.evaluate(edges)) <= 700


def test_every_figure_and_table_of_the_page_is_a_file(page, finished):
    suffixes = [path.suffix for path in (finished.results / "exports").iterdir()]
    assert suffixes.count(".svg") == page.locator("img").count() > 0
    assert suffixes.count(".csv") == suffixes.count(".tex")
    assert suffixes.count(".csv") == page.locator("#study-small table").count() > 0


def test_the_exported_latex_compiles(finished, tmp_path):
    program = shutil.which("pdflatex") or pytest.skip("needs pdflatex on the PATH")
    names = ["[a]", "*b", "#$%&_{}~^\\input{x}", "強度"]
    names += ["".join(map(chr, range(start, start + 128))) for start in range(0, 0x2300, 128)]
    odd = downloads(table(pd.DataFrame({"[R²]": names, "v": -1e-9}), "50 % of §4"))["tex"]
    tables = [path.read_text() for path in (finished.results / "exports").glob("*.tex")]
    assert any(r"\textbf" in text and r"$\pm$" in text for text in tables)
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text("\n".join([start, odd, *tables, r"\end{document}"]))
    command = [program, "-halt-on-error", "-no-shell-escape", "paper.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout


def downloads(block):
    found = re.findall(r'download="table\.(\w+)" href="[^,]+,([^"]+)"', block.html)
    return {suffix: base64.b64decode(text).decode("utf-8-sig") for suffix, text in found}


def named(name):
    return downloads(table(pd.DataFrame({name: [1.0]}), "A table"))["tex"]


def test_a_name_stays_text_in_the_page_and_in_both_downloads():
    block = table(pd.DataFrame({"=A1": ["@x", "<b>5% & a_b</b>"], "v": [-1.5, np.nan]}), "<i>")
    files = downloads(block)
    assert "<b>" not in block.html
    assert "<i>" not in block.html
    saved = pd.read_csv(io.StringIO(files["csv"]))
    assert saved.iloc[0].to_dict() == {"'=A1": "'@x", "v": -1.5}
    assert r"5{\%} {\&} a{\_}b" in files["tex"]
    assert r"{\ensuremath{\sigma}}{\texttwosuperior} ??" in named("σ² Жж")
    assert r"$-$1.500 \\" in files["tex"]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (3.14159, "3.142"),
        (-31.4159, "-31.42"),
        (314.159, "314.2"),
        (3141.59, "3142"),
        (314159.0, "3.14e+05"),
        (0.00314, "0.0031"),
        (0.000314, "3.14e-04"),
        (np.inf, "inf"),
        (np.nan, "–"),
        (2000, "2000"),
    ],
)
def test_numbers_keep_about_four_digits(value, text):
    assert number(value) == text


def test_a_number_that_rounds_to_zero_has_no_sign():
    assert number(-0.0001, fixed=True) == "0.000"


@pytest.mark.parametrize("low", [0.011, 0.97, 1.05, 2.1, 51])
@pytest.mark.parametrize("ratio", [1.02, 1.7, 3.1, 4.7, 60, 210, 1e6])
def test_a_logarithmic_axis_has_enough_ticks_to_read_its_scale(low, ratio):
    _, (ax,) = theme.panels(1, height=1.5)
    ax.plot([low, low * ratio])
    theme.log_axis(ax, "y")
    bottom, top = ax.get_ylim()
    assert 2 <= sum(bottom <= tick <= top for tick in ax.get_yticks()) <= 9


@pytest.mark.parametrize(
    ("caption", "title", "rest"),
    [
        ("One. Two. Three.", "One", "Two. Three."),
        ("As Fig. 3 and Eq. 5. Lower is better.", "As Fig. 3 and Eq. 5", "Lower is better."),
        ("At 0.05.", "At 0.05", ""),
        ("No stop", "No stop", ""),
    ],
)
def test_a_tables_title_is_its_captions_first_sentence(caption, title, rest):
    block = table(pd.DataFrame({"v": [1.0]}), caption)
    assert f"<strong>{title}.</strong> {rest}</figcaption>" in block.html


def test_the_papers_best_is_taken_from_all_of_its_tables():
    best = papers_best()["california"].to_dict()
    assert best == {"none": 0.69, "target": -1.33, "features": 0.36, "both": -1.37}
