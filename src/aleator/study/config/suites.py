"""A study's cases from a folder of tables, or from OpenML's task ids."""

import re
from pathlib import Path
from typing import Any

from pydantic import PositiveInt

from aleator.core.errors import InputError
from aleator.core.locations import find
from aleator.core.schema import Listed, Record

_ENDINGS = (".csv", ".csv.gz", ".parquet", ".npz")


class Suite(Record):
    """The keys of a study that stand for its cases. `tables` is a pattern of names."""

    folder: Path | None = None
    tables: str = "*"
    splits: Path | None = None
    openml_tasks: Listed[PositiveInt] = ()
    max_rows: PositiveInt | None = None

    def cases(self, published: Path | None) -> list[dict[str, Any]]:
        shared = {"max_rows": self.max_rows}
        cases = [
            {"dataset": "openml", "name": f"openml_{task}", "settings": shared | {"task": task}}
            for task in self.openml_tasks
        ]
        if self.folder is None and not cases:
            raise InputError("tables, splits and max_rows need a folder or openml_tasks. Give one.")
        for path in self._files(published) if self.folder else ():
            stem = path.name.partition(".")[0]
            name = re.sub(r"[^A-Za-z0-9_-]+", "_", stem).strip("_-") or "table"
            files = {"path": str(path), "splits": self.splits and str(find(self.splits))}
            cases.append({"dataset": "suite", "name": name, "settings": shared | files})
        return cases

    def _files(self, published: Path | None) -> list[Path]:
        folder = find(self.folder or "")
        files = [
            path
            for path in sorted(folder.glob(self.tables))
            if path.name.endswith(_ENDINGS) and not path.name.startswith(".") and path != published
        ]
        if not files:
            raise InputError(
                f"folder: {folder} has no table that matches {self.tables} and ends in "
                f"{', '.join(_ENDINGS)}. Correct the path."
            )
        return files
