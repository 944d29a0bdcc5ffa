"""A survey gives the same scores in each of its shapes."""

import io

import numpy as np
import pandas as pd
import pytest

from maxent_sdm.store.models import load_models
from tests.support.faults import ctrl_c_at, held_open, moves_of, visible
from tests.support.tables import save, save_layers, scattered

NAMES = ["Aus bus", "Cus dus"]
SITES = scattered(280)[200:].reset_index(drop=True)  # none of them was used in training
NOISE = np.random.default_rng(1).normal(0, 5, len(SITES))
WIDE = SITES.assign(**{"Aus bus": 1 * (SITES.across + NOISE > 18), "Cus dus": 1 * (SITES.down + NOISE > 12)})
LONG = WIDE.melt(list(SITES), NAMES, "species", "presence")


@pytest.fixture
def evaluate(sdm, fitted, tmp_path):
    def run(survey, *words, model="run", exits=0):
        done = sdm("evaluate", fitted / model, "--sites", save(tmp_path / "s.csv", survey), *words, exits=exits)
        return (pd.read_csv(io.StringIO(done.stdout)) if done.stdout else None), done.stderr

    return run


def test_scores_follow_their_definitions(evaluate, fitted):
    scores, told = evaluate(WIDE)
    assert told == ""
    for row, stored in zip(scores.itertuples(), load_models(fitted / "run"), strict=True):
        raw = stored.model.predict({name: SITES[name].to_numpy(float) for name in ("across", "down")}, "raw")
        present, absent = raw[WIDE[row.species] == 1], raw[WIDE[row.species] == 0]
        assert (row.presences, row.absences) == (len(present), len(absent))
        assert row.auc == pytest.approx((np.sign(present[:, None] - absent).mean() + 1) / 2)
        assert row.log_loss == pytest.approx(-np.log(present).mean())


def spelled(no, yes):
    return WIDE.assign(**{name: np.where(WIDE[name], yes, no) for name in NAMES})


