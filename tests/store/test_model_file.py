import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maxent_sdm.analysis.analysis import analyse
from maxent_sdm.arrays import X, Y
from maxent_sdm.errors import InputError
from maxent_sdm.settings.choices import MAXENT_SCALES
from maxent_sdm.store import model_file
from maxent_sdm.store.model_file import read_model, write_model
from tests.support.analyses import options_of
from tests.support.training import training

FORMATS = Path(__file__).parents[1] / "formats"
KINDS = {
    "every feature": {"features": "lqpht", "replicates": 2, "bias": "approx-factor"},
    "ensemble": {"ensemble": True},
}
ELSEWHERE = {name: values * 1.5 for name, values in training(seed=3).background.values.items()}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder, models = tmp_path_factory.mktemp("models"), {}
    for kind, options in KINDS.items():
        model = analyse('São "x"', training(), options_of(cv="none", report=False, **options)).model
        write_model(folder / kind, model)
        models[kind] = model, folder / kind
    return models


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_comes_back_whole(saved, kind, tmp_path):
    model, path = saved[kind]
    loaded = read_model(path)
    for scale in MAXENT_SCALES:
        for clamp in (True, False):
            np.testing.assert_allclose(
                loaded.predict(ELSEWHERE, scale, clamp), model.predict(ELSEWHERE, scale, clamp), atol=1e-7
            )
    write_model(tmp_path / "again", loaded)
    assert (tmp_path / "again").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("path", sorted(FORMATS.rglob("model.json")), ids=lambda path: str(path.relative_to(FORMATS)))
def test_a_released_model_keeps_all_it_had_in_the_new_format(path, tmp_path):
    released = read_model(path)
    write_model(tmp_path / "model.json", released)
    again, stored = read_model(tmp_path / "model.json"), json.loads(path.read_bytes())
    x, y = again.training_sites.presences
    assert (x.tolist(), y.tolist()) == (stored["training_sites"]["x"], stored["training_sites"]["y"])
    values = {name: profile.sample[: len(x)] for name, profile in again.profiles.items()} | {X: x, Y: y}
    for now, then in ((again, released), (again.without_geography(), released.without_geography())):
        np.testing.assert_array_equal(now.predict(values), then.predict(values))
        assert now.thresholds == then.thresholds and len(now.replicates) == len(stored["replicates"])
    assert again.without_geography().thresholds == stored.get("geography", stored)["thresholds"]


def test_model_json_alone_gives_no_place_away_and_still_predicts(tmp_path):
    model = read_model(FORMATS / "v2/run/Simulated_species/model.json")
    write_model(tmp_path / "model.json", model)
    entries = json.loads((tmp_path / "model.json").read_text())
    assert "training_sites" not in entries and "lattice" not in str(entries)
    for name in ("training_sites.csv", "geography.json"):
        (tmp_path / name).unlink()
    with pytest.raises(InputError, match="--no-geography"):
        read_model(tmp_path / "model.json")
    alone, values = (
        read_model(tmp_path / "model.json", geography=False),
        {n: p.sample[:9] for n, p in model.profiles.items()},
    )
    np.testing.assert_array_equal(alone.predict(values), model.without_geography().predict(values))


def test_the_documented_formulas_give_the_prediction(saved):
    model, path = saved["every feature"]
    document = json.loads(path.read_text(encoding="utf-8"))
    (member,), exponent = document["members"], 0
    values = {name: np.clip(x, *member["ranges"].get(name, (-np.inf, np.inf))) for name, x in ELSEWHERE.items()}
    for term in member["terms"]:
        x, low, high = values[term["variable"]], term["low"], term["high"]
        rise = {"linear": x - low, "quadratic": x * x - low, "hinge": x - low, "reverse_hinge": high - x}
        rise["product"] = x * values[term["other"] or "heat"] - low
        steps = {"threshold": x >= low, "indicator": x == low}
        feature = steps[term["kind"]] if term["kind"] in steps else np.clip(rise[term["kind"]] / (high - low), 0, 1)
        exponent += term["weight"] * feature
    raw = np.exp(np.minimum(exponent, member["cap"]) - document["calibration"]["log_normaliser"])
    np.testing.assert_allclose(model.predict(ELSEWHERE, "raw"), raw)


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (lambda text: text[:500], "not whole JSON"),
        (lambda text: "[1, 2]", "format_version"),
        (lambda text: "[" * 100_000, "not a model"),
        (lambda text: text.replace('"format_version": 3', '"format_version": 4'), "Upgrade sdm"),
        (lambda text: text.replace('"entropy"', '"e"'), "'entropy' is missing"),
        (lambda text: text.replace('"share": 1.0', '"share": NaN'), "finite number"),
        (lambda text: text.replace('"name": "heat"', '"name": "cold"'), "uses heat"),
        (lambda text: text.replace('"share": 1.0', '"share": 1e999'), r"finite number at members\[0\]\.share"),
        (lambda text: text.replace('"weight"', '"w"', 1), r"'weight' is missing at members\[0\]\.terms\[0\]"),
        (lambda text: text.replace('"kind": "linear"', '"kind": "product"'), r"second variable at .*terms"),
    ],
)
def test_damage_is_named(saved, tmp_path, damage, named):
    (tmp_path / "model.json").write_text(
        damage(saved["every feature"][1].read_text(encoding="utf-8")), encoding="utf-8"
    )
    with pytest.raises(InputError, match=rf"model\.json.*{named}"):
        read_model(tmp_path / "model.json")


def test_an_oversized_file_is_refused_unread(saved, monkeypatch):
    monkeypatch.setattr(model_file, "LARGEST_MODEL_BYTES", 1000)
    with pytest.raises(InputError, match="over the limit"):
        read_model(saved["ensemble"][1])


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.data())
def test_any_replaced_entry_is_refused_or_still_predicts(saved, data):
    path = saved[data.draw(st.sampled_from(list(KINDS)))][1]
    entry = document = json.loads(path.read_text(encoding="utf-8"))
    while isinstance(entry, dict | list) and entry and (entry is document or data.draw(st.integers(0, 4))):
        parent, key = entry, data.draw(st.sampled_from(list(entry) if isinstance(entry, dict) else range(len(entry))))
        entry = parent[key]
    parent[key] = data.draw(st.sampled_from([None, "x", [], {}, [[1]], -1]))
    path.with_name("damaged").write_text(json.dumps(document))
    with suppress(InputError):
        assert np.isfinite(read_model(path.with_name("damaged")).predict(ELSEWHERE)).all()


def test_a_model_that_could_not_be_read_back_is_not_written(tmp_path):
    model = read_model(Path(__file__).parents[1] / "formats/v2/ensemble/model.json")
    with pytest.raises(msgspec.ValidationError):
        write_model(tmp_path / "model.json", replace(model, thresholds={"p10": float("nan")}))
    assert not list(tmp_path.iterdir())
