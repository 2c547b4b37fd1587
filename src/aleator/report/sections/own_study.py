"""What a study's own keys add to its section: its claims, its metrics and its tuning."""

from collections.abc import Iterator

import pandas as pd

from aleator.evaluation.comparison import finished, one_of_each_family, paired
from aleator.evaluation.intervals import case_means
from aleator.report.page import theme
from aleator.report.page.blocks import Block, listing
from aleator.report.page.tables import table
from aleator.report.papers.claims import Claim, beats
from aleator.study.config.schema import RATIO_SCORES, OwnClaim, Study

OWN_CLAIMS = "This run"


def blocks(study: Study, all_scores: pd.DataFrame) -> Iterator[Block]:
    scores = finished(all_scores)
    if scores.empty:
        return
    for claim in study.claims:
        labels = {claim.better, *claim.than}
        is_plain = labels <= set(scores["label"])
        yield _judged(claim, scores if is_plain else one_of_each_family(scores))
    if study.metrics:
        means = {name: case_means(paired(scores, name)).mean() for name in study.metric_names}
        yield table(
            pd.DataFrame(means).reset_index(names="Model"),
            "The study's own metrics. Means over cases.",
        )
    if (scores["trials"] > 1).any():
        yield from _tuning(scores)


def _judged(claim: OwnClaim, scores: pd.DataFrame) -> Block:
    """Errors have the target's units, which differ between tables, so they compare as ratios."""
    name, margin, ratio = (
        theme.METRICS.get(claim.score, claim.score),
        claim.margin,
        claim.score in RATIO_SCORES,
    )
    if ratio:
        within = (1 / (1 + margin), 1 + margin) if margin else None
        stated = Claim(
            claim.text, f"The rival's {name} over that of {claim.better}", 1, within=within
        )
    else:
        within = (-margin, margin) if margin else None
        stated = Claim(claim.text, f"The gain of {claim.better} in {name}", within=within)
    return beats(
        stated._replace(paper=OWN_CLAIMS), scores, claim.score, claim.better, claim.than, ratio
    )


def _tuning(scores: pd.DataFrame) -> Iterator[Block]:
    cells = scores.drop_duplicates(["label", "key"])
    records = []
    for label, rows in cells.groupby("label", sort=False):
        counts = rows.loc[rows["trials"] > 1, "tuned"].value_counts()
        chosen = "; ".join(
            f"{values} in {count} of {len(rows)}" for values, count in counts.items()
        )
        records.append(
            {"Model": label, "Trials": int(rows["trials"].max()), "Chosen": chosen or "–"}
        )
    yield table(
        pd.DataFrame(records), "Tuning. Each fit chose its settings by the NLL of validation rows."
    )


def untuned(scores: pd.DataFrame) -> Iterator[str]:
    """A caveat, if some models had several trials and their rivals had one."""
    trials = scores[scores["model"] != "constant"].groupby("label", sort=False)["trials"].max()
    if (trials > 1).any() and (trials == 1).any():
        tuned = [f"{label} ({count:.0f} trials)" for label, count in trials[trials > 1].items()]
        others = list(trials.index[trials == 1])
        yield f"Tuned on validation rows: {listing(tuned)}. Not tuned: {listing(others)}."
