"""Estimates of the toys' noise level: Table 3, Fig. 3 and claim 3 of the HVBLL paper."""

import numpy as np
import pandas as pd

from aleator.data.sets.toys import true_e_noise
from aleator.evaluation.comparison import effect, smallest_size
from aleator.evaluation.intervals import Estimate
from aleator.report.page import theme
from aleator.report.page.blocks import Block, figure, listing
from aleator.report.page.tables import table
from aleator.report.papers.claims import Claim, verdict
from aleator.report.papers.toys import toy_of
from aleator.report.published import published
from aleator.report.results import StudyResults

# The paper's own table has toys that are off by more than 10, so it cannot mean every toy.
_CLAIM = Claim(
    "Algorithm 1 finds the noise's order of magnitude, even from few rows",
    "The typical factor by which it is off, at each toy's smallest size",
    above=-np.inf,
    below=10,
    paper="HVBLL",
    section="§4.3",
)
_CASE = ["equation", "inputs", "n_samples"]


def estimates(results: StudyResults) -> tuple[pd.DataFrame, Estimate | None]:
    """The true noise and each method's mean estimate by case, and Algorithm 1's `typical_factor`.

    A model's estimate is its aleatoric variance.
    """
    scores, noise = results.scores, results.noise.query("rows == 'training'")
    axes = ["dataset", "n_samples"]
    frame = noise.pivot_table("e_noise", axes, "method", sort=False)
    frame = frame.join(scores.pivot_table("aleatoric_variance", axes, "label"), how="inner")
    keys = scores.groupby("dataset")["key"].first()
    toys = [toy_of(results, keys[name]) for name, _ in frame.index]
    about = {
        "equation": [toy.equation for toy in toys],
        "inputs": [toy.inputs for toy in toys],
        "truth": [true_e_noise(toy) for toy in toys],
    }
    frame = frame.assign(**about).reset_index()
    fits = scores.merge(frame[[*axes, "truth"]]).merge(
        noise.loc[noise["method"] == "neighbours", [*axes, "seed", "e_noise"]]
    )
    return frame.drop(columns="dataset").set_index(_CASE).sort_index(), typical_factor(fits)


def typical_factor(fits: pd.DataFrame) -> Estimate | None:
    """The geometric mean of the factors between `e_noise` and the `truth`, up or down."""
    off = effect(
        smallest_size(fits.assign(off=np.log(fits["e_noise"] / fits["truth"]).abs())), "off"
    )
    return off and off.through(np.exp)


def _ratios(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.drop(columns="truth").div(frame["truth"], axis=0)


def claim(frame: pd.DataFrame, typical: Estimate | None) -> Block:
    ratios = _ratios(frame)
    if "neighbours" not in ratios:
        return verdict(_CLAIM, None, needs="the noise method neighbours")
    factor = np.maximum(ratios, 1 / ratios)
    close = [f"{name} in {count}" for name, count in (factor <= 2).sum().items()]
    return verdict(
        _CLAIM,
        typical,
        "Typical is the geometric mean, and Algorithm 1 is the method neighbours. It is off by "
        f"more than 10 in {(factor['neighbours'] > 10).sum()} of the {len(frame)} cases, and at "
        f"worst by {factor['neighbours'].max():.1f}. Within a factor of 2: {listing(close)}.",
    )


def ratio_figure(frame: pd.DataFrame) -> Block:
    ratios = _ratios(frame)
    drawing, axes = theme.panels(ratios.shape[1], height=3, sharex=True, sharey=True)
    equations, inputs = (list(ratios.index.unique(level)) for level in _CASE[:2])
    for ax, method in zip(axes, ratios, strict=True):
        ax.axhspan(0.5, 2, color="#eeeeee", zorder=0)
        ax.axhline(1, color=theme.GREY, linestyle="--", linewidth=0.8)
        for (equation, count), line in ratios[method].groupby(_CASE[:2]):
            colour = theme.PALETTE[equations.index(equation)]
            marker = "osD^v"[inputs.index(count) % 5]
            sizes = line.index.get_level_values("n_samples").to_numpy(dtype=float)
            label = f"Eq. {equation}, {count}-D"
            ax.plot(
                sizes, line, color=colour, marker=marker, markersize=4, linewidth=1, label=label
            )
        ax.set(title=method, xlabel="Rows")
    theme.log_axis(axes[0], "x")
    theme.log_axis(axes[0], "y")
    axes[0].set_ylabel("Estimated / true noise variance")
    theme.legend(drawing, axes)
    return figure(
        drawing,
        "Estimated over true noise (Fig. 3 of the paper). The grey band is a factor of 2. "
        "Above it, a method takes variation of the mean for noise.",
    )


def estimates_table(frame: pd.DataFrame) -> Block:
    theirs = published("hvbll_noise_estimates").set_index(_CASE).drop(columns="truth")
    joined = frame[["truth", *_ratios(frame)]].join(theirs, rsuffix=", paper")
    names = {"equation": "Eq.", "inputs": "Inputs", "n_samples": "Rows", "truth": "True"}
    return table(
        (1000 * joined).reset_index().rename(columns=names),
        "Mean noise variance × 1000 (Table 3 of the paper). Means over seeds; the true value is "
        "the exact integral.",
        folded=len(joined) > 12,
    )
