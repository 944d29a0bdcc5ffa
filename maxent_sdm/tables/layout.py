"""What each row of a table is: a title, the header, a record or a remark."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from maxent_sdm import notices
from maxent_sdm.errors import InputError
from maxent_sdm.tables import headers, limits
from maxent_sdm.tables.numbers import MISSING, read_number
from maxent_sdm.tables.rows import Block, Dialect, EvenBlock, split_rows
from maxent_sdm.tables.source import Declared, Source

_DELIMITERS = ("\t", ";", ",", "|")
_SAMPLE_LINES = (30, 300)
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1f]")
_HINT = re.compile(r'"?sep=([^\w\n"])"?[,;\t]*\n', re.IGNORECASE)
_UNQUOTED_DOWNLOAD = re.compile(r"(gbifID|GLOBAL UNIQUE IDENTIFIER|LAST EDITED DATE)\t")
_FILLER = ' \t"\n\xa0'
_TOTAL = re.compile(r'(sub|grand )?totals?[: "]*', re.IGNORECASE)
_DOUBTFUL_START = re.compile(r'[#\s"]|$|(sub|grand )?total', re.IGNORECASE)
_ANY_DOUBTFUL_START = re.compile(r'\0(?:[#\s"\0]|(sub|grand )?total)', re.IGNORECASE)
_MY_EBIRD_DATA = ("Submission ID", "Common Name")  # its rows end at their last filled cell


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    names: tuple[str, ...]
    """Empty for a column without a name."""
    header: tuple[str, ...]
    first_line: int
    """Records start on this line or later."""
    sample: list[list[str]]
    """The first records."""

    @property
    def named_width(self) -> int:
        """The number of columns up to the last that has a name."""
        return _filled_width(self.names)

    @cached_property
    def fullest_column(self) -> int:
        """Other than the first. A row that has something there is neither blank nor a lone remark."""
        filled = Counter(at for row in self.sample for at, cell in enumerate(row[: self.dialect.width]) if at and cell)
        return max(filled, key=filled.__getitem__, default=1)

    @property
    def promise(self) -> int:
        """2 for a table with coordinates, 1 for another table of numbers, 0 for anything else."""
        if {"x", "y"} <= headers.roles(self.names):
            return 2
        return int(len(self.names) > 1 and any(map(_numbers_in, self.sample)))


@dataclass(frozen=True)
class _Reading:
    """The first lines as one separator would split them, without blank rows."""

    delimiter: str
    lines: list[int]
    rows: list[list[str]]
    header: int
    roles: int

    @property
    def records(self) -> list[list[str]]:
        return self.rows[self.header + 1 :]

    @property
    def merit(self) -> tuple[float, ...]:
        names = self.rows[self.header]
        if len(names) < 2:
            return (0, 0, 0)
        clean = sum(not re.search(r"[\t;|]", name) for name in names) / len(names)
        fitting = [row for row in self.records if len(row) > 1 and _filled_width(row) <= len(names) + 1]
        numeric = sum(_numbers_in(row) / len(row) for row in fitting) / max(len(self.records), 1)
        return (self.roles, clean * numeric, len(fitting))


def find_layout(source: Source, expected: Iterable[str | None] = ()) -> Layout:
    """The `expected` names, like the usual ones for coordinates and species, tell the header from a title."""
    if source.declared:
        return _declared_layout(source, source.declared)
    if source.layer and source.rows:
        columns = tuple(map(_name, source.layer.names))
        return Layout(Dialect(",", width=len(columns)), columns, (), 1, source.rows[: _SAMPLE_LINES[0]])
    keys = {headers.key(name) for name in expected if name}
    for count in _SAMPLE_LINES:
        if source.rows is None:
            sample, whole = _first_lines(source, count)
            reading = _best_reading(sample, source.label, keys)
        else:
            filled = list(islice((line for line, row in enumerate(source.rows, 1) if any(row)), count))
            sample, whole = "", len(filled) < count
            reading = _reading(",", [Block([source.rows[line - 1] for line in filled], filled)], keys)
        if whole or (reading and reading.roles and len(reading.records) >= 5):
            break
    if reading is None:
        raise InputError(f"{source.label} is empty. Check that it is the right file, and that it was saved.")
    header, records = reading.rows[reading.header], reading.records
    names = _with_split_geometry([_name(cell) for cell in header], records)
    if _has_row_names(names, records):
        names.insert(0, "")
    unquoted = reading.delimiter == "\t" and _UNQUOTED_DOWNLOAD.match(sample)
    dialect = Dialect(reading.delimiter, not unquoted, _usual([len(row) for row in records]) or len(names))
    return Layout(dialect, tuple(names), tuple(header), reading.lines[reading.header] + 1, records)


def _first_lines(source: Source, count: int) -> tuple[str, bool]:
    """About `count` lines from the first that holds anything, and whether that is the whole file."""
    text = ""
    for piece in source.text():
        text += piece
        if len(_CONTROL.findall(text[:2000].rstrip("\0\x1a"))) > 5 or text.startswith("\0"):
            raise InputError(f"{source.label} is not a text table, or is damaged. Save the table as CSV or .xlsx.")
        if enough := re.match(rf"(?:[\s,;]*+[^\n]++\n){{{count}}}", text):
            return enough[0], False
        if len(text) > 2 * limits.LINE_BYTES:
            return text, False
    return text, True


def _best_reading(sample: str, label: str, keys: set[str]) -> _Reading | None:
    def read_with(delimiter: str, first_line: int = 1) -> _Reading | None:
        return _reading(delimiter, split_rows([sample], Dialect(delimiter), label), keys, first_line)

    if hint := _HINT.match(sample):
        return read_with(hint[1], first_line=2)
    candidates = [delimiter for delimiter in _DELIMITERS if delimiter in sample] or [","]
    readings = [reading for each in candidates if (reading := read_with(each))]
    if readings and not any(reading.roles for reading in readings) and " " in sample:
        spaced = read_with(" ")
        if spaced and (spaced.roles or not any(reading.merit[2] for reading in readings)) and spaced.merit[1]:
            return spaced
    return readings[0] if len(readings) == 1 else max(readings, key=lambda reading: reading.merit, default=None)


def _reading(delimiter: str, blocks: Iterable[Block], keys: set[str], first_line: int = 1) -> _Reading | None:
    lines, rows = _filled_rows(blocks, first_line)
    if not rows:
        return None
    header, roles = _find_header(rows, keys)
    return _Reading(delimiter, lines, rows, header, roles)


def _filled_rows(blocks: Iterable[Block], first_line: int = 1) -> tuple[list[int], list[list[str]]]:
    lines, rows = [], []
    for block in blocks:
        for line, row in zip(block.lines, block.rows, strict=True):
            cells = [cell.strip() for cell in row]
            if line >= first_line and any(cells):
                lines.append(line)
                rows.append(cells)
    return lines, rows


def _find_header(rows: list[list[str]], keys: set[str]) -> tuple[int, int]:
    """Its position, and how many kinds of column it names if they are more than one."""
    widths = [_filled_width(row) for row in rows]
    usual = _usual([width for width in widths if width > 1]) or 1
    first_record = next((i for i, row in enumerate(rows) if widths[i] >= usual and _numbers_in(row)), len(rows))
    named = {}
    for index, row in enumerate(rows):
        if index <= first_record or not any(map(_NUMBER.fullmatch, row)):
            names = [cell[:100] for cell in row]
            roles = len(headers.roles(name for name in names if headers.key(name) not in keys))
            roles += len(keys.intersection(map(headers.key, names)))
            if roles > 1:
                named[index] = roles
    if named:
        # A comment above the header may mention the columns, so a row that is as wide as the records comes first.
        header = max(named, key=lambda i: (named[i], widths[i] >= usual - 1, not rows[i][0].startswith("#")))
        return header, named[header]
    above = [index for index in range(first_record) if widths[index] >= usual - 1]
    return max(above, key=lambda index: min(sum(map(bool, rows[index])), usual), default=first_record), 0


def _with_split_geometry(names: list[str], records: list[list[str]]) -> list[str]:
    """R writes an sf point as c(x, y) without quotes, which makes two cells under one name."""
    for after in range(min(map(len, records), default=0) - 1):
        if all(row[-after - 2].startswith("c(") and row[-after - 1].endswith(")") for row in records):
            return [*names[: len(names) - after], "", *names[len(names) - after :]]
    return names


def _has_row_names(header: list[str], records: list[list[str]]) -> bool:
    """R's write.table leaves the row names out of the header."""
    labels = [row[0] for row in records]
    if not records or any(len(row) != len(header) + 1 for row in records) or len(set(labels)) < len(labels):
        return False
    if not any(row[-1] for row in records):
        return False
    return all(label.isdigit() for label in labels) or not any(_NUMBER.fullmatch(label) for label in labels)


