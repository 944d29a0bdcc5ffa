"""`--survey` from the command line and from Python, on simulated species."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest
import rasterio

import maxent_sdm
from maxent_sdm.layers.geotiff import MapFile
from maxent_sdm.layers.stack import open_layers
from maxent_sdm.projection.richness import add_maps
from tests.support.pages import Page
from tests.support.surveys import survey, true_probability
from tests.support.tables import COLUMNS, NORTH, ROWS, save, save_layer, scattered
from tests.support.training import frame, write_tables

LEAN = ("--cv", "none", "--no-report", "--jobs", 1)


def raster(path):
    with rasterio.open(path) as source:
        return source.read(1, masked=True).astype(float).filled(np.nan)


def tags(path):
    with rasterio.open(path) as source:
        return source.tags()


def summary(run):
    return pd.read_csv(run / "summary.csv", index_col="species")


def same(first, second):
    np.testing.assert_allclose(first, second, rtol=1e-5, atol=1e-7)


@pytest.fixture(scope="module")
def study(sdm, layers, tmp_path_factory):
    """`east` and `south` have records and a survey, `unseen` was never found, `missed` was not surveyed, and `scarce`
    has one record."""
    folder, sites, random = tmp_path_factory.mktemp("study"), scattered(580), np.random.default_rng(0)
    chance = {"east": sites.across / 35, "south": sites.down / 30, "scarce": sites.down / 40, "unseen": 0 * sites.down}
    sites = sites.assign(**{name: (random.random(580) < each) * 1 for name, each in chance.items()})
    seen = sites[400:]
    records = {"east": seen[seen.east == 1], "south": seen[seen.south == 1], "scarce": seen[:1]}
    records |= {"unseen": seen[seen.across < 6], "missed": seen[seen.down < 6]}
    table = pd.concat(each[["lon", "lat"]].assign(species=name) for name, each in records.items())
    save(folder / "records.csv", table)
    save(folder / "survey.csv", sites[:250].drop(columns=["across", "down"]))
    save(folder / "others.csv", sites[250:400])
    save(folder / "all.csv", sites)
    return folder


@pytest.fixture(scope="module")
def fit(sdm, study, layers):
    def run(output, *options, survey=study / "survey.csv", exits=0):
        inputs = ["--occurrences", study / "records.csv", "--layers", layers, "--features", "lq", "--jobs", 1]
        return sdm("fit", *inputs, *["--survey", survey] * bool(survey), *options, "--output", output, exits=exits)

    return run


@pytest.fixture(scope="module")
def run(fit, study):
    (study / "told.txt").write_text(fit(study / "run", "--replicates", 2, "--figure-format", "svg").stderr)
    return study / "run"


def test_expected_richness_adds_the_surveyed_species_and_names_the_rest(run, study):
    counted = ["east", "scarce", "south", "unseen"]
    same(raster(run / "expected_richness.tif"), sum(raster(run / name / "probability.tif") for name in counted))
    found = tags(run / "expected_richness.tif")
    assert (found["species"], found["left_out"]) == ("; ".join(counted), "missed")
    assert "(missed). Such a species gets no probability" in " ".join((study / "told.txt").read_text().split())
    assert not (run / "missed/probability.tif").exists()


def test_the_map_is_near_the_truth(run):
    assert np.nanmean(np.abs(raster(run / "east/probability.tif") - np.arange(COLUMNS) / 35)) < 0.07


def test_an_unsurveyed_species_is_fitted_as_without_the_survey(run, fit, tmp_path):
    fit(tmp_path / "plain", "--species", "missed", "--no-report", survey=None)
    np.testing.assert_array_equal(*(raster(each / "missed/suitability.tif") for each in (run, tmp_path / "plain")))
    assert summary(run).cv_auc["missed"] == summary(tmp_path / "plain").cv_auc["missed"]


def test_a_species_that_was_never_found_gets_a_warning_and_low_probabilities(run):
    assert "one-sided-survey" in summary(run).concerns["unseen"]
    assert (
        0 < np.nanmin(raster(run / "unseen/probability.tif")) < np.nanmax(raster(run / "unseen/probability.tif")) < 0.1
    )


def test_the_report_shows_what_the_survey_added(run):
    page, row = Page(run / "east/report.html").check(), summary(run).loc["east"]
    assert page.row("Records and survey")[1:] == [f"{row.cv_survey_auc:.3f}", f"{row.cv_survey_log_loss:.3f}"]
    assert page.row("Prevalence alone: one probability for all sites")[2] == f"{row.cv_prevalence_log_loss:.3f}"
    assert "Predicted probability" in page.labels("Calibration at held-out survey sites")
    assert f"survey of 250 sites ({row.survey_presences:.0f} presences)" in page.methods
    assert "250 sites" in page.row("Absence data")[1]
    assert "presence-absence" not in Page(run / "missed/report.html").check().methods
    alone = Page(run / "scarce/report.html").check()
    assert "by regression" in alone.methods and "entropy" not in alone.methods


def test_a_survey_alone_takes_its_species_from_its_columns(sdm, study, layers, tmp_path):
    inputs = ["--survey", study / "others.csv", "--layers", layers, "--jobs", 1, "--figure-format", "svg"]
    done = sdm("fit", *inputs, "--scale", "probability", "--output", tmp_path)
    rows = summary(tmp_path)
    assert list(rows.index) == ["east", "scarce", "south", "unseen"]
    assert rows.cv_survey_log_loss["east"] < rows.cv_prevalence_log_loss["east"] - 0.05
    assert pd.isna(rows.concerns["east"])
    assert rows.concerns["unseen"] == "one-sided-survey"
    assert "could not be made" not in done.stderr
    assert "never found it" in Page(tmp_path / "unseen/report.html").check().text
    same(raster(tmp_path / "east/suitability.tif"), raster(tmp_path / "east/probability.tif"))


def test_a_survey_whose_species_column_is_blank_is_told_so(sdm, study, layers, tmp_path):
    pd.read_csv(study / "others.csv").assign(species="").to_csv(tmp_path / "blank.csv", index=False)
    done = sdm("fit", "--survey", tmp_path / "blank.csv", "--layers", layers, "--output", tmp_path / "run", exits=2)
    assert "'species' is blank in every row" in done.stderr


def test_a_survey_alone_extrapolates_beyond_its_sites(sdm, study, layers, tmp_path):
    west = save(tmp_path / "west.csv", pd.read_csv(study / "all.csv").query("across < 15"))
    sdm("fit", "--survey", west, "--layers", layers, "--species", "east", *LEAN, "--output", tmp_path / "run")
    assert "extrapolates" in summary(tmp_path / "run").concerns["east"]


def test_a_long_survey_gives_the_same_map_and_its_rows_are_accounted_for(run, fit, study, tmp_path):
    long = pd.read_csv(study / "survey.csv").melt(["lon", "lat"], var_name="species", value_name="present")
    good = {"lon": -60.5, "lat": 0.5, "species": "east", "present": 1, "year": 2020}
    faults = {"off-grid": {"lon": 10}, "outside-years": {"year": 1950}, "not-surveyed": {"present": None}}
    faults |= {"no-coordinates": {"lat": None}, "no-data": {"lon": -40.5}}
    table = pd.concat([long.assign(year=2020), pd.DataFrame([good | each for each in faults.values()])])
    records = save(tmp_path / "records.csv", pd.read_csv(study / "records.csv").assign(year=2020))
    options = ["--occurrences", records, "--years", "2000-", "--species", "east", *LEAN]
    fit(tmp_path / "run", *options, survey=save(tmp_path / "long.csv", table))
    same(raster(tmp_path / "run/east/probability.tif"), raster(run / "east/probability.tif"))
    assert pd.read_csv(tmp_path / "run/survey_rows.csv").status[-5:].tolist() == list(faults)


def test_records_that_repeat_the_survey_count_once(fit, study, tmp_path):
    sites = pd.read_csv(study / "survey.csv")
    twice = save(tmp_path / "twice.csv", sites[sites.east == 1][["lon", "lat"]].assign(species="east"))
    assert "counts once" in " ".join(fit(tmp_path / "run", "--occurrences", twice, *LEAN).stderr.split())
    assert "counts once" not in " ".join((study / "told.txt").read_text().split())


def test_a_resumed_run_makes_the_same_richness(run, fit, tmp_path):
    fit(tmp_path / "run", *LEAN, "--buffer", 900)
    before = raster(tmp_path / "run/expected_richness.tif")
    shutil.rmtree(tmp_path / "run/south")
    for lost in ("expected_richness.tif", "summary.csv", "east/probability.tif"):
        (tmp_path / "run" / lost).unlink()
    fit(tmp_path / "run", *LEAN, "--buffer", 900, "--resume")
    np.testing.assert_array_equal(raster(tmp_path / "run/expected_richness.tif"), before)


def test_the_training_area_is_where_the_background_was_drawn(fit, tmp_path):
    fit(tmp_path / "run", *LEAN, "--buffer", 150)
    fit(tmp_path / "records", *LEAN, "--buffer", 150, survey=None)
    east, scarce = (raster(tmp_path / f"run/{name}/training_area.tif") == 1 for name in ("east", "scarce"))
    np.testing.assert_array_equal(east, raster(tmp_path / "records/east/training_area.tif") == 1)
    assert east.sum() < scarce.sum() == np.isfinite(raster(tmp_path / "run/scarce/suitability.tif")).sum()


def test_columns_that_merge_into_one_species_are_named_as_given(sdm, study, layers, tmp_path):
    names = {"east": "Aus bus L.", "south": "Aus bus subsp. cus"}
    sites = save(tmp_path / "sites.csv", pd.read_csv(study / "survey.csv").rename(columns=names))
    told = sdm("check", "--survey", sites, "--layers", layers, "--merge-names", exits=2).stderr
    assert "'Aus bus L.' and 'Aus bus subsp. cus' name the same species" in " ".join(told.split())


def test_any_number_of_maps_can_be_added(layers, tmp_path):
    add_maps([layers / "down.tif"] * 34, MapFile(tmp_path / "sum.tif", "sum"), open_layers(layers).grid, 1)
    same(raster(tmp_path / "sum.tif"), 34 * raster(layers / "down.tif"))
    assert [path.name for path in tmp_path.iterdir()] == ["sum.tif"]


def expected_km2(path):
    edges = np.sin(np.radians(NORTH - np.arange(ROWS + 1)))
    return np.nansum(raster(path) * (6371.0**2 * np.radians(1) * -np.diff(edges))[:, None])


def test_predict_gives_probabilities_and_expected_areas_in_each_scenario(sdm, run, layers, tmp_path):
    save_layer(tmp_path / "later/across.tif", raster(layers / "across.tif") + 3)
    out, options = tmp_path / "out", ["--scenario", f"later={tmp_path / 'later'}", "--no-report"]
    assert "missed" in sdm("predict", run, "--layers", layers, *options, "--output", out).stderr
    same(raster(out / "expected_richness.tif"), raster(run / "expected_richness.tif"))
    same(raster(out / "east/later/probability.tif")[:, :-4], raster(run / "east/probability.tif")[:, 3:-1])
    same(raster(out / "expected_richness_later.tif"), sum(map(raster, out.glob("*/later/probability.tif"))))
    areas = pd.read_csv(out / "areas.csv", index_col=["species", "scenario"]).expected_km2
    for scenario, folder in (("baseline", "east"), ("later", "east/later")):
        assert areas["east", scenario] == pytest.approx(expected_km2(out / folder / "probability.tif"), rel=0.01)


def test_an_unchanged_climate_leaves_the_expected_area_unchanged(sdm, run, layers, tmp_path):
    save_layer(tmp_path / "same/across.tif", raster(layers / "across.tif"))
    options = ["--scenario", f"same={tmp_path / 'same'}", "--threshold", "p10", "--no-report"]
    limits = ["--near-records", 50, "--dispersal", 200]
    sdm("predict", run / "east", "--layers", layers, *options, *limits, "--output", tmp_path / "out")
    before, after = pd.read_csv(tmp_path / "out/areas.csv").expected_km2
    assert after == pytest.approx(before) and before < 0.9 * expected_km2(run / "east/probability.tif")
    sdm("predict", run / "east", "--layers", layers, *limits[:2], "--report", "--output", tmp_path / "no threshold")
    assert pd.read_csv(tmp_path / "no threshold/areas.csv").expected_km2.tolist() == [before]
    assert "added up within 50 km of the records" in Page(tmp_path / "no threshold/report.html").text


def test_on_the_probability_scale_a_threshold_is_a_probability(sdm, run, layers, tmp_path):
    save_layer(tmp_path / "later/across.tif", raster(layers / "across.tif") + 3)
    scenarios = save(tmp_path / "scenarios.csv", "name,path,group\na,later,2090\n")
    options = ["--scale", "probability", "--threshold", "p10", "--threshold", 0.4, "--scenarios", scenarios]
    out = tmp_path / "out"
    done = sdm("predict", run / "east", "--layers", layers, *options, "--output", out)
    assert "could not be made" not in done.stderr
    before, after = (raster(out / each / "probability.tif") for each in ("east", "east/a"))
    np.testing.assert_array_equal(raster(out / "east/range.tif") == 1, before >= 0.4)
    same(raster(out / "east/a/change.tif"), (after - before).astype("float32").round(9))
    mean = pd.read_csv(out / "area_groups.csv").mean_expected_km2
    assert mean.tolist() == pytest.approx([expected_km2(out / "east/a/probability.tif")] * 2, rel=0.01)
    thresholds = pd.read_csv(run / "east/thresholds.csv", index_col="rule")
    areas = pd.read_csv(out / "areas.csv", dtype={"threshold": str}).set_index(["scenario", "threshold"]).area_km2
    assert (areas["baseline", "p10"] > areas["baseline", "0.4"]) == (thresholds.probability["p10"] < 0.4)


def test_what_needs_a_survey_and_what_cannot_hold_one_is_refused(sdm, run, fit, layers, tmp_path):
    maps = ["--layers", layers, "--scale", "probability", "--output", tmp_path / "out"]
    assert "missed" in sdm("predict", run, *maps, exits=2).stderr
    assert "missed" in fit(tmp_path / "out", "--scale", "probability", exits=2).stderr
    assert "--survey" in fit(tmp_path / "out", "--scale", "probability", survey=None, exits=2).stderr
    assert "--survey" in sdm("export", run / "east", "--output", tmp_path / "out.lambdas", exits=2).stderr
    assert not list(tmp_path.iterdir())


def test_evaluate_scores_the_probability(sdm, run, study, layers, tmp_path):
    options = {"layers": layers, "species": ["east", "south"]}
    predicted = maxent_sdm.predict_sites(run, study / "others.csv", tmp_path / "p.csv", scale="probability", **options)
    scores = maxent_sdm.evaluate(run, study / "others.csv", report=tmp_path / "scores.html", **options).iloc[0]
    chance, found = predicted["east"], pd.read_csv(study / "others.csv").east
    assert scores.brier == pytest.approx(((chance - found) ** 2).mean())
    assert scores.bernoulli_log_loss == pytest.approx(-np.log(np.where(found, chance, 1 - chance)).mean())
    assert 0.6 < scores.calibration_slope < 1.6
    assert f"{scores.bernoulli_log_loss:.3f}" in Page(tmp_path / "scores.html").check().row("east")
    for name in ("others", "survey"):
        inputs = ("--sites", study / f"{name}.csv", "--layers", layers, "--all-sites")
        sdm("evaluate", run, *inputs, "--output", tmp_path / f"{name}.csv")
    compared = pd.read_csv(io.StringIO(sdm("compare", tmp_path / "others.csv", tmp_path / "survey.csv").stdout))
    assert {"brier", "bernoulli_log_loss", "calibration_slope"} <= set(compared.dropna(subset="p").metric)


def test_evaluate_leaves_out_the_fitted_sites(sdm, run, study, layers):
    def evaluate(name, *options, exits=0):
        done = sdm("evaluate", run / "east", "--sites", study / name, "--layers", layers, *options, exits=exits)
        return done.stdout, " ".join(done.stderr.split())

    used = 250 + pd.read_csv(study / "all.csv").east[400:].sum()  # the survey's sites, and the records
    assert f"left out: east ({used} of 580)" in evaluate("all.csv")[1]
    assert "left out" not in evaluate("others.csv")[1]
    scores, told = evaluate("all.csv", "--new-sites-only")
    sites, row = pd.read_csv(study / "all.csv"), pd.read_csv(io.StringIO(scores)).iloc[0]
    assert (row.presences, row.absences) == (sites.east[250:400].sum(), (sites.east[250:] == 0).sum())
    assert "too good" not in told
    assert "none is an independent test" in evaluate("survey.csv", "--new-sites-only", exits=2)[1]


def test_evaluate_renames_species_as_the_fit_did(sdm, study, layers, tmp_path):
    names = {"east": "Aus orientalis (L.) Mill.", "south": "Bus vetus L."}
    records = pd.read_csv(study / "records.csv").query("species in @names").replace({"species": names})
    synonyms = save(tmp_path / "synonyms.csv", "name,accepted\nBus vetus,Bus novus\n")
    inputs = ["--occurrences", save(tmp_path / "records.csv", records), "--layers", layers, "--synonyms", synonyms]
    sdm("fit", *inputs, "--merge-names", *LEAN, "--no-map", "--output", tmp_path / "run")
    sites = pd.read_csv(study / "others.csv")
    long = sites.melt(["lon", "lat"], list(names), "species", "presence").replace({"species": names})
    long.loc[:50, "species"] = "Aus orientalis"  # the model's own name, but on only some of its rows

    def evaluate(table):
        done = sdm("evaluate", tmp_path / "run", "--sites", save(tmp_path / "sites.csv", table), "--layers", layers)
        return pd.read_csv(io.StringIO(done.stdout), index_col="species").presences.to_dict()

    expected = {"Aus orientalis": sites.east.sum(), "Bus novus": sites.south.sum()}
    assert evaluate(long) == evaluate(sites.rename(columns=names)) == expected
    synonyms.unlink()
    assert evaluate(long) == {"Aus orientalis": sites.east.sum()}


def test_evaluate_sets_prevalence_and_richness_against_the_observed(run, study, layers, tmp_path):
    options, sites = {"layers": layers, "species": ["east", "south"]}, pd.read_csv(study / "others.csv")
    predicted = maxent_sdm.predict_sites(run, study / "others.csv", tmp_path / "p.csv", scale="probability", **options)
    expected, observed = predicted["east"] + predicted["south"], sites.east + sites.south
    long = save(tmp_path / "long.csv", sites.melt(["lon", "lat"], ["east", "south"], "species", "presence"))
    for table in (study / "others.csv", long):
        report = tmp_path / f"{table.stem}.html"
        scores = maxent_sdm.evaluate(run, table, report=report, **options).iloc[0]
        assert scores.predicted_prevalence == pytest.approx(predicted["east"].mean())
        assert scores.observed_prevalence == pytest.approx(sites.east.mean())
        text = " ".join(report.read_text(encoding="utf-8").split())
        assert f"expect {expected.mean():.2f} species on average, and the survey found {observed.mean():.2f}" in text
        assert f"<td>{(expected - observed).abs().mean():.2f}</td><td>{expected.corr(observed):.2f}</td>" in text


def test_comparing_runs_tests_the_survey_fold_by_fold(sdm, run, fit, study, tmp_path):
    def compared(name, *options, **inputs):
        fit(tmp_path / name, "--species", "east", "--no-report", "--no-map", *options, **inputs)
        done = sdm("compare", run, tmp_path / name, "--species", "east")
        return pd.read_csv(io.StringIO(done.stdout), index_col="metric"), " ".join(done.stderr.split())

    rows, _ = compared("smooth", "--regularization", 30)
    for metric in ("survey_auc", "survey_log_loss"):
        means = [summary(folder)[f"cv_{metric}"]["east"] for folder in (run, tmp_path / "smooth")]
        assert [rows.mean_a[metric], rows.mean_b[metric]] == pytest.approx(means, abs=1e-4)
        assert 0 < rows.p[metric] < 1 and rows.pairs[metric] > 1
    rows, told = compared("other", survey=study / "others.csv")
    assert "survey_auc" not in rows.index and "not of the survey" in told


def test_runs_with_different_references_are_still_compared_on_their_survey(sdm, fit, study, tmp_path):
    for bias in ("none", "approx-factor"):
        group = (
            ["--target-group", save(tmp_path / "group.csv", scattered(400)[["lon", "lat"]])] if bias != "none" else []
        )
        fit(tmp_path / bias, "--species", "east", "--no-report", "--no-map", "--bias", bias, *group)
    done = sdm("compare", tmp_path / "none", tmp_path / "approx-factor")
    assert list(pd.read_csv(io.StringIO(done.stdout)).metric) == ["survey_auc", "survey_log_loss"]
    assert "references" in done.stderr


def test_repeat_visits_count_as_one_site_and_plots_in_one_cell_do_not(fit, study, tmp_path):
    def fitted(name, table):
        done = fit(tmp_path / name, "--species", "east", *LEAN[:3], survey=save(tmp_path / f"{name}.csv", table))
        return raster(tmp_path / name / "east/probability.tif"), done.stderr

    sites = pd.read_csv(study / "survey.csv")[:41]
    once, _ = fitted("once", sites)
    again, told = fitted("again", pd.concat([sites] * 8))
    assert np.nanmax(np.abs(again - once)) < 0.01
    assert "counted as one site" in told and "Warning" not in told
    plots, told = fitted("plots", pd.concat(sites.assign(lon=sites.lon + step * 1e-5) for step in range(8)))
    assert np.nanmax(np.abs(plots - once)) > 0.05
    assert "counted as one site" not in told


def test_check_counts_the_survey(sdm, study, layers):
    inputs = ["--occurrences", study / "records.csv", "--survey", study / "survey.csv", "--layers", layers]
    assert "survey alone" in sdm("check", *inputs).stdout


CHAINS = {
    "debias": {"bias": "debias", "target_group": "group.csv"},
    "factor": {"bias": "factor", "target_group": "group.csv", "jackknife": True, "null_models": 2, "cv": "random"},
    "approx-factor": {"target_group": "group.csv", "buffer": 300},
    "selection": {"select": 2, "max_correlation": 0.7, "replicates": 2},
    "tuning": {"tune": True, "tune_features": "l,lq", "tune_regularization": "1,2"},
    "ensemble": {"ensemble": True, "replicates": 2, "report": True},
    "geography": {"geography": True, "report": True},
}


@pytest.mark.parametrize("options", CHAINS.values(), ids=CHAINS)
def test_it_wraps_every_fitter_on_tables(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tables(tmp_path)
    sites, elsewhere = survey(600), survey(1000)
    save(tmp_path / "survey.csv", frame(sites, alpha=sites.present * 1))
    save(tmp_path / "sites.csv", frame(elsewhere))
    tables = {"occurrences": "records.csv", "background": "background.csv", "survey": "survey.csv"}
    maxent_sdm.fit(maxent_sdm.Settings(**tables, categorical=["soil"], folds=3, **{"report": False, **options}), "run")
    row = summary(tmp_path / "run").iloc[0]
    assert (row.survey_sites, row.survey_presences) == (600, sites.present.sum())
    predicted = maxent_sdm.predict_sites("run", "sites.csv", "p.csv", scale="probability")["alpha"]
    truth = true_probability(elsewhere.values)
    assert predicted.mean() == pytest.approx(truth.mean(), abs=0.04)
    if "select" not in options:  # which may keep the records' bias in place of a true variable
        assert row.cv_survey_log_loss < row.cv_prevalence_log_loss - 0.04
        assert np.abs(predicted - truth).mean() < 0.08
    if options.get("report"):
        assert "Records and survey" in Page(tmp_path / "run/alpha/report.html").check().text
