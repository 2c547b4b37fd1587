"""Clipping against Cauchy noise: the Winsorization paper's grid of noise sites and limits."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from aleator.evaluation.limit_choice import CONDITION, by_choice, relative_efficiency
from aleator.evaluation.verdicts import judge
from aleator.report.page import theme
from aleator.report.page.blocks import Block, figure, percent
from aleator.report.page.lines import NAMES, line_grid
from aleator.report.page.tables import HEADINGS, table
from aleator.report.papers.claims import factor
from aleator.report.papers.clipping_claims import gains
from aleator.report.published import paper_name, published

_TABLES = {"crop_yield": "3", "california": "5", "mauna_loa_adjusted": "7", "forest_fires": "9"}
_TABLES |= {"gdsc": "11", "mauna_loa": "A3"}


def untouched(scores: pd.DataFrame) -> pd.DataFrame:
    return scores[scores["test_set"] == "untouched"]


def choices(scores: pd.DataFrame) -> pd.DataFrame:
    """Medians over seeds: a row for each condition, and a column for each score and choice."""
    metrics = ["limit", "mse", "r2", "median_ae", "mae", "nll", "coverage_90"]
    return by_choice(scores).pivot_table(metrics, CONDITION, "choice", "median", sort=False)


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
            f"after clipping{source}. Each seed chooses its limit on validation rows; the oracle "
            "chooses on the test rows, as in the paper. Each column is its own median over seeds, "
            "so a score may not be from the limit beside it. With Cauchy noise in the test targets "
            "MSE and R² have no mean, so read the median error there.",
            folded=True,
        )


def figures(scores: pd.DataFrame) -> Iterator[Block]:
    clean = untouched(scores)
    yield figure(
        line_grid(clean, "limit", "mse", "MSE on the untouched test set (target's units²)"),
        "Error against the limit (as Fig. 4 to 8 and A1). Lower is better, and a limit of 0 is no "
        "clipping. Medians over seeds.",
    )
    efficiency = partial(line_grid, x="limit", y="efficiency", y_label="Relative efficiency")
    yield figure(
        efficiency(relative_efficiency(clean), reference=1),
        "Unclipped over clipped MSE (as Fig. 9). Above the dashed line, clipping helps.",
    )
    recovered = relative_efficiency(scores, clean_reference=True).query("noise_site == 'features'")
    if not recovered.empty:
        yield figure(
            efficiency(recovered, columns="test_set", reference=1),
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
    groups = gains(untouched(scores)).groupby(["noise_site", "noise_fraction"])
    records = [
        (NAMES[site], percent(share), *gain, judge(gain, 1).value)
        for (site, share), rows in groups
        if (gain := factor(rows, "mse"))
    ]
    columns = ["Training rows have", "Share", "Gain", "95 % from", "95 % to", "Clipping helps"]
    yield table(
        pd.DataFrame(records, columns=columns),
        "What clipping gains at each share of noisy rows. The gain is the unclipped MSE over that "
        "at the limit chosen on validation rows, as a geometric mean over models and seeds.",
    )
    yield figure(
        line_grid(frame, "noise_fraction", "mse", "MSE on the untouched test set", lines="choice"),
        "Error against the share of rows that have Cauchy noise, unclipped and at the limit chosen "
        "on validation rows. Medians over models and seeds.",
    )
    yield choice_table(scores, ["limit", "r2"])


def choice_table(scores: pd.DataFrame, metrics: list[str]) -> Block:
    chosen = choices(untouched(scores)).droplevel("test_set")
    names = theme.METRICS | {"coverage_90": "90 % coverage"}
    columns = {}
    for metric in metrics:
        if metric == "limit":
            columns["Limit"] = chosen[metric, "chosen"]
        else:
            columns[names[metric]] = chosen[metric, "unclipped"]
            columns[f"{names[metric]}, clipped"] = chosen[metric, "chosen"]
    frame = pd.DataFrame(columns).rename_axis(
        [*HEADINGS.values(), "Noise in", "Share of rows", "Model"]
    )
    return table(
        frame.reset_index(),
        "Scores on the untouched test set, unclipped and at the limit chosen on validation rows. "
        "Medians over seeds.",
        folded=len(frame) > 16,
    )
