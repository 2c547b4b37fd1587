"""The few lines with which `aleator fit` says what it has."""

from collections.abc import Iterator

import numpy as np

from aleator.core.names import plain_number
from aleator.core.observations import MAX_RECORDED
from aleator.data.sets.user_table import numbered
from aleator.evaluation.scores import share_inside, typical_error
from aleator.fitting.model import FittedModel
from aleator.fitting.path import held_out
from aleator.tables.reading import Reading


def summary(targets: dict[str, FittedModel], reading: Reading) -> Iterator[str]:
    """A line for the rows, and one for each target."""
    batches = "" if reading.group is None else f" in {len(numbered(reading.group)[1]):,} groups"
    yield f"Fitted to {len(reading.inputs):,} rows{batches}."
    for name, fitted in targets.items():
        rows, held = fitted.sample.rows, held_out(fitted)
        error = typical_error((rows.y - held.median)[rows.sides == 0])
        coverage = share_inside(held.low, held.high, np.array([0.9])).mean()
        if len(reading.inputs) > MAX_RECORDED and not fitted.fit.held_out:
            yield (
                f'Fits to a sample of {len(rows):,} rows miss "{name}" typically by '
                f"{plain_number(error)} on held-out rows. The whole fit may be much closer: "
                "aleator compare measures that, and its coverage."
            )
            continue
        by_chance = 2 * np.sqrt(0.9 * 0.1 / len(rows))
        if abs(coverage - 0.9) <= max(by_chance, 0.03):
            verdict = "so they held"
        elif fitted.errors:
            verdict = "and the error bars are corrected for that"
        else:
            verdict = f"so they are too {'narrow' if coverage < 0.9 else 'wide'}"
        yield (
            f'On held-out rows, "{name}" is typically off by {plain_number(error)}. Their 90 % '
            f"intervals covered {100 * coverage:.0f} %, {verdict}."
        )
