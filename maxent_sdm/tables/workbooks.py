"""The table in an Excel or OpenDocument workbook."""

import io
import re
import zipfile
from collections import Counter
from dataclasses import replace
from itertools import permutations

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from maxent_sdm import notices
from maxent_sdm.errors import InputError
from maxent_sdm.tables import headers, limits
from maxent_sdm.tables.layout import Layout, find_layout
from maxent_sdm.tables.numbers import cell_text
from maxent_sdm.tables.source import Source

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)>(?!</)')
_OPENDOCUMENT_GAP = re.compile(rb' table:number-rows-repeated="\d{5,}"(?=[^>]*>(?:<[^>]*/>)+</table:table-row>)')
_SMALL_SHEET = 10**6
_MOST_STRAYS = 10
_NOT_RECORDS = re.compile(r"(?i)a[bu]sen[ct]|background|pseudo|random|remov|exclu|reject|delet|discard|\b(bg|abs)\b")


def without_stray_cells(source: Source, archive: zipfile.ZipFile) -> Source:
    """A sheet is held in memory as a full rectangle, so one cell far from the table could take gigabytes."""
    if sum(entry.file_size for entry in archive.infolist()) > limits.WORKBOOK_BYTES:
        raise _too_large(source)
    trimmed = {}
    for name in archive.namelist():
        if name == "content.xml":
            trimmed[name] = _OPENDOCUMENT_GAP.sub(b"", archive.read(name))
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            sheet = archive.read(name)
            for cell in _stray_cells(source, sheet):
                notices.note(f"{source.label}: the cell {cell} lies far from the table, and is left out.", "stray-cell")
                pattern = rf'(?s)<(\w+:)?c [^>]*?\br="{cell}".*?</(\w+:)?c>'
                sheet = trimmed[name] = re.sub(pattern.encode(), b"", sheet)
    if not trimmed:
        return source
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
        for name in archive.namelist():
            copy.writestr(name, trimmed[name] if name in trimmed else archive.read(name))
    return replace(source, open=lambda: io.BytesIO(content.getvalue()))


def _stray_cells(source: Source, sheet: bytes) -> list[str]:
    """The few that make a sheet large, and are alone in a far row or column, so that they are no records."""
    in_row, in_column = Counter[int](), Counter[bytes]()
    for match in _FILLED_CELL.finditer(sheet):
        in_column[match[1]] += 1
        in_row[int(match[2])] += 1
    number = {name: sum((letter - 64) * 26**at for at, letter in enumerate(name[::-1])) for name in in_column}
    if max(in_row, default=0) * max(number.values(), default=0) <= _SMALL_SHEET:
        return []
    height = max((row for row, cells in in_row.items() if cells > 1), default=0) + 1000
    width = max((number[name] for name, cells in in_column.items() if cells > 1), default=0) + 100
    strays, last_row, last_column = list[str](), 0, 0
    for match in _FILLED_CELL.finditer(sheet):
        row, column = int(match[2]), number[match[1]]
        if (row > height or column > width) and len(strays) < _MOST_STRAYS:
            strays.append((match[1] + match[2]).decode())
        else:
            last_row, last_column = max(last_row, row), max(last_column, column)
    if last_row * last_column > min(limits.WORKBOOK_CELLS, 5 * _SMALL_SHEET + 50 * in_row.total()):
        raise _too_large(source)
    return strays


def _too_large(source: Source) -> InputError:
    return InputError(
        f"{source.label} is past the limit for a workbook, which is {limits.WORKBOOK_CELLS:,} cells a sheet, or fewer "
        f"if most are empty, and {limits.WORKBOOK_BYTES // 10**9} GB unpacked. Delete any cells that lie far from the "
        "table, or save the table as CSV."
    )


def table_in_workbook(source: Source) -> Source:
    """The first of the sheets that look most like a table of sites, and those in which it goes on."""
    content = source.start(limits.WORKBOOK_BYTES)
    source.check_size(len(content))
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [
            _sheet(source, sheet.name, book.get_sheet_by_name(sheet.name))
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
    except CalamineError as error:
        raise InputError(
            f"{source.label} is not a workbook that can be read ({error}). Save the table as CSV or .xlsx."
        ) from error
    layouts = {sheet: find_layout(sheet) for sheet in sheets if any(map(any, sheet.rows or ()))}
    if not layouts:
        raise InputError(f"{source.label} is empty. Check that it is the right file, and that it was saved.")
    best = max(layout.contents for layout in layouts.values())
    likely = [sheet for sheet, layout in layouts.items() if layout.contents == best]
    first, *others = [sheet for sheet in likely if layouts[sheet].sample] or likely[:1]
    more = [sheet for sheet in others if _goes_on(layouts[first], layouts[sheet])]
    if more:
        names = notices.listed((repr(sheet.sheet) for sheet in (first, *more)), 5)
        _refuse_unlike_sheets([first, *more], f"{source.label}: the sheets {names} have the same columns")
        notices.note(f"{source.label}: the sheets {names} are read as one table.", "joined-sheets")
    if unread := [repr(sheet.sheet) for sheet in others if sheet not in more]:
        notices.warn(
            f"{source.label}: the sheet '{first.sheet}' is read, and not {notices.listed(unread)}, with other columns. "
            "To use another, move it to the front or save it as CSV.",
            "unread-sheets",
        )
    return replace(first, more=more)


def _goes_on(first: Layout, other: Layout) -> bool:
    """Whether two sheets have the same columns. One of two sheets of records may have a few more, such as notes."""
    fewer, more = sorted(({headers.key(name) for name in layout.names} - {""} for layout in (first, other)), key=len)
    are_records = headers.roles(first.names) == headers.roles(other.names) == {"species", "x", "y"}
    return fewer == more or (are_records and fewer < more)


def _refuse_unlike_sheets(sheets: list[Source], what: str) -> None:
    """Sheets of absences, and earlier versions of a sheet, have the same columns but are not more of the records."""
    fix = "Save the sheet to use in a file of its own."
    apart = [sheet.sheet for sheet in sheets if _NOT_RECORDS.search(sheet.sheet)]
    if 0 < len(apart) < len(sheets):
        raise InputError(f"{what}, but '{apart[0]}' is named as if it held something else. {fix}")
    rows = {sheet.sheet: set(map(tuple, sheet.rows or ())) for sheet in sheets}
    for name, other in permutations(rows, 2):
        if rows[name] != rows[other] and len(rows[name] & rows[other]) > max(5, 0.9 * len(rows[name])):
            raise InputError(f"{what}, but '{name}' seems to be another version of '{other}'. {fix}")


def _sheet(workbook: Source, name: str, sheet: CalamineSheet) -> Source:
    """Row by row, since a stray cell can put a million empty ones under the table."""
    rows = sheet.iter_rows() if sheet.height else ()
    blank = [""] * sheet.width
    cells = [blank if row == blank else list(map(cell_text, row)) for row in rows]
    return replace(workbook.inside(f"sheet {name}", workbook.open), rows=cells, sheet=name)
