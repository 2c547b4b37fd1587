"""Write reference.md from the docstrings of the public names."""

import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

# By section: each name under its module, with those of its members that are public.
PUBLIC = {
    "Fitting and predicting": {
        "aleator:Regressor": "fit predict predict_distribution predict_interval tolerance_bound "
        "importance suggest novelty explain save",
        "aleator:load": "",
        "aleator:Predictive": "mean median std aleatoric_variance epistemic_variance log_prob mass "
        "cdf crps quantile quantiles interval sample gaussian mixture",
        "aleator.decisions.joint:Joint": "mean sample probability",
    },
    "Tools": {
        "aleator:predict_distribution": "",
        "aleator:scorer": "",
        "aleator:estimate_noise": "",
        "aleator.transforms.noise:NoiseLevel": "",
        "aleator:Winsorizer": "fit transform",
        "aleator:HVBLLHead": "forward loss",
    },
    "For your own model": {
        "aleator.models.interface:SequentialModel": "fit_one predictor",
        "aleator.models.interface:Task": "x y",
        "aleator.models.interface:Fit": "",
    },
    "For your own notebook": {
        "aleator:predictions": "",
        "aleator.report.results:StudyResults": "load scores predictive rows table",
        "aleator.report.page.blocks:show": "",
        "aleator.report.sections.answer:answer": "",
        "aleator.report.sections.answer:leaderboard": "",
        "aleator.report.sections.cases:smallest": "",
        "aleator.report.sections.cases:case_table": "",
        "aleator.report.sections.cases:beside_published": "",
        "aleator.report.sections.diagnostics:calibration": "",
        "aleator.report.sections.diagnostics:learning_curves": "",
        "aleator.report.sections.noise:noise_table": "",
    },
}
_OPENING = """# Reference

These names keep working from release to release, and any other may change. This page is written
from the docstrings by `python docs/write_reference.py`.
"""


def page() -> str:
    return "\n".join([_OPENING, *(line for title in PUBLIC for line in _section(title))])


def _section(title: str) -> Iterator[str]:
    yield f"## {title}\n"
    for path, members in PUBLIC[title].items():
        module, name = path.split(":")
        thing = getattr(import_module(module), name)
        yield f"### {name}\n\n`{module}.{name}{_arguments(thing)}`\n\n{_text(thing)}\n"
        if members:
            yield "| Member | Meaning |\n| --- | --- |"
            for member in members.split():
                found = getattr(thing, member)
                yield f"| `{member}{_arguments(found)}` | {' '.join(_text(found).split())} |"
            yield ""


def _arguments(thing: Any) -> str:
    if not callable(thing):
        return ""
    given = [each for each in inspect.signature(thing).parameters.values() if each.name != "self"]
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in given]))


def _text(thing: Any) -> str:
    """The docstring without its examples, and with its parameters or attributes as a list."""
    text = inspect.getdoc(thing)
    if not text:
        raise SystemExit(f"{thing} has no docstring.")
    text = re.sub(r"^(\w+)\n-{3,}$", r"\1:\n", text.partition("\n\nExamples\n")[0], flags=re.M)
    return re.sub(
        r"^([\w, ]+)\n((?:    .*(?:\n(?= ))?)+)",
        lambda entry: f"- `{entry[1]}`: {' '.join(entry[2].split())}",
        text,
        flags=re.M,
    )


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(page(), encoding="utf-8")
