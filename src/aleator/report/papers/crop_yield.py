"""Predicted county yields, as sorted bands and as maps."""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize

from aleator.core.arrays import Array
from aleator.core.locations import ROOT
from aleator.data.sets.crop_yield import STATES
from aleator.distributions.predictive import Predictive
from aleator.evaluation.comparison import contrast, effect
from aleator.report.page import theme
from aleator.report.page.blocks import Block, figure, note
from aleator.report.papers.claims import Claim, verdict
from aleator.report.results import StudyResults

_MAIN = ("concrete_dropout", "exact_gp", "mdn2", "mdn4")
_FLIPOUT = ("flipout_early", "flipout_middle", "flipout_final")


def _with_weather(results: StudyResults) -> pd.Series:
    datasets = (results.cell(key).variant.dataset for key in results.scores["key"])
    return pd.Series(
        [getattr(each.settings, "weather", True) for each in datasets], results.scores.index
    )


def weather_finding(results: StudyResults) -> Iterator[Block]:
    weather = _with_weather(results)
    scores = results.scores[results.scores["label"] != "constant"]
    with_it, without = (scores[weather[scores.index] == each] for each in (True, False))
    gain = effect(contrast(with_it, without, "r2", "dataset", "n_samples"), "r2")
    if gain:
        best = [rows.groupby("label")["r2"].mean().max() for rows in (with_it, without)]
        yield verdict(
            Claim("This weather adds to what place and year predict", "The models' gain in R²"),
            gain,
            f"On counties that no model saw, the best model's mean R² is {best[0]:.2f} with it and "
            f"{best[1]:.2f} with place and year alone.",
        )
    elif not weather.any():
        yield note("This run has no case with weather. Its models saw only place and year.")


def _keys(results: StudyResults, labels: tuple[str, ...]) -> pd.Series:
    rows = results.scores[_with_weather(results)]
    first = rows[(rows["seed"] == rows["seed"].min()) & rows["label"].isin(labels)]
    return first.drop_duplicates("label").set_index("label")["key"]


def bands(results: StudyResults) -> Iterator[Block]:
    for labels, figures in ((_MAIN, "Fig. 3, A2 and A3"), (_FLIPOUT, "Fig. 1")):
        keys = _keys(results, labels)
        if keys.empty:
            continue
        drawing, axes = theme.panels(2 * len(keys), len(keys), height=2.2, sharey=True)
        for column, (label, key) in enumerate(keys.items()):
            test, p = results.rows(key)["untouched"], results.predictive(key, "untouched")
            state = results.table(key).extras["group"][test.positions] // 1000
            for ax, (code, name) in zip(axes[column :: len(keys)], STATES.items(), strict=True):
                rows = np.flatnonzero(state == code)[np.argsort(test.y[state == code])]
                _draw_predictions(ax, p[rows], test.y[rows])
                ax.set_title(f"{label}, {name}", fontsize="small")
        axes[0].set_ylim(test.y.min() - 3, test.y.max() + 3)
        drawing.supxlabel("Test rows, by observed yield", fontsize="medium")
        drawing.supylabel("Corn yield (t/ha)", fontsize="medium")
        theme.legend(drawing, axes)
        yield figure(
            drawing,
            f"Predictions for the test counties (as {figures}). Each band is one standard "
            "deviation around the mean: aleatoric for noise, epistemic for the model's doubt.",
        )


def _draw_predictions(ax: Axes, p: Predictive, y: Array) -> None:
    rank = np.arange(len(y))
    theme.band(ax, rank, p.mean, np.sqrt(p.aleatoric_variance), theme.PALETTE[5], 0.4, "aleatoric")
    theme.band(ax, rank, p.mean, np.sqrt(p.epistemic_variance), theme.PALETTE[0], 0.4, "epistemic")
    draws = p.loc.reshape(len(y), -1)[:, :8]
    ax.plot(rank, draws, ".", color=theme.GREY, markersize=1.5, label="draws or components")
    ax.plot(rank, p.mean, color=theme.PALETTE[6], linewidth=0.8, label="mean")
    ax.plot(rank, y, ".", color=theme.INK, markersize=3, label="observed")


def maps(results: StudyResults) -> Iterator[Block]:
    keys = _keys(results, ("concrete_dropout", "exact_gp", "mdn4", "flipout", "vgp"))
    if keys.empty:
        return
    outlines = json.loads((ROOT / "resources/maps/counties.json").read_bytes())
    test, extras = results.rows(keys.iloc[0])["untouched"], results.table(keys.iloc[0]).extras
    year = extras["year"][test.positions].max()
    shown = extras["year"][test.positions] == year
    geoids = [str(geoid) for geoid in extras["group"][test.positions][shown]]
    fields = {"observed": test.y} | {
        name: results.predictive(key, "untouched").mean for name, key in keys.items()
    }
    scale = Normalize(test.y[shown].min(), test.y[shown].max())
    drawing, axes = theme.panels(len(fields), 3, height=3.2, sharex=True, sharey=True)
    for ax, (title, values) in zip(axes, fields.items(), strict=True):
        every = [ring for rings in outlines.values() for ring in rings]
        ax.add_collection(
            PolyCollection(every, facecolor="#f4f4f4", edgecolor="#cccccc", linewidth=0.3)
        )
        filled = [
            (r, v) for g, v in zip(geoids, values[shown], strict=True) for r in outlines.get(g, [])
        ]
        counties = PolyCollection(
            [ring for ring, _ in filled], array=[v for _, v in filled], cmap="viridis", norm=scale
        )
        ax.add_collection(counties)
        ax.autoscale_view()
        ax.set(title=title, aspect=1.35)
        ax.set_axis_off()
    drawing.colorbar(counties, ax=axes, label="Corn yield (t/ha)", shrink=0.7)
    yield figure(
        drawing,
        f"Observed and predicted yields of {year} in Minnesota and Illinois (as Fig. 2). Only test "
        "counties are coloured.",
    )
