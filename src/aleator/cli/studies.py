"""Commands that look after a run of the workflow."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aleator.core.errors import InputError

if TYPE_CHECKING:
    from aleator.study.planning.plan import Plan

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


def _plan(
    context: typer.Context, configfile: list[Path] | None, config: list[str] | None
) -> "Plan":
    """As in Snakemake, one --config may be followed by several values."""
    from aleator.study.config.files import load_config
    from aleator.study.planning.plan import Plan

    return Plan(load_config(configfile or [], [*(config or []), *context.args]))


def status(
    context: typer.Context,
    configfile: ConfigFiles = None,
    config: ConfigValues = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show which cells are done, failed and missing, and what the next run would ask for."""
    from aleator.cli.status import print_json, print_status

    (print_json if as_json else print_status)(_plan(context, configfile, config))


def doctor(
    context: typer.Context, configfile: ConfigFiles = None, config: ConfigValues = None
) -> None:
    """Run this once on a GPU node: it checks the GPU, the partitions and the ERA5 key."""
    from aleator.cli.doctor import examine

    changes = 0
    for finding in examine(_plan(context, configfile, config)):
        print(f"{finding.verdict:8}{finding.text}", flush=True)
        changes += finding.verdict == "CHANGE"
    if changes:
        raise InputError(f"Things to change before a run: {changes}.")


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
    from aleator.study.planning.cleaning import plans_in_use, reusable_keys, unused_cells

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
        with plan.output.reserved():
            for path in unused:
                path.unlink()
        print(f"Removed {total}.")
    else:
        print(f"{total}. Add --remove to delete them." if unused else f"{total}.")
