"""Clipping against Cauchy noise: the Winsorization paper's grid of noise sites and limits."""

from collections.abc import Iterator

import pandas as pd

from aleator.evaluation.limit_choice import CONDITION, by_choice, relative_efficiency
from aleator.report.page import theme
from aleator.report.page.blocks import Block, figure, finding, listing, percent
from aleator.report.page.lines import NAMES, line_grid
from aleator.report.page.tables import HEADINGS, table
from aleator.report.papers.claims import verdict
from aleator.report.published import paper_name, published

_TABLES = {"crop_yield": "3", "california": "5", "mauna_loa_adjusted": "7", "forest_fires": "9"}
_TABLES |= {"gdsc": "11", "mauna_loa": "A3"}


def untouched(scores: pd.DataFrame) -> pd.DataFrame:
    return scores[scores["test_set"] == "untouched"]


def choices(scores: pd.DataFrame) -> pd.DataFrame:
    """Medians over seeds: a row for each condition, and a column for each score and choice."""
    metrics = ["limit", "mse", "r2", "median_ae", "mae", "nll", "coverage_90"]
    return by_choice(scores).pivot_table(metrics, CONDITION, "choice", "median", sort=False)


def claims(scores: pd.DataFrame) -> Iterator[Block]:
    chosen = choices(untouched(scores)).dropna(subset=[("mse", "unclipped"), ("mse", "chosen")])
    gain = chosen["mse", "unclipped"] / chosen["mse", "chosen"]
    noisy = gain.drop("none", level="noise_site", errors="ignore")
    by_site = noisy.groupby("noise_site", sort=False).median()
    factors = ", ".join(f"{factor:.3g} with {NAMES[site]}" for site, factor in by_site.items())
    yield verdict(
        "Winsorization paper (clipping noisy training data improves fits to clean test rows)",
        by_site > 1,
        f"With the limit chosen on validation rows, MSE falls in {(noisy > 1).sum()} of "
        f"{len(noisy)} pairs of condition and model. Median factors: {factors}.",
    )
    if {"target", "features"} <= set(by_site.index):
        yield verdict(
            "Winsorization paper (clipping helps most when the noise is in the target)",
            [by_site["target"] > by_site["features"]],
            f"The factor is {by_site['target']:.3g} against {by_site['features']:.3g}.",
        )
    yield from _vulnerability(untouched(scores))


def _vulnerability(scores: pd.DataFrame) -> Iterator[Block]:
    """How far noise raises each model's error when nothing is clipped."""
    mse = scores[scores["limit"] == 0].pivot_table(
        "mse", ["noise_site", "dataset"], "label", "median", sort=False
    )
    if "exact_gp" not in mse or mse.shape[1] < 2 or "none" not in mse.index:
        return
    rise = mse.drop("none").div(mse.loc["none"], level="dataset")
    gp, networks = rise["exact_gp"], rise.drop(columns="exact_gp").median(axis=1)
    if len(rise):
        yield verdict(
            "Winsorization paper (outliers harm a Gaussian process more than networks)",
            (gp / networks).groupby("noise_site").median() > 1,
            f"Without clipping, noise multiplies the GP's MSE by a median of {gp.median():.3g} and "
            f"the networks' by {networks.median():.3g}. The GP's rises more in "
            f"{(gp > networks).sum()} of {len(rise)} conditions.",
        )


def tables(scores: pd.DataFrame) -> Iterator[Block]:
    theirs = published("winsorization_scores").set_index(
        ["dataset", "noise_site", "test_set", "model"]
    )
    for (dataset, omitted, size), rows in choices(scores).groupby(CONDITION[:3], sort=False):
        rows = rows.sort_index(level="test_set", ascending=False, sort_remaining=False)
        frame = rows.index.to_frame()[["test_set", "noise_site", "label"]]
        frame.columns = ["Test set", "Noise in", "Model"]
        keys = [(paper_name(dataset), site, test, label) for *_, site, _, test, label in rows.index]
        columns = {"Limit": ("limit", "chosen")}
        for metric in ("median_ae", "mae", "mse", "r2"):
            name = theme.METRICS[metric]
            columns |= {name: (metric, "unclipped"), f"{name}, clipped": (metric, "chosen")}
        columns |= {"Oracle limit": ("limit", "oracle"), "R², oracle": ("r2", "oracle")}
        frame = frame.assign(**{name: rows.get(column) for name, column in columns.items()})
        frame["R², paper's oracle"] = theirs["r2_w"].reindex(keys).to_numpy()
        number = _TABLES.get(paper_name(dataset))
        hidden = f" without inputs {omitted}" if omitted else ""
        source = f" (as Table {number})" if number else ""
        yield table(
            frame.reset_index(drop=True).dropna(axis=1, how="all"),
            f"{dataset}{hidden}, {size:,} rows, before and "
            f"after clipping{source}. Medians "
            "over seeds. The limit is chosen on validation rows; the oracle's is chosen on the "
            "test rows, as in the paper. With Cauchy noise in the test targets MSE and R² have no "
            "expectation, so read the median error there.",
            folded=True,
        )


