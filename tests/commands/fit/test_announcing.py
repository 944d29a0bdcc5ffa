import json

import pandas as pd
import pytest

from tests.support.tables import save, scattered


@pytest.mark.parametrize(("count", "messages"), [(3, 3), (9, 1)])
def test_a_concern_of_many_species_is_one_message_and_the_record_names_each(sdm, tmp_path, count, messages):
    sites = scattered(300)
    records = sites.query("across > 20")[: 8 * count].assign(species=[f"s{n}" for n in range(count)] * 8)
    tables = ("--occurrences", save(tmp_path / "r.csv", records), "--background", save(tmp_path / "b.csv", sites))
    told = sdm(
        "fit", *tables, "--cv", "none", "--no-report", "--quiet", "--jobs", 1, "--output", tmp_path / "run"
    ).stderr
    assert told.count("first guess") == messages
    assert pd.read_csv(tmp_path / "run/summary.csv").concerns.str.contains("few-records").all()
    warnings = json.loads((tmp_path / "run/run.json").read_text())["warnings"]
    assert {each.split(":")[0] for each in warnings if "first guess" in each} >= set(records.species)
