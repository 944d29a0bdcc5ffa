"""What the flags do to the fit, the splits and the statistics."""

import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from maxent_sdm.data.sites import TrainingData
from maxent_sdm.java import grids
from maxent_sdm.java.arguments import parse_arguments
from maxent_sdm.java.draws import JavaRandom
from maxent_sdm.java.fitting import fit, gain_shares
from maxent_sdm.java.inputs import read_inputs
from maxent_sdm.java.scores import auc_deviation, binomial_probability
from tests.support.java_maxent import column, read_asc, read_rows, results, write_asc

FROG = "Tree_frog"
GAIN = "Regularized training gain"


def places(folder, model, kind):
    rows = read_rows(folder / f"{model}_samplePredictions.csv")
    return [(row["X"], row["Y"]) for row in rows if row["Test or train"] == kind]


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


def test_toggles_take_prefixes_unless_told_not_to(maxent):
    def variables(*words):
        return [row["Predictor variable"] for row in read_rows(maxent("-x", *words) / f"{FROG}_sampleAverages.csv")]

    assert variables("-N", "rain") == ["heat", "soil"]
    assert variables("-N", "rain", "noprefixes") == ["heat", "rain2", "soil"]
    assert variables("-N", "rain", "-N", "rain2", "-N", "snow") == ["heat", "rain2", "soil"]
    assert "snow has no effect" in maxent.told
    assert list(results(maxent("-x", "-s", "both.csv", "noprefixes", "-E", "", "-E", "newt"))) == ["newt"]


@pytest.mark.parametrize(("flag", "method"), [("biasfile", "factor"), ("debiasaverages", "debias")])
def test_a_bias_grid_with_a_zero_corrects_as_sdm_fit_does(sdm, maxent, flag, method):
    effort = read_asc("bias.asc")
    effort[:, 0] = 0
    write_asc(Path("bias.asc"), effort)
    folder = maxent(f"{flag}=bias.asc")
    assert "is zero in" in maxent.told
    same = ("--no-area-weights", "--features", "lq", "--categorical", "soil", "--cv", "none", "--no-report", "--no-map")
    inputs = ("--layers", "layers", "--occurrences", "frog.csv", "--bias-grid", "bias.asc", "--bias", method)
    sdm("fit", *inputs, *same, "--output", "run")
    assert results(folder)[FROG][GAIN] == pytest.approx(column("run/summary.csv", "gain")[0], abs=1e-4)
    assert abs(results(folder)[FROG][GAIN] - results(maxent("-x"))[FROG][GAIN]) > 0.01


def test_a_record_that_outweighs_the_rest_under_debiasing_is_named(maxent):
    effort = read_asc("bias.asc")
    write_asc(Path("bias.asc"), np.exp(np.linspace(0, 300, effort.shape[1])) * np.ones(effort.shape))
    maxent("debiasaverages=bias.asc")
    assert "records are worth only" in maxent.told


def test_no_data_in_the_bias_grid_leaves_the_background_but_not_the_map(maxent):
    effort = read_asc("bias.asc")
    effort[-1] = np.nan
    write_asc(Path("bias.asc"), effort)
    folder = maxent("biasfile=bias.asc", "biastype=3")
    assert results(folder)[FROG]["#Background points"] == 1176 - 40
    assert np.isfinite(read_asc(folder / f"{FROG}.asc")).sum() == 1176
    write_asc(Path("bias.asc"), effort - 200)
    maxent("biasfile=bias.asc", exits=2)
    assert "negative" in maxent.told


def test_the_background_is_javas_reservoir_whatever_the_windows(layers, monkeypatch):
    from maxent_sdm.layers import reader
    from maxent_sdm.layers.reader import Tiling
    from maxent_sdm.layers.stack import open_layers

    cells, random = np.flatnonzero(np.isfinite(layers["rain"])).tolist(), JavaRandom(0)
    expected = cells[:100]
    for seen, cell in enumerate(cells[100:], 101):
        if (slot := random.integers(np.array([seen]))[0]) < 100:
            expected[slot] = cell
    monkeypatch.setattr(reader, "tiling_of", lambda stack: Tiling(stack.grid, 2, 16))
    drawn = grids.draw_background(open_layers("layers"), 100, JavaRandom(0), 2)
    assert drawn.values["rain"].tolist() == layers["rain"].ravel()[expected].tolist()


