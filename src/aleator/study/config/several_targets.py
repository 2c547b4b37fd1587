"""A user's table with several targets, as one case for each. None is an input of another."""

import re
from collections.abc import Iterator

from aleator.study.config.schema import Case, Config, Study


def one_target_each(config: Config) -> Config:
    """The notebook `compare` speaks of one target, so its study is repeated for each."""
    lists = {
        name: [str(target) for target in given["target"]]
        for name, given in config.datasets.items()
        if isinstance(given.get("target"), list) and given["target"]
    }
    datasets = {name: config.datasets[name] | _roles(targets, 0) for name, targets in lists.items()}
    studies = tuple(each for study in config.studies for each in _studies(study, lists))
    return config.model_copy(update={"datasets": config.datasets | datasets, "studies": studies})


def _roles(targets: list[str], index: int) -> dict[str, object]:
    return {"target": targets[index], "other_targets": targets[:index] + targets[index + 1 :]}


def _studies(study: Study, lists: dict[str, list[str]]) -> Iterator[Study]:
    cases = tuple(
        each for case in study.cases for each in _cases(case, lists.get(case.dataset, []))
    )
    if study.notebook != "compare" or len(cases) == len(study.cases):
        yield study.model_copy(update={"cases": cases})
        return
    for number, case in enumerate(cases, 1):
        title = f"{study.title}: {case.settings.get('target', case.dataset)}"
        yield study.model_copy(
            update={"name": f"{study.name}_{number}", "title": title, "cases": (case,)}
        )


def _cases(case: Case, targets: list[str]) -> Iterator[Case]:
    if len(targets) < 2 or "target" in case.settings:
        yield case
        return
    words = [re.sub(r"[^A-Za-z0-9]+", "_", target).strip("_") for target in targets]
    for index, word in enumerate(words):
        suffix = word if word and words.count(word) == 1 else index + 1
        name = f"{case.name or case.dataset}_{suffix}"
        yield case.model_copy(
            update={"name": name, "settings": case.settings | _roles(targets, index)}
        )
