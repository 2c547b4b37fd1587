"""Algorithm 1's estimates on real tables."""

from collections.abc import Iterator

import pandas as pd

from aleator.report.page.blocks import Block
from aleator.report.page.tables import HEADINGS, table
from aleator.report.published import UCI, published

_PARTS = {"e_noise": "E_noise", "v_mean": "V_mean", "v_noise": "V_noise"}


def noise_table(noise: pd.DataFrame) -> Iterator[Block]:
    """A table of each data set's noise level by Algorithm 1, from `results.noise`.

    It is Table 5 of the HVBLL paper, with the priors that the models were given.
    """
    keys = ["dataset", "omitted"]
    neighbours = noise[noise["method"] == "neighbours"]
    training = neighbours[neighbours["rows"] == "training"]
    smallest = training[
        training["n_samples"] == training.groupby(keys)["n_samples"].transform("min")
    ]
    frame = smallest.groupby(keys, sort=False)["e_noise"].mean().rename("Prior").reset_index()
    whole = neighbours.loc[neighbours["rows"] == "table", [*keys, *_PARTS]]
    theirs = published("hvbll_noise_levels")
    theirs = theirs[theirs["dataset"].isin(UCI)]
    frame = frame.merge(whole, how="left").merge(theirs, "left", keys, suffixes=("", " published"))
    columns = [column for part in _PARTS for column in (part, f"{part} published")]
    names = _PARTS | {f"{part} published": f"{name}, paper" for part, name in _PARTS.items()}
    yield table(
        frame[[*keys, *columns, "Prior"]]
        .dropna(axis=1, how="all")
        .rename(columns=HEADINGS | names),
        "Noise levels by Algorithm 1, in the target's units squared (Table 5 of the HVBLL paper). "
        "On the whole table, E_noise is the mean noise variance, V_mean the variance of the mean, "
        "and V_noise the variance of the noise's standard deviation. Prior is E_noise on the "
        "training rows of the smallest size, which is what the models were given.",
    )
