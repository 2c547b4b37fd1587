"""What a sheet shows beside its values, which calamine does not read."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import fromstring, iterparse
from zipfile import ZipFile, is_zipfile

NO_RESULT = "(a formula without a saved result)"
# A sign that a format prints before the number, and not one in a condition such as [>100].
_SIGN = re.compile(r"""(?:\[[^\]]*\]|["\\' ])*([<>≤≥])""")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


class Merged(NamedTuple):
    """A merged cell. Lines count from 1 and columns from 0, and both ends belong to it."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass
class Markup:
    """A sheet's merged cells, hidden lines, signs of limits and formulas without a result."""

    merged: list[Merged] = field(default_factory=list)
    hidden: set[int] = field(default_factory=set)
    signs: dict[tuple[int, int], str] = field(default_factory=dict)
    uncalculated: list[tuple[int, int]] = field(default_factory=list)

    def add_format(self, line: int, column: int, number_format: str) -> None:
        if sign := _SIGN.match(number_format):
            self.signs[line, column] = sign[1]

    def show_in(self, cells: list[list[Any]]) -> None:
        """Give each cell the text that its value alone lacks."""
        for (line, column), sign in self.signs.items():
            row = cells[line - 1] if line <= len(cells) else []
            if column < len(row) and type(row[column]) in (int, float):
                row[column] = f"{sign}{row[column]!r}".removesuffix(".0")
        for line, column in (at for at in self.uncalculated if at[0] <= len(cells)):
            cells[line - 1] += [""] * (column + 1 - len(cells[line - 1]))
            cells[line - 1][column] = NO_RESULT


def read_markup(path: Path, sheet: str, lines: int) -> Markup | None:
    """The markup of the first so many `lines`. None for Excel's binary workbooks, .xlsb."""
    if not is_zipfile(path):
        return _of_xls(path, sheet)
    with ZipFile(path) as archive:
        if "content.xml" in archive.namelist():
            return _of_ods(archive, sheet, lines)
        return _of_xlsx(archive, sheet) if "xl/workbook.xml" in archive.namelist() else None


def _of_xls(path: Path, name: str) -> Markup:
    import xlrd  # which a machine that reads no such files need not have

    book = xlrd.open_workbook(
        path, formatting_info=True, on_demand=True, ignore_workbook_corruption=True
    )
    sheet = book.sheet_by_name(name)
    markup = Markup(hidden={i + 1 for i, row in sheet.rowinfo_map.items() if row.hidden})
    for line, row in enumerate(sheet.get_rows(), 1):
        for column, cell in enumerate(row):
            number_format = book.format_map[book.xf_list[cell.xf_index].format_key]
            markup.add_format(line, column, number_format.format_str or "")
    return markup


def _of_xlsx(archive: ZipFile, name: str) -> Markup:
    def part(file: str, path: str) -> list[dict[str, str]]:
        found = fromstring(archive.read(file)).findall(path) if file in archive.namelist() else []
        return [{key.rpartition("}")[2]: v for key, v in each.items()} for each in found]

    link = {s["name"]: s["id"] for s in part("xl/workbook.xml", "{*}sheets/*")}[name]
    file = {r["Id"]: r["Target"] for r in part("xl/_rels/workbook.xml.rels", "*")}[link]
    codes = {f["numFmtId"]: f["formatCode"] for f in part("xl/styles.xml", "{*}numFmts/*")}
    formats = [codes.get(x.get("numFmtId", ""), "") for x in part("xl/styles.xml", "{*}cellXfs/*")]
    markup, results, line = Markup(), {}, 0
    with archive.open(file[1:] if file.startswith("/") else f"xl/{file}") as content:
        for row in (node for _, node in iterparse(content) if node.tag.endswith("}row")):
            line, column = int(row.get("r", line + 1)), -1
            markup.hidden |= {line} if row.get("hidden") in ("1", "true") else set()
            for cell in row:
                letters = cell.get("r", "").rstrip("0123456789")[::-1]
                column = sum((ord(c) - 64) * 26**i for i, c in enumerate(letters)) or column + 2
                column -= 1
                if codes and (style := int(cell.get("s", 0))) < len(formats):
                    markup.add_format(line, column, formats[style])
                if len(cell) and cell[0].tag.endswith("}f") and cell.get("t", "n") == "n":
                    results[line, column] = cell.findtext("{*}v") or ""
            row.clear()
    # XlsxWriter saves 0 for every result, and asks for them to be calculated on opening.
    is_pending = any(c.get("fullCalcOnLoad") for c in part("xl/workbook.xml", "{*}calcPr"))
    absent = {"", "0"} if is_pending and {*results.values()} <= {"", "0"} else {""}
    markup.uncalculated = [at for at, result in results.items() if result in absent]
    return markup


def _of_ods(archive: ZipFile, name: str, lines: int) -> Markup:
    markup, sheet, line = Markup(), None, 1
    with archive.open("content.xml") as content:
        for event, row in iterparse(content, ("start", "end")):
            if event == "start" and row.tag == f"{_ODS}table":
                sheet, line = row.get(f"{_ODS}name"), 1
            if event != "end" or row.tag != f"{_ODS}table-row":
                continue
            end = line + int(row.get(f"{_ODS}number-rows-repeated", 1))
            for each in range(line, min(end, lines + 1)) if sheet == name else ():
                _add_ods_row(markup, each, row)
            line = end
            row.clear()
    return markup


def _add_ods_row(markup: Markup, line: int, row: Any) -> None:
    markup.hidden |= {line} if row.get(f"{_ODS}visibility", "visible") != "visible" else set()
    column = 0
    for cell in row:
        down, across, repeats = (
            int(cell.get(f"{_ODS}number-{what}", 1))
            for what in ("rows-spanned", "columns-spanned", "columns-repeated")
        )
        if down * across > 1:
            markup.merged.append(Merged(line, column, line + down - 1, column + across - 1))
        if cell.get(f"{_ODS}formula") and not cell.get(_ODS_TYPE) and not len(cell):
            markup.uncalculated.append((line, column))
        # This format saves each cell's text as it is shown.
        for each in range(column, column + repeats) if cell.get(_ODS_TYPE) == "float" else ():
            markup.add_format(line, each, "".join(cell.itertext()))
        column += repeats
