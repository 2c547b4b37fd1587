"""The four UCI tables of the HVBLL paper (its Table 4). The target is the last column."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from aleator.data.table import Table

Files = Mapping[str, Path]


def concrete(files: Files, settings: object) -> Table:
    binders = ("cement", "blast furnace slag", "fly ash")
    inputs = (*binders, "water", "superplasticizer", "coarse aggregate", "fine aggregate", "age")
    frame = pd.read_excel(files["concrete"], engine="calamine")
    return _table(frame, inputs, "compressive strength (MPa)")


def wine(files: Files, settings: object) -> Table:
    frame = pd.read_csv(files["wine"], sep=";")
    return _table(frame, tuple(frame.columns[:-1]), "quality (score)")


def airfoil(files: Files, settings: object) -> Table:
    inputs = ("frequency", "angle of attack", "chord", "velocity", "displacement thickness")
    frame = pd.read_csv(files["airfoil"], sep="\t", header=None)
    return _table(frame, inputs, "sound pressure (dB)")


def power(files: Files, settings: object) -> Table:
    # The other four sheets hold the same rows, shuffled.
    frame = pd.read_excel(files["power"], sheet_name="Sheet1", engine="calamine")
    return _table(frame, ("temperature", "vacuum", "pressure", "humidity"), "output (MW)")


def _table(frame: pd.DataFrame, inputs: tuple[str, ...], target: str) -> Table:
    values = frame.to_numpy(dtype=float)
    return Table(values[:, :-1], values[:, -1], inputs, target)
