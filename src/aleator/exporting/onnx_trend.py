"""A trend in an ONNX graph. Each step repeats one of `fitting.trend`."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from aleator.core.arrays import Array
from aleator.distributions.link import Link
from aleator.exporting.graph import Value
from aleator.exporting.onnx_answer import Answer, linked, unlinked
from aleator.fitting.compact import COMPONENTS
from aleator.fitting.trend import laws, ordering
from aleator.fitting.trend.index import Index
from aleator.fitting.trend.ordering import Trend


def ordered(trend: Trend, x: Value, inputs: int, free: Callable[[Value], Answer]) -> Answer:
    """`free` is the network's own answer, for rows of so many `inputs`."""
    count, middle = len(trend.stations), len(trend.stations) // 2
    path = np.full((count, inputs), np.nan)
    path[:, trend.index.columns] = trend.path
    on_path = x.graph.add("Identity", path)
    along = free(on_path.then("IsNaN").where(x.with_axis(1), on_path).reshaped(-1, inputs))
    own = (along.weight * along.loc).reduced("Sum")
    offsets = along.loc - own
    std = (
        (along.weight * (along.scale * along.scale + offsets * offsets)).reduced("Sum").then("Sqrt")
    )
    weight, offsets, scale = (
        each.reshaped(-1, count, COMPONENTS).then("Gather", np.array(middle), axis=1)
        for each in (along.weight, offsets / std, along.scale / std)
    )
    own, std = own.reshaped(-1, count), std.reshaped(-1, count)
    centres = _rising(own, count)
    spreads = (std * std + (centres - own) * (centres - own)).then("Sqrt")
    apart = (centres.with_axis(2) - centres.with_axis(1)).then("Abs") / ordering.ORDERED_WITHIN
    spreads = (spreads.with_axis(1) - apart).reduced("Max", keep=False)

    coordinates = _coordinates(trend.index, x)
    weights = _weights(trend, coordinates)

    def between(values: Value) -> Value:
        return (weights * values).reduced("Sum")

    centre, spread = between(centres), between(spreads)
    carried = _carried(trend, coordinates, ordering.SCORES, along.link).with_axis(2)
    fields = (
        weight.with_axis(1) * ordering.WEIGHTS[:, None],
        (centre + spread * offsets).with_axis(1) + carried,
        (spread * scale).with_axis(1) + np.zeros((len(ordering.SCORES), 1)),
    )
    weight, loc, scale = (each.then("Flatten") for each in fields)
    masses = []
    for mass, sign in zip(along.masses, ordering.pile_signs(along.piles, along.link), strict=True):
        mass = mass.reshaped(-1, count)
        masses.append(between(_rising(mass * sign, count)) * sign if sign else mass.columns(middle))
    bases = linked(along.link, along.basis.then("Min", along.quantiles(np.array([0.1]))))
    steady = trend.least * trend.stations
    basis = between(_least_onwards(bases.reshaped(-1, count) - steady, count) + steady)
    basis = unlinked(along.link, basis + _carried(trend, coordinates, ndtri([0.05]), along.link))
    answer = Answer(along.link, along.piles, weight, loc, scale, masses, basis)
    return answer.near_bounds().cut_one_by_one()


def _coordinates(index: Index, x: Value) -> list[Value]:
    found = []
    for column, kind, zero, sign in zip(*index[:4], strict=True):
        above = (x.columns(column) - zero).then("Max", laws.LEAST_DISTANCE)
        if kind == laws.STRAIGHT:
            found.append(x.columns(column) * sign)
        else:
            found.append(
                (above.log() if kind == laws.LOGARITHM else -above.then("Reciprocal")) * sign
            )
    return found


def _weights(trend: Trend, coordinates: list[Value]) -> Value:
    first, *others = (
        ((each - corners[:-1]).clip(0, np.diff(corners)) * slopes).reduced("Sum")
        for each, corners, slopes in zip(coordinates, *trend.index[4:], strict=True)
    )
    passed = ((sum(others, first) - trend.stations[:-1]) / np.diff(trend.stations)).clip(0, 1)
    unit = np.eye(len(trend.stations))
    return passed @ np.diff(unit, axis=0) + unit[0]


def _carried(trend: Trend, coordinates: list[Value], scores: Array, link: Link) -> Value:
    below, above = trend.outer_slopes(scores)
    first, *others = (
        (each - corners[0]).then("Min", 0) * down + (each - corners[-1]).then("Max", 0) * up
        for each, corners, down, up in zip(
            coordinates, trend.index.corners, below, above, strict=True
        )
    )
    total = sum(others, first)
    return total.clip(-ordering.FURTHEST, ordering.FURTHEST) if link.anchors else total


def _least_onwards(values: Value, count: int) -> Value:
    earlier = np.where(np.tri(count, k=-1), np.inf, 0)
    return (values.with_axis(1) + earlier).reduced("Min", keep=False)


def _rising(values: Value, count: int) -> Value:
    later = np.where(np.tri(count), 0, -np.inf)
    most = (values.with_axis(1) + later).reduced("Max", keep=False)
    return (most + _least_onwards(values, count)) / 2
