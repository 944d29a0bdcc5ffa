"""The jar's own runs on Bradypus. Its models are used, so that only what follows the fit is compared."""

import gzip
import shlex

import numpy as np
import pytest

from maxent_sdm.data.sites import TrainingData
from maxent_sdm.evaluation.effects import percentages
from maxent_sdm.evaluation.metrics import auc
from maxent_sdm.fitting.bias import SampleSpace
from maxent_sdm.java.arguments import parse_arguments
from maxent_sdm.java.draws import JavaRandom, Split
from maxent_sdm.java.fitting import auc_drops, predictor_for
from maxent_sdm.java.inputs import projection_targets, read_inputs
from maxent_sdm.java.outputs import Layout
from maxent_sdm.java.predictions import Request
from maxent_sdm.java.scores import Scored
from maxent_sdm.java.tables import rule_columns
from maxent_sdm.store.lambdas import lambdas_text, read_lambdas
from tests.support.java_maxent import QUICK, read_asc, read_rows, results

SPECIES = "Bradypus_variegatus"


@pytest.fixture(scope="module")
def unpacked(shared, tmp_path_factory):
    root, reference = tmp_path_factory.mktemp("reference"), shared / "maxent" / "reference"
    for source in (reference / "inputs").rglob("*.*"):
        target = root / str(source.relative_to(reference)).removesuffix(".gz")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(gzip.decompress(source.read_bytes()) if source.suffix == ".gz" else source.read_bytes())
    return root


@pytest.fixture
def run(shared, unpacked, monkeypatch, request):
    monkeypatch.chdir(unpacked)
    (folder,) = (shared / "maxent" / "reference").glob(f"{request.param}_*")
    return folder, shlex.split((folder / "command.txt").read_text().split("density.MaxEnt")[1])


def scored_run(folder, words):
    flags = parse_arguments(words).flags
    inputs = read_inputs(flags, JavaRandom(0))
    data = TrainingData(inputs.variables, inputs.samples[SPECIES], inputs.background)
    space = SampleSpace.of(data.background, data.presences).sites
    model = read_lambdas(folder / f"{SPECIES}.lambdas")
    return flags, inputs, data, space, Scored(model, space, Split(SPECIES, SPECIES, data.presences, None), flags)


@pytest.mark.parametrize("run", "abef", indirect=True)
def test_thresholds_and_permutation_importance_are_the_jars(run):
    flags, _, data, _, scored = scored_run(*run)
    ours = rule_columns(scored.omission.thresholds(flags), flags) | {"Training AUC": auc(scored.train, scored.space)}
    ours |= {f"{name} permutation importance": x for name, x in percentages(auc_drops(scored.model, data)).items()}
    java = results(run[0])[SPECIES]
    assert len(ours) >= 45
    assert ours == pytest.approx({name: java[name] for name in ours}, abs=4e-4)  # one background point


@pytest.mark.parametrize("run", "f", indirect=True)
def test_the_grids_are_the_jars(run, tmp_path):
    flags, inputs, _, space, scored = scored_run(*run)
    layout = Layout(flags, inputs.variables, [inputs.training, *projection_targets(inputs.variables, flags)])
    for target in layout.targets:
        request = Request(predictor_for(scored, space, flags), SPECIES, SPECIES + target.label, layout.endings(target))
        target.write([request], tmp_path, flags)
    grids = sorted(run[0].glob("*.asc.gz"))
    assert [grid.stem for grid in grids] == sorted(path.name for path in tmp_path.glob("*.asc"))
    for grid in grids:
        np.testing.assert_allclose(read_asc(tmp_path / grid.stem), read_asc(grid), rtol=2e-5, atol=1e-6)
        ours, java = (tmp_path / grid.stem).read_bytes(), gzip.decompress(grid.read_bytes())
        assert ours.splitlines()[:6] == java.splitlines()[:6]


@pytest.mark.parametrize("run", "bcf", indirect=True)
def test_feature_lines_are_rewritten_letter_for_letter(run):
    path = run[0] / f"{SPECIES}.lambdas"
    assert sorted(lambdas_text(read_lambdas(path)).splitlines()[:-4]) == sorted(path.read_text().splitlines()[:-4])


@pytest.mark.parametrize("run", "acde", indirect=True)
def test_a_refit_agrees_with_the_converged_jar(sdm, run, tmp_path):
    sdm("maxent", *run[1], *QUICK, "-o", tmp_path)
    ours, java = (results(folder)[SPECIES] for folder in (tmp_path, run[0]))
    assert list(ours) == list(java)
    for name in ("#Training samples", "#Background points", "Regularized training gain", "Training AUC", "Entropy"):
        assert ours[name] == pytest.approx(java[name], abs=2e-4)
    mine, theirs = (read_rows(folder / f"{SPECIES}_samplePredictions.csv") for folder in (tmp_path, run[0]))
    for one, other in zip(mine, theirs, strict=True):
        assert list(one.items())[:3] == list(other.items())[:3]
        assert float(one["Cloglog prediction"]) == pytest.approx(float(other["Cloglog prediction"]), abs=1e-3)