def _declared_layout(source: Source, declared: Declared) -> Layout:
    dialect = Dialect(declared.delimiter, declared.quoted)
    sample, _ = _first_lines(source, _SAMPLE_LINES[0])
    lines, rows = _filled_rows(split_rows([sample], dialect, source.label))
    header = rows[0] if rows and declared.header_lines else []
    records = [row for line, row in zip(lines, rows, strict=True) if line > declared.header_lines]
    usual = _usual([len(row) for row in records])
    names = [_name(cell) for cell in header] + [""] * limits.COLUMNS
    del names[max(len(header), usual, max(declared.names, default=0) + 1) :]
    terms = set(declared.names.values())
    names = [declared.names.get(index, "" if name in terms else name) for index, name in enumerate(names)]
    return Layout(replace(dialect, width=usual), tuple(names), tuple(header), declared.header_lines + 1, records)


def _name(cell: str) -> str:
    name = " ".join(cell.replace("\ufeff", "").replace("ï»¿", "").replace("\u200b", "").split())
    return name[1:-1] if len(name) > 2 and name[0] == name[-1] and name[0] in "'\"" else name


def _usual(widths: list[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _filled_width(row: Sequence[str]) -> int:
    return next((width for width in range(len(row), 0, -1) if row[width - 1]), 0)


def _numbers_in(row: list[str]) -> int:
    return sum(1 for cell in row if _NUMBER.fullmatch(cell))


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
        if not left_out:
            yield block, remarks
        elif kept := [index for index, line in enumerate(block.lines) if line not in left_out]:
            yield Block([block.rows[index] for index in kept], [block.lines[index] for index in kept]), remarks
    _tell_of_odd_rows(label, layout, totals, uneven, unpaired)


def _doubtful_rows(block: Block, layout: Layout) -> Iterable[tuple[int, list[str]]]:
    """A quick sieve that lets ordinary records go without a closer look."""
    width, last = layout.dialect.width, _filled_width(layout.header) - 1
    if block.lines[0] < layout.first_line or width != len(layout.names) or width < 2 or last >= width:
        return zip(block.lines, block.rows, strict=True)
    last_name, filled = layout.header[last].strip('"') if last >= 0 else "\0", layout.fullest_column
    if isinstance(block, EvenBlock) and not (
        block.has_empty_cell(filled)
        or block.has_text(last, last_name)
        or _ANY_DOUBTFUL_START.search(f"\0{block.packed([0])[0]}\0")
    ):
        return []
    return [
        (line, row)
        for line, row in zip(block.lines, block.rows, strict=True)
        if len(row) != width or not row[filled] or last_name in row[last] or _DOUBTFUL_START.match(row[0])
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
    header = layout.header[: _filled_width(layout.header)]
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
