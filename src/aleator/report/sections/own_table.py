"""What the owner of a table wants to know: where its noise is, and which rows look wrong."""

from collections.abc import Iterator
from dataclasses import replace
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from aleator.core.names import plain_number
from aleator.core.seeds import subsample
from aleator.evaluation.comparison import difference, paired, ranking
from aleator.evaluation.scores import covered, typical_error
from aleator.report.page import theme
from aleator.report.page.blocks import Block, counted, figure, finding, note, percent, sentence
from aleator.report.page.tables import table
from aleator.report.results import StudyResults
from aleator.report.sections import noise_pattern
from aleator.report.sections.answer import recommendation
from aleator.report.sections.command import fit_command

_MAX_OUTLIERS, _MAX_PANELS, _MAX_POINTS = 50, 8, 3000
_EXTRAPOLATED = (
    "Away from the training rows, a large error may be the model's and not the row's. Compare "
    "without --split to see this part."
)


def full_size(scores: pd.DataFrame) -> pd.DataFrame:
    return scores[scores["n_samples"] == scores["n_samples"].max()]


def best_label(results: StudyResults) -> str:
    """By NLL, unless the constant only wins it because one wild row can sink a sharper model."""
    scores = full_size(results.scores)
    best = str(ranking(scores, "nll").index[0])
    if best != "constant" or scores["crps"].isna().all():
        return best
    by_crps = ranking(scores, "crps")
    return best if by_crps.loc["constant", "tied"] else str(by_crps.index[0])


def what_was_read(results: StudyResults) -> Block:
    notes = results.table().extras.get("notes", ())
    return Block(f"<ul>{''.join(f'<li>{escape(note)}</li>' for note in notes)}</ul>")


def doubts(results: StudyResults) -> Iterator[Block]:
    for doubt in results.table().extras.get("doubts", ()):
        yield replace(finding("Check the table first.", str(doubt), lead=False), answer="warning")


def held_out(results: StudyResults) -> pd.DataFrame:
    """By row of the table: what the best model predicted when it had not seen that row."""
    scores, parts = full_size(results.scores), []
    for key in scores.loc[scores["label"] == best_label(results), "key"]:
        test, p = results.rows(key)["untouched"], results.predictive(key, "untouched")
        lower, upper = p.interval(0.9)
        values = {"y": test.y, "median": p.quantile(0.5), "lower": lower, "upper": upper}
        values["censored"] = sides = test.sides
        values["covered"] = covered(p, test.y, np.array([0.9]), sides)[:, 0]
        # Behind a link or beside a pile, the interval's width is no measure of surprise.
        middle = p.cdf(test.y) - p.mass(test.y) / 2
        values["surprise"] = np.abs(stats.norm.ppf(middle)) if p.linked else np.full(len(p), np.inf)
        parts.append(pd.DataFrame(values, test.positions))
    frame = pd.concat(parts).groupby(level=0).mean()
    return frame.assign(error=frame["y"] - frame["median"])


def advice(results: StudyResults) -> Block:
    label, scores = best_label(results), full_size(results.scores)
    if label == "constant":
        where = " away from the training rows" if results.study.splitting.shifts else ""
        return sentence(
            "No model beats a constant prediction.",
            f"These inputs say little about the target{where}.",
        )
    r2, key = paired(scores, "r2"), scores.loc[scores["label"] == label, "key"].iloc[0]
    held = held_out(results)
    error = typical_error(held.loc[held["censored"] == 0, "error"].to_numpy())
    share = f", and explains {percent(r2[label].mean())} of the variance" if label in r2 else ""
    explained = (
        f"On rows that it has not seen, it typically misses {results.table(key).target} by "
        f"{plain_number(error)}{share}. "
    )
    ranked = ranking(scores, "nll")
    if ranked.index[0] == "constant":
        ranked = ranking(scores, "crps")
        explained += (
            "It is the best by CRPS, but a few rows lie so far outside its error bars that a "
            "constant has the better NLL. Check the outliers below first. "
        )
    command = fit_command(results.cell(key))
    how = f"Fit it with:<code>{escape(command)}</code>" if command else ""
    text = f"<strong>{escape(recommendation(ranked))}</strong> {escape(explained)}{how}"
    return Block(f'<p class="finding">{text}</p>', answer="sentence")


