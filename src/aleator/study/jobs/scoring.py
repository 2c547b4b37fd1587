"""A study's table of scores, from the store: one row for each cell and test set."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from aleator.core.arrays import Array, Arrays, unnest
from aleator.core.errors import InputError
from aleator.core.files import write_bytes
from aleator.data.table import TEST_SETS
from aleator.distributions.predictive import Predictive
from aleator.evaluation.intervals import MIN_SEEDS
from aleator.evaluation.scores import SCORES, Event, events_at, log_scores, score
from aleator.models.external.importing import load_own
from aleator.study.config.schema import RATIO_SCORES
from aleator.study.jobs.overlap import overlaps
from aleator.study.jobs.preparing import About, about_table, read_variants
from aleator.study.store.cells import DamagedError, Store
from aleator.study.store.predictions import has_rows, stored_predictive

if TYPE_CHECKING:
    from aleator.study.config.schema import Study
    from aleator.study.planning.cells import Cell
    from aleator.study.planning.plan import Plan

COLUMNS = [
    *("study", "dataset", "omitted", "n_samples", "noise_site", "noise_fraction", "limit"),
    *("test_set", "model", "label", "seed", "key", "status"),
    *SCORES,
    *("nll_no_copies", "training_nll", "validation_nll", "validation_mae"),
    *("test_share", "seconds", "parameters", "device", "versions", "message", "older_code"),
    *("nll_piles", "beyond_bounds", "split"),
    *("family", "trials", "tuned", "table", "overlap", "row_parts"),
]
_TEXT = ["study", "dataset", "omitted", "model", "label", "key", "device", "versions", "message"]
_TEXT += ["nll_piles", "split", "family", "tuned", "table", "row_parts"]
# Where all seeds test the same rows, these are also scored in up to so many parts.
_PARTS = 20
Metrics = Mapping[str, Callable[[Predictive, Array], float]]
_OTHER_ROWS = (
    "A cell of older code cannot be reused, since its table is now read or split differently. "
    "Run the workflow again to train it."
)


def score_study(plan: "Plan", study: "Study") -> pd.DataFrame:
    """Cells that are not stored have their status and no scores."""
    piles = _piles(plan.store, plan.cells[study.name])
    metrics = {
        name: load_own(path) for name, path in zip(study.metric_names, study.metrics, strict=True)
    }
    for name in set(metrics) & set(COLUMNS):
        raise InputError(
            f'Study {study.name}: scores.csv has a column "{name}". Rename that metric.'
        )
    records: list[dict[str, Any]] = [
        {"study": study.name, "split": str(study.splitting), "family": cell.method.family}
        | {"trials": len(cell.method.trials), **cell.axes(), **record}
        for cell in plan.cells[study.name]
        for record in _records(plan, cell, sorted(piles[cell.variant.dataset.name]), metrics)
    ]
    done = [record for record in records if record["status"] == "done"]
    if study.splitting.shifts:
        _share_among_tested_rows(done)
    for record, overlap in zip(done, overlaps(pd.DataFrame(done)) if done else (), strict=True):
        record["overlap"] = 0.0 if record["is_fresh"] else overlap
        if record["overlap"] >= 1 and len(study.seeds) >= MIN_SEEDS:
            record["row_parts"] = record["score_parts"]()
    scores = pd.DataFrame(records, columns=[*COLUMNS, *metrics]).astype({"n_samples": "Int64"})
    # A cell of all rows that has no scores does not say how many those were.
    whole = scores.groupby("dataset")["n_samples"].transform("max")
    return scores.assign(n_samples=scores["n_samples"].fillna(whole))


def _share_among_tested_rows(records: list[dict[str, Any]]) -> None:
    """Set `test_share` to a share of the rows that any seed tests, and not of the whole table.

    Seeds that test one region overlap far more than its share of the table suggests.
    """
    tested: dict[str, set[int]] = defaultdict(set)
    for record in records:
        tested[record["dataset"]].update(record["test_rows"].tolist())
    for record in records:
        record["test_share"] = len(record["test_rows"]) / len(tested[record["dataset"]])


def require_stored(scores: pd.DataFrame) -> pd.DataFrame:
    absent = scores[scores["status"].isin(["failed", "missing"])]
    if not absent.empty:
        reasons = absent["message"].fillna("A cell is no longer stored. Run the workflow again.")
        raise InputError("\n".join(reasons.unique()[:5]))
    return scores


def as_csv(frame: pd.DataFrame) -> bytes:
    return str(frame.to_csv(index=False, float_format="%.8g")).encode()


def write_table(frame: pd.DataFrame, path: Path) -> None:
    write_bytes(path, as_csv(frame))


def read_table(path: Path) -> pd.DataFrame:
    """Scores or noise levels. Names stay text, even if they are empty or look like numbers."""
    numbers = pd.read_csv(path, nrows=0).columns.difference(_TEXT)
    kinds = dict.fromkeys(_TEXT, str) | {"n_samples": "Int64"}
    return pd.read_csv(
        path, dtype=kinds, keep_default_na=False, na_values=dict.fromkeys(numbers, "")
    )


def _piles(store: Store, cells: Iterable["Cell"]) -> dict[str, set[float]]:
    """By data set: where any model gives a probability, all are scored by one and not a density."""
    piles: dict[str, set[float]] = defaultdict(set)
    for cell in cells:
        if cell.key and store.has(cell.key) and (summary := store.summary(cell.key)):
            piles[cell.variant.dataset.name].update(summary.piles)
    return piles


def _was_trained_on_other_rows(plan: "Plan", cell: "Cell", arrays: Arrays) -> bool:
    path = plan.variants_path(cell.variant.dataset)
    return path.exists() and not has_rows(arrays, read_variants([cell.variant], path)[0])


def _records(
    plan: "Plan", cell: "Cell", piles: list[float], metrics: Metrics
) -> Iterator[dict[str, Any]]:
    store = plan.store
    record: dict[str, Any] = {"key": cell.key, "test_set": TEST_SETS[0], "older_code": False}
    try:
        if cell.key is None or not store.has(cell.key):
            message = store.failure(cell.key)
            yield record | {"status": "failed" if message else "missing", "message": message}
            return
        summary, arrays = store.read(cell.key)
    except DamagedError as error:
        yield record | {"status": "failed", "message": str(error)}
        return
    if cell.older and summary.status == "done" and _was_trained_on_other_rows(plan, cell, arrays):
        store.forbid_reuse(cell.address)
        yield record | {"status": "missing", "message": _OTHER_ROWS}
        return
    record |= {
        "older_code": cell.older is not None,
        "status": summary.status,
        "seconds": summary.seconds,
        "parameters": summary.parameters,
        "device": summary.device,
        "versions": ", ".join(f"{name} {number}" for name, number in summary.versions.items()),
    }
    if summary.status != "done":
        yield record | ({"message": str(arrays["reason"])} if "reason" in arrays else {})
        return
    size = cell.variant.recipe.size(len(arrays["untouched/y"]), float(arrays["untouched/share"]))
    events = events_at(piles, np.concatenate([arrays["training/y"], arrays["untouched/y"]]))
    record |= _fit_scores(arrays, events) | {
        "n_samples": size,
        "test_rows": arrays["untouched/row"],
    }
    record["nll_piles"] = " ".join(f"{pile:g}" for pile in piles)
    chosen = json.loads(str(arrays.get("tuned", "{}")))
    record["tuned"] = " ".join(f"{name}={value}" for name, value in chosen.items())
    record |= _about(plan, cell, len(arrays["untouched/y"]), float(arrays["untouched/share"]))
    for name in (name for name in TEST_SETS if f"{name}/y" in arrays):
        parts = partial(_score_parts, store, cell.key, name, events, metrics)
        scores = _test_scores(unnest(name, arrays), events, metrics)
        yield record | {"test_set": name, "score_parts": parts} | scores


def _about(plan: "Plan", cell: "Cell", tested: int, share: float) -> dict[str, Any]:
    dataset, recipe = cell.variant.dataset, cell.variant.recipe
    path = plan.variants_path(dataset)
    about = about_table(path) if path.exists() else About(0, dataset.name, False)
    if dataset.kind == "function" and recipe.n_samples:
        share = tested / (recipe.n_samples + (recipe.test_rows or 0))
    return {"table": about.content, "is_fresh": about.is_fresh, "test_share": share}


def _score_parts(store: Store, key: str, name: str, events: list[Event], metrics: Metrics) -> str:
    """As JSON: each score on parts of the test rows, which are runs of the table's rows."""
    rows = unnest(name, store.read(key)[1])
    rows.pop("input_means", None)
    order = np.argsort(rows["row"])
    parts = np.array_split(order, np.clip(len(order) // 3, 1, _PARTS))
    scores = pd.DataFrame(
        _test_scores({n: a[part] if a.ndim else a for n, a in rows.items()}, events, metrics)
        for part in parts
    )
    kept = scores[[*RATIO_SCORES, "nll", "nll_no_copies", "coverage_90", *metrics]]
    return json.dumps({n: [float(f"{v:.6g}") for v in values] for n, values in kept.items()})


def _fit_scores(arrays: Arrays, events: list[Event]) -> dict[str, float]:
    scores = {}
    for name in ("training", "validation"):
        if f"{name}/y" in arrays:
            p, y = stored_predictive(arrays, name), arrays[f"{name}/y"]
            weights = arrays.get(f"{name}/weight")
            nll = log_scores(p, y, events, arrays.get(f"{name}/censored"))
            scores[f"{name}_nll"] = np.average(nll, weights=weights)
            if name == "validation" and f"{name}/censored" not in arrays:
                scores["validation_mae"] = np.average(np.abs(y - p.mean), weights=weights)
    return scores


def _test_scores(rows: Arrays, events: list[Event], metrics: Metrics) -> dict[str, float]:
    predictive, y = Predictive.mixture(**unnest("predictive", rows)), rows["y"]
    weights, censored = rows.get("weight"), rows.get("censored")
    new = np.where(rows["copied"], 0, 1 if weights is None else weights)
    nll = log_scores(predictive, y, events, censored)
    beyond = (y < predictive.quantile(0)) | (y > predictive.quantile(1))
    scores = score(predictive, y, events, weights, censored) | {
        "nll_no_copies": float(np.average(nll, weights=new)) if new.any() else np.nan,
        "beyond_bounds": float(beyond.mean()),
    }
    for name, metric in metrics.items():
        if np.ndim(value := metric(predictive, y.copy())) or value is None:
            raise InputError(
                f"The metric {name} must return one number, such as a mean over the rows."
            )
        scores[name] = float(value)
    return scores
