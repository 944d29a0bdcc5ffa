import itertools
import shutil
from pathlib import Path

import pytest

from tests.support.java_maxent import QUICK, make_landscape


@pytest.fixture(scope="session")
def landscape(tmp_path_factory):
    root = tmp_path_factory.mktemp("landscape")
    return root, make_landscape(root)


@pytest.fixture
def layers(landscape, tmp_path, monkeypatch):
    """Work in a copy of the landscape."""
    shutil.copytree(landscape[0], tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return landscape[1]


@pytest.fixture
def maxent(sdm, layers):
    """Run on the frog and the grids, unless later words say otherwise, in a new folder unless one is given."""
    numbers = itertools.count()

    def run(*words, into=None, exits=0):
        folder = into or Path(f"out{next(numbers)}")
        folder.mkdir(exist_ok=True)
        start = ("-s", "frog.csv", "-e", "layers", "-t", "soil", "-o", folder, "nohinge", *QUICK)
        run.told = sdm("maxent", *start, *words, exits=exits).stderr
        return folder

    return run
