"""A study's table of scores, from the store: one row for each cell and test set."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from aleator.core.arrays import Arrays
from aleator.core.errors import InputError
from aleator.core.files import write_bytes
from aleator.data.table import TEST_SETS
from aleator.evaluation.scores import SCORES, Event, events_at, log_scores, score
from aleator.study.jobs.preparing import read_variants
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
]
_TEXT = ["study", "dataset", "omitted", "model", "label", "key", "device", "versions", "message"]
_TEXT += ["nll_piles", "split"]
_OTHER_ROWS = (
    "A cell of older code cannot be reused, since its table is now read or split differently. "
    "Run the workflow again to train it."
)


def score_study(plan: "Plan", study: "Study") -> pd.DataFrame:
    """Cells that are not stored have their status and no scores."""
    piles = _piles(plan.store, plan.cells[study.name])
    records = [
        {"study": study.name, "split": str(study.splitting)} | cell.axes() | record
        for cell in plan.cells[study.name]
        for record in _records(plan, cell, sorted(piles[cell.variant.dataset.name]))
    ]
    if study.splitting.shifts:
        _share_among_tested_rows([record for record in records if record["status"] == "done"])
    return pd.DataFrame(records, columns=COLUMNS).astype({"n_samples": "Int64"})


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


def _records(plan: "Plan", cell: "Cell", piles: list[float]) -> Iterator[dict[str, Any]]:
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
    for name in TEST_SETS:
        if f"{name}/y" in arrays:
            yield record | {"test_set": name} | _test_scores(arrays, name, events)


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


def _test_scores(arrays: Arrays, name: str, events: list[Event]) -> dict[str, float]:
    predictive, y = stored_predictive(arrays, name), arrays[f"{name}/y"]
    weights = arrays.get(f"{name}/weight")
    new = np.where(arrays[f"{name}/copied"], 0, 1 if weights is None else weights)
    censored = arrays.get(f"{name}/censored")
    nll = log_scores(predictive, y, events, censored)
    beyond = (y < predictive.quantile(0)) | (y > predictive.quantile(1))
    return score(predictive, y, events, weights, censored) | {
        "nll_no_copies": float(np.average(nll, weights=new)) if new.any() else np.nan,
        "test_share": float(arrays[f"{name}/share"]),
        "beyond_bounds": float(beyond.mean()),
    }
