"""Running the workflow on a user's table."""

import json
import os
import re
import subprocess
from collections.abc import Iterable, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from joblib import cpu_count

from aleator.cli import flags, head_start
from aleator.cli.workflow import snakemake_command
from aleator.core.errors import InputError
from aleator.core.files import write_text
from aleator.core.outputs import EXPORTS, REPORT, OutputFolder
from aleator.core.stopping import stoppable
from aleator.data.recipe import Noise, Recipe, Split
from aleator.data.regions import CLUSTERS
from aleator.data.sets.user_table import as_table
from aleator.data.settings import TableSettings
from aleator.data.splits import split
from aleator.models.registry import MODELS, entry
from aleator.models.settings import INFERRED_SCALE
from aleator.study.config.files import parse_config
from aleator.study.planning.plan import Plan
from aleator.tables.reading import Reading

_MODELS = ("auto", "robust", "hvbll", "vbll", "mdn", "gp_matern", "extra_trees", "bayesian_ridge")
_MIN_ROWS, _MAX_ROWS, _MAX_GP_ROWS = 20, 50_000, 5000
_FOLDS, _FIRST_RANKING = 5, 4
_SECONDS_BETWEEN_LOOKS = 0.5
_RANDOM = Split()
# In the output folder: the stored fits, which a second comparison uses again.
_WORK = "aleator-work"


