"""Each data set's settings. Their values enter a cell's key and this file does not."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from aleator.schema import Record


class DataSettings(Record):
    """A data set with nothing to set."""

    def shape(self) -> tuple[int, int] | None:
        """The table's (rows, inputs), if the settings tell."""
        return None


class ToySettings(DataSettings):
    equation: Literal[13, 28, 29, 30, 31]
    inputs: PositiveInt = 1
    amplitude: PositiveFloat = 0.1
    rows: PositiveInt = 100_000

    def shape(self) -> tuple[int, int]:
        return self.rows, self.inputs
