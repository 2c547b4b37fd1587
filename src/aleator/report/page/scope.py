"""What a run covers and what it leaves out, for the top of its report."""

from collections import defaultdict
from collections.abc import Iterable

from aleator.report.page.blocks import counted, listing
from aleator.report.published import UCI
from aleator.study.config.files import shipped_study
from aleator.study.config.schema import Study
from aleator.study.planning.cells import Cell
from aleator.study.planning.plan import Plan

# The studies that rerun something in a paper.
_PAPERS = ["uci", "era5", "laminate", "paper_size", "toys", "noise_prior", "noise_estimates"]
_PAPERS += ["winsor_models", "crop_yield", "winsor_limits", "mdn_losses"]
_DEVELOPED = ("auto", "hvbll_ensemble", "robust", "hvbll")


def scope(plan: Plan, fits: int) -> str:
    seeds = {
        len({cell.variant.recipe.seed for cell in cells})
        for study in plan.scored
        for cells in _by_case(plan, study)
    }
    fewest = f"{min(seeds)} to " if len(seeds) > 1 else ""
    only = f", only {listing(list(plan.config.only))}" if plan.config.only else ""
    name = f"{plan.config.name or 'This config'}{only}: " if plan.config.name or only else ""
    return (
        f"{name}{counted(fits, 'fitted model')}, with {fewest}{counted(max(seeds), 'seed')} "
        f"for each model and case. {_slice(plan)}"
    ).strip()


def not_run(plan: Plan) -> str:
    ran, sentences = {study.name for study in plan.scored}, []
    if ran & set(_PAPERS) and (absent := [name for name in _PAPERS if name not in ran]):
        sentences.append(f"Studies not run: {listing(absent)}.")
    if skipped := list(dict.fromkeys(dataset.name for dataset in plan.skipped)):
        sentences.append(f"Data not run, for want of the network: {listing(skipped)}.")
    return " ".join(sentences)


def overlap(plan: Plan, study: Study) -> str:
    """The six development seeds cover that share of power and of concrete."""
    cells = [cell for each in plan.shown_in(study) for cell in plan.cells[each.name]]
    kinds = {cell.variant.dataset.kind.removesuffix("_rounded") for cell in cells}
    tables = [name for name in UCI if name in kinds]
    if not tables or not any(cell.method.model in _DEVELOPED for cell in cells):
        return ""
    return (
        f"Aleator's defaults were developed on other splits of {listing(tables)}. Those splits "
        "hold 29 to 72 % of each UCI table's test rows, so a lead may be smaller on a new table."
    )


def _by_case(plan: Plan, study: Study) -> Iterable[list[Cell]]:
    groups = defaultdict(list)
    for cell in plan.cells[study.name]:
        groups[cell.method, cell.variant.dataset, cell.variant.recipe.n_samples].append(cell)
    return groups.values()


def _slice(plan: Plan) -> str:
    own = [study for study in plan.scored if study.name in _PAPERS]
    if not own:
        return ""
    whole = sum(_cases(shipped_study(name)) for name in _PAPERS)
    ran = sum(_shipped_cases_run(plan, study.name) for study in own)
    share = f"{counted(ran, 'case')} of {whole}"
    return f"It is a slice of the papers' studies: {share}." if 0 < ran < whole else ""


def _shipped_cases_run(plan: Plan, study: str) -> int:
    """Cases on data sets that the shipped study lacks, such as the bundled ones, do not count."""
    shipped = {case.dataset for case in shipped_study(study).cases}
    variants = (cell.variant for cell in plan.cells[study])
    return len({(v.dataset, *v.recipe[:2]) for v in variants if v.dataset.kind in shipped})


def _cases(study: Study) -> int:
    return sum(
        len(case.omitted) * (1 if study.smallest_size_only else len(case.sizes))
        for case in study.cases
    )
