"""Java's random numbers, and the splits drawn with them."""

import math
from pathlib import Path

import numpy as np
import pytest

from maxent_sdm.java.draws import JavaRandom
from tests.support.java_maxent import FROG, column, read_rows, results, write_table


def test_species_draw_their_test_points_in_javas_order_and_are_listed_in_plain_order(maxent, layers):
    def held_out(*species):
        cells = np.flatnonzero(np.isfinite(layers["rain"]))[::40][:20]
        write_table(Path("names.csv"), np.repeat(species, 20), np.tile(cells, len(species)))
        folder = maxent("-s", "names.csv", "-X", 25, "nooutputgrids")
        assert list(results(folder)) == sorted(species)
        rows = (read_rows(folder / f"{name}_samplePredictions.csv") for name in species)
        return [[(row["X"], row["Y"]) for row in each if row["Test or train"] == "test"] for each in rows]

    assert held_out("Canis_rufus", "Canis_lupus_baileyi", "sp_2", "sp_10") == held_out("a", "b", "c", "d")


def places(folder, model, kind):
    rows = read_rows(folder / f"{model}_samplePredictions.csv")
    return [(row["X"], row["Y"]) for row in rows if row["Test or train"] == kind]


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


def test_fewer_folds_than_asked_for_are_warned_of(maxent):
    Path("few.csv").write_text("".join(Path("frog.csv").read_text().splitlines(keepends=True)[:4]))
    folder = maxent("-s", "few.csv", "replicates=5", "noremoveduplicates")
    assert len(list(folder.glob("*.lambdas"))) == 3 and "as many folds, not 5" in maxent.told


def test_the_generator_is_javas():
    assert JavaRandom(0).doubles(2).tolist() == [0.730967787376657, 0.24053641567148587]
    assert JavaRandom(42).integers(np.full(5, 10)).tolist() == [0, 3, 8, 4, 0]


def test_draws_in_bulk_equal_draws_one_at_a_time_when_many_are_rejected():
    bounds = np.concatenate([2**30 + np.arange(-50, 20_000), np.arange(1, 300)])
    state, expected = 5 ^ 0x5DEECE66D, []
    for bound in bounds.tolist():
        while True:
            state = (state * 0x5DEECE66D + 11) % 2**48
            if (bits := state >> 17) < 2**31 - 2**31 % bound:
                break
        expected.append(bits % bound if bound & (bound - 1) else bound * bits >> 31)
    assert JavaRandom(5).integers(bounds).tolist() == expected
