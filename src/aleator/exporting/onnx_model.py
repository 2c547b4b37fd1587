"""The compact model as an ONNX graph. Each step repeats one of `fitting.compact`."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from onnx import TensorProto, helper

from aleator import __version__
from aleator.decisions.tolerance import pile_doubt
from aleator.exporting.graph import Graph, Value
from aleator.exporting.onnx_answer import Answer, unlinked
from aleator.exporting.onnx_trend import ordered
from aleator.fitting import compact
from aleator.fitting.compact import CompactModel
from aleator.fitting.steps import Steps
from aleator.fitting.table import FittedTable
from aleator.fitting.trend.ordering import Trend
from aleator.transforms.columns import Column

_OPSET, _IR_VERSION = 20, 9
_ANSWERS = ("median", "lower", "upper", "b_basis")


def onnx_file(table: FittedTable, models: dict[str, CompactModel]) -> bytes:
    """With several targets, each output's name starts with its target's."""
    prefixes = [f"{name}_" if len(models) > 1 else "" for name in models]
    outputs = [prefix + answer for prefix in prefixes for answer in _ANSWERS]
    inputs = {c.name + " (input)" * (c.name in outputs): c for c in table.used_columns}
    graph = Graph([*inputs, *outputs])
    first, *others = (_encoded(Value(graph, name), column) for name, column in inputs.items())
    x = first.beside(*others)
    for prefix, model in zip(prefixes, models.values(), strict=True):
        for name, value in zip(_ANSWERS, _answers(model, x), strict=True):
            value.then("Reshape", np.array([-1]), name=prefix + name)
    kinds = {
        n: TensorProto.STRING if c.kind == "text" else TensorProto.DOUBLE for n, c in inputs.items()
    }
    described = helper.make_graph(
        graph.nodes,
        "aleator",
        [
            helper.make_tensor_value_info(n, kinds[n], ["rows"], c.describe())
            for n, c in inputs.items()
        ],
        [helper.make_tensor_value_info(name, TensorProto.DOUBLE, ["rows"]) for name in outputs],
    )
    proto = helper.make_model(
        described,
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="aleator",
        producer_version=__version__,
    )
    return bytes(proto.SerializeToString())


def _encoded(given: Value, column: Column) -> Value:
    values = given.with_axis(1)
    if column.kind != "text":
        return values

    def matches(pattern: str) -> Value:
        return values.then("RegexFullMatch", pattern=pattern)

    spelt = zip(column.categories, column.spelt or column.categories, strict=True)
    first, *others = (matches(_pattern(both, column)) for both in spelt)
    indicators = first.beside(*others).then("Cast", to=TensorProto.DOUBLE)
    return matches(r"\s*").where(np.nan, indicators) if column.blank_is_gap else indicators


def _pattern(spellings: Sequence[str], column: Column) -> str:
    """In RE2's syntax. Spacing does not count, and case only between labels that are apart."""
    escaped = [
        r"\s+".join("".join(rf"\x{{{ord(c):x}}}" for c in word) for word in each.split())
        for each in dict.fromkeys(spellings)
    ]
    any_case = "" if spellings[0] in column.apart else "(?i)"
    return rf"{any_case}\s*(?:{'|'.join(escaped)})\s*"


def _outputs(model: CompactModel, x: Value) -> tuple[Value, Value, Value]:
    """The centre, the spread, and all outputs with their exponents limited."""
    network, ramps = model.network, model.network.ramps
    values = x.columns(*ramps.column)
    risen = ((values - ramps.start) * ramps.slope).clip(0, 1)
    hidden = features = values.then("IsNaN").where(ramps.at_gap, risen)
    for number, (weights, biases) in enumerate(network.layers):
        hidden = (hidden * hidden.then("Sigmoid") if number else hidden) @ weights + biases
    line = features @ network.line[:, None]
    centre = (hidden.columns(compact.CENTRE) + line) * network.unit + network.origin
    outputs = hidden.clip(-compact.MAX_EXPONENT, compact.MAX_EXPONENT)
    middle, per_reach = model.taught
    further = x.then("IsNaN").where(0, (x - middle).then("Abs") * per_reach).reduced("Max")
    spread = outputs.columns(compact.LOG_SPREAD).exp() * network.unit * further.then("Max", 1)
    return centre, spread.then("Min", model.reins[3]), outputs


