"""How one variant is cut from a table."""

from typing import Any, NamedTuple

from aleator.core.errors import InputError

MIN_SAMPLES = 10


class Noise(NamedTuple):
    """The Cauchy noise to add: where (`site`), to what fraction of the rows, at what scale."""

    site: str = "none"
    fraction: float = 0.0
    scale: float = 0.0


class Split(NamedTuple):
    """Which rows are test rows. The `kind` "random" leaves a table its own groups, times or splits.

    `max_rows` caps the training rows and the test rows of a range or cluster split. An `optional`
    split leaves out a table that it cannot split, where another refuses it.
    """

    kind: str = "random"
    column: str | None = None
    max_rows: int | None = None
    optional: bool = False

    @classmethod
    def from_text(cls, text: str) -> "Split":
        """From "range" or "range:COLUMN"."""
        kind, _, column = text.partition(":")
        return cls(kind, column or None)

    @property
    def shifts(self) -> bool:
        """Whether it tests on a region of the inputs that has no training rows."""
        return self.kind in ("range", "cluster")

    def __str__(self) -> str:
        return f"{self.kind}:{self.column}" if self.column else self.kind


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
    split: Split = Split()

    def essentials(self) -> dict[str, Any]:
        """The fields as JSON holds them. Releases without `split` meant the random one."""
        fields = self._asdict() | {"noise": self.noise._asdict()}
        del fields["split"]
        return fields if self.split == Split() else fields | {"split": self.split._asdict()}

    def hashed(self) -> tuple[object, ...]:
        """The same as a tuple, which is what keys are made of."""
        return self[:-1] if self.split == Split() else self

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
