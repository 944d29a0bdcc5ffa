import pytest

from maxent_sdm.notices import collected


@pytest.fixture
def told():
    """Call it for all the notices so far, as one text."""
    with collected(silent=True) as notices:
        yield lambda: "\n".join(notice.text for notice in notices)
