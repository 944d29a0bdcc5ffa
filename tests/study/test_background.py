"""Limiting the background to a study area or a buffer."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.support.tables import (
    COLUMNS,
    ROWS,
    great_circle_km,
    prepared,
    save,
    save_layer,
    scattered,
    statuses,
)


def test_the_study_area_limits_records_background_and_target_group(tmp_path, layers):
    ring = [[-70, 5], [-60, 5], [-60, -15], [-70, -15], [-70, 5]]
    area = save(tmp_path / "a.geojson", json.dumps({"type": "Polygon", "coordinates": [ring]}))
    sites, group = scattered(60), save(tmp_path / "g.csv", scattered(200, 1))
    for source in ({"layers": layers}, {"background": save(tmp_path / "b.csv", scattered(ROWS * (COLUMNS - 1)))}):
        study, _ = prepared(
            save(tmp_path / "r.csv", sites), study_area=area, target_group=group, bias="approx-factor", **source
        )
        data = study.species[0].data
        assert statuses(study) == ["kept" if across < 10 else "outside-study-area" for across in sites.across]
        assert (len(data.background), data.target_group.values["across"].max()) == (10 * ROWS, 9)
        assert area in study.input_files


def test_a_buffer_limits_each_species_background_and_target_group(tmp_path, layers):
    everywhere = scattered(ROWS * (COLUMNS - 1)).assign(lon=lambda t: t.lon + 0.25, lat=lambda t: t.lat - 0.25)
    group, sites = save(tmp_path / "g.csv", everywhere), everywhere[:7].assign(species=list("aaabbbc"))
    for source in ({"layers": layers}, {"background": group}):
        study, _ = prepared(save(tmp_path / "r.csv", sites), buffer=300, target_group=group, **source)
        for each in next(study.batches(study.species)):
            own = sites[sites.species == each.name][["lon", "lat"]].to_numpy()
            near = everywhere[great_circle_km(everywhere[["lon", "lat"]].to_numpy(), own).min(axis=1) <= 300]
            for limited in (each.data.background, each.data.target_group):
                assert set(zip(limited.x, limited.y, strict=True)) == set(zip(near.lon, near.lat, strict=True))
        narrow, _ = prepared(tmp_path / "r.csv", buffer=1, **source)
        assert "wider --buffer" in next(narrow.batches(narrow.species))[0].refusal


def test_a_buffer_tells_sites_apart_by_place_not_by_value(tmp_path):
    everywhere = scattered(300).assign(across=lambda t: t.across % 2, down=lambda t: t.down % 2)
    group, own = save(tmp_path / "g.csv", everywhere.assign(species="b")), save(tmp_path / "r.csv", everywhere[:30])
    study, _ = prepared(own, background=group, target_group=group, buffer=5000)
    assert next(study.batches(study.species))[0].refusal is None


@pytest.mark.parametrize(
    ("records", "options", "size"), [(1500, {}, 10_000), (3000, {}, 20_000), (3000, {"background_size": 500}, 500)]
)
def test_the_background_grows_with_a_species_own_records(tmp_path, records, options, size):
    random = np.random.default_rng(0)
    layer = save_layer(tmp_path / "heat.tif", random.normal(size=(200, 200)), size=0.02, west=-60, north=-10)
    row, column = np.divmod(random.choice(200 * 200, records + 20, replace=False), 200)
    table = pd.DataFrame(
        {"lon": -59.99 + column * 0.02, "lat": -10.01 - row * 0.02, "species": ["few"] * 20 + ["many"] * records}
    )
    few, many = prepared(save(tmp_path / "r.csv", table), layers=[layer], **options)[0].species
    assert (len(few.data.background), len(many.data.background)) == (min(size, 10_000), size)


@pytest.mark.parametrize(("options", "has_sea"), [({}, False), ({"keep": ["at-sea"]}, True)])
def test_a_land_species_has_no_sea_in_its_background(tmp_path, options, has_sea):
    random = np.random.default_rng(0)
    layer = save_layer(tmp_path / "heat.tif", random.normal(size=(60, 100)), size=0.1, west=-44, north=-8)
    inland = pd.DataFrame({"lon": random.uniform(-43, -40, 30), "lat": random.uniform(-13, -9, 30)})
    (species,) = prepared(save(tmp_path / "r.csv", inland), layers=[layer], **options)[0].species
    background = species.data.background
    assert ((background.x > -37) & (background.y < -12)).any() == has_sea != species.fitted_on.land_only
