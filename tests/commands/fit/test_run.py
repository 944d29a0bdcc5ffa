import pandas as pd
import pytest

from maxent_sdm.data.names import folder_names
from maxent_sdm.layers.reader import StackReader
from tests.support.training import write_tables

LEAN = ("--no-report", "--jobs", 1)
SPECIES = ("alpha", "beta", "gamma")


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return write_tables(tmp_path_factory.mktemp("tables"), SPECIES, background=600)


def summary(run):
    return pd.read_csv(run / "summary.csv", index_col="species")


def test_the_run_folder_has_the_documented_files_and_columns(sdm, tables, tmp_path):
    extras = (
        "--select",
        2,
        "--tune",
        "--features",
        "lq",
        "--jackknife",
        "--null-models",
        2,
        "--replicates",
        2,
        "--folds",
        3,
    )
    sdm("fit", *tables, *LEAN, "--species", "beta", *extras, "--output", tmp_path)
    assert {path.name for path in tmp_path.glob("[!.]*")} == {
        "summary.csv",
        "records.csv",
        "settings.toml",
        "run.json",
        "beta",
    }
    names = "thresholds folds fold_members selection tuning jackknife null_models replicates training_sites"
    assert {path.stem for path in tmp_path.glob("beta/*.csv")} == set(names.split())
    released = (
        "folder,status,presences,background,bias,features,regularization,terms,gain,converged,train_auc,train_log_loss,"
        "cv_reference,cv_auc,cv_auc_sd,cv_gain,cv_log_loss,cv_boyce,cv_omission,null_p,variables"
    )
    assert summary(tmp_path)[released.split(",")].notna().all(axis=None)
    folds, row = pd.read_csv(tmp_path / "beta/folds.csv"), summary(tmp_path).loc["beta"]
    assert (row.cv_auc, row.cv_auc_sd) == pytest.approx((folds.auc.mean(), folds.auc.std()))
    members = pd.read_csv(tmp_path / "beta/fold_members.csv")
    assert members.fold.value_counts().sort_index().tolist() == folds.test_presences.tolist()
    assert set(pd.read_csv(tmp_path / "records.csv", index_col="row").species[members.row]) == {"beta"}


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--bias none --group-column g", "--group-column has no effect"),
        ("--bias approx-factor --bias-column e", "--bias-column has no effect"),
        ("--cv none --folds 5", "--folds has no effect"),
        ("--cv random --block-size 5", "--block-size has no effect"),
        ("--select-protocol same", "--select-protocol has no effect"),
        ("--background-size 10000", "--background-size has no effect"),
        ("--scale raw", "--scale has no effect"),
        ("--tune --regularization 2", "--regularization has no effect"),
        ("--ensemble --features lq", "--features has no effect"),
        ("--regularization nan", "above 0"),
        ("--features lqz", "--features"),
        ("--select 0", "--select"),
        ("--folds 1", "--folds"),
        ("--jobs 0", "--jobs"),
        ("--overwrite --resume", "only one"),
    ],
)
def test_a_bad_call_exits_2_and_writes_nothing(sdm, tables, tmp_path, options, named):
    assert named in sdm("fit", *tables, *options.split(), "--output", tmp_path / "run", exits=2).stderr
    assert not (tmp_path / "run").exists()


def test_a_buffer_that_leaves_mostly_the_species_own_sites_is_named(sdm, tables, tmp_path):
    options = (*tables, *LEAN, "--species", "alpha", "--bias", "approx-factor", "--cv", "none")
    assert "of the target-group sites within" in sdm("fit", *options, "--buffer", 30, "--output", tmp_path).stderr


def test_jobs_also_limits_the_threads_that_read_rasters(sdm, sample_data, tmp_path, monkeypatch):
    threads, start = set(), StackReader.__init__
    monkeypatch.setattr(
        StackReader,
        "__init__",
        lambda self, stack, count, *rest: threads.add(count) or start(self, stack, count, *rest),
    )
    inputs = ("--layers", sample_data / "layers", "--occurrences", sample_data / "occurrences.csv")
    sdm("fit", *inputs, *LEAN, "--features", "l", "--cv", "none", "--output", tmp_path)
    assert threads == {1}


def test_quiet_leaves_only_warnings(sdm, tables, tmp_path):
    done = sdm("fit", *tables, *LEAN, "--cv", "none", "--quiet", "--output", tmp_path)
    assert done.stdout == ""
    assert all(line.startswith("Warning: ") for line in done.stderr.splitlines())


def test_corrections_beat_the_plain_fit_on_the_sample_survey(sdm, sample_data, tmp_path):
    layers = ("--layers", sample_data / "layers")
    options = (
        *layers,
        "--occurrences",
        sample_data / "occurrences.csv",
        "--categorical",
        "soil",
        "--cv",
        "none",
        *LEAN,
    )
    methods = {"none": (), "approx-factor": (), "factor": ("--group-column", "group")}
    scores = {}
    for method, more in methods.items():
        sdm("fit", *options, "--bias", method, *more, "--output", tmp_path / method)
        sdm(
            "evaluate",
            tmp_path / method,
            *layers,
            "--sites",
            sample_data / "survey.csv",
            "--output",
            tmp_path / f"{method}.csv",
        )
        scores[method] = pd.read_csv(tmp_path / f"{method}.csv").auc.mean()
    assert min(scores["approx-factor"], scores["factor"]) > scores["none"] + 0.02
    assert len(list((tmp_path / "factor").glob("effort/*/effort.tif"))) == 2


def test_folders_keep_combining_marks():
    assert folder_names(["गौरैया"]) == {"गौरैया": "गौरैया"}
