"""From each released format of saved models to the next. No other module knows an old format."""

import re
from typing import Any

import numpy as np

from aleator.core.arrays import Arrays, nest, unnest

# A file's description, and its arrays.
Saved = tuple[dict[str, Any], Arrays]


def _from_format_1(description: dict[str, Any], arrays: Arrays) -> Saved:
    """There is one target. Whether the GP of `auto` takes warped inputs is in the GP's state."""
    description = description | {"targets": ["target"], "reading": {}}
    arrays = arrays | {"correlation": np.eye(1)}
    names = {"model/state/gp_is_warped": "model/state/gp/warped"}
    return description, {names.get(name, name): array for name, array in arrays.items()}


_NAMES_IN_FORMAT_3 = {
    "model/inputs": "private/inputs",
    "model/scale/pile/": "scale/classifier/",
    "model/": "",
    "record/positions": "private/rows/positions",
    "record/known/": "private/held_out/",
    "record/": "private/",
}


def _from_format_2(description: dict[str, Any], arrays: Arrays) -> Saved:
    """Arrays are named by the fields of `FittedModel`, and `auto` has one kind of blend."""
    parameters = dict(description["parameters"])
    for_all_rows = {"columns": np.empty(0, int), "correlations": arrays["correlation"][None]}
    migrated = nest("dependence", for_all_rows)
    for number in range(len(description["targets"])):
        target = {}
        for name, array in (unnest(f"target{number}", arrays) if number else arrays).items():
            if old := next(filter(name.startswith, _NAMES_IN_FORMAT_3), None):
                target[name.replace(old, _NAMES_IN_FORMAT_3[old], 1)] = array
            elif name == "calibration" and len(array):
                target[name] = array
        if parameters["model"] == "auto":
            state = _auto_in_format_3(unnest("state", target))
            target = {n: a for n, a in target.items() if not n.startswith("state/")}
            target |= nest("state", state)
        migrated |= nest(f"targets/{number}", target)
    if parameters["model"] == "auto":
        retired = ("encode_labels", "spare_tails", "nested")
        parameters["settings"] = {
            k: v for k, v in parameters["settings"].items() if k not in retired
        }
    return description | {"parameters": parameters}, migrated


def _auto_in_format_3(state: Arrays) -> Arrays:
    """A state without `kept` is a mixture: the blend that draws nothing together."""
    names = sorted(unnest("weight", state))

    def by_part(key: str) -> np.ndarray:
        return np.array([state[f"{key}/{name}"] for name in names])

    if "kept" in state:
        blend = {"leads": by_part("lead"), "weights": by_part("weight"), "kept": state["kept"]}
        blend |= dict.fromkeys(("spreads", "stretches"), by_part("widen"))
    else:
        ones, weights = np.ones(len(names)), by_part("weight") / by_part("weight").sum()
        blend = {"leads": weights, "weights": weights, "kept": np.ones(())}
        blend |= {"spreads": state["spread"] * ones, "stretches": ones}
    same = {n: a for n, a in state.items() if re.match("(warp|target|labels)/|floor|set_aside", n)}
    parts = {n: a for n, a in state.items() if n.partition("/")[0] in names}
    return same | nest("blend", blend) | nest("parts", parts)


# Each leads from one format to the next, starting at 1.
MIGRATIONS = (_from_format_1, _from_format_2)
