import pandas as pd
import pytest

from maxent_sdm.study import background
from maxent_sdm.study.rasters import DrawnBackground
from tests.support.training import write_tables

LEAN = ("--no-report", "--cv", "none", "--jobs", 1)


def test_many_skipped_species_make_one_message(sdm, tmp_path):
    tables = write_tables(tmp_path)
    records = pd.read_csv(tables[1])
    rare = records.assign(species=[f"rare {number}" for number in records.index])
    pd.concat([records, rare]).to_csv(tables[1], index=False)
    told = sdm("fit", *tables, *LEAN, "--output", tmp_path / "run").stderr
    assert len([line for line in told.splitlines() if " skipped" in line]) == 1
    assert (pd.read_csv(tmp_path / "run/summary.csv").status == "skipped").sum() == len(rare)


@pytest.fixture
def buffered(sample_data, tmp_path):
    records = pd.read_csv(sample_data / "occurrences.csv").groupby("species").head(20)
    pd.concat([records, records[:1].assign(species="rare")]).to_csv(tmp_path / "r.csv", index=False)
    inputs = ("--layers", sample_data / "layers", "--occurrences", tmp_path / "r.csv")
    return (*inputs, "--features", "l", "--background-size", 300, "--bias", "factor", *LEAN)


def test_backgrounds_are_drawn_a_few_at_a_time_with_the_same_results(sdm, buffered, tmp_path, monkeypatch):
    sdm("fit", *buffered, "--buffer", 300, "--output", tmp_path / "whole")
    drawn, around = [], DrawnBackground.around
    monkeypatch.setattr(DrawnBackground, "around", lambda *given: drawn.append(len(given[1])) or around(*given))
    monkeypatch.setattr(background.Background, "batch_size", 3)
    sdm("fit", *buffered, "--buffer", 300, "--output", tmp_path / "batches")
    assert drawn == [3, 3, 2]  # and none for the skipped species
    assert (tmp_path / "whole/summary.csv").read_text() == (tmp_path / "batches/summary.csv").read_text()
    assert len(list(tmp_path.glob("batches/*/effort.tif"))) == 8


def test_nothing_is_written_when_every_batch_is_refused(sdm, buffered, tmp_path, monkeypatch):
    monkeypatch.setattr(background.Background, "batch_size", 3)
    assert "wider --buffer" in sdm("fit", *buffered, "--buffer", 0.1, "--output", tmp_path / "run", exits=2).stderr
    assert not (tmp_path / "run").exists()
