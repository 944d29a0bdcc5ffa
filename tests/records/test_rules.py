"""What becomes of each row, and in what order the rules apply."""

import itertools

import numpy as np
import pandas as pd
import pytest

from maxent_sdm import notices
from maxent_sdm.errors import InputError
from maxent_sdm.records.environment import Environment
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.occurrences import TableOptions, read_occurrences
from maxent_sdm.records.records import Role
from maxent_sdm.records.rules import RULES, STATUSES, rules_for, rules_named
from maxent_sdm.records.screening import scorable_sites, screen, warn_of_drops
from maxent_sdm.settings.settings import Settings
from maxent_sdm.study.inputs import InputOptions
from maxent_sdm.study.rasters import read_raster_inputs
from maxent_sdm.tables.table import open_table
from tests.support.tables import (
    cells,
    prepared,
    save,
    scattered,
    statuses,
)


def test_every_row_has_its_status_and_each_reason_one_message(tmp_path, layers):
    rows = {
        "=a,-69.75,4.75,1,2000,5": "kept",
        "=a,-69.25,4.25,1,2000,": "duplicate",
        "=a,-68.95,4.75,1,2000,5": "kept",
        "=a,-60,-3,0,2000,5": "absence",
        "=a,-60,-3,,2000,5": "no-presence",
        ",-60,-3,1,2000,5": "no-species",
        "b,-60,-3,1,2000,5": "other-species",
        "=a,NA,,1,2000,5": "no-coordinates",
        "=a,about 60,-3,1,2000,5": "unreadable-coordinates",
        "=a,0,0,1,2000,5": "zero-coordinates",
        "=a,-60,123,1,2000,5": "impossible-coordinates",
        "=a,-60,-3,1,,5": "no-year",
        "=a,-60,-3,1,1900,5": "outside-years",
        "=a,-60,-3,1,2000,2 km": "too-uncertain",
        "=a,100,10,1,2000,5": "off-grid",
        "=a,-40.5,-3,1,2000,5": "no-data",
    }
    path = save(tmp_path / "r.csv", "Title\nspecies,lon,lat,presence,year,uncertainty\n\n" + "\n".join(rows))
    study, told = prepared(path, layers=layers, species=["=A"], years="1990-", max_uncertainty=100)
    study.records.write(tmp_path / "records.csv")
    written = pd.read_csv(tmp_path / "records.csv")
    assert list(written)[:8] == ["row", "species", "x", "y", "status", "layer", "flags", "given_name"]
    assert written.status.tolist() == list(rows.values()) and set(written.status) <= STATUSES.keys()
    assert written.iloc[-1, :6].tolist() == [16, "'=a", -40.5, -3, "no-data", "down"]
    assert told.count("1 record dropped, because ") + told.count("Dropped 1 record because ") == len(
        set(rows.values()) - {"kept", "other-species"}
    )
    assert "because the date is not within --years (line 16)" in told
    assert "no value in down (line 19)" in told
    presences = study.species[0].data.presences
    assert (presences.row.tolist(), presences.x.tolist()) == ([1, 3], [-69.5, -68.5])
    assert study.records.coordinates(presences.row)[0].tolist() == [-69.75, -68.95]
    assert sum(study.species[0].dropped.values()) == 12


def test_duplicates_can_be_kept(tmp_path, layers):
    path = save(tmp_path / "r.csv", pd.concat([scattered(5)] * 2))
    assert len(cells(prepared(path, layers=layers)[0])) == 5
    assert len(cells(prepared(path, layers=layers, keep_duplicates=True)[0])) == 10


def read(path, role):
    return read_occurrences(open_table(path), role, TableOptions(), Filters())


