"""The HVBLL paper's models under the Winsorization paper's noise and clipping."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from aleator.evaluation.comparison import paired, ranking
from aleator.evaluation.limit_choice import by_choice
from aleator.report.page.blocks import Block, figure, finding
from aleator.report.page.lines import NAMES, line_grid
from aleator.report.papers.limits import choices, untouched
from aleator.report.sections.answer import lead


def priors(noise: pd.DataFrame) -> pd.DataFrame:
    """Each estimated prior, over that of the same rows without noise or clipping."""
    training = noise.query("rows == 'training' and method == 'neighbours'")
    keys = ["dataset", "omitted", "n_samples", "seed"]
    clean = training.query("noise_site == 'none' and limit == 0")[[*keys, "e_noise"]]
    joined = training.merge(clean, on=keys, suffixes=("", "_clean"))
    return joined.assign(ratio=joined["e_noise"] / joined["e_noise_clean"], label="Algorithm 1")


def findings(scores: pd.DataFrame, ratios: pd.DataFrame) -> Iterator[Block]:
    target = ratios.query("noise_site == 'target'").groupby("limit")["ratio"].median()
    if len(target) > 1:
        yield finding(
            f"Cauchy noise in the target multiplies the estimated noise prior by {target[0]:,.1f}.",
            f"Clipping at {target.index[-1]:g} brings that to {target.iloc[-1]:,.1f}. Both are "
            "medians over data sets and seeds.",
        )
    chosen = choices(untouched(scores))["nll"].drop("none", level="noise_site", errors="ignore")
    if not chosen.empty and {"unclipped", "chosen"} <= set(chosen):
        gain = (chosen["unclipped"] - chosen["chosen"]).groupby("noise_site", sort=False).median()
        gains = ", ".join(f"{value:.2f} with {NAMES[site]}" for site, value in gain.items())
        yield finding(
            "What clipping gains on clean test rows.",
            f"The limit chosen on validation rows lowers NLL by a median of {gains}.",
        )
    fits = by_choice(untouched(scores)).query("choice == 'chosen' and noise_site != 'none'")
    fits = fits.assign(limit=0.0)  # so that models pair, whichever limit each chose
    if paired(fits, "nll").shape[1] > 1:
        ranked = ranking(fits, "nll")
        yield replace(lead(ranked, "That is under noise and clipping. "), answer="", finding=True)


def figures(scores: pd.DataFrame, ratios: pd.DataFrame) -> Iterator[Block]:
    yield figure(
        line_grid(untouched(scores), "limit", "nll", "NLL on the untouched test set", log=False),
        "NLL against the limit, with every column clipped, since a user does not know where the "
        "noise is. Medians over seeds. The noise has a scale of 1 in each column's own units: it "
        "swamps columns with small numbers and barely touches those with large ones.",
    )
    if not ratios.empty:
        yield figure(
            line_grid(ratios, "limit", "ratio", "Noise prior / that of clean rows", reference=1),
            "What the noise does to the prior. On the dashed line it equals that of the clean "
            "rows; above it, the model is told to expect more noise. Medians over seeds.",
        )
