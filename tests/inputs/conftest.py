import pytest

from tests.support.tables import save_layers


@pytest.fixture(scope="session")
def layers(tmp_path_factory):
    return save_layers(tmp_path_factory.mktemp("layers"))
