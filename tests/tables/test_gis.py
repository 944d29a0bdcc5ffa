"""Points in GIS files, wherever a table is read."""

import json

import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely

from maxent_sdm.errors import InputError
from maxent_sdm.layers.crs import transform_points
from tests.support.tables import (
    cells,
    kept_records,
    prepared,
    presences_by_row,
    save,
    scattered,
    statuses,
    true_cells,
    zipped,
)

SITES = scattered(40, species="Mus fictüs", found=np.arange(40) % 2)
MERCATOR = "EPSG:3857"


def save_points(path, sites=SITES, crs=MERCATOR, shapes=None, **options):
    if shapes is None:
        shapes = shapely.points(*transform_points(sites.lon.to_numpy(), sites.lat.to_numpy(), "EPSG:4326", crs))
    attributes = sites.drop(columns=["lon", "lat"])
    columns = [attributes[name].to_numpy() for name in attributes]
    kind = shapes[0].geom_type
    pyogrio.raw.write(path, shapely.to_wkb(shapes), columns, list(attributes), crs=crs, geometry_type=kind, **options)
    return path


def parts(folder):
    return {f"data/{path.name}": path.read_bytes() for path in folder.glob("p.*")}


@pytest.mark.parametrize("crs", ["EPSG:4326", MERCATOR])
@pytest.mark.parametrize("name", ["p.shp", "p.gpkg", "p.geojson"])
def test_points_are_read_in_their_own_system(tmp_path, layers, name, crs):
    path = save_points(tmp_path / name, SITES.assign(x=1, y=2), crs)
    packed = save(tmp_path / "z.zip", zipped(parts(tmp_path) | {"README.txt": "Points of 2020"}))
    for each in (path, packed):
        study, _ = prepared(each, layers=layers, crs="EPSG:32633")
        assert cells(study) == true_cells(SITES[SITES.found == 1]) and study.species[0].name == "Mus fictüs"


def test_every_file_of_a_shapefile_is_an_input(tmp_path):
    study, _ = prepared(save_points(tmp_path / "p.shp").with_suffix(".dbf"))
    assert set(study.input_files) == set(tmp_path.glob("p.*"))
    assert kept_records(prepared(tmp_path)[0]) == kept_records(study)


def test_a_shapefile_takes_the_encoding_given(tmp_path):
    path = save_points(tmp_path / "p.shp", SITES.assign(species="Полёвка"), encoding="cp1251")
    path.with_suffix(".cpg").unlink()
    assert prepared(path, encoding="cp1251")[0].species[0].name == "Полёвка"


def test_a_background_gives_its_system_to_the_study(tmp_path):
    background = save_points(tmp_path / "b.gpkg", scattered(100, 1))
    study, _ = prepared(save(tmp_path / "r.csv", SITES), background=background)
    assert study.crs == MERCATOR and [each.name for each in study.variables] == ["across", "down"]
    assert presences_by_row(study).x == pytest.approx(np.radians(SITES.lon[SITES.found == 1]) * 6378137)


def test_target_groups_sites_and_surveys(sdm, tmp_path, layers):
    group = save_points(tmp_path / "g.geojson", scattered(200, 1))
    table, points = save(tmp_path / "r.csv", SITES), save_points(tmp_path / "p.gpkg")
    run = tmp_path / "run"
    lean = ("--no-report", "--no-map", "--cv", "none", "--features", "l", "--regularization", 0.01)
    sdm("fit", "--occurrences", points, "--target-group", group, "--layers", layers, "--output", run, *lean)
    for command in ("predict", "evaluate"):
        results, more = [], ["--all-sites"] if command == "evaluate" else []
        for sites in (table, points):
            sdm(
                command, run, "--sites", sites, "--layers", layers, "--output", tmp_path / "o.csv", "--overwrite", *more
            )
            results.append(pd.read_csv(tmp_path / "o.csv")["Mus fictüs" if command == "predict" else "auc"].tolist())
        assert results[0] == results[1] and np.isfinite(results).all()


def test_features_that_are_not_one_point(tmp_path):
    geometries = [
        {"type": "MultiPoint", "coordinates": [[1.125, 2], [3, 4, 100]]},
        None,
        {"type": "LineString", "coordinates": [[1, 2], [3, 4]]},
    ]
    features = [{"type": "Feature", "properties": {"species": "a"}, "geometry": each} for each in geometries]
    study, told = prepared(save(tmp_path / "p.json", json.dumps({"type": "FeatureCollection", "features": features})))
    assert kept_records(study) == [("a", 1.125, 2), ("a", 3, 4)]
    assert statuses(study)[2:] == ["no-coordinates", "unreadable-coordinates"] and "LineString" in told


def test_files_that_cannot_give_points(tmp_path):
    areas = save_points(tmp_path / "a.gpkg", SITES[:1], shapes=np.array([shapely.box(0, 0, 1, 1)]))
    twice = save_points(save_points(tmp_path / "t.gpkg", layer="one"), layer="two")
    cut = save(tmp_path / "c.gpkg", twice.read_bytes()[:3000])
    lone = save_points(tmp_path / "l.shp")
    lone.with_suffix(".dbf").unlink()
    other = save(tmp_path / "o.json", '{"results": []}')
    causes = {areas: "--study-area", twice: "one, two", cut: "cannot be read", lone: "lacks its .dbf", other: "GeoJSON"}
    for path, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            prepared(path)


@pytest.mark.parametrize(
    "pack", [str, lambda text: zipped({"doc.kml": text, "files/icon.png": "x"})], ids=["kml", "kmz"]
)
def test_the_placemarks_of_every_folder(tmp_path, pack):
    mark = """<Folder><Placemark><name>site</name><ExtendedData>{}</ExtendedData>
        <Point><coordinates> {},48.25,0 </coordinates></Point></Placemark></Folder>"""
    text = (
        '<?xml version="1.0"?>\n<kml xmlns="http://www.opengis.net/kml/2.2"><Document>'
        + mark.format('<Data name="species"><value>Aus bus</value></Data>', 10.5)
        + mark.format('<SchemaData><SimpleData name="species">Cus dus</SimpleData></SchemaData>', 11.5)
        + "<Placemark><LineString><coordinates>1,2 3,4</coordinates></LineString></Placemark></Document></kml>"
    )
    study, _ = prepared(save(tmp_path / "r.kml", pack(text)))
    assert kept_records(study) == [("Aus bus", 10.5, 48.25), ("Cus dus", 11.5, 48.25)]


@pytest.mark.parametrize("name", ["p.gpkg", "p.shp"])
def test_an_exclamation_mark_in_the_path(tmp_path, name):
    (tmp_path / "plain").mkdir()
    expected = kept_records(prepared(save_points(tmp_path / "plain" / name))[0])
    folder = (tmp_path / "plain").rename(tmp_path / "Maps!")
    assert kept_records(prepared(folder / name)[0]) == expected
