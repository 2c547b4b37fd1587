"""What a run covers and what it leaves out, for the top of its report."""

from collections import defaultdict

from aleator.report.page.blocks import counted, listing
from aleator.report.published import UCI
from aleator.study.config.files import shipped_study
from aleator.study.config.schema import Study
from aleator.study.planning.plan import Plan

# The studies that rerun something in a paper.
_PAPERS = ["uci", "era5", "laminate", "paper_size", "toys", "noise_prior", "noise_estimates"]
_PAPERS += ["winsor_models", "crop_yield", "winsor_limits", "mdn_losses"]
_DEVELOPED = ("auto", "hvbll_ensemble", "robust", "hvbll")


def scope(plan: Plan, fits: int) -> str:
    seeds = {count for study in plan.scored for count in _seed_counts(plan, study)}
    fewest = f"{min(seeds)} to " if len(seeds) > 1 else ""
    only = f", only {listing(list(plan.config.only))}" if plan.config.only else ""
    name = f"{plan.config.name or 'This config'}{only}: " if plan.config.name or only else ""
    return (
        f"{name}{counted(fits, 'fitted model')}, with {fewest}{counted(max(seeds), 'seed')} "
        f"for each model and case. {_share_of_papers(plan)}"
    ).strip()


def not_run(plan: Plan) -> str:
    ran, sentences = {study.name for study in plan.scored}, []
    if ran & set(_PAPERS) and (absent := [name for name in _PAPERS if name not in ran]):
        sentences.append(f"Studies not run: {'; '.join(shipped_study(n).title for n in absent)}.")
    if titles := [study.title for study in plan.cut_short]:
        sentences.append(f"Missing what needs the network: {'; '.join(titles)}.")
    return " ".join(sentences)


def overlap(plan: Plan, study: Study) -> str:
    """A caveat for tables that tuned the defaults. Its range runs from power to concrete."""
    cells = plan.cells_shown_in(study)
    kinds = {cell.variant.dataset.kind.removesuffix("_rounded") for cell in cells}
    tables = [name for name in UCI if name in kinds]
    if not tables or not any(cell.method.model in _DEVELOPED for cell in cells):
        return ""
    return (
        f"Aleator's defaults were developed on other splits of {listing(tables)}. Those splits "
        "hold 29 to 72 % of each UCI table's test rows, so a lead may be smaller on a new table."
    )


def _seed_counts(plan: Plan, study: Study) -> set[int]:
    """How many seeds each model has on each data set and size."""
    seeds = defaultdict(set)
    for cell in plan.cells[study.name]:
        recipe = cell.variant.recipe
        seeds[cell.method, cell.variant.dataset, recipe.n_samples].add(recipe.seed)
    return set(map(len, seeds.values()))


def _share_of_papers(plan: Plan) -> str:
    reruns = [study for study in plan.scored if study.name in _PAPERS]
    if not reruns:
        return ""
    whole = sum(_case_count(shipped_study(name)) for name in _PAPERS)
    ran = sum(_shipped_cases_run(plan, study.name) for study in reruns)
    share = f"{counted(ran, 'case')} of {whole}"
    return f"It is a slice of the papers' studies: {share}." if 0 < ran < whole else ""


def _shipped_cases_run(plan: Plan, study: str) -> int:
    """Cases on data sets that the shipped study lacks, such as the bundled ones, do not count."""
    shipped = {case.dataset for case in shipped_study(study).cases}
    variants = (cell.variant for cell in plan.cells[study])
    return len({(v.dataset, *v.recipe[:2]) for v in variants if v.dataset.kind in shipped})


def _case_count(study: Study) -> int:
    return sum(
        len(case.omitted) * (1 if study.smallest_size_only else len(case.sizes))
        for case in study.cases
    )
