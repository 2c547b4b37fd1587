"""Copy a run's verdicts, its main tables and its scores into docs/.

Only the studies in the report are rewritten, so a run can be published study by study.
Usage: python benchmarks/publish.py [RESULTS_FOLDER]
"""

import base64
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd
from bs4 import BeautifulSoup, Tag

from aleator.core.locations import ROOT
from aleator.evaluation.intervals import CASE
from aleator.study.jobs.scoring import read_table

PAGE, FOLDER = ROOT / "docs/results.md", ROOT / "docs/results"
# How the caption begins of the table that the page shows of a study.
TABLES = {
    "fair_rivals": "Rivals with the same help",
    "paper_size": "Test NLL at the paper's size",
    "noise_weight": "Test scores at each weight",
    "noise_weight_uci": "Test scores at each weight",
    "shift_range": "CRPS over that of",
    "shift_cluster": "CRPS over that of",
}
METRICS = ["nll", "crps", "mae", "median_ae", "r2", "coverage_90"]


def write_scores(scores: pd.DataFrame, caveats: list[str], study: str) -> None:
    """Every seed's; and their means, or medians where Cauchy noise leaves no mean."""
    kinds = dict(re.findall(r"^(\S+) is (?:a )?([\w-]+):", "\n".join(caveats), re.M))
    every = scores.drop(columns=["key", "versions"]).assign(caveat=scores["dataset"].map(kinds))
    # Without a time, so that the same scores make the same file.
    unstamped = {"method": "gzip", "mtime": 0}
    every.to_csv(
        FOLDER / f"{study}.seeds.csv.gz", index=False, float_format="%.6g", compression=unstamped
    )
    axes = [axis for axis in CASE if axis == "dataset" or scores[axis].nunique() > 1]
    groups = scores.groupby([*axes, "label"], sort=False)
    average = "median" if (scores["noise_site"] != "none").any() else "mean"
    summary = groups[METRICS].agg(average).add_prefix(f"{average}_")
    summary.insert(0, "seeds", groups["nll"].count())
    summary = summary.rename(
        lambda name: f"{name} ({kinds[name]})" if name in kinds else name, level=0
    )
    summary.to_csv(FOLDER / f"{study}.csv", float_format="%.4g")


def opening(answer: Tag) -> Iterator[str]:
    sentences = [list(each.stripped_strings) for each in answer.select(".opening .finding")]
    yield "\n".join(" ".join([f"- **{head}**", *rest]) for head, *rest in sentences)
    (image,) = answer.select(".opening img")
    (FOLDER / "ranking.svg").write_bytes(base64.b64decode(image["src"].partition(",")[2]))
    yield f"![{image['alt']}](results/ranking.svg)"
    yield "\n".join(each.text for each in answer.select(".opening :is(figcaption, .note)"))


def table(section: Tag, start: str) -> Iterator[str]:
    (figure,) = section.select(f'figure[data-title^="{start}"]')
    rows = [
        [f"**{c.text}**" if "best" in c.get("class", ()) else c.text for c in row.select("th, td")]
        for row in figure.select("tr")
    ]
    rows.insert(1, ["---:" if "number" in th["class"] else "---" for th in figure.select("th")])
    yield markdown(rows)


def claims(found: pd.DataFrame) -> Iterator[str]:
    """Those of this run, with those that other runs have published."""
    path = FOLDER / "claims.csv"
    kept = pd.read_csv(path) if path.exists() else found[:0]
    rows = pd.concat([kept[~kept["Study"].isin(found["Study"])], found])
    rows = rows.sort_values(["Paper", "Section", "Claim", "Study"])
    rows.to_csv(path, index=False)
    for paper, own in rows.groupby("Paper"):
        body = [
            [f"{row.Claim} ({row.Section})", f"**{row.Verdict}**", row.Evidence]
            for row in own.itertuples()
        ]
        yield markdown([[f"The {paper} paper", "Verdict", "Evidence"], ["---"] * 3, *body])


def markdown(rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def place(name: str, paragraphs: Iterable[str]) -> None:
    before, mark, rest = PAGE.read_text(encoding="utf-8").partition(f"<!-- {name} -->")
    if not mark:
        sys.exit(f"docs/results.md has no place for {name}. Add <!-- {name} --> and <!-- end -->.")
    text = "\n\n".join([before + mark, *paragraphs, rest[rest.index("<!-- end -->") :]])
    PAGE.write_text(text, encoding="utf-8")


results = Path(sys.argv[1] if len(sys.argv) > 1 else "results")
report = BeautifulSoup((results / "report.html").read_bytes(), "html.parser")
all_scores = read_table(results / "scores.csv").query("status != 'unsplit'")
if (all_scores["status"] != "done").any():
    sys.exit(f"Some cells in {results} are not done. See aleator status.")
for part in report.select("section[id^='study-']"):
    study = part["id"].removeprefix("study-")
    if (own_scores := all_scores["study"] == study).any():
        notes = [caveat.text for caveat in part.select(".caveat")]
        write_scores(all_scores[own_scores], notes, study)
    if study == "hvbll_summary":
        place(study, opening(report.select("#answer")[0]))
    elif study in TABLES:
        place(study, table(part, TABLES[study]))
if report.select("#claims"):
    place("claims", claims(pd.read_csv(results / "exports/claims.csv")))