def test_a_row_gets_the_first_rule_that_it_fails_in_whatever_order_they_are_applied(tmp_path):
    rows = [f"{name},{x},3,{found}" for name in ("a", "b", "") for x in ("1", "", "?") for found in (1, 0, "")]
    table = read(save(tmp_path / "r.csv", "species,lon,lat,presence\n" + "\n".join(rows)), Role.OCCURRENCES)
    rules = rules_named("other-species", "no-species", "absence", "no-presence", "no-coordinates")
    filters = Filters(species=["a"])
    alone = [~screen(table, Environment(), [rule], filters).kept for rule in rules]
    expected = [
        next((rule.status for rule, fails in zip(rules, alone, strict=True) if fails[row]), "kept")
        for row in range(len(rows))
    ]
    assert set(expected) == {"kept", *(rule.status for rule in rules)}
    for order in itertools.permutations(rules):
        account = screen(table, Environment(), order, filters).account
        assert [account.statuses[code] for code in account.status] == expected


def test_each_kind_of_table_takes_its_own_rules(tmp_path):
    table = read(
        save(tmp_path / "r.csv", "species,lon,lat,presence\na,1,1,1\na,1,1,1\na,2,2,0\na,,3,1\n"), Role.OCCURRENCES
    )
    counts = {role: screen(table, Environment(), rules_for(role)).account.counts() for role in Role}
    assert counts[Role.OCCURRENCES] == counts[Role.TARGET_GROUP] == {"kept": 2, "absence": 1, "no-coordinates": 1}
    assert counts[Role.BACKGROUND] == counts[Role.SITES] == {"kept": 3, "no-coordinates": 1}


def test_rows_without_coordinates_are_not_duplicates_of_each_other(tmp_path):
    table = read(save(tmp_path / "r.csv", "species,lon,lat\na,,\na,,\na,1,1\na,1,1\n"), Role.OCCURRENCES)
    assert screen(table, Environment(), rules_named("duplicate")).kept.tolist() == [True, True, True, False]


def test_a_warning_has_its_rule_as_its_code(tmp_path):
    table = read(save(tmp_path / "r.csv", "species,lon,lat\na,1,1\na,,1\n,1,1\n"), Role.OCCURRENCES)
    with notices.collected(silent=True) as told:
        warn_of_drops(screen(table, Environment(), RULES))
    assert [notice.code for notice in told] == ["no-species", "no-coordinates"]


def test_rows_are_excluded_by_their_number_in_the_main_table_only(tmp_path, layers):
    path = save(tmp_path / "r.csv", "Title\n" + scattered(6, species="a").to_csv(index=False))
    survey = save(tmp_path / "s.csv", scattered(20, 1, species="a", presence=[0, 1] * 10))
    study, _ = prepared(path, layers=layers, survey=survey, drop_rows=[2, 6])
    assert statuses(study) == ["kept", "excluded", "kept", "kept", "kept", "excluded"] and study.survey_rows.kept.all()
    assert prepared(None, layers=layers, survey=survey, drop_rows=[20])[0].records.counts()["excluded"] == 1
    with pytest.raises(InputError, match=r"--drop-rows names row 7, but .* has 6 records"):
        prepared(path, layers=layers, drop_rows=[7])


def test_dropped_records_can_be_scored_if_they_have_the_variables(tmp_path, layers):
    table = scattered(6, isfossil=[0, 1, 0, 1, 1, 0])
    table.loc[3:4, "lon"] = [-40.5, 100]
    settings = Settings(occurrences=save(tmp_path / "r.csv", table), layers=layers, drop_rows=[3])
    records = read_raster_inputs(InputOptions.from_settings(settings)).occurrences
    sites = scorable_sites(records)
    assert dict(zip(sites.row, sites.values["across"], strict=True)) == {n + 1: table.across[n] for n in (0, 1, 2, 5)}
    records.account.write(tmp_path / "out.csv", np.array([0.5, 0.25, 1, np.nan, np.nan, 0]))
    np.testing.assert_equal(pd.read_csv(tmp_path / "out.csv").suitability.values, [0.5, 0.25, 1, np.nan, np.nan, 0])
