"""The table in an Excel or OpenDocument workbook."""

import io
import re
import zipfile
from dataclasses import replace
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from maxent_sdm import notices
from maxent_sdm.errors import InputError
from maxent_sdm.tables import limits
from maxent_sdm.tables.layout import find_layout
from maxent_sdm.tables.numbers import cell_text
from maxent_sdm.tables.source import Source

_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')


def check_workbook_size(label: str, archive: zipfile.ZipFile) -> None:
    """A sheet is held in memory as a full rectangle, however few of its cells are filled."""
    cells = 0
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            with archive.open(name) as sheet:
                if last := _LAST_CELL.search(sheet.read(4096)):
                    columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last[1])))
                    cells = max(cells, columns * int(last[2]))
    if cells > limits.WORKBOOK_CELLS or sum(each.file_size for each in archive.infolist()) > limits.WORKBOOK_BYTES:
        raise InputError(
            f"{label} is past the limit for a workbook, which is {limits.WORKBOOK_CELLS:,} cells a sheet and "
            f"{limits.WORKBOOK_BYTES // 10**9} GB unpacked. Save the table as CSV."
        )


def table_in_workbook(source: Source) -> Source:
    """The first of the sheets that look most like a table of sites."""
    content = source.start(limits.WORKBOOK_BYTES)
    source.check_size(len(content))
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            sheet.name: _sheet(source, sheet.name, book.get_sheet_by_name(sheet.name).to_python(False))
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    except CalamineError as error:
        raise InputError(
            f"{source.label} is not a workbook that can be read ({error}). Save the table as CSV or .xlsx."
        ) from error
    contents = {name: find_layout(sheet).contents for name, sheet in sheets.items() if any(map(any, sheet.rows or ()))}
    if not contents:
        raise InputError(f"{source.label} is empty. Check that it is the right file, and that it was saved.")
    first, *others = (name for name in contents if contents[name] == max(contents.values()))
    if others:
        notices.warn(
            f"{source.label}: only the sheet '{first}' is read, and not {', '.join(map(repr, others))}. "
            "To use another, move it to the front or save it as CSV."
        )
    return sheets[first]


def _sheet(workbook: Source, name: str, rows: list[list[Any]]) -> Source:
    cells = [[cell_text(value) for value in row] for row in rows]
    return replace(workbook.inside(f"sheet {name}", workbook.open), rows=cells)
