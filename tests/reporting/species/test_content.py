"""What a species' page says, and the odd inputs that it must survive."""

import logging
import warnings
from dataclasses import replace

import matplotlib
import msgspec
import numpy as np
import pytest

from maxent_sdm.analysis.result import CrossValidation, FoldMembers, FoldResult, HoldOut
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.evaluation.metrics import Change
from maxent_sdm.geo.grid import Grid
from maxent_sdm.notices import Notice
from maxent_sdm.reporting.species.page import write_species_report
from maxent_sdm.reporting.surface import Surface
from tests.support.pages import Page, page_of, report_of, with_result
from tests.support.training import training

DATA = training().using(["heat", "rain"])


@pytest.mark.parametrize(("protocol", "inflated"), [("same", True), ("bootstrap", True), ("split", False)])
def test_effects_are_called_inflated_when_the_selecting_records_are_reused(protocol, inflated, tmp_path):
    page = page_of(report_of(DATA, select=1, select_protocol=protocol), tmp_path)
    assert ("likely to be inflated" in page.text) == inflated


def test_two_records_get_a_page_that_says_why_there_is_no_validation(tmp_path):
    page = page_of(report_of(training(presences=2).using(["heat"]), cv="spatial"), tmp_path)
    assert "There are no held-out scores. Validation was skipped: it needs 5 presences, and there are 2." in page.text
    assert "not validated" in page.methods


def test_a_flat_model_is_called_flat(tmp_path):
    report = report_of(DATA, regularization=1e4, bias="approx-factor", scale="raw")
    page = page_of(report, tmp_path)
    assert "rates every place the same" in page.text and "Response curves" not in page.text
    assert "by more than 0.1 over 0% of the background" in page.text and "rank correlation" not in page.text


@pytest.mark.parametrize(("scale", "label"), [("logistic", "0.8"), ("cumulative", "80"), ("raw", "0.001")])
def test_the_map_is_on_the_scale_that_was_asked_for(scale, label, tmp_path):
    page = page_of(report_of(DATA.using(["heat"]), scale=scale), tmp_path)
    assert label in page.labels("Map: alpha") and f"on the {scale} scale" in page.methods


def test_a_page_needs_no_settings(tmp_path):
    report = report_of(DATA.using(["heat"]), test=training(1).presences)
    page = page_of(with_result(report, hold_out=HoldOut(60, auc=0.8125, gain=0.25)), tmp_path, settings=None)
    assert "Test AUC 0.812" in page.text and "Test records" in page.labels("ROC curves")
    assert "sdm fit" not in page.text and not any(link.endswith(".html") for link in page.links)
    assert "charset" in page.html.split("\n")[3] and "alpha" not in "".join(page.html.split("\n")[:3])


@pytest.mark.parametrize("coordinate", [np.arange(400.0), np.full(400, np.nan), np.zeros(400)])
def test_sites_without_real_coordinates_get_no_map(coordinate, tmp_path):
    background, presences = (
        replace(each, x=coordinate[: len(each)], y=coordinate[: len(each)])
        for each in (DATA.background, DATA.presences)
    )
    page = page_of(report_of(replace(DATA.using(["heat"]), background=background, presences=presences)), tmp_path)
    assert "There is no map" in page.text and page.row("Spatial extent")[1].startswith("For the author:")


def test_users_text_stays_text_whatever_their_matplotlib_settings(tmp_path):
    name, labels = '<b>"$\\frac$"</b> 树懒%41', ("<i>", "$x^$", "_a&b", "tab\t\x01")

    def renamed(sites):
        return replace(sites, values={name: sites.values["heat"], "{{soil}}": sites.values["soil"]})

    variables = (Variable(name), Variable("{{soil}}", True, labels))
    report = report_of(TrainingData(variables, renamed(DATA.presences), renamed(DATA.background)), name)
    with warnings.catch_warnings(), matplotlib.rc_context({"text.usetex": True, "svg.image_inline": False}):
        warnings.simplefilter("error")
        write_species_report(
            replace(report, run_notices=[Notice(logging.WARNING, "<script>")]),
            tmp_path / "page.html",
            tmp_path / "figures",
        )
    page = Page(tmp_path / "page.html").check()
    assert name in page.text and "<script>" in page.text and not page.tags & {"b", "i"}
    assert name in page.labels(f"Map: {name}") and name in page.labels(f"Response to {name}")
    assert {"<i>", "$x^$", "_a&b"} <= {each.split()[0] for each in page.labels("Effect of each class of {{soil}}")}


def test_the_page_is_small_with_many_records_many_variables_and_maps_of_noise(tmp_path):
    random, names = np.random.default_rng(0), [f"variable_{number}" for number in range(70)]

    def sites(count, shift=0.0):
        values = {name: random.normal(shift, size=count) for name in names}
        return Sites(random.uniform(0, 20, count), random.uniform(0, 20, count), values, effort=np.ones(count))

    data = TrainingData(tuple(map(Variable, names)), sites(600, 0.2), sites(600))
    many = sites(100_000)
    report = report_of(data, features="l", regularization=0.01, drawn_on=data.with_presences(many))
    members = FoldMembers([*range(100_000)], many.x.tolist(), many.y.tolist(), list("01234") * 20_000)
    folds = [FoldResult(fold=name, status="scored", train_presences=1, test_presences=20_000) for name in "01234"]
    report = with_result(
        report,
        data=msgspec.structs.replace(report.result.data, records=100_000),
        responses=[msgspec.structs.replace(r, fold_min=r.cloglog, fold_max=r.cloglog) for r in report.result.responses],
        validation=CrossValidation(folds=folds, members=members),
    )
    noise = Surface(random.random((1440, 1440)), Grid(0, 20, (20 / 1440, 20 / 1440), 1440, 1440))
    page = page_of(
        report,
        tmp_path,
        figures=msgspec.structs.replace(report.figures, change=Change(0.1, 0.2, 0.3, 0.9)),
        maps=dict.fromkeys(("suitability", "suitability_sd", "disagreement", "effort", "uncorrected"), noise)
        | {"corrected": Surface(noise.values.T, noise.grid)},
        run_notices=[Notice(logging.WARNING, f"Warning {number}") for number in range(5000)],
    )
    assert sum(each.startswith("Response to") for each in page.images) == 60 and "Map: Records" in page.images
    assert (tmp_path / "page.html").stat().st_size < 2_700_000
