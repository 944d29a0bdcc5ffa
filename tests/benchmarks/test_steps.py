"""The steps that run `sdm`, and the arithmetic on their tables."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.reproduce import nceas, protocols, surveys
from benchmarks.reproduce.__main__ import main
from benchmarks.reproduce.concerns import by_concern


def test_a_region_is_scored_on_the_species_of_all_its_surveys(tmp_path):
    sites = pd.DataFrame({"x": np.arange(40), "y": 0, "warmth": np.arange(40) / 4})
    sites.to_csv(tmp_path / "background.csv", index=False)
    records = [sites[:12].assign(species="cool"), sites[28:].assign(species="warm"), sites[::4].assign(species="other")]
    pd.concat(records).to_csv(tmp_path / "presences.csv", index=False)
    surveyed = sites.loc[[5, 15, 25, 35]]
    surveyed.assign(cool=[1, 1, 0, 0]).to_csv(tmp_path / "survey_a.csv", index=False)
    surveyed.assign(warm=[0, 1, 0, 1]).to_csv(tmp_path / "survey_b.csv", index=False)
    scores = nceas.survey_scores(nceas.Region(tmp_path), "--features", "linear")
    assert scores.set_index("species").auc.to_dict() == {"cool": 1, "warm": 0.75}


def test_regions_count_equally_and_species_are_paired_by_name():
    scores = pd.DataFrame(
        {
            "region": list("aaabb") * 2,
            "method": ["none"] * 5 + ["factor"] * 5,
            "species": [1, 2, 3, 4, 5, 3, 2, 1, 5, 4],
            "auc": [0.5, 0.6, 0.7, 0.8, 0.8, 0.73, 0.62, 0.51, 0.7, 0.9],
        }
    )
    assert nceas.region_means(scores, "auc")["mean"].tolist() == pytest.approx([0.7, 0.71])
    test = nceas.paired_tests(scores, "none", "auc").iloc[0]
    assert (test.difference, test.t, test.p) == pytest.approx((0.02, 12**0.5, 1 - (12 / 14) ** 0.5))


def test_species_are_chosen_by_their_distinct_sites_alone():
    counts = {f"s{count}": count for count in (80, 29, 30, 40, 100, 50, 60, 70, 90)}
    records = pd.DataFrame([{"species": name, "x": x, "y": 0} for name, count in counts.items() for x in range(count)])
    with_repeats = pd.concat([records, records[records.species == "s29"]])
    assert protocols.chosen_species(with_repeats).to_dict() == {"s50": 50, "s70": 70, "s90": 90}


def test_the_tally_tells_significant_wins_from_losses():
    tests = pd.DataFrame({"difference": [0.1, 0.2, 0.3, -0.2], "p": [0.01, 0.04, 0.5, 0.01]})
    row = protocols.tally(tests.assign(metric="auc", first="M1", second="M2")).iloc[0]
    assert (row.species, row.second_higher, row.significantly_higher, row.significantly_lower) == (4, 3, 2, 1)


def test_inflation_weights_each_variable_by_how_often_it_was_selected():
    effects = {"times_selected": [3, 1, 0], "effect_reused": [2, 4, np.nan], "effect_fresh": [1, 5, np.nan]}
    assert protocols.inflation(pd.DataFrame(effects).assign(species="s")).to_dict() == {"s": 10 / 8}


def test_missing_data_is_named_before_any_work(tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        main([str(tmp_path), "--output", str(tmp_path / "results")])
    assert str(tmp_path / "nceas" / "awt" / "presences.csv") in capsys.readouterr().err
    assert not (tmp_path / "results").exists()


def test_species_without_concerns_are_counted_as_such():
    scores = pd.DataFrame({"concerns": [None, "no-skill", "no-skill;grid-edge"], "auc": [0.9, 0.5, 0.6]})
    table = by_concern(scores).set_index("concern")
    assert list(table.index) == ["grid-edge", "no-skill", "any"]
    assert list(table.loc["any"]) == pytest.approx([2, 1, 0.55, 0.9])


def test_the_halves_of_a_survey_share_no_site_and_swap():
    survey = pd.DataFrame({"x": np.arange(64) // 8, "y": np.arange(64) % 8})
    (some, test), (_, other_test) = surveys.halves(survey, 0, 10), surveys.halves(survey, 1, 10)
    assert len(some) == 10 and set(some.index) <= set(other_test.index)
    assert sorted([*test.index, *other_test.index]) == list(range(64))
    assert ((test.x // 2 + test.y // 2) % 2 == 1).all()
