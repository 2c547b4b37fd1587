"""The table of data set names. It holds import strings, so that reading it imports no reader."""

from dataclasses import dataclass

from aleator.data import settings as s


@dataclass(frozen=True)
class Entry:
    """`reader` turns the sources' files and the settings into a Table.

    `shape` is (rows, inputs) where it is fixed, so that a study is checked before any job.
    Otherwise the settings may know it.
    """

    reader: str
    sources: tuple[str, ...] = ()
    settings: type[s.DataSettings] = s.DataSettings
    shape: tuple[int, int] | None = None


DATASETS = {
    "concrete": Entry("aleator.data.uci:concrete", ("concrete",), shape=(1030, 8)),
    "wine": Entry("aleator.data.uci:wine", ("wine",), shape=(4898, 11)),
    "airfoil": Entry("aleator.data.uci:airfoil", ("airfoil",), shape=(1503, 5)),
    "power": Entry("aleator.data.uci:power", ("power",), shape=(9568, 4)),
    "toy": Entry("aleator.data.toys:generate", settings=s.ToySettings),
}
