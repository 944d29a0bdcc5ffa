"""The simulated data are what they claim to be."""

import numpy as np
import pandas as pd
import pytest
import rasterio
from numpy.testing import assert_allclose

from tests.support.maps import landscape
from tests.support.rasters import placed, read_raster, write_raster


@pytest.fixture(scope="module")
def made(sdm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    sdm("simulate", "--output", folder)
    return folder


def values_at(path, table):
    with rasterio.open(path) as source:
        rows, columns = rasterio.transform.rowcol(source.transform, *table.iloc[:, :2].to_numpy().T)
    return read_raster(path)[rows, columns]


def test_the_sample_data_is_the_default_simulation(made, sample_data):
    files = [path.relative_to(made) for path in made.rglob("[!.]*.*")]
    assert len(files) == 28 and sum(path.stat().st_size for path in sample_data.rglob("*.*")) < 2_000_000
    for name in files:
        if name.suffix == ".tif":
            assert_allclose(read_raster(sample_data / name), read_raster(made / name), atol=1e-5)
        elif name.suffix == ".geojson":
            assert (sample_data / name).read_text() == (made / name).read_text()
        else:
            pd.testing.assert_frame_equal(pd.read_csv(sample_data / name), pd.read_csv(made / name))


def test_the_survey_is_unbiased_and_the_records_follow_truth_times_effort(made):
    survey, records = pd.read_csv(made / "survey.csv"), pd.read_csv(made / "occurrences.csv")
    effort = read_raster(made / "effort.tif")
    assert values_at(made / "effort.tif", survey).mean() == pytest.approx(np.nanmean(effort), rel=0.15)
    for name, own in records.groupby("species"):
        truth = made / f"truth/{name.replace(' ', '_')}.tif"
        chance, found = values_at(truth, survey), survey[name]
        for part in (chance < 0.3, chance >= 0.3):
            assert found[part].mean() == pytest.approx(chance[part].mean(), abs=3.5 * 0.5 / np.sqrt(part.sum()))
        weights = read_raster(truth) * effort
        at_records = np.log(values_at(made / "effort.tif", own[["longitude", "latitude"]]))
        assert at_records.mean() == pytest.approx(np.nansum(weights * np.log(effort)) / np.nansum(weights), abs=0.35)
        assert at_records.mean() > np.nanmean(np.log(effort)) + 1


def test_the_target_group_corrects_the_sample_data(sdm, sample_data, tmp_path):
    layers, scores = ["--layers", sample_data / "layers"], {}
    fit = ["fit", *layers, "--occurrences", sample_data / "occurrences.csv", "--categorical", "soil", "--jobs", 1]
    for name, bias in (("plain", []), ("corrected", ["--group-column", "group"])):
        sdm(*fit, *bias, "--features", "lq", "--cv", "none", "--no-report", "--no-map", "--output", tmp_path / name)
        sdm(
            "evaluate",
            tmp_path / name,
            *layers,
            "--sites",
            sample_data / "survey.csv",
            "--output",
            tmp_path / f"{name}.csv",
        )
        scores[name] = pd.read_csv(tmp_path / f"{name}.csv").auc.mean()
    assert scores["corrected"] > scores["plain"] + 0.07


def test_a_real_landscape_and_another_seed(sdm, tmp_path):
    for name, values in landscape().items():
        write_raster(tmp_path / f"env/{name}.tif", values, crs="EPSG:32633", transform=placed(3e5, 5e6, 30))
    sizes = ["--species-count", 3, "--records", 40, "--survey-sites", 900]
    for seed in "01":
        sdm(
            "simulate",
            "--layers",
            tmp_path / "env",
            "--categorical",
            "soil",
            *sizes,
            "--seed",
            seed,
            "--output",
            tmp_path / seed,
        )
    first, second = (pd.read_csv(tmp_path / seed / "occurrences.csv") for seed in "01")
    assert first.species.value_counts().tolist() == [40] * 3 and not first.equals(second)
    assert np.isfinite(values_at(tmp_path / "0/effort.tif", first[["x", "y"]])).all()
    assert len(pd.read_csv(tmp_path / "0/survey.csv")) == 900 and not (tmp_path / "0/layers").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--records", 0], "--records must be"),
        (["--width", 10**6], "--width must be"),
        (["--layers", "env", "--width", 50], "no effect"),
        (["--categorical", "soil"], "Add --layers"),
    ],
)
def test_a_bad_call_writes_nothing(sdm, tmp_path, words, cause):
    assert cause in sdm("simulate", "--output", tmp_path / "sim", *words, exits=2).stderr
    assert not (tmp_path / "sim").exists()


def test_the_effort_map_is_not_written_among_the_layers(sdm, made):
    assert (
        "holds the layers" in sdm("simulate", "--layers", made / "layers", "--output", made / "layers", exits=2).stderr
    )
