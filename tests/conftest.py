import os
from pathlib import Path

import pytest
from click.testing import CliRunner

for name in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(name, "1")

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def sdm():
    """Run the command in this process and check its exit code."""
    from maxent_sdm.cli.main import sdm as command

    def run(*words, exits=0):
        result = CliRunner().invoke(command, [str(word) for word in words], prog_name="sdm", catch_exceptions=False)
        assert result.exit_code == exits, result.stderr
        assert "Traceback" not in result.stderr and "Error: Unexpected" not in result.stderr, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the reference data in ../shared")
    return folder


@pytest.fixture(scope="session")
def sample_data():
    return ROOT / "sample_data"


@pytest.fixture(scope="session")
def layers(tmp_path_factory):
    from tests.support.tables import save_layers

    return save_layers(tmp_path_factory.mktemp("layers"))


@pytest.fixture
def told():
    """Call it for all the notices so far, as one text."""
    from maxent_sdm.notices import collected

    with collected(silent=True) as notices:
        yield lambda: "\n".join(notice.text for notice in notices)


@pytest.fixture
def column_of(tmp_path):
    """Makes a table's column from its cells."""
    from maxent_sdm.tables.table import open_table
    from tests.support.tables import save

    def make(cells, beside="1", delimiter=";"):
        text = "".join(f'"{beside}"{delimiter}"{cell}"\n' for cell in cells)
        return open_table(save(tmp_path / "t.csv", f"other{delimiter}v\n{text}")).read(["v"])["v"]

    return make