SHAPES = {
    "long": LONG,
    "long with other spellings": LONG.assign(species=LONG.species.str.upper().str.replace(" ", "_")),
    "long with predictions beside it": LONG.assign(**dict.fromkeys(NAMES, 0.25)),
    "Darwin Core": LONG.assign(presence=np.where(LONG.presence, "PRESENT", "ABSENT")).rename(
        columns={"presence": "occurrenceStatus", "species": "scientificName"}
    ),
    "R's headers": WIDE.rename(columns={"Aus bus": "Aus.bus", "Cus dus": "cus_dus"}),
    "true and false": spelled(False, True),
    "yes and no": spelled("no", "Yes"),
    "counts": spelled(0, 17),
    "semicolons": spelled(0.0, 1.0).to_csv(sep=";", decimal=",").encode("utf-16"),
    "no coordinates": WIDE.drop(columns=["lon", "lat"]),
    "title and totals": "Survey, 2020\n" + WIDE.to_csv() + "Total,1,1,900,900,40,40\n",
    "sites that were not surveyed": pd.concat([WIDE, SITES[:9]]),
    "sites without a variable": pd.concat([WIDE, WIDE[:9].assign(down=-9999)]),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_same_scores(evaluate, shape):
    pd.testing.assert_frame_equal(evaluate(SHAPES[shape])[0], evaluate(WIDE)[0])


def test_values_can_come_from_layers_or_renamed_columns(evaluate, fitted):
    scores, told = evaluate(pd.concat([WIDE.assign(across=0), WIDE[:2].assign(lon=99)]), "--layers", fitted / "env")
    pd.testing.assert_frame_equal(scores, evaluate(WIDE)[0])
    assert "2 sites left out, because the place is beyond" in told
    renamed = WIDE.rename(columns={"down": "south"})
    pd.testing.assert_frame_equal(evaluate(renamed, "--rename", "south=down")[0], scores)
    assert "needs down" in evaluate(renamed, exits=2)[1]
    assert "swapped" in evaluate(WIDE.assign(lon=WIDE.lat, lat=WIDE.lon), "--layers", fitted / "env", exits=2)[1]


def test_a_single_presence_column_needs_a_single_model(evaluate):
    survey, first = SITES.assign(Present=WIDE["Aus bus"]), evaluate(WIDE)[0][:1]
    pd.testing.assert_frame_equal(evaluate(survey, model="run/Aus_bus")[0], first)
    odd = survey.rename(columns={"Present": "in 2020"})
    pd.testing.assert_frame_equal(evaluate(odd, "--species", "aus bus", "--presence-column", "in 2020")[0], first)
    assert "--species" in evaluate(survey, exits=2)[1]


def test_species_without_a_column_are_left_out(evaluate):
    scores, told = evaluate(WIDE.drop(columns="Aus bus"))
    assert scores.species.tolist() == ["Cus dus"] and "Aus bus" in told
    for survey in (SITES, LONG.assign(species="Eus fus")):
        assert "none of the species (Aus bus and Cus dus)" in evaluate(survey, exits=2)[1]


def test_background_stands_in_for_absences(evaluate, tmp_path):
    found = WIDE["Aus bus"] == 1
    scores, told = evaluate(SITES[found], "--background", save(tmp_path / "b.csv", SITES[~found]), model="run/Aus_bus")
    columns = ["presences", "absences", "auc", "log_loss"]
    pd.testing.assert_frame_equal(scores[columns], evaluate(WIDE)[0][columns][:1])
    assert scores.brier.isna().all() and "brier" in told


@pytest.mark.parametrize("value, cause", [(0, "no presences"), (1, "no absences")])
def test_undefined_figures_are_empty_with_a_warning(evaluate, value, cause):
    scores, told = evaluate(WIDE.assign(**{"Aus bus": value}))
    assert scores.auc.isna().tolist() == [True, False]
    assert "for Aus bus: auc" in told and cause in told


@pytest.mark.parametrize(
    "survey, message",
    [
        (spelled("0", "maybe"), "is neither a presence nor an absence"),
        (spelled(0.2, 0.9), "like the predictions"),
        (WIDE.assign(aus_bus=0), "name the same species"),
        (WIDE.assign(down=None), "no site with both"),
    ],
)
def test_a_doubtful_survey_is_refused(evaluate, survey, message):
    assert message in evaluate(survey, exits=2)[1]


@pytest.mark.parametrize("model, shift", [("run", 0.5), ("soils", 0)])
def test_sites_that_were_fitted_are_left_out(evaluate, fitted, model, shift):
    def scored(shift, *words):
        trained = pd.read_csv(fitted / "r.csv")[:3].assign(lon=lambda table: table.lon + shift, **{"Aus bus": 1})
        survey = pd.concat([WIDE, trained.drop(columns="species")]).assign(soil="peat")
        scores, told = evaluate(survey, *words, model=model)
        return scores.presences[0] + scores.absences[0], told

    count, told = scored(0)
    assert count == 80 and "Aus bus (3 of 83)" in told and "Warning" not in told
    assert scored(0, "--all-sites") == (83, "")
    assert scored(0.01) == (83, "")
    assert scored(shift, "--new-sites-only")[0] == 80


def test_output_is_not_overwritten_by_accident(evaluate, tmp_path):
    output = tmp_path / "scores.csv"
    assert evaluate(WIDE, "--output", output)[0] is None
    pd.testing.assert_frame_equal(pd.read_csv(output), evaluate(WIDE)[0])
    assert "--overwrite" in evaluate(WIDE, "--output", output, exits=2)[1]
    assert "also an input" in evaluate(WIDE, "--output", tmp_path / "s.csv", "--overwrite", exits=2)[1]
    assert "no effect" in evaluate(WIDE, "--crs", "EPSG:4326", exits=2)[1]


def test_the_report_has_the_species_and_the_warnings(evaluate, tmp_path):
    evaluate(pd.concat([WIDE, WIDE[:2].assign(down=None)]).drop(columns="Cus dus"), "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "Aus bus" in page and "2 sites left out, because there is no value" in page


def test_a_long_survey_may_split_its_names_and_explain_its_codes(evaluate):
    split = LONG.assign(genus=LONG.species.str[:3], species=LONG.species.str[4:])
    pd.testing.assert_frame_equal(evaluate(split.rename(columns={"presence": "Presence (0/1)"}))[0], evaluate(LONG)[0])


@pytest.mark.parametrize("with_layers", [False, True])
@pytest.mark.parametrize("grid", [{"west": 290}, {"crs": "EPSG:3857", "west": -7.9e6, "north": 6e5, "size": 1.2e5}])
def test_shared_sites_are_noticed_in_another_coordinate_system(sdm, fitted, tmp_path, grid, with_layers):
    records = save(tmp_path / "fox.csv", scattered(40).query("across < 25 and down < 18")[:20])
    lean = ("--features", "l", "--cv", "none", "--no-report", "--output", tmp_path / "run")
    sdm("fit", "--occurrences", records, "--layers", save_layers(tmp_path / "env", **grid), *lean)
    survey = save(tmp_path / "s.csv", pd.read_csv(records).assign(fox=[0, 1] * 10))
    layers = ("--layers", fitted / "env") if with_layers else ()
    assert "used every site" in sdm("evaluate", tmp_path / "run", "--sites", survey, *layers, exits=2).stderr


def test_repeat_visits_add_no_certainty(evaluate):
    (once, _), (thrice, told) = evaluate(LONG), evaluate(pd.concat([LONG] * 3))
    np.testing.assert_allclose(thrice.auc_se, once.auc_se)
    assert told == ""


def test_a_column_that_may_hold_the_surveys_absences_is_named(evaluate, fitted):
    told = evaluate(LONG.rename(columns={"presence": "value"}), "--background", fitted / "b.csv")[1]
    assert "'value' was taken to say whether" in told and "--presence-column" in told


def test_the_table_and_the_report_are_replaced_together_or_not_at_all(evaluate, tmp_path):
    out = tmp_path / "out"
    words = ("--species", NAMES[0], "--output", out / "scores.csv", "--report", out / "page.html", "--overwrite")
    evaluate(WIDE, *words)
    new, old = visible(out), dict.fromkeys(visible(out), b"old")
    for move in moves_of(lambda: evaluate(WIDE, *words)):
        for name in old:
            (out / name).write_bytes(b"old")
        with held_open(out / "scores.csv") if move == 0 else ctrl_c_at(move):
            told = evaluate(WIDE, *words, exits=1)[1]
        if move == 0:
            assert "scores.csv: Another program" in told and "Close it" in told and visible(out) == old
        assert visible(out) in (old, new) and len(list(out.iterdir())) == 2
    assert visible(out) == new
