"""Training a comparison's cells before its workflow starts, so that a ranking comes early.

A few processes that stay spare each job its imports. Whatever fails here is left to the workflow,
which tries it again and reports it.
"""

from collections.abc import Iterator
from concurrent.futures import Executor, as_completed
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from math import inf
from pathlib import Path
from signal import SIG_IGN, SIGINT, signal
from warnings import catch_warnings, filterwarnings

import pandas as pd
from joblib.externals.loky import ProcessPoolExecutor

from aleator.core.stopping import stoppable
from aleator.evaluation.comparison import ranking
from aleator.study.cluster.gpus import local_gpus
from aleator.study.jobs.preparing import prepare, write_variants
from aleator.study.jobs.running import run_batch
from aleator.study.jobs.scoring import score_study
from aleator.study.planning.batches import CellBatch
from aleator.study.planning.plan import Plan

_QUICK_FIRST = ("constant", "bayesian_ridge", "extra_trees", "gp_matern")
_CONTENDERS = 2
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@contextmanager
def workers(count: int) -> Iterator[Executor]:
    """Each has one thread, as a job of the workflow does, and leaves Ctrl-C to this process."""
    pool = ProcessPoolExecutor(
        count, env=dict.fromkeys(_THREADS, "1"), initializer=signal, initargs=(SIGINT, SIG_IGN)
    )
    try:
        with catch_warnings():
            # A worker that has grown, as by importing torch, is replaced. Nothing is lost.
            filterwarnings("ignore", "A worker stopped")
            yield pool
    finally:
        pool.shutdown(kill_workers=True)


def train(plan: Plan, pool: Executor, gpu_pool: Executor, count: int) -> Iterator[CellBatch]:
    """Each batch as it ends. The longest starts at once, if there is a core to spare for it.

    On a machine with a GPU, the batches that use it take turns in the one process of `gpu_pool`.
    """
    plan.save()
    for dataset in plan.datasets.values():
        if not dataset.path.exists():
            prepare(dataset)
    for variants in plan.variants.values():
        if not (path := plan.variants_path(variants[0].dataset)).exists():
            write_variants(variants, path)

    def turn(batch: CellBatch) -> tuple[float, int]:
        cell, place = batch.cells[0], len(_QUICK_FIRST) + 1
        if cell.method.model == "auto":
            place = -1 if count > 1 else len(_QUICK_FIRST)
        elif cell.method.model in _QUICK_FIRST:
            place = _QUICK_FIRST.index(cell.method.model)
        return -(cell.variant.recipe.n_samples or inf), place

    ordered = sorted(plan.batches.values(), key=turn)
    pools = {False: pool, True: gpu_pool if local_gpus(plan.config) else pool}
    started = {pools[b.takes_gpu].submit(_train, plan.path, b.id): b for b in ordered}
    return (started[each] for each in as_completed(started) if not each.exception())


def _train(path: Path, batch: str) -> None:
    plan = Plan.load(path)
    log = plan.results / "logs/train" / f"{batch}.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    with (
        stoppable(),
        log.open("w", encoding="utf-8") as file,
        redirect_stdout(file),
        redirect_stderr(file),
    ):
        run_batch(plan, plan.batches[batch])


def finished_scores(plan: Plan) -> dict[str, pd.DataFrame]:
    """By study's title, the scores at the table's size of the models that have all those cells."""
    found = {}
    for study in plan.scored:
        scores = score_study(plan, study)
        scores = scores[scores["n_samples"] == scores["n_samples"].max()]
        done = (scores["status"] == "done").groupby(scores["label"]).transform("all")
        if scores.loc[done, "label"].nunique() > 1:
            found[study.title] = scores[done & (scores["test_set"] == "untouched")]
    return found


def contenders(scores: pd.DataFrame) -> set[str]:
    """The labels that the report could advise, and the next best."""
    best = {*ranking(scores, "nll").index[:_CONTENDERS]}
    return best if scores["crps"].isna().all() else best | {ranking(scores, "crps").index[0]}


def in_words(title: str, scores: pd.DataFrame) -> str:
    means = ranking(scores, "nll")["mean"]
    return f"Ranking so far for {title}, by NLL: " + ", ".join(
        f"{n} {v:.3f}" for n, v in means.items()
    )
