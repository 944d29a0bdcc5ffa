"""A record's one interval of days, from all its date columns."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from maxent_sdm.errors import InputError
from maxent_sdm.records.environment import Environment
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.occurrences import TableOptions, read_occurrences
from maxent_sdm.records.records import Role
from maxent_sdm.records.screening import screen
from maxent_sdm.tables.table import open_table
from tests.support.tables import prepared, save, scattered, statuses

DAY, MAY, YEAR = "2019-05-31 2019-05-31", "2019-05-01 2019-05-31", "2019-01-01 2019-12-31"


def intervals(tmp_path, columns):
    path, filters = save(tmp_path / "r.csv", pd.DataFrame(columns).assign(lon=-60, lat=-3)), Filters(dated=True)
    table = read_occurrences(open_table(path), Role.OCCURRENCES, TableOptions(), filters)
    return [f"{first} {last}" for first, last in zip(*screen(table, Environment(), (), filters).dates, strict=True)]


@pytest.mark.parametrize(
    "texts, interval",
    [
        ("2019-05-31|2019/5/31|20190531|31/05/2019|05/31/2019|31.5.2019|31 May 2019|31-May-2019|31.V.2019", DAY),
        ("May 31, 2019|31st May 2019|31 de mayo de 2019|31. Mai 2019|20190531143000|5/31/2019 2:30 PM", DAY),
        ("20190531T1430|2019-05-31+1000|2019-05-31 1430|2019-05-31T14+1000|2019-05-31T14:30/15:00", DAY),
        ("2019-05-31T14:30:00.1234+10:00|2019-05-31 14:30:00 -1100|2019-05-31T143000Z|2019-05-31 20:15:00 UTC", DAY),
        ("2019-05|05/2019|May 2019|2019-05-00|2019-05-01/31|2019-05-01T10:00Z/2019-05-31T11:00Z", MAY),
        ("2019|2019.0|2,019|spring 2019|2019-01/12|2019-01-01/12-31|3-17 May 2019|April-June 2019", YEAR),
        ("2018-12/2019-01|1 Dec 2018 to 31 Jan 2019", "2018-12-01 2019-01-31"),
        ("1990s|1990-1999|1990/1999|1990-99", "1990-01-01 1999-12-31"),
        ("unknown|9999|0", "NaT NaT"),
    ],
)
def test_the_ways_to_write_a_date(tmp_path, texts, interval):
    read = {text: intervals(tmp_path, {"eventDate": [text]})[0] for text in texts.split("|")}
    assert read == dict.fromkeys(read, interval)


@pytest.mark.parametrize(
    "others, interval",
    [
        ([], "2024-01-02 2024-02-01"),
        (["05/05/2024", "2024-05-13"], "2024-01-02 2024-02-01"),
        (["13/02/2024"], "2024-02-01 2024-02-01"),
        (["02/13/2024"], "2024-01-02 2024-01-02"),
        (["13/02/2024", "02/13/2024"], "2024-01-02 2024-02-01"),
    ],
)
def test_the_order_of_day_and_month_is_never_guessed(tmp_path, others, interval):
    assert intervals(tmp_path, {"date": ["01/02/2024", *others]})[0] == interval


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y", "%Y%m%dT%H%M"])
@pytest.mark.parametrize("count", [2, 300])
def test_the_interval_always_holds_the_true_day(tmp_path, form, count):
    days = [date(1850, 1, 1) + timedelta(int(n)) for n in np.random.default_rng(count).integers(63_000, size=count)]
    read = [text.split() for text in intervals(tmp_path, {"date": [day.strftime(form) for day in days]})]
    assert all(first <= str(day) <= last for day, (first, last) in zip(days, read, strict=True))
    assert count == 2 or all(first == last for first, last in read)


@pytest.mark.parametrize(
    "row, interval",
    [
        ({"year": 2019, "month": 5, "day": 31}, DAY),
        ({"year": 2019, "month": "May", "day": ""}, MAY),
        ({"year": 2019, "month": 5, "day": 140}, MAY),
        ({"year": 2019, "month": "", "day": 31}, YEAR),
        ({"year": 2019, "month": 5, "day": 31, "eventDate": "2019"}, DAY),
        ({"year": 2019, "eventDate": "2019-05-31", "dateIdentified": "2023-01-01"}, DAY),
        ({"year": 2019, "month": 5, "day": 1, "eventDate": "2019-05-01/2019-05-31"}, MAY),
        ({"year": 2019, "month": 5, "date": "01/05/2019"}, "2019-05-01 2019-05-01"),
        ({"year": 1995, "eventDate": "1995/2015"}, "1995-01-01 2015-12-31"),
        ({"year": 2018, "eventDate": "2019-05-31"}, "2018-01-01 2019-05-31"),
        ({"year": "NA", "year_start": 2012, "year_end": 2016}, "2012-01-01 2016-12-31"),
        ({"year": 2019, "year_start": "NA", "year_end": "NA"}, YEAR),
        ({"Start date": "2019-05-01", "End date": "2019-05-31", "Start date year": 2019}, MAY),
        ({"Start date": "", "Start date month": "05", "Start date year": 2019, "End date": ""}, MAY),
        ({"earliestDateCollected": "2019-05-01", "latestDateCollected": "2019-05-31"}, MAY),
        ({"event_year": 2019, "yrcompiled": 2023}, YEAR),
        ({"timestamp": "2019-05-31 06:00:00.000"}, DAY),
    ],
)
def test_all_date_columns_make_one_interval(tmp_path, row, interval):
    assert intervals(tmp_path, [row]) == [interval]


def test_years_need_four_digits_in_some_column(tmp_path):
    with pytest.raises(InputError, match="four digits"):
        prepared(save(tmp_path / "r.csv", scattered(2, date="31/05/19")), years="2000-")
    study, _ = prepared(save(tmp_path / "r.csv", scattered(2, date="31/05/19", year=[2019, 1919])), years="2000-")
    assert statuses(study) == ["kept", "outside-years"]


def test_an_undated_target_group_is_refused_and_an_undated_survey_is_named(tmp_path, layers):
    records, undated = save(tmp_path / "r.csv", scattered(30, year=2010, species="a")), scattered(400, 1)
    with pytest.raises(InputError, match=r"g\.csv has no column named year.*--years"):
        prepared(records, layers=layers, target_group=save(tmp_path / "g.csv", undated), years="2000-")
    survey = save(tmp_path / "s.csv", undated.assign(species="a", presence=np.arange(400) % 2))
    assert "--years is not applied" in prepared(records, layers=layers, survey=survey, years="2000-")[1]


def test_a_spreadsheets_numbers_of_days_are_dates(tmp_path):
    read = intervals(tmp_path, {"date": ["43616", "43616.75", "31/05/2019", "2019", "7306", "9999", ""]})
    assert read == [DAY, DAY, DAY, YEAR, "1920-01-01 1920-01-01", "NaT NaT", "NaT NaT"]


@pytest.mark.parametrize(
    "numbers",
    [[18047, 17500], [43019, 51519], [43616, 120319], [19151]],
    ids=["days since 1970", "month day year", "six digits", "year and day"],
)
def test_numbers_that_may_be_other_kinds_of_date_are_not_guessed(tmp_path, numbers):
    with pytest.raises(InputError, match="no year of four digits"):
        prepared(save(tmp_path / "r.csv", scattered(len(numbers), date=numbers)), years="1900-")


def test_a_source_says_which_of_its_columns_dates_the_record(tmp_path):
    years, red_list = {"year": [2021], "event_year": 2019}, {"presence": 1, "origin": 1, "seasonal": 1}
    assert intervals(tmp_path, years | red_list) == [YEAR]
    assert intervals(tmp_path, years) == ["2021-01-01 2021-12-31"]
    times = {"timestamp": ["2019-05-31 10:00:00.000"], "capture-timestamp": "2010-01-01 10:00:00.000"}
    assert intervals(tmp_path, times | {"tag-local-identifier": 5}) == [DAY]
    assert intervals(tmp_path, {"timestamp": ["2020-01-01 10:00"], "date": "2019-05-31"}) == [DAY]
