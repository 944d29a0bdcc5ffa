"""Which quotation marks enclose a cell, and which are only text.

A mark encloses a cell when it starts the cell and a matching mark ends it. Any other is text, as in 10°30'15"S. So an
unclosed mark takes no rows with it, and neither do two stray marks that happen to pair up across rows.
"""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from maxent_sdm.data.arrays import Integers, Mask
from maxent_sdm.tables import limits

QUOTE, NEWLINE = ord('"'), ord("\n")
_NUMBER = re.compile(rb'[ "]*[-+]?\d[\d.,]*[ "]*')


@dataclass(frozen=True)
class Quoted:
    opens: Integers
    closes: Integers
    stray: list[int]
    """Marks that start a cell and enclose nothing."""
    settled: int
    """From here on, the text that follows is needed to tell."""

    def outside(self, positions: Integers) -> Mask:
        """Which of these rising positions are settled, and not between two marks."""
        first, last = np.searchsorted(positions, self.opens), np.searchsorted(positions, self.closes)
        first, counts = first[last > first], (last - first)[last > first]
        outside = positions < self.settled
        outside[np.repeat(first - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())] = False
        return outside


def find_quoted(text: bytes, line_ends: Integers, delimiter: bytes, width: int, final: bool) -> Quoted:
    """`text` starts and ends with a line break. `width` is the usual number of cells in a row, or 0 if unknown."""
    letters = np.frombuffer(text, np.uint8)
    found = paired_in_order(letters, delimiter) or paired_one_by_one(text, delimiter, final)
    # Tab-separated files are often unquoted, so there a pair that holds a tab is in doubt too.
    telling = np.flatnonzero((letters == NEWLINE) | (letters == ord("\t"))) if delimiter == b"\t" else line_ends
    held = telling[~found.outside(telling) & (telling < found.settled)]
    false = [
        index
        for index in sorted(set((np.searchsorted(found.opens, held) - 1).tolist()))
        if _pair_by_chance(text, int(found.opens[index]), int(found.closes[index]), delimiter, width)
    ]
    if not false:
        return found
    stray = sorted(found.stray + found.opens[false].tolist())
    return Quoted(np.delete(found.opens, false), np.delete(found.closes, false), stray, found.settled)


def paired_in_order(letters: NDArray[np.uint8], delimiter: bytes) -> Quoted | None:
    """The quick way, for text in which every mark follows the CSV standard."""
    marks = np.flatnonzero(letters == QUOTE)
    opens, closes = marks[::2], marks[1::2]
    before, after = letters[opens - 1], letters[closes + 1]
    beside = np.concatenate([before, after])
    if len(marks) % 2 or not ((beside == delimiter[0]) | (beside == NEWLINE) | (beside == QUOTE)).all():
        return None
    return Quoted(opens[before != QUOTE], closes[after != QUOTE], [], len(letters))


def paired_one_by_one(text: bytes, delimiter: bytes, final: bool) -> Quoted:
    edge = re.escape(delimiter) + rb"\n"
    ends = rb"(?= *[%b])" % edge
    standard = re.compile(rb'"(?:[^"]++|"")*+(?:"%b|\Z)' % ends)
    backslashed = re.compile(rb'"(?:[^"\\\n]++|\\.)*+"%b' % ends)
    opens, closes, stray, settled = [], [], [], len(text)
    position = text.find(b'"')
    while position >= 0:
        before = position - 1
        while text[before] == 32:
            before -= 1
        if text[before] in (delimiter[0], NEWLINE):
            match = standard.match(text, position)
            if match and match.end() == len(text):
                if not final and len(text) - position < limits.LINE_BYTES:
                    settled = position
                    break
                match = None
            if not match or text[match.end() - 2] == ord("\\"):
                match = backslashed.match(text, position) or match
            if match:
                opens.append(position)
                position = match.end() - 1
                closes.append(position)
            else:
                stray.append(position)
        position = text.find(b'"', position + 1)
    return Quoted(np.array(opens, np.intp), np.array(closes, np.intp), stray, settled)


def _pair_by_chance(text: bytes, start: int, end: int, delimiter: bytes, width: int) -> bool:
    """Whether the lines that the marks span are whole rows without them, and the marks would swallow their numbers."""
    line_start = text.rfind(b"\n", 0, start) + 1
    lines = [line.split(delimiter) for line in text[line_start : text.find(b"\n", end)].split(b"\n")]
    all_whole = all(len(cells) == width for cells in lines)
    if len(lines) == 1 or (all_whole and delimiter == b"\t"):  # free text holds commas, but hardly ever tabs
        return all_whole
    opened, closed = text.count(delimiter, line_start, start), text.count(delimiter, text.rfind(b"\n", 0, end), end)
    numbers = [
        (line, place)
        for line, cells in enumerate(lines)
        if len(cells) >= max(2, width or len(lines[0]))
        for place, cell in enumerate(cells)
        if _NUMBER.fullmatch(cell)
    ]
    swallowed = {place for line, place in numbers if (0, opened) < (line, place) < (len(lines) - 1, closed)}
    lines_with = Counter(place for _, place in numbers)
    return any(all_whole or lines_with[place] > 1 for place in swallowed)
