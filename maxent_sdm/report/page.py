"""From a template to one HTML file, with every value escaped."""

import math
import re
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined, Undefined

from maxent_sdm.atomic import write_text
from maxent_sdm.notices import counted, listed
from maxent_sdm.report import wording
from maxent_sdm.version import __version__

MISSING = "–"


def is_number(value: Any) -> bool:
    return value is not None and not isinstance(value, Undefined) and math.isfinite(value)


def fixed(value: Any, digits: int = 3) -> str:
    return f"{value:z,.{digits}f}".replace("-", "−") if is_number(value) else MISSING


def significant(value: Any, digits: int = 4) -> str:
    if not is_number(value):
        return MISSING
    return fixed(value, 0) if 10**digits <= abs(value) + 0.5 < 1e15 else f"{value:z.{digits}g}".replace("-", "−")


def percent(share: Any, digits: int = 0) -> str:
    """A share that is not quite none or all never reads as one."""
    if not is_number(share):
        return MISSING
    least = 10.0**-digits
    if 0 < 100 * share < least:
        return f"<{least:g}%"
    return f">{100 - least:g}%" if 100 - least < 100 * share < 100 - 1e-9 else f"{fixed(100 * share, digits)}%"


def p_value(value: Any) -> str:
    return "<0.001" if is_number(value) and value < 0.001 else fixed(value)


def svg_address(svg: str) -> str:
    """A data: address. Unlike base64, escaping adds little to the images inside."""
    for character in "%#\"'<>&\n":
        svg = svg.replace(character, f"%{ord(character):02X}")
    return "data:image/svg+xml," + re.sub(r"[^\x00-\x7f]+", lambda text: quote(text[0]), svg)


@cache
def environment() -> Environment:
    loader = PackageLoader("maxent_sdm.report")
    pages = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # it takes longer than it saves
    )
    pages.filters |= {"fixed": fixed, "significant": significant, "percent": percent, "p_value": p_value}
    pages.filters |= {"counted": counted, "listed": listed, "link": quote}
    pages.tests["known"] = is_number
    pages.globals |= {"version": __version__, "wording": wording}
    return pages


def write_page(path: Path, template: str, **context: Any) -> None:
    write_text(path, environment().get_template(template).render(context) + "\n")
