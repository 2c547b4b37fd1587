"""What a fit clips, and how hard."""

from typing import NamedTuple

COLUMNS = ("inputs", "target", "both")


class Clipping(NamedTuple):
    """The Winsorization that a fit is asked for.

    `limit` is the share of the training rows that is clipped in each tail of each column.
    """

    limit: float = 0.0
    columns: str = "both"

    @property
    def inputs(self) -> float:
        return 0.0 if self.columns == "target" else self.limit

    @property
    def target(self) -> float:
        return 0.0 if self.columns == "inputs" else self.limit


NO_CLIPPING = Clipping()