def _answers(model: CompactModel, x: Value) -> list[Value]:
    found = _free(model, x)
    answers = _with_quantiles(found)
    if model.trend:
        answers = _in_order(model, model.trend, x, answers)
    return [_nearest(model.steps, each) for each in answers] if model.steps else answers


def _nearest(steps: Steps, y: Value) -> Value:
    number = ((y - steps.origin) / steps.size).then("Round").clip(*steps.ends)
    return y.then("IsNaN").where(y, number * steps.size + steps.origin)


def _in_order(model: CompactModel, trend: Trend, x: Value, answers: list[Value]) -> list[Value]:
    kept = _with_quantiles(ordered(trend, x, model.taught.shape[1], partial(_free, model)))
    has_gap = x.columns(*trend.index.columns).reduced("Sum").then("IsNaN")
    return [has_gap.where(*pair) for pair in zip(answers, kept, strict=True)]


def _with_quantiles(found: Answer) -> list[Value]:
    quantiles = found.quantiles(np.array([0.5, 0.05, 0.95, 0.1]))
    *answers, tenth = (quantiles.columns(i) for i in range(4))
    return [*answers, (found.basis > tenth).where(tenth, found.basis)]


def _free(model: CompactModel, x: Value) -> Answer:
    """The network's own answer."""
    centre, spread, outputs = _outputs(model, x)
    odds = [outputs.columns(compact.PILES.start + i).exp() for i in range(len(model.piles))]
    total = sum(odds, centre * 0 + 1)
    masses = [each / total for each in odds]
    logits, offsets, log_widths = (
        outputs.columns(*part) for part in np.split(np.r_[compact.SHAPE], 3)
    )
    first, last, widest, _ = model.reins
    scale = (spread * log_widths.exp()).then("Min", (spread * 1.5).then("Max", widest))
    loc = (centre + spread * offsets.sinh()).clip(
        (centre - spread * 2).then("Min", first), (centre + spread * 2).then("Max", last)
    )
    has_bounds = model.depths is not None
    basis = _b_basis(model, centre, spread, outputs, masses) if has_bounds else centre * np.nan
    weight = logits.then("Softmax")
    return Answer(model.link, model.piles, weight, loc, scale, masses, basis).near_bounds()


def _b_basis(
    model: CompactModel, centre: Value, spread: Value, outputs: Value, masses: list[Value]
) -> Value:
    assert model.extent is not None
    bases = outputs.columns(*compact.DEPTHS.start + compact.BASIS_OF_SHARE).exp()
    each, knots = bases * model.depth_factors(0.95, 1), np.log(compact.SHARES)
    deepest, *others = (
        each.columns(*range(i, len(knots))).reduced("Max") for i in range(len(knots))
    )
    depths = deepest.beside(*others)
    steps = depths.columns(*range(1, len(knots))) - depths.columns(*range(len(knots) - 1))

    def of_body(share: Value) -> Value:
        passed = ((share.clip(1e-4, 0.5).log() - knots[:-1]) / np.diff(knots)).clip(0, 1)
        depth = deepest + (passed * steps).reduced("Sum") + model.error
        return unlinked(model.link, centre - spread * depth)

    share, doubt = centre * 0 + 0.1, pile_doubt(model.extent, 0.95)
    bound = of_body(share)
    for pile, mass in zip(model.piles, masses, strict=True):
        root = ((mass - mass * mass + doubt / 4) * doubt).then("Sqrt")
        left = (bound > pile).where(share - (mass + doubt / 2 + root) / (1 + doubt), share)
        bound = (left > 0).where(of_body(left), pile)
        bound = (left < share).where(bound.then("Max", pile), bound)
        share = (left > 0).where(left, share)
    return bound
