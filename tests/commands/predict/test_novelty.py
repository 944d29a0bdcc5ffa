"""What `sdm predict` says of conditions that the model never saw."""

from dataclasses import replace

import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose

from maxent_sdm.model.covariation import Covariation
from tests.support.maps import NOW, TRAINED, cloglog_of, model_of


def test_mess_and_the_limiting_variable(predict, save, result, tmp_path):
    heat, rain, soil = np.array([[10, 300, 2], [5, 300, 2], [25, 300, 2], [-1, 20, 2], [10, 300, 3], [10, 300, 10]]).T
    save("row", {"heat": [heat], "rain": [rain], "soil": [soil]})
    message = predict("--novelty", layers="row")
    assert_allclose(result("Sloth/mess")[0], [200 * 51 / 101, 200 * 26 / 101, -25, -20, -100, -200], rtol=1e-6)
    assert result("Sloth/limiting")[0].tolist() == [3, 3, 0, 1, 2, 2]
    assert "66.7% of cells are novel" in message and "most often in soil" in message
    with rasterio.open(tmp_path / "maps/Sloth/limiting.tif") as limiting:
        assert limiting.tags()["code_1"] == "rain"


def test_an_unseen_class_has_no_effect_and_one_warning(predict, save, result):
    soil = NOW["soil"].copy()
    soil[15, 15] = 3
    message = predict("--scenario", f"new={save('new', {'soil': soil})}", models=[model_of(), model_of("Tapir")])
    assert message.count("Scenario new: soil has classes not seen in training (3)") == 1
    assert result("Sloth/new/suitability")[15, 15] == pytest.approx(cloglog_of(NOW | {"soil": soil * 0})[15, 15])


def test_exdet_is_mapped_beside_mess(predict, result):
    trained = {"heat": TRAINED["heat"], "rain": 300 + 150 * np.sin(np.arange(101)) + 2 * (TRAINED["heat"] - 10)}
    predict("--novelty", models=[replace(model_of(), covariation=Covariation.of(model_of().variables[:2], trained))])
    points, cells = np.column_stack(list(trained.values())), np.dstack([NOW["heat"], NOW["rain"]])
    inverse = np.linalg.inv(np.cov(points.T))
    most, expected = (
        np.einsum("...i,ij,...j", x, inverse, x) for x in (points - points.mean(0), cells - points.mean(0))
    )
    assert_allclose(result("Sloth/exdet"), expected / most.max() + 0 * NOW["soil"], rtol=1e-5)


def test_a_model_without_what_exdet_needs_gets_mess_and_a_note(predict, tmp_path):
    assert "MESS but no ExDet for Sloth" in predict("--novelty")
    assert {path.stem for path in tmp_path.glob("maps/*/*.tif")} == {"suitability", "mess", "limiting"}
