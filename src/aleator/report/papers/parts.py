"""What each part of a model adds, from fits without it."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from aleator.evaluation.comparison import difference
from aleator.evaluation.verdicts import Verdict, judge
from aleator.report.page import theme
from aleator.report.page.blocks import Block, counted, figure, finding, listing, note
from aleator.report.page.lines import NAMES
from aleator.report.page.tables import table
from aleator.report.papers.limits import untouched
from aleator.report.published import published
from aleator.report.sections.answer import ASSUMPTIONS


def contributions(scores: pd.DataFrame) -> Iterator[Block]:
    labels = list(scores["label"].unique())
    pairs = [(label, *label.split(" without ", 1)) for label in labels if " without " in label]
    gains = {
        (whole, part): difference(scores, "nll", label, whole)
        for label, whole, part in pairs
        if whole in labels
    }
    if not gains:
        return
    sure = [
        f"{part} in {whole} ({gain.mean:.3f})"
        for (whole, part), gain in gains.items()
        if judge(gain) == Verdict.SUPPORTED
    ]
    verdicts = Counter(map(judge, gains.values()))
    counts = [f"{each} for {verdicts[each]}" for each in Verdict if verdicts[each]]
    yield finding(
        f"That a part lowers the NLL is {listing(counts)} of {counted(len(gains), 'part')}.",
        f"The supported gains, in nats: {listing(sure)}." if sure else "",
    )
    drawing, (ax,) = theme.panels(1, height=0.5 + 0.26 * len(gains), width=theme.WIDTH)
    for position, ((whole, _), gain) in enumerate(gains.items()):
        ax.plot([gain.lower, gain.upper], [position] * 2, color=theme.style(whole)["color"])
        ax.plot(gain.mean, position, **theme.style(whole))
    ax.axvline(0, color=theme.GREY, linewidth=0.8)
    ax.set_yticks(range(len(gains)), [f"{whole}: {part}" for whole, part in gains])
    ax.set(xlabel="Rise in test NLL without the part (nats)", ylim=(len(gains) - 0.5, -0.5))
    yield figure(
        drawing,
        "What each part adds. Right of zero, the part helps. Lines are paired 95 % intervals.",
    )
    yield note(ASSUMPTIONS)


def papers_best() -> pd.Series:
    """The highest R² on untouched test rows in any of the Winsorization paper's tables."""
    clipped = published("winsorization_scores").query("test_set == 'untouched'")
    theirs = pd.concat([clipped, published("winsorization_models").assign(noise_site="none")])
    best = theirs.groupby(["dataset", "noise_site"])[["r2", "r2_w"]].max().max(axis=1)
    return best.rename("Paper's best")


def under_noise(scores: pd.DataFrame) -> Iterator[Block]:
    r2 = untouched(scores).pivot_table(
        "r2", ["dataset", "noise_site"], "label", "median", sort=False
    )
    frame = r2.join(papers_best())
    if "robust" in r2 and frame["Paper's best"].notna().any():
        known = frame.dropna(subset=["robust", "Paper's best"])
        wins = known["robust"] > known["Paper's best"]
        figures = [
            f"{value:.3f} with {NAMES[site]}" for (_, site), value in known["robust"].items()
        ]
        yield finding(
            f"The median R² of robust is above the Winsorization paper's best in {wins.sum()} of "
            f"{counted(len(wins), 'case')}.",
            f"On clean test rows it is {listing(figures)}. The paper's splits differ.",
        )
    yield table(
        frame.rename_axis(["Data set", "Noise in"]).reset_index(),
        "R² on the untouched test set. Medians over seeds. The paper's figure is for its best "
        "model at the limit that did best on its test set.",
        best=r2.eq(r2.max(axis=1), axis=0).reset_index(drop=True),
    )
