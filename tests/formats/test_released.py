"""What earlier releases stored, and the names that they offered. The fixtures are simulated, and never edited."""

import inspect
import json
import shutil
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest

import maxent_sdm
from maxent_sdm.cli.main import sdm as command

HERE = Path(__file__).parent


@pytest.fixture(params=sorted(HERE.glob("v[0-9]*")), ids=lambda path: path.name)
def stored(request, tmp_path):
    """A copy, with the run's absolute paths pointing into it."""
    copy = shutil.copytree(request.param, tmp_path / "stored")
    for path in (copy / "run/settings.toml", copy / "run/run.json"):
        path.write_text(path.read_text().replace(f"/data/{request.param.name}", copy.as_posix()))
    return copy


@pytest.mark.parametrize("expected", sorted(HERE.glob("v*/expected/*.csv")), ids=lambda path: path.stem)
def test_stored_models_predict_as_they_did(sdm, tmp_path, expected):
    stored, (model, scale) = expected.parents[1], expected.stem.split("-")
    sdm("predict", stored / model, "--sites", stored / "sites.csv", "--scale", scale, "--output", tmp_path / "p.csv")
    now, then = (pd.read_csv(path).iloc[:, -1] for path in (tmp_path / "p.csv", expected))
    np.testing.assert_allclose(now, then, rtol=1e-5)


def test_stored_settings_repeat_the_run_and_its_folds(sdm, stored, tmp_path):
    sdm("fit", "--config", stored / "run/settings.toml", "--output", tmp_path / "again")
    now, then = (pd.read_csv(run / "summary.csv") for run in (tmp_path / "again", stored / "run"))
    assert list(now.columns[: len(then.columns)]) == list(then.columns)
    assert now.gain[0] == pytest.approx(then.gain[0], abs=1e-6)
    assert maxent_sdm.compare(stored / "run", tmp_path / "again").pairs[0] == 3


def test_a_stored_run_can_be_resumed(sdm, stored):
    assert (
        "1 of 1" in sdm("fit", "--config", stored / "run/settings.toml", "--resume", "--output", stored / "run").stderr
    )


@pytest.mark.parametrize("stored", [HERE / "v1"], indirect=True)
@pytest.mark.parametrize(
    ("option", "value", "file"), [("report", True, "figures/correction.png"), ("null_models", 2, "null_models.csv")]
)
def test_an_interrupted_run_of_the_first_release_gets_every_file(sdm, stored, option, value, file):
    run = stored / "run"
    record = json.loads((run / "run.json").read_text())
    record["settings"][option] = value
    (run / "run.json").write_text(json.dumps(record))
    (run / "summary.csv").unlink()
    words = ["--report"] if option == "report" else ["--null-models", value]
    sdm("fit", "--config", run / "settings.toml", *words, "--jobs", 1, "--resume", "--output", run)
    assert (run / "Simulated_species" / file).is_file()


def offered_names():
    context, names = click.Context(command), set()
    for name in command.list_commands(context):
        options = (each for each in command.get_command(context, name).params if isinstance(each, click.Option))
        names |= {
            f"sdm {name}",
            *(f"sdm {name} {form}" for each in options for form in (*each.opts, *each.secondary_opts)),
        }
    for name in maxent_sdm.__all__:
        public = getattr(maxent_sdm, name)
        parameters = () if name.endswith("Error") else inspect.signature(public).parameters
        names |= {name, *(f"{name}({parameter})" for parameter in parameters)}
    return names


def test_no_released_option_or_argument_is_gone():
    released = json.loads((HERE / "released_names.json").read_text())
    assert sorted(set(released) - offered_names()) == []
