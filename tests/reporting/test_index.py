"""The index puts only comparable scores in one table."""

import pytest

from maxent_sdm.analysis.result import DataSummary
from maxent_sdm.reporting.index import Scoring, by_scoring
from maxent_sdm.settings.settings import Settings
from tests.support.analyses import result_with
from tests.support.pages import Page

GROUPS = {"wren": "birds", "owl": "birds", "oak": "trees"}


def result(species, block_km=50.0, auc=0.7, survey_sites=None):
    data = DataSummary(records=20, survey_sites=survey_sites)
    return result_with(species, auc=auc, block_km=block_km, group=GROUPS.get(species), data=data).brief()


def tables(results, **options):
    found = by_scoring(results, Settings(occurrences="records.csv", layers=["env"], **options))
    return {scoring: [row.species for row in rows] for scoring, rows in found.items()}


@pytest.mark.parametrize(("reference", "apart"), [("target-group", True), ("effort", True), ("uniform", False)])
def test_groups_are_apart_when_each_was_scored_against_its_own_sites(reference, apart):
    found = tables([result(name) for name in GROUPS], group_column="group", cv_reference=reference)
    assert list(found.values()) == ([["wren", "owl"], ["oak"]] if apart else [["wren", "owl", "oak"]])


def test_surveys_and_folds_that_could_not_be_spatial_are_apart():
    results = [result("a"), result("b", None), result("c", survey_sites=40), result("d", None, auc=None)]
    assert tables(results) == {Scoring(): ["a", "d"], Scoring(random_folds=True): ["b"], Scoring(on_survey=True): ["c"]}
    assert tables([result("a", None), result("b", None)], cv="random") == {Scoring(): ["a", "b"]}


def test_the_index_shows_the_map_of_the_species_first_screen_and_no_training_score(run, species_folder):
    index, page = Page(run / "report.html").check(), Page(species_folder / "report.html")
    assert index.sources == page.sources[:1] and "raining" not in " ".join(index.rows[0])
