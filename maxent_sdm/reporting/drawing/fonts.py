"""The widths and shapes of letters: in DejaVu Sans, or in an installed font for those that it lacks."""

import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

_NO_SHAPE = np.empty((0, 2)), np.empty(0, Path.code_type)
_glyphs: dict[str, Any] = {}


def font_file(style: str = "normal", weight: str = "normal") -> str:
    face = ("Bold" if weight == "bold" else "") + ("Oblique" if style == "italic" else "")
    return f"{matplotlib.get_data_path()}/fonts/ttf/{'DejaVuSans-' + face if face else 'DejaVuSans'}.ttf"


@contextmanager
def allowing_missing_letters() -> Iterator[None]:
    """A letter that no installed font has is drawn as a box, without matplotlib's warning."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


def text_width(text: str, size: float = 9) -> float:
    """Of its longest line, in points."""
    return max(sum(map(_advance, line)) for line in text.split("\n")) * size


@cache
def _advance(character: str) -> float:
    if unicodedata.east_asian_width(character) == "W":  # a page shows it in another font
        return 1.0
    with allowing_missing_letters():
        return _font(character).load_char(ord(character)).linearHoriAdvance / 2**16 / text_to_path.FONT_SCALE


def _font(text: str, style: str = "normal", weight: str = "normal") -> FT2Font:
    font = font_manager.get_font([font_file(style, weight), *other_fonts(text).values()])
    font.set_size(text_to_path.FONT_SCALE, text_to_path.DPI)
    return font


@lru_cache(maxsize=2000)
def outline(text: str, style: str = "normal", weight: str = "normal") -> tuple[Path, float]:
    """The shapes of a line of text that is one point high, and its width."""
    with allowing_missing_letters():
        placed = text_to_path.get_glyphs_with_font(_font(text, style, weight), text, _glyphs)[0]
    letters = [(_glyphs[name][0] + (x, y), _glyphs[name][1]) for name, x, y, _ in placed]
    corners, codes = map(np.concatenate, zip(_NO_SHAPE, *letters, strict=True))
    corners /= text_to_path.FONT_SCALE
    inked = corners[codes != Path.CLOSEPOLY, 0]
    return Path(corners, codes), float(inked.max() + inked.min()) if len(inked) else 0.0


@lru_cache(maxsize=2000)
def other_fonts(text: str) -> dict[str, str]:
    """The files, by family, of installed fonts that have the text's letters that ours lacks, such as Chinese ones."""
    if text.isascii():
        return {}
    missing, files = set(map(ord, text)) - _letters_in(font_file()), {}
    for path in _installed_fonts() if missing else ():
        if found := missing & _letters_in(path):
            files[font_manager.get_font(path).family_name] = path
            missing -= found
        if not missing:
            break
    return files


@cache
def _installed_fonts() -> list[str]:
    """Plain ones without serifs first."""
    return sorted(font_manager.findSystemFonts(), key=lambda path: ("Sans" not in path, "Regular" not in path, path))


@cache
def _letters_in(path: str) -> frozenset[int]:
    try:
        font = FT2Font(path)
    except (OSError, RuntimeError):  # a font that FreeType cannot read
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())
