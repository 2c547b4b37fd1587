"""The Winsorization paper's tables of models on data without added noise, and of MDN losses."""

from collections.abc import Iterator

import pandas as pd

from aleator.report.page import theme
from aleator.report.page.blocks import Block, finding, listing
from aleator.report.page.lines import NAMES
from aleator.report.page.tables import table
from aleator.report.papers.claims import verdict
from aleator.report.papers.limits import untouched
from aleator.report.published import paper_name, published

_COLUMNS = {name: theme.METRICS[name] for name in ("mse", "r2", "median_ae", "nll")}
_COLUMNS |= {"coverage_90": "90 % coverage", "seconds": "Seconds", "parameters": "Parameters"}


def findings(scores: pd.DataFrame) -> Iterator[Block]:
    r2 = scores.pivot_table("r2", "dataset", "label", sort=False)
    best = [f"{r2.loc[name].idxmax()} on {name} ({r2.loc[name].max():.2f})" for name in r2.index]
    yield finding("The highest test R²:", f"{listing(best)}.")
    if {"vgp", "flipout", "constant"} <= set(r2):
        # Their failure is a loss to the constant by more than a hard data set explains.
        failed = r2[["vgp", "flipout"]].lt(r2["constant"] - 0.25, axis=0).stack()
        yield verdict(
            "Winsorization paper (the deep VGP and flipout on all layers fail to fit)",
            failed,
            f"Their R² is from {r2[['vgp', 'flipout']].min().min():.2f} to "
            f"{r2[['vgp', 'flipout']].max().max():.2f}, and more than 0.25 below a constant "
            f"prediction's in {failed.sum()} of {len(failed)} fits.",
        )


def tables(scores: pd.DataFrame) -> Iterator[Block]:
    papers = published("winsorization_models")
    for dataset, rows in scores.groupby("dataset", sort=False):
        theirs = papers[papers["dataset"] == paper_name(dataset)].set_index("label")
        means = rows.groupby("label", sort=False)[list(_COLUMNS)].mean()
        frame = means.round({"parameters": 0}).astype({"parameters": int}).rename(columns=_COLUMNS)
        frame.insert(0, "Model", frame.index)
        frame.insert(3, "R², paper", theirs["r2"])
        numbers = [f"Table {number}" for number in theirs["table"].unique()]
        source = f" (as {listing(numbers)})" if numbers else ""
        yield table(
            frame.dropna(axis=1, how="all"),
            f"{dataset}{source}. Test scores in the target's "
            "units, as means over seeds. Only R² compares with the paper, which does not give its "
            "scales.",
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
    noisy = mse.drop(NAMES["none"], level="noise", errors="ignore")
    if {"nll", "log_cosh"} <= set(mse) and not noisy.empty:
        better = noisy["log_cosh"] < noisy["nll"]
        yield verdict(
            "Winsorization paper (under Cauchy noise, an MDN's mean suffers from the NLL loss)",
            better,
            f"Log-cosh gives a lower MSE than NLL in {better.sum()} of {len(better)} noisy cases.",
        )
    yield table(
        mse.rename_axis(["Data set", "Training data"]).reset_index(),
        "MSE on the untouched test set for each loss, without clipping (as Table A1). Medians over "
        "seeds; the lowest in each row is bold.",
        best=mse.eq(mse.min(axis=1), axis=0).reset_index(drop=True),
    )
