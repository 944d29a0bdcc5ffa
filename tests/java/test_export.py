from pathlib import Path

import numpy as np
import pytest
import rasterio

from tests.support.java_maxent import read_asc, run_jar


@pytest.fixture
def fit(sdm, layers):
    def run(*words, inputs=("--layers", "layers")):
        quick = ("--cv", "none", "--no-report", "--jobs", 1, "--categorical", "soil")
        sdm("fit", "--occurrences", "both_swd.csv", *inputs, "--output", "run", *quick, *words)

    return run


def predicted(sdm, model, output, *words):
    sdm("predict", model, "--species", "Tree frog", "--layers", "warm", "--output", output, *words)
    with rasterio.open(f"{output}/Tree_frog/suitability.tif") as dataset:
        return dataset.read(1, masked=True).filled(np.nan)


def test_an_area_weighted_model_predicts_the_same_from_its_export(sdm, fit):
    fit("--features", "lqpht")
    sdm("export", "run", "--output", "java")
    assert sorted(path.name for path in Path("java").glob("*.lambdas")) == ["Tree_frog.lambdas", "newt.lambdas"]
    np.testing.assert_allclose(predicted(sdm, "java", "a"), predicted(sdm, "run", "b"), atol=1e-7)
    assert "--overwrite" in sdm("export", "run", "--output", "java", exits=2).stderr
    sdm("export", "run", "--output", "java", "--species", "newt", "--overwrite")
    assert [path.name for path in Path("java").glob("*.lambdas")] == ["newt.lambdas"]


@pytest.mark.parametrize(("ours", "theirs"), [("--clamp", "doclamp"), ("--no-clamp", "nodoclamp")])
@pytest.mark.parametrize(("features", "marks"), [("lqp", "=^*"), ("lht", "=<'`")])
def test_the_jar_projects_an_exported_model_as_we_do(sdm, fit, ours, theirs, features, marks):
    fit("--features", features, "--regularization", 0.2)
    sdm("export", "run", "--output", "java")
    text = Path("java/Tree_frog.lambdas").read_text()
    assert all(mark in text for mark in marks)
    run_jar("Project", "java/Tree_frog.lambdas", "warm", "jar.asc", theirs)
    np.testing.assert_allclose(read_asc("jar.asc"), predicted(sdm, "run", "maps", ours), atol=1e-4)


def test_the_cap_is_dropped_only_when_asked(sdm, fit):
    fit("--bias", "approx-factor", "--target-group", "background.csv")
    assert "--drop-cap" in sdm("export", "run", "--output", "java", exits=2).stderr
    assert not Path("java").exists()
    assert "cap" in sdm("export", "run", "--output", "java", "--drop-cap").stderr
    np.testing.assert_allclose(
        predicted(sdm, "java", "a", "--no-clamp"), predicted(sdm, "run", "b", "--no-clamp"), 1e-5
    )


def test_dropping_a_cap_that_is_not_there_is_refused(sdm, fit):
    fit("--no-map")
    assert "no effect" in sdm("export", "run", "--output", "java", "--drop-cap", exits=2).stderr
    assert not Path("java").exists()


def test_an_ensemble_is_refused(sdm, fit):
    fit("--ensemble", "--species", "newt", "--no-map")
    assert "ensemble" in sdm("export", "run", "--output", "java", "--drop-cap", exits=2).stderr


@pytest.mark.parametrize(("old", "new", "cause"), [("rain2", "rain*2", "'rain*2'"), (".0\n", "x\n", "are text")])
def test_names_and_classes_that_the_format_lacks_are_refused(sdm, fit, old, new, cause):
    for path in map(Path, ("both_swd.csv", "background.csv")):
        path.write_text(path.read_text().replace(old, new))
    fit(inputs=("--background", "background.csv"))
    assert cause in sdm("export", "run", "--output", "java", exits=2).stderr


@pytest.mark.parametrize("words", [("--scale", "cumulative"), ("--threshold", "p10"), ("--novelty",)])
def test_what_a_lambdas_file_cannot_give_is_explained(sdm, maxent, words):
    model = maxent("nooutputgrids") / "Tree_frog.lambdas"
    assert ".lambdas" in sdm("predict", model, "--layers", "warm", "--output", "maps", *words, exits=2).stderr
