"""What `sdm predict` refuses, and the sound input that it must let through."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.maps import NOW, cloglog_of, model_of, save_run


@pytest.mark.parametrize(
    ("factor", "offset", "fix"),
    [
        (10, 0, "0.1"),
        (0.1, 0, "10"),
        (1, 273.15, "1,-273.15"),
        (10, 2731.5, "0.1,-273.15"),
        (1.8, 32, "0.555556,-17.7778"),
    ],
)
def test_a_scenario_in_other_units_stops_with_the_option_that_mends_it(
    predict, save, result, tmp_path, factor, offset, fix
):
    odd = "--scenario", f"odd={save('odd', {'heat': (NOW['heat'] + 2) * factor + offset})}"
    message = predict(*odd, exits=2)
    assert "Scenario odd: heat seems to be in other units" in message and f"give --rescale heat={fix}." in message
    assert not (tmp_path / "maps").exists()
    assert "units" not in predict(*odd, "--rescale", f"heat={fix}")
    assert_allclose(result("Sloth/odd/suitability"), cloglog_of(NOW | {"heat": NOW["heat"] + 2}), atol=1e-5)
    assert_allclose(result("Sloth/suitability"), cloglog_of(NOW), atol=1e-7)
    assert "units" not in predict(*odd, "--rescale", "heat=1", "--overwrite")


def test_several_causes_are_given_together_and_each_once(predict, save):
    kelvin = save("kelvin", {"heat": NOW["heat"] + 275, "rain": NOW["rain"] + 9})
    words = [f"--scenario={name}={kelvin}" for name in "ab"] + [f"--scenario=c={save('c', {'heat': NOW['heat']})}"]
    message = predict(*words, "--threshold", "p10", "--dispersal", 1, exits=2)
    assert "3 things to settle" in message and "The same goes for b." in message and "c lacks rain" in message
    assert "Scenario c: --rescale would spoil heat" in predict(*words, "--rescale", "heat=1,-273.15", exits=2)


def test_a_much_warmer_climate_is_not_taken_for_other_units(predict, save):
    assert "units" not in predict("--scenario", f"hot={save('hot', {'heat': NOW['heat'] + 25})}")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--scenario", "../up=x"], "cannot name a folder"),
        (["--scenario", "range.tif=x"], "cannot name a folder"),
        (["--scenario", "Baseline=x"], "stands for --layers"),
        (["--scenario", "a=x", "--scenario", "A=y"], "given twice"),
        (["--scenario", "future/"], "NAME=PATH"),
        (["--threshold", "10"], "from 0 to 1"),
        (["--threshold", "p5"], "max-sss"),
        (["--study-area", "a.json"], "without --threshold"),
        (["--crs", "EPSG:4326"], "no effect on maps"),
        (["--sites", "a.csv", "--dispersal", "5"], "no effect with --sites"),
        (["--species", "Slot"], "Sloth"),
        (["--rescale", "heat=ten"], "VARIABLE=FACTOR"),
        (["--rescale", "haet=10"], "Choose from: heat"),
        (["--rescale", "soil=10"], "holds classes"),
        (["--dispersal", "5/month"], "0.5/yr"),
        (["--jobs", "0"], "1 or more"),
    ],
)
def test_a_bad_call_writes_nothing(predict, tmp_path, words, cause):
    assert cause in predict(*words, exits=2)
    assert not (tmp_path / "maps").exists()


def test_an_empty_layer_is_named_and_leaves_nothing(predict, save, tmp_path):
    message = predict("--scenario", f"void={save('void', {'rain': NOW['rain'] * np.nan})}", exits=2)
    assert "rain.tif) is empty" in message and not list(tmp_path.glob("maps/*"))


@pytest.mark.parametrize("words", [["--novelty"], ["--threshold", "p10"], ["--scale", "cumulative"]])
def test_what_a_lambdas_file_lacks_is_explained(predict, tmp_path, words):
    ending = "linearPredictorNormalizer, 3.0\ndensityNormalizer, 150.0\nnumBackgroundPoints, 1000\nentropy, 6.0\n"
    (tmp_path / "old.lambdas").write_text("heat, 3.0, 0.0, 20.0\n" + ending)
    message = predict(*words, model=tmp_path / "old.lambdas", exits=2)
    assert words[0] in message and "old.lambdas does not hold" in message


def test_a_scenario_that_lacks_a_variable_of_the_others_is_named(predict, save, tmp_path):
    save("cmip6/A_ssp126_2041-2060", {name: NOW[name] + 0.25 for name in ("heat", "rain")})
    save("cmip6/B_ssp126_2041-2060", {"heat": NOW["heat"] + 0.5})
    assert "B_ssp126_2041-2060 lacks rain" in predict("--scenarios", tmp_path / "cmip6", exits=2)


def test_a_scenario_need_not_have_a_layer_that_no_other_changes(predict, save):
    copy, part = save("copy", NOW | {"heat": NOW["heat"] + 1}), save("part", {"heat": NOW["heat"] + 2})
    assert "lacks" not in predict("--scenario", f"copy={copy}", "--scenario", f"part={part}")


def test_the_failed_species_of_a_run_are_named(predict, tmp_path):
    save_run(tmp_path / "run", model_of())
    (tmp_path / "run/summary.csv").write_text("species,status\nSloth,fitted\nTapir,failed\n")
    assert "Warning: The fit of Tapir failed" in predict()
    assert "fit of Tapir failed" in predict("--species", "tapir", "--overwrite", exits=2)
    assert "Tapir" not in predict("--species", "Sloth", "--overwrite")


def test_maps_are_not_written_among_the_downloads(predict, tmp_path):
    assert "taken for scenarios" in predict("--scenarios", tmp_path, exits=2)