def figures(scores: pd.DataFrame) -> Iterator[Block]:
    clean = untouched(scores)
    yield figure(
        line_grid(clean, "limit", "mse", "MSE on the untouched test set (target's units²)"),
        "Error against the limit (as Fig. 4 to 8 and A1). Lower is better, and a limit of 0 is no "
        "clipping. Medians over seeds.",
    )
    yield figure(
        line_grid(
            relative_efficiency(clean), "limit", "efficiency", "Relative efficiency", reference=1
        ),
        "Unclipped over clipped MSE (as Fig. 9). Above the dashed line, clipping helps.",
    )
    recovered = relative_efficiency(scores, clean_reference=True).query("noise_site == 'features'")
    if not recovered.empty:
        yield figure(
            line_grid(
                recovered, "limit", "efficiency", "Relative efficiency", "test_set", reference=1
            ),
            "With noise in the inputs: the noise-free fit's MSE over the clipped fit's, on each "
            "test set (as Fig. 10). At the dashed line, clipping has undone the noise.",
        )
    yield from _summary(clean[clean["noise_site"] != "none"])
    yield figure(
        line_grid(clean, "limit", "mean_std", "Mean predictive s.d. (target's units)"),
        "The models' own uncertainty against the limit (as Fig. 12). Read it beside the errors "
        "above: a fall is only good if they fall too.",
    )


def _summary(noisy: pd.DataFrame) -> Iterator[Block]:
    if noisy.empty:
        return
    drawing, axes = theme.panels(3, height=2.6)
    for ax, metric in zip(axes, ("median_ae", "mse", "r2"), strict=True):
        curves = noisy.pivot_table(metric, "limit", "dataset", "median", sort=False).sort_index()
        curves = curves.clip(lower=-1) if metric == "r2" else curves / curves.max()
        for index, dataset in enumerate(curves):
            colour = theme.PALETTE[index % len(theme.PALETTE)]
            ax.plot(curves[dataset], marker="o", markersize=3, color=colour, label=dataset)
        unit = "(cut off at -1)" if metric == "r2" else "/ its largest"
        ax.set(xlabel="Limit", ylabel=f"{theme.METRICS[metric]} {unit}")
    theme.legend(drawing, axes)
    yield figure(
        drawing,
        "Scores on the untouched test set against the limit (as Fig. 11). Medians over models, "
        "seeds and the noisy sites.",
    )


def by_fraction(scores: pd.DataFrame) -> Iterator[Block]:
    frame = by_choice(untouched(scores)).query("noise_site != 'none' and choice != 'oracle'")
    mse = choices(untouched(scores))["mse"].drop("none", level="noise_site", errors="ignore")
    gains = (mse["unclipped"] / mse["chosen"]).groupby(["noise_site", "noise_fraction"]).median()
    for site, gain in gains.groupby("noise_site"):
        factors = [f"{value:.3g} at {percent(share)}" for (_, share), value in gain.items()]
        yield finding(
            f"With {NAMES[site]}, clipping lowers the MSE at {(gain > 1.01).sum()} of {len(gain)} "
            "shares of noisy rows.",
            f"The median ratio of unclipped to clipped MSE is {listing(factors)}.",
        )
    yield figure(
        line_grid(frame, "noise_fraction", "mse", "MSE on the untouched test set", lines="choice"),
        "Error against the share of rows that have Cauchy noise, unclipped and at the limit chosen "
        "on validation rows. Medians over models and seeds.",
    )
    yield choice_table(scores, ["limit", "r2"])


def choice_table(scores: pd.DataFrame, metrics: list[str]) -> Block:
    chosen = choices(untouched(scores)).droplevel("test_set")
    names = theme.METRICS | {"limit": "Limit", "coverage_90": "90 % coverage"}
    columns = {
        names[metric] + (", clipped" if choice == "chosen" and metric != "limit" else ""): chosen[
            metric, choice
        ]
        for metric in metrics
        for choice in ("unclipped", "chosen")
        if (metric, choice) != ("limit", "unclipped")
    }
    frame = pd.DataFrame(columns).rename_axis(
        [*HEADINGS.values(), "Noise in", "Share of rows", "Model"]
    )
    return table(
        frame.reset_index(),
        "Scores on the untouched test set, unclipped and at the limit chosen on validation rows. "
        "Medians over seeds.",
        folded=len(frame) > 16,
    )
