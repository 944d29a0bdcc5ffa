"""From a template to one HTML file, with every value escaped."""

import errno
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup

from maxent_sdm.atomic import write_text
from maxent_sdm.notices import REPORT_FAILED, counted, detail, listed, warn
from maxent_sdm.reporting import wording
from maxent_sdm.reporting.wording import fixed, is_number, p_value, percent, significant
from maxent_sdm.version import __version__


class _CompiledTemplates(FileSystemBytecodeCache):
    """Kept in a private folder among the temporary files, since compiling takes a tenth of a short run."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # a page needs no room there
            super().dump_bytecode(bucket)


@cache
def environment() -> Environment:
    loader = PackageLoader("maxent_sdm.reporting")
    pages = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # it takes longer than it saves
    )
    with suppress(OSError, RuntimeError):  # there is no such folder to be had
        pages.bytecode_cache = _CompiledTemplates(pattern=f"sdm-{__version__}-{jinja2.__version__}-%s")
    pages.filters |= {"fixed": fixed, "significant": significant, "percent": percent, "p_value": p_value}
    pages.filters |= {"counted": counted, "listed": listed, "link": quote}
    pages.filters["with_options"] = _with_options
    pages.tests["known"] = is_number
    pages.globals |= {"version": __version__, "wording": wording}
    return pages


def _with_options(text: str) -> Markup:
    """A message, with the commands and options that it names set as code, so that no line breaks inside them."""
    parts = re.split(r"(?<![^\s(])(--[a-z][a-z-]*|sdm (?:check|fit|predict|evaluate|compare)\b)", text)
    return Markup().join(Markup("<code>%s</code>") % part if at % 2 else part for at, part in enumerate(parts))


def write_page(path: Path, template: str, **context: Any) -> None:
    write_text(path, environment().get_template(template).render(context) + "\n")


@contextmanager
def warning_on_failure(what: str) -> Iterator[None]:
    """Turn a failure into a warning that names `what`.

    A report is made from results that are already saved, so the other results are finished first, and
    `notices.failing_if_a_report_fails` then ends the command with an error. A full disk stops everything at once.
    """
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        detail(traceback.format_exc())
        warn(
            f"{what} could not be made ({type(error).__name__}: {error}). "
            "Run again with --verbose to see where it failed.",
            REPORT_FAILED,
        )
