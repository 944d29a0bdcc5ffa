"""Each kind of file, given to each option that takes another kind."""

import pandas as pd
import pytest

import maxent_sdm
from tests.support.rasters import ascii_text, box, terrain, write_geojson, write_raster

FILES = {
    "frog.csv": "--target-group",
    "frog.txt": "--target-group",
    "env/heat.tif": "--layers",
    "grid.txt": "--layers",
    "env": "--layers",
    "park.geojson": "--study-area",
    "run/frog/model.json": "first argument",
    "run": "first argument",
    "run/settings.toml": "--config",
}
TABLES, RASTERS = ("frog.csv", "frog.txt"), ("env/heat.tif", "grid.txt", "env")
FIT = "fit --occurrences frog.csv --layers env"
CALLS = {
    "fit --layers env --occurrences {}": TABLES,
    FIT + " --target-group {}": TABLES,
    FIT + " --background {}": TABLES,
    FIT + " --synonyms {}": (*TABLES, "park.geojson"),
    "predict run --layers env --sites {}": (*TABLES, "park.geojson"),
    "fit --occurrences frog.csv --layers {}": RASTERS,
    FIT + " --bias-grid {}": RASTERS,
    FIT + " --study-area {}": (*RASTERS, "park.geojson"),
    "predict run --layers env --scenario later={}": RASTERS,
    FIT + " --survey {}": (*TABLES, "park.geojson"),
    "predict run --layers env --threshold p10 --zones {}": ("park.geojson",),
    "predict {} --layers env": ("run", "run/frog/model.json"),
    "fit --config {}": ("run/settings.toml",),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    write_raster(root / "env/heat.tif", terrain())
    (root / "grid.txt").write_text(ascii_text(terrain()))
    write_geojson(root / "park.geojson", [box(11, 45, 16, 49)])
    for name, separator in zip(TABLES, ",\t", strict=True):
        pd.DataFrame({"lon": [11.2, 12.2, 13.2, 14.2, 15.2], "lat": 46.2}).to_csv(
            root / name, index=False, sep=separator
        )
    settings = maxent_sdm.Settings(occurrences=root / "frog.csv", layers=root / "env", cv="none", report=False)
    maxent_sdm.fit(settings, root / "run")
    return root


@pytest.mark.parametrize("call", CALLS)
def test_a_file_of_the_wrong_kind_is_sent_to_its_option(sdm, project, monkeypatch, tmp_path, call):
    monkeypatch.chdir(project)
    output = tmp_path / ("out.csv" if "--sites" in call else "out")
    for file in sorted(FILES.keys() - set(CALLS[call])):
        told = sdm(*call.format(file).split(), "--output", output, exits=2).stderr
        assert file in told and FILES[file] in told, (file, told)
