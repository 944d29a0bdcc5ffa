"""Predictions at sites keep the table whole."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from maxent_sdm.layers.reader import StackReader
from maxent_sdm.store.models import load_models
from tests.support.maps import TRAINED, exponent_of, model_of, save_run
from tests.support.tables import save, scattered

SITES = scattered(30)


@pytest.fixture
def predict(sdm, fitted, tmp_path):
    def run(sites, *words, model="run", exits=0):
        output, path = tmp_path / "p.csv", save(tmp_path / "s.csv", sites)
        done = sdm("predict", fitted / model, "--sites", path, "--output", output, "--overwrite", *words, exits=exits)
        return (None if exits else pd.read_csv(output, dtype=str, keep_default_na=False)), done.stderr

    return run


def truth(fitted, sites, scale="cloglog", clamp=True):
    model = load_models(fitted / "run")[0].model
    return model.predict({name: sites[name].to_numpy(float) for name in model.names}, scale, clamp)


def test_every_row_keeps_its_place_and_its_text(predict, fitted):
    text = 'Title\nsite,Aus bus,across,down,notes,\n007,1,3.50,2,"a, ""b""\nc",\n'
    text += '\n008,0,NA,2,=1+1,\n009,0,4,-9999,"1,2",\n'
    table, told = predict(text)
    assert list(table) == ["site", "Aus bus", "across", "down", "notes", "Cus dus", "Aus bus_observed"]
    assert table["Aus bus_observed"].tolist() == ["1", "0", "0"]
    assert table[["site", "across", "notes"]].to_numpy().tolist() == [
        ["007", "3.50", 'a, "b"\nc'],
        ["008", "NA", "'=1+1"],
        ["009", "4", "1,2"],
    ]
    assert float(table["Aus bus"][0]) == pytest.approx(truth(fitted, pd.DataFrame({"across": [3.5], "down": 2}))[0])
    assert table["Aus bus"][1:].tolist() == ["", ""] and "2 sites left empty" in told


def test_an_earlier_observed_column_is_kept_too(predict):
    table, told = predict(SITES.assign(**{"Aus bus": "0.5", "Aus bus_observed": "yes"}))
    assert set(table["Aus bus_observed"]) == {"yes"} and set(table["Aus bus_observed_observed"]) == {"0.5"}
    assert "Aus bus_observed_observed" in told


@pytest.mark.parametrize("jobs", [1, 3])
def test_jobs_sets_the_threads_that_read_the_layers(predict, fitted, monkeypatch, jobs):
    threads, start = set(), StackReader.__init__
    monkeypatch.setattr(StackReader, "__init__", lambda *given: threads.add(given[2]) or start(*given))
    predict(SITES[["lon", "lat"]], "--layers", fitted / "env", "--jobs", jobs)
    assert threads == {jobs}


def test_decimal_commas_come_out_as_points(predict):
    table, _ = predict("lon;across;down;area;notes\n-60,125;3,5;2;1.234,5;wet, 1,5 m\n".encode("cp1252"))
    assert table.iloc[0, :5].tolist() == ["-60.125", "3.5", "2", "1234.5", "wet, 1,5 m"]


def test_values_from_layers(predict, fitted):
    sites = pd.concat([SITES[["lon", "lat"]], pd.DataFrame({"lon": [99, -40.5, None], "lat": 1})])
    table, _ = predict(sites, "--layers", fitted / "env", "--scale", "raw", "--species", "Aus bus")
    assert list(table) == ["lon", "lat", "Aus bus"] and table["Aus bus"][30:].tolist() == [""] * 3
    assert table["Aus bus"][:30].astype(float).tolist() == pytest.approx(truth(fitted, SITES, "raw"))


def test_clamping_and_other_units(predict, fitted):
    beyond = SITES.assign(across=-SITES.across / 5)
    for words, clamp in (((), True), (("--no-clamp",), False)):
        read = predict(beyond, *words)[0]["Aus bus"].astype(float)
        assert read.tolist() == pytest.approx(truth(fitted, beyond, clamp=clamp))
    assert "--rescale down=0.1" in predict(SITES.assign(down=SITES.down * 10), exits=2)[1]
    told = predict(SITES.assign(down=SITES.down * 10)[["down", "across"]])[1]
    assert "down may be in other units" in told and "in training for Aus bus" in told


def test_class_names_are_matched_by_name(predict):
    table, told = predict(SITES[:1].loc[[0] * 5].assign(soil=["PEAT", "peat", "sand", "lava", ""]), model="soils")
    scores = pd.to_numeric(table["Aus bus"]).to_numpy()
    assert scores[0] == scores[1] > scores[2] and np.isnan(scores).tolist() == [False] * 4 + [True]
    assert "not seen in training (lava)" in told
    assert "Use the same class names" in predict(SITES.assign(soil=1), model="soils", exits=2)[1]


def test_ranges_and_novelty_at_sites(predict, tmp_path):
    sites = pd.DataFrame({"heat": [1, 5, 10, 25, np.nan], "rain": [300, 20, 300, 300, 300], "soil": 1})
    run = save_run(tmp_path / "two", model_of(), model_of("Tapir", 1.0))
    table, told = predict(sites, "--threshold", "mtp", "--threshold", "p10", "--novelty", model=run)
    endings = ["range", "range_mtp", "range_p10", "mess"]
    assert list(table)[3:] == ["Sloth", "Tapir", *(f"{name}_{each}" for name in ("Sloth", "Tapir") for each in endings)]
    for column, least in (("Sloth_range", 1.0), ("Sloth_range_p10", 1.0), ("Sloth_range_mtp", 0.3)):
        assert table[column].tolist() == [*(str(int(each >= least)) for each in exponent_of(dict(sites))[:4]), ""]
    assert table.Sloth_mess[[1, 3, 4]].tolist() == ["-20", "-25", ""] and float(table.Sloth_mess[2]) > 0
    assert told.count("extrapolation") == 1 and "For Tapir, 100% of the sites in range" in told and "for Sloth" in told
    assert "no ExDet" in told


def test_a_threshold_alone_warns_of_extrapolation_and_a_plain_prediction_does_not(predict, tmp_path):
    sites, run = pd.DataFrame({"heat": [10, 25], "rain": 300, "soil": 1}), save_run(tmp_path / "one", model_of())
    assert "50% of the sites in range" in predict(sites, "--threshold", "0.3", model=run)[1]
    assert "Warning" not in predict(sites, model=run)[1]
    assert "Warning" not in predict(sites.assign(heat=TRAINED["heat"][-1]), "--threshold", "0.3", model=run)[1]


def test_a_column_never_replaces_another_species(predict, tmp_path):
    sites, models = pd.DataFrame({"heat": [10], "rain": 300, "soil": 1}), (model_of("a"), model_of("a_range"))
    assert "a_range would" in predict(sites, "--threshold", "p10", model=save_run(tmp_path / "r", *models), exits=2)[1]


def test_a_version_1_model_gives_all_but_exdet(predict):
    stored = Path(__file__).parents[2] / "formats/v1"
    table, told = predict(
        (stored / "background.csv").read_text(), "--novelty", "--threshold", "p10", model=stored / "run"
    )
    assert "MESS but no ExDet" in told and "fitted again" in told
    assert list(table)[-2:] == ["Simulated species_range", "Simulated species_mess"]
    assert set(table.iloc[:, -2]) == {"0", "1"} and (table.iloc[:, -1].astype(float) >= 0).mean() > 0.9