def more_data(results: StudyResults) -> Iterator[Block]:
    best = results.scores[results.scores["label"] == best_label(results)]
    sizes = sorted(best["n_samples"].unique())[-2:]
    if len(sizes) < 2:
        yield finding(
            "There are too few rows to tell whether more would help.", "Most likely they would."
        )
        return
    both = best[best["n_samples"].isin(sizes)]
    by_size = both.assign(label=both["n_samples"].astype(str), n_samples=0)
    gain = difference(by_size, "nll", str(sizes[0]), str(sizes[1]))
    if gain.lower > 0:
        headline = "More data would probably help."
    elif gain.upper < 0.05:
        headline = "More data would help little."
    else:
        headline = "It is unclear whether more data would help."
    yield finding(
        headline,
        f"Going from {sizes[0]:,} to {sizes[1]:,} rows lowered the NLL by {gain.mean:.3f} (95 % "
        f"interval {gain.lower:.3f} to {gain.upper:.3f}). "
        "A fall of 0.1 is like error bars 10 % narrower.",
    )


def noise(results: StudyResults, held: pd.DataFrame) -> Iterator[Block]:
    if results.study.splitting.shifts:
        yield note(_EXTRAPOLATED)
        return
    data = results.table()
    if (censored := held["censored"] != 0).any():
        yield note("Censored rows have no known error, and are left out here.")
        held = held[~censored]
    x = pd.DataFrame(data.x[held.index], held.index, data.inputs)
    x = x.loc[:, (x.nunique() > 1) & (x.count() > 5)]
    size = held["error"].abs()
    patterns = [noise_pattern.strongest(values, size) for _, values in x.items()]
    order = np.argsort([pattern.pvalue for pattern in patterns])
    tests = noise_pattern.TESTS_PER_INPUT * len(patterns)
    if patterns and (first := patterns[order[0]]).pvalue < 0.05 / tests:
        yield finding(
            f'The noise is largest where "{x.columns[order[0]]}" {first.where}.',
            f"The typical error there is {plain_number(first.noisy)}, "
            f"against {plain_number(first.quiet)} {first.elsewhere}.",
        )
    else:
        yield finding(
            "No input shows a clear trend in the noise.",
            f"The typical error is {plain_number(typical_error(size.to_numpy()))}.",
        )
    shown = held.iloc[subsample(len(held), _MAX_POINTS, 0, "points")]
    drawing, axes = theme.panels(1 + len(order[: _MAX_PANELS - 1]), sharey=True)
    across = [
        shown["median"].rename(f"predicted {data.target}"),
        *(x.iloc[:, i][shown.index] for i in order),
    ]
    marks: dict[str, Any] = {"color": theme.PALETTE[0], "markersize": 3, "alpha": 0.6}
    for ax, values in zip(axes, across, strict=False):
        ax.plot(values, shown["error"], ".", color=theme.INK, markersize=2.5, label="error")
        for end in ("lower", "upper"):
            ax.plot(values, shown[end] - shown["median"], "_", label="90 % interval", **marks)
        ax.set_xlabel(str(values.name)[:32])
    drawing.supylabel(f"Error in {data.target}"[:60], fontsize="medium")
    theme.legend(drawing, axes)
    yield figure(
        drawing,
        "Errors on rows that the model had not seen, against the prediction and the inputs that "
        "their size follows most. Nine in ten should lie between the orange marks.",
    )


def outliers(results: StudyResults, held: pd.DataFrame) -> Iterator[Block]:
    if results.study.splitting.shifts:
        yield note(_EXTRAPOLATED)
        return
    data = results.table()
    spread = (held["upper"] - held["lower"]) / (2 * stats.norm.ppf(0.95))
    distance = np.minimum((held["error"] / spread).abs().fillna(0), held["surprise"])
    # A censored row is a surprise only if the prediction falls short of its limit.
    distance = distance.where(held["censored"] * held["error"] >= 0, 0)
    # Gaussian noise would take any row this far in one table of twenty.
    threshold = stats.norm.isf(0.025 / len(held))
    far = distance[distance > threshold].sort_values(ascending=False)
    lines = data.extras.get("line", np.arange(1, len(data.y) + 1))[far.index]
    rule = f"more than {threshold:.1f} standard deviations from the prediction"
    if far.empty:
        yield finding(
            "No row looks like an outlier.", f"None of the {len(held):,} tested is {rule}."
        )
        return
    more = " and more" if len(far) > 10 else ""
    yield finding(
        f"{counted(len(far), 'row')} may be {'outliers' if len(far) > 1 else 'an outlier'}.",
        f"In the file: row {', '.join(map(str, lines[:10]))}{more}. Each is {rule}.",
    )
    names = {"y": "Observed", "median": "Predicted", "lower": "90 % from", "upper": "90 % to"}
    frame = held.loc[far.index, list(names)].rename(columns=names)
    frame["Standard deviations"] = far
    frame.insert(0, "Row in the file", lines)
    yield table(
        frame.head(_MAX_OUTLIERS),
        f"Rows whose {data.target} is furthest from what the other rows suggest. Check them for "
        "typing or measuring errors before you remove any.",
    )
