"""The papers' own figures, to set beside ours."""

import pandas as pd

from aleator.core.locations import ROOT
from aleator.study.jobs.scoring import read_table

# The HVBLL paper does not say how it scaled its other data sets, so only these compare by value.
UCI = ("concrete", "wine", "airfoil", "power")


def published(name: str) -> pd.DataFrame:
    path = ROOT / "resources" / "published" / f"{name}.csv"
    return read_table(path)


def paper_name(dataset: str) -> str:
    """The data set of the Winsorization paper that this one is, or stands in for."""
    return dataset.removesuffix("_ncep")
