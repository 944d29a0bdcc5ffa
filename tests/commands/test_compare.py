import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support.training import write_tables


@pytest.fixture(scope="module")
def fit(sdm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    tables = write_tables(folder, presences=100, background=800)

    def run(name, *options):
        words = [folder / word if word == "group.csv" else word for word in options]
        sdm("fit", *tables, "--no-report", "--jobs", 1, *words, "--overwrite", "--output", folder / name)
        return folder / name

    return run


def table(done):
    return pd.read_csv(io.StringIO(done.stdout), index_col="metric")


def test_runs_get_the_corrected_resampled_t_test(sdm, fit):
    plain = fit("plain", "--target-group", "group.csv", "--bias", "none", "--cv-reference", "target-group")
    corrected = fit("corrected", "--target-group", "group.csv")
    done = sdm("compare", plain, corrected)
    gaps = np.subtract(*(pd.read_csv(run / "alpha/folds.csv").gain for run in (corrected, plain)))
    t = gaps.mean() / np.sqrt((1 / 5 + 1 / 4) * gaps.var())
    assert table(done).loc["gain", ["difference", "t", "p"]].tolist() == pytest.approx(
        [gaps.mean(), t, 2 * stats.t.sf(abs(t), 4)]
    )
    assert "approximate" in done.stderr


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (("--seed", 1), "folds of alpha"),
        (("--folds", 4), "folds of alpha"),
        (("--target-group", "group.csv"), "--cv-reference target-group"),
        (("--cv", "none"), "no folds"),
    ],
)
def test_runs_that_cannot_be_paired_are_refused(sdm, fit, options, named):
    assert named in sdm("compare", fit("a"), fit("b", *options), exits=2).stderr


def test_different_estimates_of_effort_are_different_references(sdm, fit):
    runs = [fit(name, "--bias", "factor", "--target-group", "group.csv", "--features", name) for name in ("l", "h")]
    assert "different sites or weights" in sdm("compare", *runs, exits=2).stderr


def test_evaluations_are_paired_by_species_name(sdm, tmp_path):
    first = pd.DataFrame(
        {"species": ["A a", "B b", "C c", "D d"], "auc": [0.7, 0.8, 0.6, 0.9], "tss": [0.1, None, 0.3, 0.2]}
    )
    second = pd.DataFrame(
        {"species": ["c_c", "B b", "A a", "E e"], "auc": [0.65, 0.81, 0.73, 0.5], "tss": [0.5, 0.1, 0.2, 0]}
    )
    first.to_csv(tmp_path / "a.csv", index=False)
    second.to_csv(tmp_path / "b.csv", index=False, sep=";", decimal=",")
    done = sdm("compare", tmp_path / "a.csv", tmp_path / "b.csv")
    expected = stats.ttest_rel([0.73, 0.81, 0.65], [0.7, 0.8, 0.6])
    assert table(done).loc["auc", ["t", "p"]].tolist() == pytest.approx([expected.statistic, expected.pvalue])
    assert table(done).pairs.to_dict() == {"auc": 3, "tss": 2}
    assert "D d, E e" in done.stderr


def test_selection_bias_writes_its_tables_and_report(sdm, tmp_path):
    options = (*write_tables(tmp_path), "--features", "lq", "--repeats", 3, "--jobs", 1, "--output", tmp_path / "out")
    assert "--select" in sdm("selection-bias", *options, exits=2).stderr
    assert "keeps all 4" in sdm("selection-bias", *options, "--select", 4, exits=2).stderr
    sdm("selection-bias", *options, "--select", 2)
    assert pd.read_csv(tmp_path / "out/protocols.csv").protocol.tolist() == ["M1", "M2", "M3", "M4"]
    variables = pd.read_csv(tmp_path / "out/bias.csv", index_col="variable")
    assert variables.times_selected.sum() == 3 * 2 * 2
    assert variables.selected_share["rain"] > variables.selected_share["noise"]
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "M4" in page and "three parts at random" in page
    assert "sdm selection-bias --repeats 3 --config" in (tmp_path / "out/settings.toml").read_text()
