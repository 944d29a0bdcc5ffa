"""Years and thinning."""

import numpy as np
import pandas as pd
import pytest

from maxent_sdm.errors import InputError
from tests.support.tables import great_circle_km, prepared, save, scattered, statuses

SITES = scattered(60)[["lon", "lat"]]
FOUND = np.arange(60) < 45  # sorted, so the first rows show no absence


def test_thinning_keeps_records_apart_whatever_their_order_and_company(tmp_path, layers):
    random = np.random.default_rng(0)
    sites = pd.DataFrame({"species": "a", "lon": random.uniform(-70, -60, 200), "lat": random.uniform(-5, 5, 200)})

    def kept(table, **options):
        study, _ = prepared(save(tmp_path / "r.csv", table), layers=layers, thin=250, **options)
        points = np.column_stack(study.records.coordinates(study.species[0].data.presences.row))
        return points[np.argsort(points[:, 0])], study

    points, study = kept(sites)
    assert (great_circle_km(points, points) + 250 * np.eye(len(points))).min() >= 250
    thinned = sites[np.array(statuses(study)) == "thinned"][["lon", "lat"]].to_numpy()
    assert great_circle_km(thinned, points).min(axis=1).max() < 250
    assert np.array_equal(kept(pd.concat([sites.assign(species="b"), sites[::-1]]))[0], points)
    assert not np.array_equal(kept(sites, seed=1)[0], points)


@pytest.mark.parametrize(
    "columns",
    [
        {"Datum": "GDA2020", "Survey date": np.where(FOUND, "2005-05-01", "1950-05-01")},
        {"Datum": "WGS84", "Date": "", "Year": np.where(FOUND, 2005, 1950)},
        {"Datum": np.where(FOUND, "01.05.2005", "01.05.1950")},
        {"Start date": "01/01/2001", "End date": np.where(FOUND, "", "31/12/2019")},
    ],
    ids=["geodetic", "geodetic beside a date", "German", "a range"],
)
def test_years_are_taken_from_dates_and_nothing_else(tmp_path, columns):
    study, _ = prepared(save(tmp_path / "r.csv", SITES.assign(**columns)), years="2000-2010")
    assert statuses(study) == ["kept"] * 45 + ["outside-years"] * 15


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"YEAR_COLLECTED": [1950, 2010], "yearIdentified": [2010, 1950]}, {}),
        ({"date_collected": ["1950-03-04", "2010-03-04"], "date_modified": "2020-01-01"}, {}),
        ({"Año de colecta": [1950, 2010]}, {}),
        ({"Start date": ["", ""], "Start date year": [2001, 2010], "End date year": [2030, 2010]}, {}),
        ({"eventDate": ["1950-03-04", "2010-03-04"], "year_tagged": [2010, 1950]}, {}),
        ({"year": [2010, 1950], "season": [1950, 2010]}, {"year_column": "season"}),
    ],
)
def test_years_under_other_names(tmp_path, columns, options):
    study, _ = prepared(save(tmp_path / "r.csv", scattered(2, **columns)), years="2000-2020", **options)
    assert statuses(study) == ["outside-years", "kept"]


@pytest.mark.parametrize("options", [{}, {"year_column": "when"}])
def test_an_unclear_year_column_names_the_option(tmp_path, options):
    table = save(tmp_path / "r.csv", scattered(2, survey_year=1950, record_year=2010))
    with pytest.raises(InputError, match="--year-column"):
        prepared(table, years="2000-", **options)
