"""ExDet, against the numbers that ecospat.climan (R package ecospat 4.1.3) gives for the same points."""

from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose

from maxent_sdm.data.sites import Variable
from maxent_sdm.model.covariation import Covariation
from maxent_sdm.model.model import Profile
from maxent_sdm.model.novelty import exdet
from tests.support.maps import model_of

STEP = np.arange(60.0)
A, B = np.sin(STEP) * 8 + 10, np.cos(1.7 * STEP) * 150 + 300
TRAINED = {"a": A, "b": B + 9 * A, "c": np.sin(0.3 * STEP) + 0.2 * A - 0.004 * B}
POINTS = np.array(
    [[10, 390, 1], [4, 560, 2.5], [17, 250, -0.5], [3, 200, -1], [25, 390, 1], [-1, 900, 9], [12, 300, 2]]
)
NEW = dict(zip("abc", POINTS.T, strict=True))
ECOSPAT = np.array([0.01151651225, 6.195802881, 5.482971064, 0.945489268, -0.4375654961, -1.824875454, 0.2533674169])


def trained_on(values):
    variables = tuple(Variable(name, name == "soil") for name in values)
    profiles = {name: Profile.of(values[name], name == "soil") for name in values}
    return replace(model_of(), variables=variables, profiles=profiles, covariation=Covariation.of(variables, values))


def test_exdet_agrees_with_ecospat():
    assert_allclose(exdet(trained_on(TRAINED), NEW), ECOSPAT, rtol=1e-8)


def test_units_classes_and_a_variable_that_follows_from_others_change_nothing():
    def more(values):
        return values | {"c": values["c"] * 1e-7, "soil": values["a"].round(), "sum": values["a"] + values["b"]}

    inside = [0, 1, 2, 6]
    assert_allclose(exdet(trained_on(more(TRAINED)), more(NEW))[inside], ECOSPAT[inside], rtol=1e-6)
