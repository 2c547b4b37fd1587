"""The Winsorization paper's tables of models on data without added noise, and of MDN losses."""

from collections.abc import Iterator

import pandas as pd

from aleator.report.page import theme
from aleator.report.page.blocks import Block, counted, finding, listing
from aleator.report.page.lines import NAMES
from aleator.report.page.tables import table
from aleator.report.papers.claims import ERROR_MARGIN, Claim, mse_ratio, verdict
from aleator.report.papers.clipping_claims import harm, logs
from aleator.report.papers.limits import untouched
from aleator.report.published import paper_name, published

_COLUMNS = {name: theme.METRICS[name] for name in ("mse", "r2", "median_ae", "nll")}
_COLUMNS |= {"coverage_90": "90 % coverage", "seconds": "Seconds", "parameters": "Parameters"}
_LOSS = Claim(
    "Cauchy noise harms a mixture network more under the NLL loss than under others",
    "The factor by which noise raises its MSE with NLL, over that with the other losses",
    above=1,
    paper="Winsorization",
    section="appendix A.2",
    within=ERROR_MARGIN,
)


def _shared_splits(scores: pd.DataFrame) -> pd.DataFrame:
    """Some models may have more seeds, and a split can move a score more than the model does."""
    models = scores.groupby(["dataset", "seed"])["label"].transform("nunique")
    return scores[models == models.groupby(scores["dataset"]).transform("max")]


def findings(scores: pd.DataFrame) -> Iterator[Block]:
    r2 = _shared_splits(scores).pivot_table("r2", "dataset", "label", sort=False)
    best = [f"{r2.loc[name].idxmax()} on {name} ({r2.loc[name].max():.2f})" for name in r2.index]
    yield finding("The highest mean test R², by a gap that may be chance:", f"{listing(best)}.")
    yield _flipout(logs(scores))


def _flipout(scores: pd.DataFrame) -> Block:
    """The paper's flipout has the full KL term. Its rivals are the networks that did well there."""
    label = "flipout_full_kl" if "flipout_full_kl" in set(scores["label"]) else "flipout"
    flipout = scores[scores["label"] == label]
    rivals = scores[scores["model"].isin(["mdn", "concrete_dropout"])]
    seeds = rivals.groupby("label")["seed"].transform("nunique")
    rivals = rivals[seeds == seeds.max()]
    claim = Claim(
        "Flipout on all layers harms the fit, beside the other networks",
        f"The MSE of {label} over that of {listing(list(rivals['label'].unique()))}",
        above=1,
        paper="Winsorization",
        section="§6",
        within=ERROR_MARGIN,
    )
    needs = "flipout, and mdn or concrete_dropout"
    return verdict(claim, mse_ratio(flipout, rivals, "label"), needs=needs)


def tables(scores: pd.DataFrame) -> Iterator[Block]:
    papers = published("winsorization_models")
    for dataset, rows in _shared_splits(scores).groupby("dataset", sort=False):
        theirs = papers[papers["dataset"] == paper_name(dataset)].set_index("label")
        means = rows.groupby("label", sort=False)[list(_COLUMNS)].mean()
        frame = means.round({"parameters": 0}).astype({"parameters": int}).rename(columns=_COLUMNS)
        frame.insert(0, "Model", frame.index)
        frame.insert(3, "R², paper", theirs["r2"])
        numbers = [f"Table {number}" for number in theirs["table"].unique()]
        source = f" (as {listing(numbers)})" if numbers else ""
        yield table(
            frame.dropna(axis=1, how="all"),
            f"{dataset}{source}. Mean test scores in the target's units, on the "
            f"{counted(rows['seed'].nunique(), 'split')} that the models share. Only R² compares "
            "with the paper, which does not give its scales.",
            best=pd.DataFrame(
                {"R²": frame["R²"] == frame["R²"].max(), "NLL": frame["NLL"] == frame["NLL"].min()}
            ),
        )


def losses(scores: pd.DataFrame) -> Iterator[Block]:
    """Table A1."""
    clean = untouched(scores)
    clean = clean.assign(
        loss=clean["label"].str.rpartition("=")[2], noise=clean["noise_site"].map(NAMES)
    )
    mse = clean.pivot_table("mse", ["dataset", "noise"], "loss", "median", sort=False)
    rise = harm(clean)
    default = rise["loss"] == "nll"
    ratio = mse_ratio(rise[default], rise[~default], "label")
    yield verdict(_LOSS, ratio, needs="the loss nll and another, with and without noise")
    yield table(
        mse.rename_axis(["Data set", "Training data"]).reset_index(),
        "MSE on the untouched test set for each loss, without clipping (as Table A1). Medians over "
        "seeds; the lowest in each row is bold.",
        best=mse.eq(mse.min(axis=1), axis=0).reset_index(drop=True),
    )
