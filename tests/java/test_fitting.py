"""What the flags do to the fit, and the ranking of its variables."""

from pathlib import Path

import numpy as np
import pytest

from maxent_sdm.data.sites import TrainingData
from maxent_sdm.java.arguments import parse_arguments
from maxent_sdm.java.draws import JavaRandom
from maxent_sdm.java.fitting import fit, gain_shares
from maxent_sdm.java.inputs import read_inputs
from tests.support.java_maxent import FROG, GAIN, column, read_asc, read_rows, results, write_asc
from tests.support.pages import Page


@pytest.mark.parametrize(
    ("words", "marks"),
    [
        ("", "^"),
        ("hinge noquadratic", "'"),
        ("hinge hingethreshold=61 l2lqthreshold=61", ""),
        ("threshold", "^"),
        ("threshold noquadratic lq2lqptthreshold=60", "*<"),
        ("noautofeature noquadratic", "*"),
    ],
)
def test_feature_switches(maxent, words, marks):
    text = (maxent(*words.split(), "-b", 0.1, "-x") / f"{FROG}.lambdas").read_text()
    assert {mark for mark in "^*<'" if mark in text} == set(marks)
    assert all(f"\n{name}, " in text for name in ("heat", "rain", "rain2"))


def test_class_penalties_are_multiplied_like_the_defaults(maxent):
    def gain(*words):
        return results(maxent("-x", *words))[FROG][GAIN]

    assert gain("beta_lqp=0.5", "beta_categorical=1", "-b", 2) == gain("beta_lqp=1", "beta_categorical=2") < gain()


def test_a_record_that_outweighs_the_rest_under_debiasing_is_named(maxent):
    effort = read_asc("bias.asc")
    write_asc(Path("bias.asc"), np.exp(np.linspace(0, 300, effort.shape[1])) * np.ones(effort.shape))
    maxent("debiasaverages=bias.asc")
    assert "records are worth only" in maxent.told


def test_samples_are_left_out_of_the_background_unless_the_fit_would_diverge(maxent):
    swd = ("-s", "both_swd.csv", "-e", "background.csv", "-E", "newt", "writebackgroundpredictions")
    folder = maxent(*swd, "noaddsamplestobackground")
    assert results(folder)[FROG]["#Background points"] == 700 < results(maxent(*swd))[FROG]["#Background points"]
    assert column(folder / f"{FROG}_backgroundPredictions.csv", "raw").sum() == pytest.approx(1, abs=1e-5)
    Path("background.csv").write_text(Path("background.csv").read_text().replace(",2.0\n", ",1.0\n"))
    assert results(maxent(*swd, "noaddsamplestobackground"))[FROG]["#Background points"] > 700
    assert "in spite of noaddsamplestobackground" in maxent.told


def test_the_jackknife_equals_separate_runs(maxent):
    common = ("-s", "both_swd.csv", "-e", "background.csv", "-E", "newt", "-X", 20, "addallsamplestobackground")
    whole, without = (results(maxent(*common, *words))[FROG] for words in (["-J"], ["-N", "heat"]))
    only = results(maxent(*common, "-N", "", "-N", "heat"))[FROG]
    for kind, run in (("without", without), ("with only", only)):
        figures = [whole[f"{name} {kind} heat"] for name in ("Training gain", "Test gain", "AUC")]
        assert figures == [run[GAIN], run["Test gain"], run["Test AUC"]]


@pytest.mark.parametrize("words", ["noautofeature", "biasfile=bias.asc", "debiasaverages=bias.asc"])
def test_contributions_add_up_to_the_gain(layers, words):
    flags = parse_arguments(f"-s frog.csv -e layers -t soil {words}".split()).flags
    inputs = read_inputs(flags, JavaRandom(0))
    fitted = fit(FROG, TrainingData(inputs.variables, inputs.samples[FROG], inputs.background), flags)
    shares = gain_shares(fitted)
    assert sum(shares.values()) == pytest.approx(fitted.summary.gain, abs=1e-4)
    assert max(shares, key=shares.get) == "heat" and abs(shares["rain2"]) < 0.2 * shares["heat"]


def test_a_flat_model_is_warned_of(maxent):
    maxent()
    assert "flat" not in maxent.told
    folder = maxent("betamultiplier=1000")
    assert "the model is flat" in maxent.told and "the model is flat" in Page(folder / "Tree_frog.html").text


@pytest.mark.filterwarnings("error")
def test_without_a_penalty_the_model_has_the_records_means(maxent, layers):
    folder = maxent("-b", 0, "noquadratic", "-N", "soil", "raw")
    assert "without a penalty" in maxent.told and "stopped short" not in maxent.told
    raw = read_asc(folder / f"{FROG}.asc")
    averages = read_rows(folder / f"{FROG}_sampleAverages.csv")
    expected = {row["Predictor variable"]: float(row["Sample average"]) for row in averages}
    assert {name: np.nansum(raw * layers[name]) for name in expected} == pytest.approx(expected, rel=2e-5)
