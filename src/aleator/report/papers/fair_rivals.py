"""`auto` against rivals that get its help. A label "m helped" is the model m with that help."""

from collections.abc import Iterator

import pandas as pd

from aleator.evaluation.comparison import difference, paired
from aleator.evaluation.intervals import case_means
from aleator.evaluation.verdicts import judge
from aleator.report.page.blocks import Block
from aleator.report.page.tables import interval_columns, table
from aleator.report.papers.claims import Claim, beats


def comparison(scores: pd.DataFrame) -> Iterator[Block]:
    means = case_means(paired(scores, "nll")).mean().sort_values()
    helped = [label for label in means.index if label.endswith(" helped")]
    if "auto" not in means or not helped:
        return
    leads = {label: difference(scores, "nll", label, "auto") for label in helped}
    yield beats(
        Claim("auto beats each of these rivals", "Its lead in NLL"), scores, "nll", "auto", helped
    )
    records = [
        {
            "Rival": label.removesuffix(" helped"),
            "NLL alone": means.get(label.removesuffix(" helped")),
            "NLL helped": means[label],
            **interval_columns("Behind auto", lead),
            "auto is better": judge(lead).value,
        }
        for label, lead in leads.items()
    ]
    yield table(
        pd.DataFrame(records),
        f"Rivals with the same help as auto. Means over cases; the NLL of auto is "
        f"{means['auto']:.3f}. The gap and its paired interval are those of the helped rival.",
    )
