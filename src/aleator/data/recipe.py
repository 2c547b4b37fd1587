"""How one variant is cut from a table."""

from typing import NamedTuple

from aleator.core.errors import InputError

MIN_SAMPLES = 10


class Noise(NamedTuple):
    """The Cauchy noise to add: where (`site`), to what fraction of the rows, at what scale."""

    site: str = "none"
    fraction: float = 0.0
    scale: float = 0.0


class Recipe(NamedTuple):
    """The instructions for one variant of a table: inputs to omit, sample, split and noise.

    `n_samples` counts all rows, whatever their use; None takes the whole table.
    With `test_rows`, that many are drawn on top of `n_samples`, in place of a fraction of them.
    With `folds`, the seed picks a fold of a cross-validation.
    """

    omitted: tuple[int, ...]
    n_samples: int | None
    validation_fraction: float
    test_fraction: float
    seed: int
    test_rows: int | None = None
    noise: Noise = Noise()
    folds: int | None = None

    def size(self, test_rows: int, test_share: float) -> int:
        """`n_samples`, or else the whole table's, worked out from the test set and its share."""
        return self.n_samples or round(test_rows / test_share) - (self.test_rows or 0)

    def check(self, name: str, rows: int, inputs: int) -> None:
        """Refuse a recipe that a table of this shape cannot satisfy."""
        rows -= self.test_rows or 0
        if rows < MIN_SAMPLES:
            raise InputError(
                f"{name} has too few rows. It needs {MIN_SAMPLES} besides any test_rows."
            )
        if (self.n_samples or rows) > rows:
            raise InputError(
                f"{name} has {rows:,} rows, too few for the size {self.n_samples:,}. "
                f'Choose sizes of at most {rows:,}, or "all".'
            )
        for index in self.omitted:
            if not 0 <= index < inputs:
                raise InputError(
                    f"{name} has no input {index} to omit. "
                    f"Its {inputs} inputs count from 0 to {inputs - 1}."
                )
        if len(self.omitted) == inputs:
            raise InputError(f"Omitting all {inputs} inputs of {name} leaves none. Keep one.")
