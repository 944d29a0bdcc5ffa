"""Text encodings. Tables are split as bytes, and only the cells that are used are decoded."""

# ruff: noqa: RUF001  (look-alike characters are the subject here)

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from maxent_sdm import notices
from maxent_sdm.errors import InputError
from maxent_sdm.tables.source import Source

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_WESTERN = ("cp1252", "mac_roman", "cp850")
_ACCENTED_WORD = re.compile(rb"[A-Za-z]{0,30}[\x80-\xff][A-Za-z\x80-\xff]{0,30}")
# What western text does not hold: a capital or a sign inside a word, a rare sign, or a long run of accents.
_GARBLED = re.compile(
    r"[a-z][À-ÖØ-ÞŒŠŽŸ]|[A-Za-z][^\w\s’´–—×°][a-z]|[\ufffdƒ†‡ˆ‰‹›˜¤¦¨¬¯¸‚∞∫─-▓]|[^\0-\x7f]{4}|^[–—][a-z]|œ$"
)


def text_pieces(source: Source, size: int) -> Iterator[bytes]:
    """The table's bytes without a byte-order mark, in an encoding that leaves ASCII as it is."""
    pieces = source.pieces(size)
    first = next(pieces, b"")
    wide = _wide_encoding(first)
    if wide is None:
        yield first.removeprefix(codecs.BOM_UTF8)
        yield from pieces
        return
    try:
        for text in codecs.iterdecode(chain([first], pieces), wide):
            yield text.encode()
    except UnicodeError as error:
        raise InputError(
            f"{source.label} starts as {wide.upper()} text but is damaged or cut short. Save it again as CSV (UTF-8)."
        ) from error


def _wide_encoding(start: bytes) -> str | None:
    for mark, name in _MARKS.items():
        if start.startswith(mark):
            return name
    even, odd = start[0:400:2], start[1:400:2]
    for zeros, letters, name in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > len(zeros) / 2 and letters.count(0) < len(letters) / 10:
            return name
    return None


class Decoder:
    """UTF-8 where a cell is valid UTF-8, and otherwise one older encoding that is settled when first needed."""

    def __init__(self, source: Source, sample: bytes) -> None:
        self._label, self._sample = source.label, sample
        self._older = _declared_encoding(source)

    def __call__(self, cell: bytes) -> str:
        try:
            return cell.decode()
        except UnicodeDecodeError:
            self._older = self._older or self._guess(self._sample + b"\n" + cell)
            return cell.decode(self._older, "replace")

    def _guess(self, sample: bytes) -> str:
        words = [word for word in _ACCENTED_WORD.findall(sample) if "\ufffd" in word.decode(errors="replace")]
        garbled = {name: sum(bool(_GARBLED.search(w.decode(name, "replace"))) for w in words) for name in _WESTERN}
        if garbled["cp1252"] <= len(words) / 10:
            return "cp1252"
        guess = min(_WESTERN, key=garbled.__getitem__)
        if garbled[guess] > len(words) / 10:
            from charset_normalizer import from_bytes

            best = from_bytes(b" ".join(words)).best()
            guess = best.encoding if best and "a,".encode(best.encoding) == b"a," else "cp1252"
        notices.warn(
            f"{self._label} is not UTF-8, and its encoding was guessed to be {guess}. "
            "If names look wrong, save it as CSV (UTF-8)."
        )
        return guess


def _declared_encoding(source: Source) -> str | None:
    if source.declared is None or source.declared.encoding.lower().startswith("utf"):
        return None
    try:
        return source.declared.encoding if "a,".encode(source.declared.encoding) == b"a," else None
    except LookupError:
        return None
