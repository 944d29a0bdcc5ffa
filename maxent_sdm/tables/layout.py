"""Find a table's separator and its header from its first lines."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from maxent_sdm.errors import InputError
from maxent_sdm.tables import headers, limits
from maxent_sdm.tables.encoding import Decoder, text_pieces
from maxent_sdm.tables.source import Declared, Source
from maxent_sdm.tables.tokenizer import Dialect, blocks

_DELIMITERS = (b"\t", b";", b",", b"|")
_SAMPLE_LINES = (30, 300)
_NUMBER = re.compile(rb"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1f]")
_HINT = re.compile(rb'"?sep=([^\w\r\n])"?[,;\t]*[\r\n]', re.IGNORECASE)
_UNQUOTED_DOWNLOAD = re.compile(rb"(gbifID|GLOBAL UNIQUE IDENTIFIER|LAST EDITED DATE)\t")


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    names: tuple[str, ...]
    """Empty for a column without a name."""
    header: tuple[bytes, ...]
    first_line: int
    """Records start on this line or later."""
    sample: list[list[bytes]]
    """The first records."""
    decode: Decoder

    @property
    def promise(self) -> int:
        """2 for a table with coordinates, 1 for another table of numbers, 0 for anything else."""
        if {"x", "y"} <= headers.roles(self.names):
            return 2
        return int(len(self.names) > 1 and any(map(_numbers_in, self.sample)))


@dataclass(frozen=True)
class _Reading:
    """The first lines as one separator would split them, without blank rows."""

    delimiter: bytes
    lines: list[int]
    rows: list[list[bytes]]
    header: int
    roles: int

    @property
    def records(self) -> list[list[bytes]]:
        return self.rows[self.header + 1 :]

    @property
    def merit(self) -> tuple[float, ...]:
        names = self.rows[self.header]
        if len(names) < 2:
            return (0, 0, 0)
        clean = sum(not re.search(rb"[\t;|]", name) for name in names) / len(names)
        fitting = [row for row in self.records if len(row) > 1 and _filled_width(row) <= len(names) + 1]
        numeric = sum(_numbers_in(row) / len(row) for row in fitting) / max(len(self.records), 1)
        return (self.roles, clean * numeric, len(fitting))


def find_layout(source: Source, expected: Iterable[str | None] = ()) -> Layout:
    """The `expected` names, like the usual ones for coordinates and species, tell the header from a title."""
    keys = {headers.key(name) for name in expected if name}
    for lines in _SAMPLE_LINES:
        sample, whole = _first_lines(source, lines)
        if source.declared:
            return _declared_layout(source, source.declared, sample)
        reading = _best_reading(source, sample, keys)
        if whole or (reading and len(reading.records) >= 5 and (reading.roles or lines == _SAMPLE_LINES[-1])):
            break
    if reading is None:
        raise InputError(f"{source.label} is empty. Check that it is the right file, and that it was saved.")
    header, records, decode = reading.rows[reading.header], reading.records, Decoder(source, sample)
    names = [_name(decode(cell)) for cell in header]
    names = _with_split_geometry(names, records)
    if _has_row_names(names, records):
        names.insert(0, "")
    unquoted = reading.delimiter == b"\t" and _UNQUOTED_DOWNLOAD.match(sample)
    dialect = Dialect(reading.delimiter, not unquoted, _usual([len(row) for row in records]) or len(names))
    return Layout(dialect, tuple(names), tuple(header), reading.lines[reading.header] + 1, records, decode)


def _first_lines(source: Source, count: int) -> tuple[bytes, bool]:
    """About `count` lines from the first that holds anything, and whether that is the whole file."""
    text = b""
    for piece in text_pieces(source, 2**16):
        text += piece
        if len(_CONTROL.findall(text[:2000].rstrip(b"\0\x1a"))) > 5 or text.startswith(b"\0"):
            raise InputError(f"{source.label} is not a text table, or is damaged. Save the table as CSV or .xlsx.")
        if enough := re.match(rb"(?:[\s,;]*+[^\r\n]++[\r\n]){%d}" % count, text):
            return enough[0], False
        if len(text) > 2 * limits.LINE_BYTES:
            return text, False
    return text, True


def _best_reading(source: Source, sample: bytes, keys: set[str]) -> _Reading | None:
    hint = _HINT.match(sample)
    if hint or source.from_workbook:
        return _read_with(hint[1] if hint else b",", sample, source.label, keys, first_line=2 if hint else 1)
    candidates = [delimiter for delimiter in _DELIMITERS if delimiter in sample] or [b","]
    readings = [reading for each in candidates if (reading := _read_with(each, sample, source.label, keys))]
    if readings and not any(reading.roles for reading in readings) and b" " in sample:
        spaced = _read_with(b" ", sample, source.label, keys)
        if spaced and (spaced.roles or not any(reading.merit[2] for reading in readings)) and spaced.merit[1]:
            return spaced
    return readings[0] if len(readings) == 1 else max(readings, key=lambda reading: reading.merit, default=None)


def _read_with(delimiter: bytes, sample: bytes, label: str, keys: set[str], first_line: int = 1) -> _Reading | None:
    lines, rows = _rows(sample, Dialect(delimiter), label, first_line)
    if not rows:
        return None
    header, roles = _find_header(rows, keys)
    return _Reading(delimiter, lines, rows, header, roles)


def _rows(sample: bytes, dialect: Dialect, label: str, first_line: int) -> tuple[list[int], list[list[bytes]]]:
    lines, rows = [], []
    for block in blocks([sample], dialect, label):
        for index, line in enumerate(block.lines.tolist()):
            row = [cell.strip() for cell in block.row(index)]
            if line >= first_line and any(row):
                lines.append(line)
                rows.append(row)
    return lines, rows


def _find_header(rows: list[list[bytes]], keys: set[str]) -> tuple[int, int]:
    """Its position, and how many kinds of column it names if they are more than one."""
    widths = [_filled_width(row) for row in rows]
    usual = _usual([width for width in widths if width > 1]) or 1
    first_record = next((i for i, row in enumerate(rows) if widths[i] >= usual and _numbers_in(row)), len(rows))
    named = {}
    for index, row in enumerate(rows):
        if index <= first_record or not any(map(_NUMBER.fullmatch, row)):
            names = [cell[:100].decode(errors="replace") for cell in row]
            roles = len(headers.roles(name for name in names if headers.key(name) not in keys))
            roles += len(keys.intersection(map(headers.key, names)))
            if roles > 1:
                named[index] = roles
    if named:
        # A comment above the header may mention the columns, so a row that is as wide as the records comes first.
        header = max(named, key=lambda i: (named[i], widths[i] >= usual - 1, not rows[i][0].startswith(b"#")))
        return header, named[header]
    above = [index for index in range(first_record) if widths[index] >= usual - 1]
    return max(above, key=lambda index: min(sum(map(bool, rows[index])), usual), default=first_record), 0


def _with_split_geometry(names: list[str], records: list[list[bytes]]) -> list[str]:
    """R writes an sf point as c(x, y) without quotes, which makes two cells under one name."""
    for after in range(min(map(len, records), default=0) - 1):
        if all(row[-after - 2].startswith(b"c(") and row[-after - 1].endswith(b")") for row in records):
            return [*names[: len(names) - after], "", *names[len(names) - after :]]
    return names


def _has_row_names(header: list[str], records: list[list[bytes]]) -> bool:
    """R's write.table leaves the row names out of the header."""
    labels = [row[0] for row in records]
    if not records or any(len(row) != len(header) + 1 for row in records) or len(set(labels)) < len(labels):
        return False
    if not any(row[-1] for row in records):
        return False
    return all(label.isdigit() for label in labels) or not any(_NUMBER.fullmatch(label) for label in labels)


