"""Limiting the background to a study area or a buffer."""

import json

from tests.support.tables import (
    COLUMNS,
    ROWS,
    great_circle_km,
    prepared,
    save,
    scattered,
    statuses,
)


def test_the_study_area_limits_records_background_and_target_group(tmp_path, layers):
    ring = [[-70, 5], [-60, 5], [-60, -15], [-70, -15], [-70, 5]]
    area = save(tmp_path / "a.geojson", json.dumps({"type": "Polygon", "coordinates": [ring]}))
    sites, group = scattered(60), save(tmp_path / "g.csv", scattered(200, 1))
    for source in ({"layers": layers}, {"background": save(tmp_path / "b.csv", scattered(ROWS * (COLUMNS - 1)))}):
        study, _ = prepared(save(tmp_path / "r.csv", sites), study_area=area, target_group=group, **source)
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
