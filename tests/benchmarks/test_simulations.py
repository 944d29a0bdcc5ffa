"""The simulated experiments, against truths that can be worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import log_softmax

from benchmarks.reproduce import learning_curves
from benchmarks.reproduce.naive_bayes import Continuous, Discrete, selection_bias, simulate, svm_elimination


def highest_positive_mean(classes, keep):
    return np.argsort(classes[1].mean(axis=0))[-keep:]


def bias_of_the_better_of_two(**options):
    estimates = simulate(
        Continuous(), repeats=400, seed=0, instances=50, attributes=2, keep=1, select=highest_positive_mean, **options
    )
    return selection_bias(estimates, "mean_positive")


def test_the_better_of_two_crops_is_biased_as_its_order_statistic():
    found = bias_of_the_better_of_two()
    standard_error = 1 / np.sqrt(25)
    assert found["bias"] == pytest.approx(standard_error / np.sqrt(np.pi), abs=0.015)
    assert found["bias_se"] == pytest.approx(standard_error * np.sqrt((0.5 - 1 / np.pi) / 400), rel=0.15)


def test_the_bootstrap_keeps_the_part_of_the_bias_that_its_two_resamples_share():
    # Resampling doubles the variance of what is ranked, and half of that is in the data, hence 1/√2.
    assert bias_of_the_better_of_two(bootstrap=True)["bias"] == pytest.approx(0.2 / np.sqrt(2 * np.pi), abs=0.02)


def test_selecting_without_looking_has_no_bias():
    estimates = simulate(Discrete(), repeats=100, seed=0, instances=100, select=lambda classes, keep: np.arange(keep))
    found = selection_bias(estimates, "mean_negative")
    assert (found["before"], found["after"]) == pytest.approx((0.75, 0.75), abs=0.006)


def test_elimination_keeps_the_attributes_that_separate_the_classes():
    negative, positive = Continuous(means=(0, 0)).draw((100, 20), np.random.default_rng(0))
    positive[:, [3, 17]] += 2
    assert svm_elimination((negative, positive), 2).tolist() == [3, 17]


def test_the_boundary_solves_the_quadratic_and_makes_the_fewest_errors():
    classes = Continuous((-0.75, 0.25), (1.0, 0.5))
    boundary = np.roots([1.5, -1.75, -0.15625 - np.log(2)]).min()
    assert classes.boundary() == pytest.approx(boundary)
    assert classes.error_rate(boundary) < min(classes.error_rate(boundary + step) for step in (-0.01, 0.01))
    assert Continuous((-1, 1)).error_rate(0) == pytest.approx(0.158655, abs=1e-6)


def test_relative_entropy_runs_from_the_truth_and_ignores_the_normaliser():
    truth = np.log([0.5, 0.25, 0.25])
    assert learning_curves.relative_entropy(truth, np.log([1, 1, 8]) + 3) == pytest.approx(0.7430039)
    assert learning_curves.relative_entropy(truth) == pytest.approx(np.log(3) - 1.5 * np.log(2))


def test_the_effort_has_the_spread_in_the_papers_caption_only_at_twice_the_weight_in_its_text():
    world = learning_curves.World.draw(20_000, np.random.default_rng(0))
    spreads = [learning_curves.relative_entropy(world.effort(weight)) for weight in learning_curves.EFFORT_WEIGHTS]
    assert spreads == pytest.approx([0.229, 0.762], abs=0.02)  # six times the integral for one variable


def test_the_best_constant_is_chosen_after_averaging():
    fits = pd.DataFrame({"constant": [1, 1, 2, 2], "relative_entropy": [0.0, 5.0, 2.0, 2.2]})
    best = learning_curves.at_best_constant(fits.assign(effort_weight=-1, target=1, method="none", records=10))
    assert best[["constant", "relative_entropy"]].to_numpy().tolist() == [[2, pytest.approx(2.1)]]


def test_every_correction_nears_a_truth_that_the_uncorrected_fit_misses():
    random = np.random.default_rng(0)
    seen = random.random((100, 1))
    target, effort = log_softmax(2 * seen[:, 0]), log_softmax(-2 * seen[:, 0])
    found = pd.DataFrame(learning_curves.errors(seen, target, effort, 3000, random, constants=[0.05]))
    errors = found.set_index("method").relative_entropy
    # The effort cancels the species' preference, so the uncorrected fit is flat.
    assert errors["none"] == pytest.approx(learning_curves.relative_entropy(target), abs=0.03)
    assert (errors.drop("none") < 0.01).all()