def test_samples_are_left_out_of_the_background_unless_the_fit_would_diverge(maxent):
    swd = ("-s", "both_swd.csv", "-e", "background.csv", "-E", "newt", "writebackgroundpredictions")
    folder = maxent(*swd, "noaddsamplestobackground")
    assert results(folder)[FROG]["#Background points"] == 700 < results(maxent(*swd))[FROG]["#Background points"]
    assert column(folder / f"{FROG}_backgroundPredictions.csv", "raw").sum() == pytest.approx(1, abs=1e-5)
    Path("background.csv").write_text(Path("background.csv").read_text().replace(",2.0\n", ",1.0\n"))
    assert results(maxent(*swd, "noaddsamplestobackground"))[FROG]["#Background points"] > 700
    assert "in spite of noaddsamplestobackground" in maxent.told


def test_cross_validation_tests_each_record_once(maxent):
    folder = maxent("replicates=4", "-x")
    tested = [place for k in range(4) for place in places(folder, f"{FROG}_{k}", "test")]
    assert len(tested) == len(set(tested)) == 60
    assert not set(places(folder, f"{FROG}_0", "train")) & set(places(folder, f"{FROG}_0", "test"))
    *folds, (name, average) = results(folder).items()
    assert name == f"{FROG} (average)"
    assert average["Test AUC"] == pytest.approx(np.mean([row["Test AUC"] for _, row in folds]), abs=1e-4)


@pytest.mark.parametrize("kind", ["bootstrap", "subsample"])
def test_other_replicates_differ_repeat_and_never_train_on_a_test_record(maxent, kind):
    words = ("replicates=2", kind, "-X", 25, "-x")
    first, again, reseeded = maxent(*words), maxent(*words), maxent(*words, "randomseed")
    train, test = (places(first, f"{FROG}_0", each) for each in ("train", "test"))
    assert (len(train), len(test), set(train) & set(test)) == (45, 15, set())
    assert (len(set(train)) < 45) == (kind == "bootstrap")
    assert places(again, f"{FROG}_0", "test") == test != places(first, f"{FROG}_1", "test")
    assert places(reseeded, f"{FROG}_0", "test") != test


def test_test_samples_are_scored_and_a_species_without_any_is_still_fitted(maxent):
    folder = maxent("-s", "both.csv", "-T", "test_swd.csv", "writebackgroundpredictions", "-x")
    frog, newt = results(folder).values()
    tested = column(folder / f"{FROG}_samplePredictions.csv", "Raw prediction")[60:]
    background = column(folder / f"{FROG}_backgroundPredictions.csv", "raw")
    assert frog["Test gain"] == pytest.approx(np.log(1176 * tested).mean(), abs=1e-4)
    assert frog["Test AUC"] == pytest.approx(np.mean(tested[:, None] > background), abs=1e-3)
    assert math.isnan(newt["Test AUC"]) and newt["#Training samples"] == 24
    pages = [(folder / f"{name}.html").read_text(encoding="utf-8") for name in (FROG, "newt")]
    assert ["newt has no test records" in page for page in pages] == [False, True]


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


def test_auc_deviation_follows_its_definition_with_ties():
    random = np.random.default_rng(0)
    test, background = random.integers(2, 9, 7).astype(float), random.integers(0, 8, 12).astype(float)
    wins = (np.sign(test[:, None] - background) + 1) / 2
    same_presence = np.mean([row[j] * row[k] for row in wins for j in range(12) for k in range(12) if j != k])
    same_point = np.mean([col[j] * col[k] for col in wins.T for j in range(7) for k in range(7) if j != k])
    e10, e01, e11 = np.array([same_presence, same_point, np.mean(wins**2)]) - wins.mean() ** 2
    assert auc_deviation(test, background) == pytest.approx(math.sqrt((11 * e10 + 6 * e01 + e11) / 84))
    assert auc_deviation(test[:1], background) == -1


def test_binomial_probability():
    assert binomial_probability(20, 25, 0.4) == pytest.approx(stats.binom.sf(19, 25, 0.4))
    assert binomial_probability(20, 26, 0.4) == pytest.approx(stats.norm.sf(20, 10.4, math.sqrt(26 * 0.24)))


def test_threads_change_no_file(maxent):
    one, two = (maxent("-s", "both.csv", "replicates=2", f"threads={count}") for count in (1, 2))
    names = [path.name for path in one.iterdir() if path.suffix in (".csv", ".asc", ".lambdas")]
    assert len(names) > 30
    assert all((one / name).read_bytes() == (two / name).read_bytes() for name in names)