def _declared_layout(source: Source, declared: Declared, sample: bytes) -> Layout:
    dialect, decode = Dialect(declared.delimiter, declared.quoted), Decoder(source, sample)
    lines, rows = _rows(sample, dialect, source.label, 1)
    header = rows[0] if rows and declared.header_lines else []
    records = [row for line, row in zip(lines, rows, strict=True) if line > declared.header_lines]
    usual = _usual([len(row) for row in records])
    names = [_name(decode(cell)) for cell in header] + [""] * limits.COLUMNS
    del names[max(len(header), usual, max(declared.names, default=0) + 1) :]
    terms = set(declared.names.values())
    names = [declared.names.get(index, "" if name in terms else name) for index, name in enumerate(names)]
    return Layout(
        replace(dialect, width=usual), tuple(names), tuple(header), declared.header_lines + 1, records, decode
    )


def _name(cell: str) -> str:
    name = " ".join(cell.replace("\ufeff", "").replace("ï»¿", "").replace("\u200b", "").split())
    return name[1:-1] if len(name) > 2 and name[0] == name[-1] and name[0] in "'\"" else name


def _usual(widths: list[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _filled_width(row: list[bytes]) -> int:
    return next((width for width in range(len(row), 0, -1) if row[width - 1]), 0)


def _numbers_in(row: list[bytes]) -> int:
    return sum(1 for cell in row if _NUMBER.fullmatch(cell))
