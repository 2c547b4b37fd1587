"""Copy a run's findings, some of its tables and figures, and a summary of its scores into docs/.

Only the studies in the report are rewritten, so a run can be published study by study.
Usage: python benchmarks/publish.py [RESULTS_FOLDER]
"""

import base64
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from bs4 import BeautifulSoup, Tag

from aleator.evaluation.comparison import CASE
from aleator.locations import ROOT
from aleator.report.page.blocks import counted
from aleator.study.scoring import read_table

DOCS = ROOT / "docs"
# The beginnings of the captions of the tables and figures that the page shows.
SHOWN = {
    "hvbll_summary": ["Means over cases", "NLL at each data set's largest size"],
    "uci": ["Mean test NLL at each data set's smallest size", "Our mean test NLL beside"],
    "ncep": ["Observed and learned noise"],
    "laminate": ["What auto predicts"],
    "toys": ["Fits to the toy functions"],
    "parts": ["What each part adds"],
    "winsor_models": ["california"],
    "robust": ["R² on the untouched test set"],
}
METRICS = ["nll", "crps", "mae", "r2", "coverage_90"]


def write_summary(scores: pd.DataFrame, caveats: list[str], path: Path) -> None:
    """Means over seeds, or medians where Cauchy noise leaves no mean. Untouched test rows only."""
    scores = scores[scores["test_set"] == "untouched"]
    axes = [axis for axis in CASE if axis == "dataset" or scores[axis].nunique() > 1]
    groups = scores.groupby([*axes, "label"], sort=False)
    noisy = (scores["noise_site"] != "none").any()
    summary = groups[METRICS].agg("median" if noisy else "mean")
    summary.insert(0, "seeds", groups["nll"].count())
    kinds = dict(re.findall(r"^(\S+) is (?:a )?([\w-]+):", "\n".join(caveats), re.M))
    summary = summary.rename(
        lambda name: f"{name} ({kinds[name]})" if name in kinds else name, level=0
    )
    summary.to_csv(path, float_format="%.4g")


def content(link: str) -> bytes:
    return base64.b64decode(link.partition(",")[2])


def paragraphs(study: str, section: Tag) -> Iterator[str]:
    for caveat in section.select(".caveat"):
        yield f"*{caveat.text}*"
    findings = [list(each.stripped_strings) for each in section.select(".finding")]
    if findings:
        yield "\n".join(" ".join([f"- **{head}**", *rest]) for head, *rest in findings)
    for figure in section.select("figure"):
        caption = figure.select("figcaption")[0].text.strip()
        if not caption.startswith(tuple(SHOWN.get(study, ()))):
            continue
        if images := figure.select("img"):
            (DOCS / "results" / f"{study}.png").write_bytes(content(images[0]["src"]))
            yield f"![{images[0]['alt']}](results/{study}.png)\n\n{caption}"
        else:
            yield markdown(figure)
            yield caption.replace(", and models that cannot be told apart from it are shaded", "")


def markdown(figure: Tag) -> str:
    rows = [
        [f"**{c.text}**" if "best" in c.get("class", ()) else c.text for c in row.select("th, td")]
        for row in figure.select("tr")
    ]
    rows.insert(1, ["---:" if "number" in th["class"] else "---" for th in figure.select("th")])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


results = Path(sys.argv[1] if len(sys.argv) > 1 else "results")
report = BeautifulSoup((results / "report.html").read_bytes(), "html.parser")
all_scores = read_table(results / "scores.csv")
if (all_scores["status"] != "done").any():
    sys.exit(f"Some cells in {results} are not done. See aleator status.")
page = (DOCS / "results.md").read_text(encoding="utf-8")
for part in report.select("section[id^='study-']"):
    name = part["id"].removeprefix("study-")
    text = list(paragraphs(name, part))
    if (own := all_scores["study"] == name).any():
        notes = [caveat.text for caveat in part.select(".caveat")]
        write_summary(all_scores[own], notes, DOCS / "results" / f"{name}.csv")
        minutes = all_scores[own].drop_duplicates("key")["seconds"].agg(["size", "sum"])
        text.append(
            f"[Scores](results/{name}.csv) of {minutes['size']:,.0f} cells, which took "
            f"{counted(round(minutes['sum'] / 60), 'minute')} to fit."
        )
    before, mark, rest = page.partition(f"<!-- {name} -->")
    if not mark:
        sys.exit(f"docs/results.md has no place for {name}. Add <!-- {name} --> and <!-- end -->.")
    page = "\n\n".join([before + mark, *text, rest[rest.index("<!-- end -->") :]])
(DOCS / "results.md").write_text(page, encoding="utf-8")
