"""A report is made from results that are already saved, so its failure must not cost them."""

import errno
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from maxent_sdm.notices import detail, warn

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def warning_on_failure(what: str) -> Iterator[None]:
    """Turn a failure into a warning that names `what`. A full disk, which would stop everything, is raised."""
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            raise
        detail(traceback.format_exc())
        warn(
            f"{what} could not be made ({type(error).__name__}: {error}). The other results are complete. "
            "Run again with --verbose to see where it failed."
        )
