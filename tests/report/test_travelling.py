"""What must survive a phone, a printed page or an exported file."""

import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from aleator.data.table import Table
from aleator.evaluation.intervals import Estimate
from aleator.report.page import theme
from aleator.report.page.blocks import figure
from aleator.report.page.exports import downloads_with_caveat, embedded
from aleator.report.page.tables import table, table_files
from aleator.report.papers.claims import ERROR_MARGIN, Claim, verdict
from aleator.report.sections.coverage import subsets

CAVEAT = "ncep is a stand-in: 5 % <coarser> & older."


def test_every_exported_file_has_its_caveat():
    drawing, (ax,) = theme.panels(1)
    ax.plot([1, 2])
    html = figure(drawing, "A line.").html + table(pd.DataFrame({"a": ["007"]}), "A table.").html
    files = dict(embedded("s", downloads_with_caveat(html, CAVEAT), CAVEAT))
    assert CAVEAT in "".join(ElementTree.fromstring(files["s-01-a-line.svg"]).itertext())
    rows = pd.read_csv(io.BytesIO(files["s-02-a-table.csv"]), dtype=str)
    assert rows.to_dict("records") == [{"a": "007", "Caveat": CAVEAT}]
    assert re.search(r"\\caption\{A table\. ncep is a stand-in", files["s-02-a-table.tex"].decode())


def test_a_figure_does_not_shrink_its_text_below_nine_pixels():
    drawing, axes = theme.panels(4)
    axes[0].set_title("small", fontsize=6)
    html = figure(drawing, "Four.").html
    svg = base64.b64decode(re.search(r'base64,([^"]+)', html)[1]).decode()
    points, pixels = (
        float(re.search(*each)[1])
        for each in [(r'width="([\d.]+)pt', svg), (r"--readable: (\d+)", html)]
    )
    assert 9 <= 6 * pixels / points < 10


def test_the_column_that_names_the_rows_is_pinned_and_in_every_part():
    names = {"Data set": "wine", "Model": [f"model {n}" for n in range(50)]}
    frame = pd.DataFrame(
        names | {f"Score number {n}": np.arange(50.0) + 1000 * n for n in range(12)}
    )
    assert re.findall(r'pinned" scope="col"><button>(\w+)', table(frame, "T.").html) == ["Model"]
    parts = table_files(frame, "T")["tex"].decode().split(r"\end{table}")[:-1]
    assert len(parts) == 8
    assert all("Data set & Model & Score" in part for part in parts)
    assert sum(part.count("Score number") for part in parts) == 2 * 12


@pytest.mark.parametrize("inside", range(28, 41))
def test_a_part_fails_exactly_if_its_line_stays_short_of_the_level(inside):
    data = Table(np.repeat([[0.0], [1]], 40, axis=0), np.zeros(80), ("kind = a",), "y", {})
    held = pd.DataFrame({"median": 0.0, "covered": np.r_[np.ones(40), np.arange(40) < inside]})
    part = subsets(data, held).loc["kind = a"]
    assert part["fails"] == (part["upper"] < 0.9) == (inside <= 31)


def test_a_verdict_shows_each_table_and_says_what_it_would_take():
    claim = Claim("Clipping harms", "A factor", above=1, within=ERROR_MARGIN)
    found = Estimate(0.0, np.nan, np.nan, by_table={"co2": np.log(3), "fires": 0.0}).through(np.exp)
    assert (
        "By table: fires 1.000, co2 3.000. It would take at least 3 seeds"
        in verdict(claim, found).html
    )
    assert "no material difference" in verdict(claim, Estimate(1.0, 0.95, 1.08)).html
