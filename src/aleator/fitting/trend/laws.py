"""The laws, each of which makes the target's logarithm a straight line in some coordinate."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from aleator.core.arrays import Array
from aleator.core.errors import InputError, suggestion
from aleator.transforms.columns import Column, number_column

# An input's coordinate is the input itself, its logarithm, or minus its reciprocal.
STRAIGHT, LOGARITHM, RECIPROCAL = range(3)
# An input at its law's zero is taken to lie this far above it.
LEAST_DISTANCE = 1e-30
_RANGES_BEYOND, _FACTOR_BEYOND = 10, {LOGARITHM: 1000, RECIPROCAL: 2}
_BOLTZMANN_EV_PER_KELVIN = 8.617333262e-5


class Law(NamedTuple):
    """`zero` is where the coordinate begins. A slope times `factor` is what the field quotes."""

    coordinate: int
    zero: float
    title: str = ""
    quoted: str = ""
    factor: float = 1.0

    def reach(self, low: float, high: float) -> tuple[float, float]:
        """How far from this tested range an input is worth looking for."""
        if self.coordinate == STRAIGHT:
            return low - _RANGES_BEYOND * (high - low), high + _RANGES_BEYOND * (high - low)
        factor = _FACTOR_BEYOND[self.coordinate]
        return self.zero + (low - self.zero) / factor, self.zero + (high - self.zero) * factor


_ARRHENIUS = ("the Arrhenius law", "an activation energy of {} eV", -_BOLTZMANN_EV_PER_KELVIN)
NO_LAW = Law(STRAIGHT, 0.0)
LAWS = {
    "power": Law(LOGARITHM, 0.0, "a power law", "the exponent {}"),
    "exponential": Law(STRAIGHT, 0.0, "an exponential law", "a rate of {} per unit"),
    "arrhenius_celsius": Law(RECIPROCAL, -273.15, *_ARRHENIUS),
    "arrhenius_kelvin": Law(RECIPROCAL, 0.0, *_ARRHENIUS),
}


class Known(NamedTuple):
    """What is known of one input. The `sign` is 1 if the target rises, -1, or 0 if it is open."""

    name: str
    column: int
    sign: int
    law: Law

    @property
    def has_law(self) -> bool:
        return self.law != NO_LAW

    def refuse_undefined(self, x: Array, least: float) -> None:
        """Values must lie at least this far above the law's zero."""
        values = x[:, self.column]
        if self.law.coordinate != STRAIGHT and (values - self.law.zero < least).any():
            raise InputError(
                f'"{self.name}" follows {self.law.title}, so it must be above {self.law.zero:g}, '
                f"and not {np.nanmin(values):g}. Correct those rows, or choose another law."
            )


def knowledge(
    monotone: Mapping[Any, int] | None,
    laws: Mapping[Any, str] | None,
    columns: Sequence[Column] | None,
    inputs: int,
) -> tuple[Known, ...]:
    """From the parameters of `Regressor`, whose keys are names or positions."""
    found: dict[int, Known] = {}
    names = [c.name for c in columns] if columns else [str(i) for i in range(inputs)]
    for role, given in (("monotone", monotone), ("laws", laws)):
        if not isinstance(given, Mapping | None):
            raise InputError(f"{role} must be a dictionary with an input as each key.")
        for key, value in (given or {}).items():
            at = number_column(columns, inputs, key, role)
            name = str(key) if str(key) in names and isinstance(key, str) else names[int(key)]
            known = found.get(at, Known(name, at, 0, NO_LAW))
            if role == "monotone" and value not in (-1, 1):
                raise InputError(
                    f'monotone: "{name}" takes 1 if the target rises with it and -1 if it falls, '
                    f"not {value!r}."
                )
            if role == "laws" and str(value) not in LAWS:
                raise InputError(f'There is no law "{value}". {suggestion(str(value), LAWS)}')
            is_law = role == "laws"
            found[at] = (
                known._replace(law=LAWS[str(value)]) if is_law else known._replace(sign=int(value))
            )
    return tuple(found[at] for at in sorted(found))


def by_name(known: Sequence[Known]) -> tuple[dict[str, int] | None, dict[str, str] | None]:
    """The parameters `monotone` and `laws` that say the same, with names as their keys."""
    laws = {each.name: name for each in known for name, law in LAWS.items() if law == each.law}
    return {each.name: each.sign for each in known if each.sign} or None, laws or None


def to_coordinates(values: Array, kinds: Array, zeros: Array) -> Array:
    """Each rises with its input. The arguments broadcast."""
    above = np.maximum(values - zeros, LEAST_DISTANCE)
    return np.select([kinds == LOGARITHM, kinds == RECIPROCAL], [np.log(above), -1 / above], values)


def from_coordinates(coordinates: Array, kinds: Array, zeros: Array) -> Array:
    with np.errstate(over="ignore", divide="ignore"):
        bent = [zeros + np.exp(coordinates), zeros - 1 / coordinates]
    return np.select([kinds == LOGARITHM, kinds == RECIPROCAL], bent, coordinates)
