import doctest
import inspect
import subprocess
import sys

import click
import pandas as pd
import pytest

import maxent_sdm
from maxent_sdm import InputError, Settings, api
from maxent_sdm.cli.main import sdm as command


def test_every_job_from_python(tmp_path):
    data = tmp_path / "data"
    maxent_sdm.simulate(data, seed=1)
    options = {
        "occurrences": data / "occurrences.csv",
        "layers": data / "layers",
        "categorical": "soil",
        "report": False,
    }
    options |= {"species": pd.read_csv(data / "occurrences.csv").species[0], "background_size": 2000, "map": False}
    assert len(maxent_sdm.check(Settings(**options))) == 1
    for features in ("l", "lq"):
        summary = maxent_sdm.fit(Settings(**options, features=features), tmp_path / features)
    pd.testing.assert_frame_equal(
        summary.replace("", None).dropna(axis=1),
        pd.read_csv(tmp_path / "lq/summary.csv").dropna(axis=1),
        check_dtype=False,
    )
    assert maxent_sdm.compare(tmp_path / "l", tmp_path / "lq").set_index("metric").mean_b["auc"] == pytest.approx(
        summary.cv_auc[0]
    )
    scores = maxent_sdm.evaluate(tmp_path / "lq", data / "survey.csv", layers=data / "layers", crs=4326, species=None)
    assert scores.presences[0] == pd.read_csv(data / "survey.csv")[options["species"]].sum()
    maps = maxent_sdm.predict_maps(
        tmp_path / "lq", data / "layers", tmp_path / "maps", scenarios={2050: data / "warmer"}, report=False
    )
    assert sorted(maps["map"]) == ["change", "suitability", "suitability"]
    assert all(path.is_file() for path in [*maps.path, *maxent_sdm.export(tmp_path / "lq", tmp_path / "java")])
    protocols = maxent_sdm.selection_bias(Settings(**options, features="l", select=2), tmp_path / "bias", repeats=2)
    assert protocols.protocol.tolist() == ["M1", "M2", "M3", "M4"]


FUNCTIONS = [each for each in vars(api).values() if inspect.isfunction(each) and each.__name__ in maxent_sdm.__all__]
FUNCTIONS = [each for each in FUNCTIONS if each.__module__ == api.__name__]


def test_the_docstrings_examples_run(tmp_path, sample_data, monkeypatch):
    (tmp_path / "sample_data").symlink_to(sample_data)
    monkeypatch.chdir(tmp_path)
    names, runner = dict(vars(api)), doctest.DocTestRunner()
    for public in (Settings, *FUNCTIONS):
        examples = doctest.DocTestParser().get_doctest(public.__doc__, names, public.__name__, None, None)
        failed, attempted = runner.run(examples, clear_globs=False)
        assert attempted and not failed, public.__name__
        names = examples.globs


@pytest.mark.parametrize("public", [Settings, *FUNCTIONS], ids=lambda public: public.__name__)
def test_every_parameter_is_documented(public):
    assert [name for name in inspect.signature(public).parameters if f"{name}: " not in public.__doc__] == []


@pytest.mark.parametrize(
    "name", ["check", "fit", "predict", "evaluate", "compare", "selection-bias", "simulate", "export"]
)
def test_the_functions_take_every_option_of_their_command(name):
    functions = [each for each in FUNCTIONS if each.__name__.startswith(name.replace("-", "_"))]
    taken = {parameter for each in functions for parameter in inspect.signature(each).parameters}
    if "settings" in taken:
        taken |= set(inspect.signature(Settings).parameters)
    offered = {each.name for each in command.get_command(click.Context(command), name).params if each.expose_value}
    assert offered - taken <= {"quiet", "verbose", "config"}


def test_an_idle_option_is_an_error_here_too(tmp_path):
    with pytest.raises(InputError, match="--bias-grid has no effect"):
        maxent_sdm.fit(Settings(occurrences="a.csv", layers="env", bias="none", bias_grid="effort.tif"), tmp_path)


@pytest.mark.parametrize("words", [["--help"], ["fit", "--help"], ["predict", "--help"]])
def test_help_imports_nothing_heavy(words):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "maxent_sdm", *words], capture_output=True, text=True, check=True
    )
    assert "click" in done.stderr
    assert "numpy" not in done.stderr


def test_two_mappings_of_scenarios_are_refused(tmp_path):
    with pytest.raises(maxent_sdm.InputError, match="Give them all in scenarios"):
        maxent_sdm.predict_maps("run", "env", tmp_path, scenarios={"a": "a"}, scenario={"b": "b"})


def test_without_scikit_learn_only_the_estimator_is_missing_and_says_how_to_get_it():
    code = "import sys; sys.modules['sklearn'] = None; import maxent_sdm as m; help(m); m.fit; m.MaxentEstimator"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "selection_bias" in done.stdout and "pip install scikit-learn" in done.stderr.splitlines()[-1]
