"""Which rows of a table are its records, and whether they line up with the header."""

import re
from collections.abc import Iterator

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.arrays import Mask
from maxent_sdm.errors import InputError
from maxent_sdm.tables import limits
from maxent_sdm.tables.encoding import text_pieces
from maxent_sdm.tables.layout import Layout
from maxent_sdm.tables.numbers import MISSING, read_number
from maxent_sdm.tables.source import Source
from maxent_sdm.tables.tokenizer import Block, blocks

PIECE_BYTES = 2**21
_BOM = b"\xef\xbb\xbf"
_TOTAL = re.compile(rb'(sub|grand )?totals?[: "]*', re.IGNORECASE)
_MY_EBIRD_DATA = ("Submission ID", "Common Name")  # its rows end at their last filled cell
_FILLER = b' \t"\n\xc2\xa0'


def record_blocks(source: Source, layout: Layout) -> Iterator[tuple[Block, Mask]]:
    """Blocks without titles, blank rows, comments or repeats of the header, and which rows are mere remarks."""
    total, uneven, stray = 0, [], []
    for block in blocks(text_pieces(source, PIECE_BYTES), layout.dialect, source.label):
        block = block.rows(block.lines >= layout.first_line)
        block = block.rows(~(_blank(block, layout) | _comments(block, layout) | _headers(block, layout)))
        block = block.rows(~_totals(block, source.label))
        if not len(block):
            continue
        total += len(block)
        if total > limits.ROWS:
            raise InputError(f"{source.label} has more rows than the limit of {limits.ROWS:,}. Filter or split it.")
        _refuse_surplus(block, layout, source.label)
        lone = (block.ends - block.edges[block.first + 1] == block.counts - 1) & (len(layout.names) > 2)
        uneven.append(block.lines[(block.counts != layout.dialect.width) & ~lone])
        stray += [line for line in block.stray_lines if line >= layout.first_line][:1]
        yield block, lone | (block.counts < min(3, layout.dialect.width, _named_width(layout)))
    if total and layout.names[:2] != _MY_EBIRD_DATA and len(lines := np.concatenate(uneven)):
        notices.warn(
            f"{source.label}: {notices.counted(len(lines), 'row has', 'rows have')} more or fewer cells than the usual "
            f"{layout.dialect.width}, first on line {lines[0]}. Check that no cell is in the wrong column."
        )
    if stray and layout.dialect.delimiter != b"\t":
        notices.warn(
            f"{source.label}, line {stray[0]}: a quotation mark opens a cell and does not close it. "
            "It is read as text, and the rows after it are read as usual."
        )


def _named_width(layout: Layout) -> int:
    return max((index + 1 for index, name in enumerate(layout.names) if name), default=0)


def _blank(block: Block, layout: Layout) -> Mask:
    filler = _FILLER + layout.dialect.separator
    is_filler = np.zeros(256, bool)
    is_filler[list(filler)] = True
    starts, ends = block.starts, block.ends
    blank = np.ones(len(block), bool)
    for probe in (starts, starts + 1, (starts + ends) // 2, ends - 2):
        blank &= is_filler[block.letters[np.clip(probe, starts, ends)]]
    for row in np.flatnonzero(blank & (ends - starts >= block.counts)).tolist():
        blank[row] = not block.text[starts[row] : ends[row]].strip(filler)
    return blank


def _comments(block: Block, layout: Layout) -> Mask:
    """A row that starts with # and goes on to hold numbers is a record, such as that of site #12."""
    marked = block.letters[block.starts] == ord("#")
    for row in np.flatnonzero(marked).tolist():
        first, *others = map(layout.decode, block.row(row))
        has_numbers = any(read_number(cell)[1] < MISSING for cell in others)
        is_blank_cell = read_number(first)[1] == MISSING  # such as #N/A
        marked[row] = not is_blank_cell and (not has_numbers or len(others) + 1 < min(3, layout.dialect.width))
    return marked


def _totals(block: Block, label: str) -> Mask:
    """A spreadsheet's row of sums would pass for a site."""
    starts, ends = block.starts, block.edges[block.first + 1]
    starts = starts + (block.letters[starts] == ord('"'))
    totals = np.zeros(len(block), bool)
    for word in (starts, starts + len("sub"), starts + len("grand ")):
        totals |= (block.letters[word] | 32 == ord("t")) & (block.letters[word + 4] | 32 == ord("l"))
    for row in np.flatnonzero(totals).tolist():
        totals[row] = bool(_TOTAL.fullmatch(block.text, starts[row], ends[row]))
    if totals.any():
        notices.note(f"{label}, line {block.lines[totals.argmax()]}: a row of totals is left out.")
    return totals


def _headers(block: Block, layout: Layout) -> Mask:
    """Files joined end to end repeat their header."""
    repeats = np.zeros(len(block), bool)
    if not any(layout.header):
        return repeats
    position = max(index for index, name in enumerate(layout.header) if name)
    index = block.first + np.minimum(position, block.counts - 1)
    starts, name = block.edges[index] + 1, layout.header[position]
    likely = block.edges[index + 1] - starts >= len(name)
    while (padded := likely & np.isin(block.letters[starts], (ord(" "), ord('"')))).any():
        starts = starts + padded
    for offset, letter in enumerate(name[:8].partition(b'"')[0]):
        likely &= block.letters[starts + offset] == letter
    for row in np.flatnonzero(likely).tolist():
        cells = [cell.removeprefix(_BOM).strip(b'" \t') for cell in block.row(row)]
        repeats[row] = cells[: position + 1] == [cell.strip(b'"') for cell in layout.header[: position + 1]]
    return repeats


def _refuse_surplus(block: Block, layout: Layout, label: str) -> None:
    """A row with too many cells has a separator inside a cell, so that those after it are in the wrong columns."""
    long = block.rows(block.counts > len(layout.names))
    named = _named_width(layout)
    starts, ends = long.edges[long.first + named] + 1, long.ends
    for row in np.flatnonzero(ends - starts >= long.counts - named).tolist():
        if long.text[starts[row] : ends[row]].strip(_FILLER + layout.dialect.separator):
            line, mark = long.lines[row], layout.dialect.delimiter.decode()
            cause = {
                ",": "A comma in a name or a decimal comma needs quotation marks around its cell",
                " ": "Text that holds a space needs quotation marks around it",
            }.get(mark, f"A cell that holds the separator {mark!r} needs quotation marks around it")
            if line in long.stray_lines:
                cause = "A quotation mark opens a cell and does not close it"
            raise InputError(
                f"{label}, line {line}: the row has {long.counts[row]} cells, but the header on line "
                f"{layout.first_line - 1} has {len(layout.names)}. {cause}. Correct the row, or name every column."
            )
