"""Finding stored cells that nothing uses."""

from collections.abc import Iterable
from pathlib import Path

from aleator.core.errors import InputError
from aleator.core.locations import find
from aleator.study.config.files import load_config
from aleator.study.planning.plan import Plan
from aleator.study.planning.reuse import older_cells
from aleator.study.planning.survey import Survey
from aleator.study.store.cells import Store


def plans_in_use(given: Plan) -> dict[str, Plan]:
    """The given plan, the last run's, and each config's, read with the given mirrors."""
    plans = {"the given config": given}
    try:
        if last := Plan.last(given.results):
            plans["the last run"] = last
        for path in sorted(find("config").glob("*.yaml")):
            config = load_config([path])
            mirrors = tuple(dict.fromkeys([*given.config.mirrors, *config.mirrors]))
            shared = {"results": given.results, "mirrors": mirrors}
            plans[path.name] = Plan(config.model_copy(update=shared), Survey())
    except InputError as error:
        raise InputError(
            f"Cannot tell which cells are in use, so none is removed. {error}"
        ) from None
    return plans


def unused_cells(store: Store, plans: Iterable[Plan]) -> dict[Path, str]:
    """Each unused file, with a description of its cell.

    A cell whose data has yet to be downloaded has no key, so any stored cell like it may be in use.
    """
    planned = [cell for plan in plans for cell in plan.all_cells()]
    used, undecided = {c.key for c in planned}, {str(c) for c in planned if c.key is None}
    summaries = {path: store.summary(path.stem) for path in store.files() if path.stem not in used}
    described = {path: s.cell if s else "damaged" for path, s in summaries.items()}
    return {path: cell for path, cell in described.items() if cell not in undecided}


def reusable_keys(store: Store, plans: Iterable[Plan]) -> set[str]:
    return set(older_cells((cell for plan in plans for cell in plan.all_cells()), store).values())