def comparison_config(
    settings: TableSettings, reading: Reading, models: Sequence[str] | None, how: Split = _RANDOM
) -> dict[str, Any]:
    """Cross-validation at the table's size, and at a half and a quarter for a learning curve."""
    units = 1 if reading.count is None else reading.count
    table, rows = as_table(reading), int(reading.targets.notna().mul(units, axis=0).sum().min())
    if not _MIN_ROWS <= rows <= _MAX_ROWS:
        raise InputError(
            f"{settings.path.name} has {rows:,} usable rows, and compare takes {_MIN_ROWS} to "
            f"{_MAX_ROWS:,}. Use aleator fit, or compare on a sample."
        )
    # A small table gets a second round of folds. Clusters are folds themselves.
    seeds = _FOLDS * (2 if rows <= 300 and not settings.time else 1)
    folds, seeds = (None, CLUSTERS) if how.kind == "cluster" else (_FOLDS, seeds)
    # A table that cannot be split is refused here, before any job.
    split(settings.path.name, table, Recipe((), None, 0, 0.2, 0, None, Noise(), folds, how))
    usual = [name for name in _MODELS if name != "gp_matern" or rows <= _MAX_GP_ROWS]
    if reading.sides.any(axis=None):
        usual = [name for name in usual if "censored" in MODELS[name].takes]
        for name in (name for name in models or () if "censored" not in entry(name).takes):
            raise InputError(f"{name} takes no censored rows. These do: {', '.join(usual)}.")
    # The workflow runs in another folder.
    chosen = [str(Path(name).absolute()) if ".py:" in name else name for name in models or usual]
    name = re.sub(r"[^A-Za-z0-9]+", "_", settings.path.stem).strip("_") or "table"
    several = len(reading.targets.columns) > 1
    sizes = [*(n for n in (rows // 4, rows // 2) if n >= _MIN_ROWS), "all" if several else rows]
    study = {
        "name": "compare",
        "title": settings.path.name if several else f"{table.target} in {settings.path.name}",
        "notebook": "compare",
        "cases": [{"dataset": name, "sizes": sizes}],
        "models": [
            {"model": each, "settings": INFERRED_SCALE}
            for each in dict.fromkeys([*chosen, "constant"])
        ],
        "split": str(how),
        "folds": folds,
        "seeds": seeds,
    }
    dataset = settings.model_dump(mode="json", exclude_defaults=True)
    if several:
        dataset["target"] = list(reading.targets)
    jobs = {"group_by": ["model", "n_samples"]}
    manner = f"split by {how}" if how.shifts else f"in {_FOLDS} folds"
    about = {"name": f"aleator compare, {manner}"}
    return {"studies": [study], "datasets": {name: dataset}, "jobs": jobs} | about


def _model_names(config: dict[str, Any]) -> list[str]:
    return [each["model"] for each in config["studies"][0]["models"]]


def _train_ahead(
    config: dict[str, Any], work: Path, count: int, every_model: bool
) -> dict[str, Any]:
    """All models at the table's size, and then those that could win at the smaller ones."""

    def with_labels(labels: Iterable[str] | None) -> dict[str, Any]:
        own = {} if labels is None else {"labels_at_smaller_sizes": sorted(labels)}
        return config | {"studies": [study | own for study in config["studies"]]}

    def planned(own: dict[str, Any]) -> Plan:
        return Plan(parse_config(own | {"results": work}))

    with (
        head_start.workers(count) as pool,
        head_start.workers(1) as gpu_pool,
        flags.progress() as bar,
    ):
        # The default model is always drawn, and its smaller fits fill the cores that end first.
        always = {"auto", "constant"} & {*_model_names(config)}
        plan, scores = planned(with_labels(always)), {}
        task = bar.add_task("Comparing models", total=len(plan.batches))
        for ended, _ in enumerate(head_start.train(plan, pool, gpu_pool, count), 1):
            bar.advance(task)
            if ended in (_FIRST_RANKING, len(plan.batches)):
                scores = head_start.finished_scores(plan)
                flags.say(head_start.in_words(*each) for each in scores.items())
        if not bar.finished:
            return config
        best = {label for own in scores.values() for label in head_start.contenders(own)}
        chosen = with_labels(None if every_model or not best else best | always)
        plan = planned(chosen)
        task = bar.add_task("Learning curves", total=len(plan.batches))
        with suppress(BrokenExecutor):
            for _ in head_start.train(plan, pool, gpu_pool, count):
                bar.advance(task)
    return chosen


def run_comparison(
    settings: TableSettings,
    reading: Reading,
    models: Sequence[str] | None,
    out: OutputFolder,
    cores: str,
    how: Split,
) -> None:
    config, work = comparison_config(settings, reading, models, how), out.path / _WORK
    if not (cores == "all" or (cores.isdecimal() and int(cores))):
        raise InputError(f'--cores is a number from 1, or all, and not "{cores}".')
    if settings.path.resolve().is_relative_to(work):
        raise InputError(f"{settings.path} lies among the files of compare. Move it out of {work}.")
    results, log = work / "results", work / "snakemake.log"
    with stoppable(end_workers=True), out.reserved():
        # Your own model may end its process, or need the workflow's path to be imported.
        if is_built_in := all(name in MODELS for name in models or ()):
            count = min(cpu_count() if cores == "all" else int(cores), len(_MODELS))
            config = _train_ahead(config, results, count, every_model=bool(models))
        (results / REPORT).unlink(missing_ok=True)
        finished = (is_built_in and _report(config, results)) or _run_workflow(config, log, cores)
        if has_report := (results / REPORT).exists():
            out.write(OutputFolder(results).read(), clearing=EXPORTS)
    if not finished:
        found = re.search(r"^Error: (.*(?:\n(?!=).+)?)", log.read_text(encoding="utf-8"), re.M)
        shown = f" {out.path / REPORT} shows the rest." if has_report else ""
        raise InputError(
            f"The comparison did not finish. {found[1] if found else ''}\nSee {log}.{shown}"
        )


def _report(config: dict[str, Any], results: Path) -> bool:
    """Whether the report could be made at once. If not, the workflow tries, and says why."""
    from aleator.report.page.partial import write_finished_report

    plan = Plan(parse_config(config | {"results": results}))
    with suppress(Exception), flags.waiting("Writing the report"):
        write_finished_report(plan)
        return True
    return False


def _run_workflow(config: dict[str, Any], log: Path, cores: str) -> bool:
    """Run Snakemake in the log's folder, and say whether it succeeded."""
    work = log.parent
    write_text(work / "config.json", json.dumps(config, indent=1))
    # The folder is reserved already, by a lock that cannot outlive its process.
    command = snakemake_command(["--configfile", "config.json", "--cores", cores, "--nolock"])
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(Path.cwd())]))
    imports = any(":" in name and ".py:" not in name for name in _model_names(config))
    environment = os.environ | ({"PYTHONPATH": path} if imports else {})
    plan = Plan(parse_config(config | {"results": work / "results"}))
    flags.say(plan.licence_notes())
    steps = [*map(plan.receipt_path, plan.batches.values()), plan.results / REPORT]
    with (
        log.open("w", encoding="utf-8") as file,
        flags.progress() as bar,
        subprocess.Popen(command, cwd=work, env=environment, stdout=file, stderr=file) as process,
    ):
        task = bar.add_task("Finishing the report", total=len(steps))
        while process.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_BETWEEN_LOOKS)
            bar.update(task, completed=sum(step.exists() for step in steps))
    return process.returncode == 0
