"""Which values of a target are only limits: by marks such as >1e7, or by a column of their own."""

import pandas as pd

from aleator.tables.formats import TEXT
from aleator.tables.values import ABOVE, BELOW, Cells

RUN_OUT = r"(?:(?:right.)?censor\w*|run.?outs?|suspen\w+|surviv\w+|unbroken|unfailed|did.not.fail)"
FAILED = r"(?:fail\w*|broken?|fractured?|ruptured?|uncensored)"
_CODES = {"0": 0, "0.0": 0, "1": 1, "+1": 1, "1.0": 1, "-1": -1, "−1": -1, "-1.0": -1}
_CODES |= {"false": 0, "no": 0, "n": 0, "true": 1, "yes": 1, "y": 1}


def split_marks(cells: Cells) -> tuple[Cells, pd.Series]:
    """The cells without their marks, and 1 for each >, -1 for each < and 0 for the others."""
    if cells.stored_kind:
        return cells, pd.Series(0, cells.text.index)
    above, below = (cells.text.str.match(mark).fillna(False).astype(int) for mark in (ABOVE, BELOW))
    text = cells.text.str.replace(f"^(?:{ABOVE}|{BELOW})", "", regex=True)
    if (vague := (above + below > 0) & ~text.str.contains(r"\d").fillna(False)).any():
        raise cells.error(vague, "gives no limit. Write the limit itself, such as <0.05.")
    return cells._replace(text=text), above - below


def read_sides(cells: Cells, means: str) -> pd.Series:
    """`means` says what a 1 marks: a true value "above" or "below", or a specimen that "failed"."""
    text = cells.text.astype(TEXT).str.lower()
    sides = text.fillna("0").astype(object).map(_CODES)
    if means == "failed":
        sides = (1 - sides).where(sides >= 0)
    for words, side in ((FAILED, 0), (RUN_OUT, 1)):
        sides = sides.mask(text.str.fullmatch(words).fillna(False).astype(bool), side)
    if (unknown := sides.isna()).any():
        raise cells.error(
            unknown,
            "must be 0 for a measured value, 1 if the true one is above it and -1 if it is below.",
        )
    return -sides.abs().astype(int) if means == "below" else sides.astype(int)


def censoring_note(name: str, values: pd.Series, sides: pd.Series, by_column: bool) -> str:
    counts = {"above": (sides > 0).sum(), "below": (sides < 0).sum()}
    said = " and ".join(f"{where} it in {count:,}" for where, count in counts.items() if count)
    note = f'"{name}": of {values.count():,} rows, the true value is not the one given but {said}.'
    if by_column and counts["above"] and values[sides > 0].median() < values[sides == 0].median():
        note += " Those are low values: for detection limits, add --censored-means below."
    return note
