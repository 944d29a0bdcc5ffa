import pytest

from tests.support.maps import EQUAL_AREA, NOW, model_of, save_run
from tests.support.rasters import read_raster, write_raster


@pytest.fixture
def save(tmp_path):
    def layers(name, values, **profile):
        for variable, cells in values.items():
            write_raster(tmp_path / name / f"{variable}.tif", cells, **(profile or EQUAL_AREA))
        return tmp_path / name

    return layers


@pytest.fixture
def predict(sdm, tmp_path, save):
    """Run on today's layers, by default with one species. The maps are in tmp_path/maps."""
    save("now", NOW)

    def run(*words, models=None, model=None, layers="now", exits=0):
        model = model or save_run(tmp_path / "run", *(models or [model_of()]))
        start = ["predict", model, "--layers", tmp_path / layers, "--output", tmp_path / "maps", "--no-report"]
        result = sdm(*start, *words, exits=exits)
        return result.stderr.replace(str(tmp_path), "")

    return run


@pytest.fixture
def result(tmp_path):
    return lambda name: read_raster(tmp_path / "maps" / f"{name}.tif")
