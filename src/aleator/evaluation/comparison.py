"""Comparing models on a table of scores, cell by cell."""

import json
import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from aleator.evaluation.intervals import CASE, MIN_SEEDS, Estimate, case_means, estimate

_INDEX = [*CASE, "table", "overlap", "seed"]
# Columns that describe a fit, and do not rank it.
_UNRANKED = re.compile(r"coverage_\d+|seconds|parameters|mean_std|\w+_variance")


def finished(scores: pd.DataFrame) -> pd.DataFrame:
    """The rows of cells that have scores. `failed` has the labels that failed on the same rows."""
    done = scores[scores["status"] == "done"]
    if "failed" in done:
        return done
    split = [*(name for name in CASE if name != "test_set"), "seed"]
    split += ["study"] if "study" in scores else []
    failures = scores[scores["status"].isin(["diverged", "failed"])]
    labels = {key: tuple(rows["label"]) for key, rows in failures.groupby(split)}
    return done.assign(failed=[labels.get(key, ()) for key in done[split].itertuples(False, None)])


def paired(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """A column for each label, and a row for each case and seed that all of them have.

    A cell that diverged or crashed gets the worst score that any cell of its case has.
    """
    done = _with_tables(finished(scores))
    if not _UNRANKED.fullmatch(metric) and done["failed"].any():
        worst = done.groupby(CASE)[metric].transform("min" if metric == "r2" else "max")
        failed = done.assign(**{metric: worst}, label=done["failed"]).explode("label")
        done = pd.concat([done, failed[failed["label"].isin(done["label"])]], ignore_index=True)
    return done.pivot_table(metric, _INDEX, "label", sort=False).dropna()


def _with_tables(scores: pd.DataFrame) -> pd.DataFrame:
    """With one `overlap` for each case. Scores that lack the two columns go by name and share."""
    overlap = scores.get("overlap", scores["test_share"])
    overlap = overlap.groupby([scores[name] for name in CASE]).transform("mean")
    return scores.assign(table=scores.get("table", scores["dataset"]), overlap=overlap)


def _paired_parts(scores: pd.DataFrame, metric: str) -> pd.DataFrame | None:
    """As `paired`, with a column for each label and each part of the test rows, where those are."""
    done = _with_tables(finished(scores))
    if "row_parts" not in done:
        return None
    done = done[done["row_parts"].fillna("") != ""]
    values = pd.DataFrame([json.loads(text).get(metric, ()) for text in done["row_parts"]])
    if values.empty:
        return None
    index = pd.MultiIndex.from_frame(done[[*_INDEX, "label"]])
    return values.set_axis(index).groupby(index.names).mean().unstack("label").swaplevel(axis=1)


def mean_score(scores: pd.DataFrame, metric: str, label: str) -> Estimate:
    own = scores[scores["label"] == label]
    parts = _paired_parts(own, metric)
    return estimate(paired(own, metric)[label], None if parts is None else parts[label])


def _gap(
    wide: pd.DataFrame, parts: pd.DataFrame | None, first: str, second: str, rivals: int = 1
) -> Estimate:
    by_part = None
    if parts is not None and first in parts and second in parts:
        by_part = parts[first] - parts[second]
    return estimate(wide[first] - wide[second], by_part, rivals)


def one_of_each_family(scores: pd.DataFrame) -> pd.DataFrame:
    """With the labels that one `vary` made as one model, so that no test row chooses among them.

    Each split takes the value that is best on its validation rows. Without any, it takes the mean.
    """
    scores = finished(scores)
    if "family" not in scores or not (is_varied := scores["family"].fillna("") != "").any():
        return scores
    varied, cell = scores[is_varied], [*CASE, "family", "seed"]
    is_best = varied["validation_nll"] == varied.groupby(cell)["validation_nll"].transform("min")
    chosen = varied[is_best | varied["validation_nll"].isna()]
    numbers = chosen.select_dtypes(float).columns.difference(cell)
    merged = chosen.assign(**chosen.groupby(cell)[list(numbers)].transform("mean"))
    merged = merged.drop_duplicates(cell).assign(label=lambda each: each["family"], row_parts="")
    names = dict(zip(varied["label"], varied["family"], strict=True))
    # A family that has the name of another model is told apart from it.
    merged["label"] += np.where(
        merged["label"].isin(scores.loc[~is_varied, "label"]), " (varied)", ""
    )
    family_labels = dict(zip(merged["family"], merged["label"], strict=True))
    both = pd.concat([scores[~is_varied], merged], ignore_index=True).assign(family="")
    return both.assign(
        failed=[tuple(family_labels.get(names.get(n), n) for n in each) for each in both["failed"]]
    )


def seed_spread(wide: pd.DataFrame) -> pd.Series:
    """Each column's standard deviation between the seeds of a case, averaged over cases."""
    return wide.groupby(CASE, sort=False).std().mean()


def contrast(rows: pd.DataFrame, others: pd.DataFrame, metric: str, *axes: str) -> pd.DataFrame:
    """The rows, with the metric less its mean over the others that differ only in these axes."""
    keys = [key for key in [*CASE, "label", "seed"] if key not in axes]
    theirs = rows[keys].join(others.groupby(keys)[metric].mean(), on=keys)[metric]
    return rows.assign(**{metric: rows[metric] - theirs}).dropna(subset=metric)


def effect(rows: pd.DataFrame, metric: str) -> Estimate | None:
    """The `estimate` of a column, if there are rows. Those of one case and seed are averaged."""
    if rows.empty:
        return None
    found = estimate(_with_tables(rows).groupby(_INDEX, sort=False)[metric].mean())
    # One model's seeds do not stand in for another's.
    seeds = rows.groupby(["dataset", "n_samples", "label"])["seed"].nunique().min()
    return (
        found if seeds >= MIN_SEEDS else Estimate(found.mean, np.nan, np.nan, None, found.by_table)
    )


def ranking(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Labels from the lowest mean up, each with its paired difference to the first.

    `failed` marks those of which a cell diverged or crashed.
    """
    wide, parts = paired(scores, metric), _paired_parts(scores, metric)
    means = case_means(wide).mean().sort_values()
    gaps = [_gap(wide, parts, label, means.index[0]) for label in means.index]
    frame = pd.DataFrame(map(tuple, gaps), means.index, ["gap", "lower", "upper"])
    failed = {label for labels in finished(scores)["failed"] for label in labels}
    tied = [not gap.excludes_zero for gap in gaps]
    return frame.assign(mean=means, tied=tied, failed=means.index.isin(failed))


class Advantage(NamedTuple):
    """One model's mean gain over another, and the share of the cases in which it wins."""

    improvement: float
    win_rate: float
    cases: int


def advantage(scores: pd.DataFrame, metric: str, ours: str, theirs: str) -> Advantage:
    """As in Tables 1 and 2 of the HVBLL paper: a difference for NLL, a ratio for other scores."""
    means = case_means(paired(scores[scores["label"].isin([ours, theirs])], metric))
    gain = means[theirs] - means[ours]
    if not metric.startswith("nll"):
        gain /= means[theirs]
    return Advantage(float(gain.mean()), float((gain > 0).mean()), len(gain))


def difference(
    scores: pd.DataFrame, metric: str, first: str, second: str, rivals: int = 1, ratio: bool = False
) -> Estimate:
    """The first label's score less the second's; or over it, in geometric mean, for a `ratio`."""
    both = finished(scores)[lambda each: each["label"].isin([first, second])]
    wide, parts = paired(both, metric), _paired_parts(both, metric)
    if not ratio:
        return _gap(wide, parts, first, second, rivals)
    return _gap(
        np.log(wide), None if parts is None else np.log(parts), first, second, rivals
    ).through(np.exp)


def smallest_size(scores: pd.DataFrame) -> pd.DataFrame:
    return scores[scores["n_samples"] == scores.groupby("dataset")["n_samples"].transform("min")]
