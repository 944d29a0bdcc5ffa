"""One table's bytes, wherever they are kept, and their text."""

import codecs
import errno
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from maxent_sdm import notices
from maxent_sdm.errors import InputError
from maxent_sdm.tables import limits

Opener = Callable[[], AbstractContextManager[IO[bytes]]]

PIECE_BYTES = 2**17
_USUAL_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
"""With more to choose from, Windows-1252 is often mistaken for one of them."""
NAME_THE_ENCODING = "Save it as CSV (UTF-8), or name its encoding, as in --encoding mac-roman or --encoding cp1251."


@dataclass(frozen=True)
class Declared:
    """What a Darwin Core archive says about one of its files."""

    delimiter: str
    quoted: bool
    header_lines: int
    names: dict[int, str]
    defaults: dict[str, str]
    key: int
    """The column that joins events and their occurrences."""


@dataclass(frozen=True)
class PointLayer:
    """What a GIS file says about its points."""

    names: tuple[str, ...]
    """The attributes, and then x and y."""
    crs: str | None


@dataclass(eq=False)
class Source:
    label: str
    """How messages name it."""
    open: Opener
    packed_bytes: int
    encoding: str | None = None
    """If nobody has named it, it is guessed from the first text that is not plain ASCII."""
    declared: Declared | None = None
    events: "Source | None" = None
    """The table whose rows hold the place and date of this one's records."""
    rows: list[list[str]] | None = None
    """The cells of a file that is not text, such as a workbook's sheet."""
    layer: PointLayer | None = None
    sidecars: "dict[str, Source]" = field(default_factory=dict)
    """The other files of a shapefile, by suffix."""
    is_shapefile: bool = False
    sheet: str = ""
    more: "list[Source]" = field(default_factory=list)
    """The sheets or files in which the table goes on."""

    def inside(self, name: str, opener: Opener) -> "Source":
        return Source(f"{self.label} ({name})", opener, self.packed_bytes, self.encoding)

    def start(self, size: int) -> bytes:
        with self.reading() as stream:
            return stream.read(size)

    def text(self) -> Iterator[str]:
        """The text in pieces, with one kind of line break and without a byte-order mark."""
        line_breaks = io.IncrementalNewlineDecoder(None, translate=True)
        for number, piece in enumerate(self._decoded()):
            yield line_breaks.decode(piece if number else piece.removeprefix("\ufeff"))
        yield line_breaks.decode("", final=True)

    def _decoded(self) -> Iterator[str]:
        decoder, total = None, 0
        with self.reading() as stream:
            while piece := stream.read(PIECE_BYTES):
                if self.encoding is None and not piece.isascii():
                    piece += stream.readline(limits.LINE_BYTES)  # so that it ends with a whole letter
                    self.encoding = _guess_encoding(piece, self.label)
                if decoder is None and self.encoding:
                    decoder = codecs.getincrementaldecoder(self.encoding)()
                total += len(piece)
                self.check_size(total)
                yield decoder.decode(piece) if decoder else piece.decode("ascii")
            if decoder:
                decoder.decode(b"", final=True)

    def check_size(self, unpacked: int) -> None:
        if unpacked > min(
            limits.UNPACKED_BYTES, max(limits.RATIO_FROM_BYTES, limits.PACKING_RATIO * self.packed_bytes)
        ):
            raise InputError(
                f"{self.label} unpacks to more than the limit, which is {limits.UNPACKED_BYTES // 10**9} GB and "
                f"{limits.PACKING_RATIO} times the packed size. If it is a real table, unpack it or split it."
            )

    @contextmanager
    def reading(self) -> Iterator[IO[bytes]]:
        with self.explaining_damage(), self.open() as stream:
            yield stream

    @contextmanager
    def explaining_damage(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            name = codecs.lookup(self.encoding or "utf-8").name.upper()
            raise InputError(
                f"{self.label} is read as {name} text but is damaged, or is partly in another encoding. "
                + NAME_THE_ENCODING
            ) from error
        except Exception as error:
            if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
                raise InputError(f"{self.label} cannot be read: {error.strerror}. Check the path.") from error
            unpacking = type(error).__module__ in ("zipfile", "tarfile", "_lzma")
            if not (unpacking or isinstance(error, OSError | EOFError | zlib.error)):
                raise
            raise InputError(f"{self.label} is damaged or incomplete ({error}). Download or copy it again.") from error


def require_path(path: Path) -> None:
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")


def _guess_encoding(sample: bytes, label: str) -> str:
    from charset_normalizer import from_bytes  # slow to import, and many tables are plain ASCII

    # The library's test for garbled text is made for prose, so it is switched off. UTF-16 needs an even length.
    matches = from_bytes(
        sample + b" " * (len(sample) % 2), cp_isolation=_USUAL_ENCODINGS, threshold=100, preemptive_behaviour=False
    )
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)  # no text is UTF-8 by chance
    if match is None:
        raise InputError(f"{label} is not a text table, or has an unusual encoding. {NAME_THE_ENCODING}")
    if not match.encoding.startswith("utf"):
        notices.note(
            f"{label} is not UTF-8, and its encoding was guessed to be {match.encoding}. "
            "If names look wrong, give the right one with --encoding.",
            "encoding-guessed",
        )
    return match.encoding
