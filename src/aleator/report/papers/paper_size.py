"""The HVBLL paper's models at its own size, beside its figures and Aleator's shorter training."""

from collections.abc import Iterator

import pandas as pd

from aleator.evaluation.comparison import contrast, effect, paired, seed_spread
from aleator.evaluation.intervals import case_means
from aleator.evaluation.verdicts import judge
from aleator.report.page.blocks import Block
from aleator.report.page.tables import CASE_AXES, interval_columns, table
from aleator.report.papers.claims import NLL_MARGIN, Claim, verdict
from aleator.report.published import published


def shorter(scores: pd.DataFrame) -> Iterator[Block]:
    long, short = (scores[scores["label"] == label] for label in ("hvbll", "hvbll short"))
    if gain := effect(contrast(long, short, "nll", "label"), "nll"):
        claim = Claim(
            "hvbll does better with Aleator's defaults", "Their gain in NLL", within=NLL_MARGIN
        )
        yield verdict(claim, gain)


def beside(scores: pd.DataFrame) -> Block:
    theirs = published("hvbll_scores").query("metric == 'nll'")
    hvbll, records, spreads = scores[scores["label"] == "hvbll"], [], []
    for label, fits in scores[~scores["label"].str.endswith(" short")].groupby("label", sort=False):
        cases = case_means(paired(fits, "nll"))[label]
        short = scores[scores["label"] == f"{label} short"].merge(fits[[*CASE_AXES, "seed"]])
        paper = theirs[theirs["model"] == label].merge(fits[CASE_AXES].drop_duplicates())
        record = {
            "Model": label,
            "Seeds": fits["seed"].nunique(),
            "NLL": cases.mean(),
            "Median": cases.median(),
            "90 % coverage": fits["coverage_90"].mean(),
            "Published NLL": paper["mean"].mean(),
            "Shorter training": short["nll"].mean(),
        }
        if label != "hvbll" and (gain := effect(contrast(fits, hvbll, "nll", "label"), "nll")):
            record |= interval_columns("HVBLL's gain", gain)
            record["HVBLL is better"] = judge(gain, within=NLL_MARGIN).value
        records.append(record)
        spreads.append(seed_spread(paired(fits, "nll"))[label])
    frame = pd.DataFrame(records)
    # A mean over fewer seeds is on other splits, and may be the lowest for that alone.
    ours = ["NLL", "Shorter training"] if frame["Seeds"].nunique() == 1 else []
    scored = frame[[*ours, "Published NLL"]]
    return table(
        frame,
        "Test NLL at the paper's size. Means over cases, and the median case. Shorter training "
        "is the same model with Aleator's defaults, on the same splits. The paper's splits differ. "
        "The lowest is bold if all models have the same seeds. Otherwise compare the gains, which "
        "are on the seeds that both models have.",
        best=scored.eq(scored.min()),
        spread=pd.DataFrame({"NLL": spreads}),
    )
