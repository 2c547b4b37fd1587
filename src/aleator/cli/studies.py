"""Commands that look after a run of the workflow."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from aleator.study.config_files import load_config
from aleator.study.plan import Plan

ConfigFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--configfile", help="As given to Snakemake. May be repeated.", show_default=False
    ),
]
ConfigValues = Annotated[
    list[str] | None,
    typer.Option("--config", metavar="KEY=VALUE", help="As given to Snakemake. May be repeated."),
]
_MAX_LISTED = 20


def _plan(context: typer.Context, configfile: list[Path] | None, config: list[str] | None) -> Plan:
    """As in Snakemake, one --config may be followed by several values."""
    return Plan(load_config(configfile or [], [*(config or []), *context.args]))


def status(
    context: typer.Context, configfile: ConfigFiles = None, config: ConfigValues = None
) -> None:
    """Show which cells are done, failed and missing, and what the next run would train."""
    from aleator.study.reuse import older_cells
    from aleator.study.status import cell_states

    plan = _plan(context, configfile, config)
    states = cell_states(plan)
    kinds = ("done", "diverged", "failed", "missing")
    width = max(len(name) for name in ["study", *plan.studies])
    print(f"{'study':{width}}", *(f"{kind:>9}" for kind in kinds))
    for study in plan.scored:
        counts: Counter[str] = Counter(
            states[cell.address].status for cell in plan.cells[study.name]
        )
        print(f"{study.name:{width}}", *(f"{counts[kind]:9}" for kind in kinds))
    for name in sorted({dataset.name for dataset in plan.skipped}):
        print(f"Not run, as it needs the network: {name}")

    if plan.older:
        print(f"From older code, as reuse_older_cells is set: {len(plan.older):,} cells")

    failed = [state for state in states.values() if state.status == "failed"]
    if failed:
        print("\nFailed:")
    for state in failed:
        print(f"  {state.cell}: {state.message}\n    log: {state.log}")

    waiting = [state for state in states.values() if state.reason]
    print(f"\nThe next run would train {len(waiting):,} cells{':' if waiting else '.'}")
    reasons = Counter((state.cell.method.model, state.reason) for state in waiting)
    for (model, reason), count in sorted(reasons.items()):
        print(f"  {count:6} {model}: {reason}")
    if reusable := older_cells((state.cell for state in waiting), plan.store):
        print(
            f"\nOlder code stored {len(reusable):,} of them, with the same settings and data. "
            "To keep those results, add --config reuse_older_cells=true."
        )
    logs = sorted({state.log for state in waiting if state.status == "missing" and state.log})
    if logs:
        print("\nJobs that are running, or that ended early:")
        print(*(f"  {log}" for log in logs[:_MAX_LISTED]), sep="\n")


def report(
    context: typer.Context, configfile: ConfigFiles = None, config: ConfigValues = None
) -> None:
    """Write the report from whatever has finished. Trains nothing."""
    from aleator.report.page.partial import write_partial_report

    plan = _plan(context, configfile, config)
    write_partial_report(plan)
    print(f"Wrote {plan.results / 'report.html'}")


def clean(
    context: typer.Context,
    configfile: ConfigFiles = None,
    config: ConfigValues = None,
    remove: Annotated[
        bool, typer.Option("--remove", help="Delete the cells that are listed.")
    ] = False,
    older: Annotated[
        bool, typer.Option("--older", help="Also those that reuse_older_cells could still use.")
    ] = False,
) -> None:
    """List stored cells that no study uses.

    A cell is kept if the given config, any config in the config folder, or the last run uses it,
    or could use it under reuse_older_cells.
    """
    from aleator.study.cleaning import plans_in_use, reusable_keys, unused_cells

    plan = _plan(context, configfile, config)
    plans = plans_in_use(plan)
    print(f"In use: the cells of {', '.join(plans)}.")
    unused = unused_cells(plan.store, plans.values())
    spared = set() if older else reusable_keys(plan.store, plans.values())
    if kept := [path for path in unused if path.stem in spared]:
        print(f"Kept {len(kept):,} cells that reuse_older_cells could use. --older lists them too.")
    unused = {path: text for path, text in unused.items() if path.stem not in spared}
    for path, description in unused.items():
        print(f"{path}  {description}")
    total = f"{len(unused):,} unused cells ({sum(p.stat().st_size for p in unused) / 1e6:.1f} MB)"
    if remove:
        for path in unused:
            path.unlink()
        print(f"Removed {total}.")
    else:
        print(f"{total}. Add --remove to delete them." if unused else f"{total}.")
