"""Tell a table's records from its other rows: titles, blanks, comments, totals and repeats of the header."""

import re
from collections.abc import Iterable, Iterator

from maxent_sdm import notices
from maxent_sdm.errors import InputError
from maxent_sdm.tables.layout import Layout, filled_width
from maxent_sdm.tables.numbers import MISSING, read_number
from maxent_sdm.tables.rows import Block, EvenBlock, split_rows
from maxent_sdm.tables.source import Source

_FILLER = ' \t"\n\xa0-`'  # a row of dashes, or the fence around a table that was copied from a page
_TOTAL = re.compile(r'(sub|grand )?totals?[: "]*', re.IGNORECASE)
_DOUBTFUL_START = re.compile(r'[#\s"]|-?$|(sub|grand )?total', re.IGNORECASE)
_MY_EBIRD_DATA = ("Submission ID", "Common Name")  # its rows end at their last filled cell


def record_blocks(source: Source, layout: Layout) -> Iterator[tuple[Block, list[int]]]:
    """Blocks without titles, blank rows, comments, totals or repeats of the header, and the lines of mere remarks.

    Each row is given at least a cell for every column.
    """
    label, width = source.label, layout.dialect.width
    totals, uneven, unpaired = [], [], []
    if source.rows is None:
        blocks: Iterable[Block] = split_rows(source.text(), layout.dialect, label)
    else:
        blocks = [Block(list(source.rows), list(range(1, len(source.rows) + 1)))]
    for block in blocks:
        left_out, remarks = set(), []
        for line, row in _doubtful_rows(block, layout):
            is_comment = line not in block.start_quoted and _is_comment(row, width)
            if line < layout.first_line or _is_blank(row) or is_comment or _repeats_header(row, layout):
                left_out.add(line)
            elif _TOTAL.fullmatch(row[0]):  # a spreadsheet's row of sums would pass for a site
                left_out.add(line)
                totals.append(line)
            else:
                _refuse_surplus(row, line, line in block.unpaired, layout, label)
                is_lone_cell = len(layout.names) > 2 and not any(row[1:])
                if is_lone_cell or len(row) < min(3, width, layout.named_width):
                    remarks.append(line)
                if len(row) != width and not is_lone_cell:
                    uneven.append(line)
                row += [""] * (len(layout.names) - len(row))
        unpaired += sorted(block.unpaired - left_out)[:1]
        if not left_out and width == len(layout.names):  # otherwise its rows may have been lengthened
            yield block, remarks
        elif kept := [index for index, line in enumerate(block.lines) if line not in left_out]:
            yield Block([block.rows[index] for index in kept], [block.lines[index] for index in kept]), remarks
    _tell_of_odd_rows(label, layout, totals, uneven, unpaired)


def _doubtful_rows(block: Block, layout: Layout) -> Iterable[tuple[int, list[str]]]:
    """A quick sieve that lets ordinary records go without a closer look."""
    width, last = layout.dialect.width, filled_width(layout.header) - 1
    if width != len(layout.names) or width < 2 or last >= width:
        return zip(block.lines, block.rows, strict=True)
    last_name, filled = layout.header[last].strip('"') if last >= 0 else "\0", layout.fullest_column
    if isinstance(block, EvenBlock) and not (
        block.lines[0] < layout.first_line
        or "" in block.column(filled)
        or last_name in "\0".join(block.column(last))
        or any(map(_DOUBTFUL_START.match, block.column(0)))
    ):
        return []
    return [
        (line, row)
        for line, row in zip(block.lines, block.rows, strict=True)
        if line < layout.first_line
        or len(row) != width
        or not row[filled]
        or last_name in row[last]
        or _DOUBTFUL_START.match(row[0])
    ]


def _is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip(_FILLER)


def _is_comment(row: list[str], width: int) -> bool:
    """A row that starts with # and goes on to hold numbers is a record, such as that of site #12."""
    if not row or not row[0].startswith("#") or read_number(row[0])[1] == MISSING:  # such as #N/A
        return False
    return len(row) < min(3, width) or not any(read_number(cell)[1] < MISSING for cell in row[1:])


def _repeats_header(row: list[str], layout: Layout) -> bool:
    """Files joined end to end repeat their header."""
    header = layout.header[: filled_width(layout.header)]
    if not header or len(row) < len(header):
        return False
    return all(cell.strip('\ufeff" \t\xa0') == name.strip('"') for cell, name in zip(row, header, strict=False))


def _refuse_surplus(row: list[str], line: int, is_unpaired: bool, layout: Layout, label: str) -> None:
    """A row with too many cells has a separator inside a cell, so that those after it are in the wrong columns."""
    if len(row) <= len(layout.names):
        return
    if _is_blank(row[layout.named_width :]) and not (is_unpaired and len(row) > layout.dialect.width):
        return
    mark = layout.dialect.delimiter
    cause = {
        ",": "A comma in a name or a decimal comma needs quotation marks around its cell",
        " ": "Text that holds a space needs quotation marks around it",
    }.get(mark, f"A cell that holds the separator {mark!r} needs quotation marks around it")
    if is_unpaired:
        cause = "A quotation mark opens a cell and does not close it"
    raise InputError(
        f"{label}, line {line}: the row has {len(row)} cells, but the header on line "
        f"{layout.first_line - 1} has {len(layout.names)}. {cause}. Correct the row, or name every column."
    )


def _tell_of_odd_rows(label: str, layout: Layout, totals: list[int], uneven: list[int], unpaired: list[int]) -> None:
    if totals:
        notices.note(f"{label}, line {totals[0]}: a row of totals is left out.", "totals-row")
    if uneven and layout.names[:2] != _MY_EBIRD_DATA:
        notices.warn(
            f"{label}: {notices.counted(len(uneven), 'row has', 'rows have')} more or fewer cells than the usual "
            f"{layout.dialect.width}, first on line {uneven[0]}. Check that no cell is in the wrong column.",
            "uneven-rows",
        )
    if unpaired and layout.dialect.delimiter != "\t":
        notices.warn(
            f"{label}, line {unpaired[0]}: a quotation mark opens a cell and does not close it. "
            "It is read as text, and the rows after it are read as usual.",
            "unpaired-quote",
        )
