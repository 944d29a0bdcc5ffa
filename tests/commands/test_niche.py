import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import maxent_sdm
from benchmarks.niche import ecospat, rscript, write_study
from benchmarks.niche_studies import Design
from tests.support.pages import Page
from tests.support.rasters import placed, write_raster

OVERLAPS = ["schoener_d", "warren_i", "schoener_d_corrected", "warren_i_corrected"]
QUICK = ("--permutations", 99, "--jobs", 1, "--figure-format", "svg")


def sites(values, seed, west=1, **columns):
    x, y = np.random.default_rng(seed).uniform(0, 10, (2, len(values)))
    return pd.DataFrame(values, columns=["heat", "rain"]).assign(x=x + west, y=y + 1, **columns)


def normal(centre, count, seed, **columns):
    return sites(np.random.default_rng([seed, 1]).normal((centre, 0), 1, (count, 2)), seed, **columns)


def even(low, high, seed, count=4000, **columns):
    return sites(np.random.default_rng([seed, 1]).uniform((low, -6), (high, 6), (count, 2)), seed, **columns)


@pytest.fixture
def niche(sdm, tmp_path):
    """Runs the command on tables, and gives overlap.csv, or for a refusal the message."""

    def run(records, *options, background=None, exits=0):
        pd.concat(records).to_csv(tmp_path / "records.csv", index=False)
        if "--layers" not in options:
            pd.concat(background or [even(-6, 6, 99)]).to_csv(tmp_path / "background.csv", index=False)
            options += ("--background", tmp_path / "background.csv")
        words = ("--occurrences", tmp_path / "records.csv", "--output", tmp_path / "out", "--overwrite", *QUICK)
        run.told = sdm("niche", *words, *options, exits=exits).stderr
        return run.told if exits else pd.read_csv(tmp_path / "out/overlap.csv")

    return run


def two(first=0, second=0, column="species"):
    return [normal(first, 200, 1, **{column: "one"}), normal(second, 200, 2, **{column: "two"})]


def test_normal_niches_overlap_as_their_formulas_say(niche, tmp_path):
    row = niche([normal(-1, 3000, 1, species="one"), normal(1, 3000, 2, species="two")]).iloc[0]
    spread = np.sqrt(1 + 3000 ** (-1 / 3))  # with the kernel
    assert row.schoener_d == pytest.approx(2 * norm.cdf(-1 / spread), abs=0.02)
    assert 0 < np.exp(-0.5 / spread**2) - row.warren_i < 0.06  # I feels the tails, which the method cuts off
    assert row.equivalency_p == 0.01 and "Warning" not in niche.told
    page = Page(tmp_path / "out/report.html")
    page.check()
    assert f"Schoener's D = {row.schoener_d:.2f}), and they differ" in " ".join(page.text.split())
    assert str(tmp_path) not in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    "design", [Design(shift=1), Design(own_landscapes=True, warmer=1, shift=0.5, records=(400, 60))]
)
def test_overlaps_are_those_of_ecospat(design, tmp_path):
    if rscript() is None:
        pytest.skip("needs R with ecospat: put Rscript on the path, or name it in RSCRIPT")
    records, background = write_study(tmp_path, design)
    settings = maxent_sdm.Settings(occurrences=records, background=background, figure_format="svg")
    ours, theirs = maxent_sdm.niche(settings, tmp_path / "out", by="range").iloc[0], ecospat(records, background)
    assert ours[OVERLAPS].tolist() == pytest.approx(theirs[OVERLAPS].tolist(), abs=0.01)
    assert [ours.expansion, ours.unfilling] == pytest.approx([theirs.expansion, theirs.unfilling], abs=0.03)


def test_the_reference_comes_first_and_decides_what_is_expansion(niche):
    narrow = normal(0, 300, 1, range="narrow").assign(heat=lambda table: table.heat / 4)
    records = [narrow, normal(0, 300, 2, range="wide"), normal(3, 3, 3, range="rare"), normal(3, 2, 4, range="")]
    forth = niche(records, "--by", "range", "--reference", "Narrow").iloc[0]
    assert "Left out 5 records in no group, or in one of under 5: rare (3)." in niche.told
    back = niche(records, "--by", "range", "--reference", "wide").iloc[0]
    assert (forth.a, back.a) == ("narrow", "wide") and forth.expansion > 0.15 > 0.02 > forth.unfilling
    assert (forth.expansion, forth.equivalency_p) == (back.unfilling, back.equivalency_p)


@pytest.mark.parametrize("column", ["species", "range"])
def test_a_niche_that_its_background_cuts_short_has_not_changed(niche, column):
    records = [normal(0, 600, 1, **{column: "one"}).query("heat < 0.3"), normal(0, 300, 2, **{column: "two"})]
    own = [even(-6, 0.3, 3, **{column: "one"}), even(-6, 6, 4, **{column: "two"})]
    by = ("--by", column) if column == "range" else ()
    shared, apart = niche(records, *by).iloc[0], niche(records, *by, background=own).iloc[0]
    assert shared.equivalency_p == 0.01 and shared.expansion > 0.1
    assert apart.equivalency_p > 0.05 and apart.expansion < 0.05


def test_groups_numbered_0_and_1_are_neither_a_variable_nor_absences(niche, tmp_path):
    records = [normal(0, 50, 1, invaded=0), normal(0, 50, 2, invaded=1)]
    assert (
        len(niche(records, "--by", "invaded", background=[even(-6, 6, 3, invaded=0), even(-6, 6, 4, invaded=1)])) == 1
    )
    assert set(pd.read_csv(tmp_path / "out/axes.csv").variable) == {"heat", "rain"}


def test_groups_that_share_their_places_both_keep_them(niche):
    row = niche([normal(0, 50, 1, period=period) for period in ("old", "new", "new")], "--by", "period").iloc[0]
    assert row.schoener_d == pytest.approx(1) and "Dropped 50 records" in niche.told


def test_backgrounds_with_nothing_in_common_are_not_tested(niche, tmp_path):
    own = [even(-16, -4, 3, species="one"), even(4, 16, 4, species="two")]
    row = niche(two(-10, 10), background=own).iloc[0]
    assert row.schoener_d == 0 and row[["equivalency_p", "expansion", "unfilling"]].isna().all()
    assert "too few of their records" in Page(tmp_path / "out/report.html").text


def test_numbers_do_not_depend_on_the_order_of_rows_or_on_jobs(niche, sdm, tmp_path):
    records = [normal(0.2 * at, 40, at, species=f"s{at}") for at in range(3)]
    first = niche(records)
    again = niche([pd.concat(records)[::-1]], background=[even(-6, 6, 99)[::-1]])
    pd.testing.assert_frame_equal(first, again)
    settings = maxent_sdm.Settings(occurrences=tmp_path / "records.csv", background=tmp_path / "background.csv")
    pd.testing.assert_frame_equal(first, maxent_sdm.niche(settings, tmp_path / "two", permutations=99, jobs=2))


def test_the_page_says_when_two_axes_hold_little_and_shows_names_as_text(niche, tmp_path):
    def noisy(table):
        return table.assign(**{f"v{at}": np.random.default_rng(at).normal(size=len(table)) for at in range(4)})

    niche([noisy(table.replace("two", "=<b>two")) for table in two()], background=[noisy(even(-6, 6, 99))])
    text = Page(tmp_path / "out/report.html").text
    assert re.search(r"hold 3\d% of the variance of heat, rain, v0, v1, v2 and v3", niche.told)
    assert "The two axes hold only 3" in text and "=<b>two" in text
    assert "'=<b>two" in (tmp_path / "out/overlap.csv").read_text()


@pytest.mark.parametrize("count", [2, 3])
def test_without_coordinates_all_but_equivalency_is_given(niche, tmp_path, count):
    records = [normal(2 * at, 100, at, species=f"s{at}") for at in range(count)]
    located = niche(records)
    assert (located.equivalency_p == 0.01).all() and "not tested" not in niche.told
    *bare, background = (table.drop(columns=["x", "y"]) for table in (*records, even(-6, 6, 99)))
    rows = niche(bare, background=[background])
    assert rows.pop("equivalency_p").isna().all()
    pd.testing.assert_frame_equal(rows, located.drop(columns="equivalency_p"))
    assert "equivalency is not tested" in niche.told and not re.search("Warning|fold|model", niche.told)
    page = Page(tmp_path / "out/report.html").check()
    assert "cannot be tested without coordinates" in page.text and "dealt out" not in page.text


@pytest.mark.parametrize(
    ("records", "options", "message"),
    [
        (two()[:1], (), "needs two groups of at least 5 usable records"),
        (two(), ("--by", "rnage"), "no column 'rnage'"),
        (two(), ("--reference", "three"), "no group 'three'"),
        (two(), ("--variables", "heat"), "need two variables"),
        (two(0, 40), (), "100% of the records of two lie in conditions that its background lacks"),
        (two(), ("--buffer", 0.01), "fewer than 20 sites"),
        (two(), ("--by", "species", "--by-zones", "z.gpkg"), "Keep one of them"),
        (two(), ("--by-zones", "z.gpkg"), "z.gpkg does not exist. Check the path of the file of zones."),
        ([table.assign(era=["old", "new"] * 100) for table in two()], ("--by", "era"), "Choose one with --species"),
    ],
)
def test_what_cannot_be_compared_is_refused_with_its_cause(niche, tmp_path, records, options, message):
    assert message in niche(records, *options, exits=2)
    assert not (tmp_path / "out").exists()


@pytest.fixture
def islands(tmp_path):
    """Two regions of the same climates. People search the cold ground of the west, and the warm ground of the east."""
    random = np.random.default_rng(0)
    heat, rain = random.normal(size=(2, 100, 200))
    heat[:, 90:110] = rain[:, 90:110] = np.nan
    effort = np.exp(1.2 * heat * np.where(np.arange(200) < 100, -1, 1))
    classes = random.choice([10, 40, 20, 30], heat.shape)
    for name, values in {"env/heat": heat, "env/rain": rain, "env/soil": classes, "effort": effort}.items():
        write_raster(tmp_path / f"{name}.tif", values, transform=placed(-30, -30, 0.02))

    def draw(weights, count):
        weights = np.nan_to_num(weights).reshape(100, 2, 100)
        chances = (weights / weights.sum(axis=(0, 2), keepdims=True)).ravel() / 2
        row, column = np.divmod(random.choice(len(chances), count, p=chances), 200)
        return pd.DataFrame({"lon": -29.99 + 0.02 * column, "lat": -30.01 - 0.02 * row})

    def zone(name, west):
        ring = [(west, -33), (west + 2, -33), (west + 2, -29), (west, -29), (west, -33)]
        return {"type": "Feature", "properties": {"name": name}, "geometry": {"type": "Polygon", "coordinates": [ring]}}

    zones = {"type": "FeatureCollection", "features": [zone("west", -30), zone("east", -28)]}
    (tmp_path / "zones.geojson").write_text(json.dumps(zones))
    draw(effort, 4000).to_csv(tmp_path / "target.csv", index=False)
    records = draw(effort * np.exp(-(heat**2 + rain**2)), 700)
    return records.assign(species="Mus fictus", side=np.where(records.lon < -28, "west", "east"))


@pytest.mark.parametrize("effort", [("--bias-grid", "effort.tif"), ("--target-group", "target.csv")])
@pytest.mark.parametrize("division", [("--by-zones", "zones.geojson"), ("--by", "side", "--buffer", 20)])
def test_one_niche_under_unlike_effort_overlaps_more_once_corrected(
    niche, islands, tmp_path, monkeypatch, effort, division
):
    monkeypatch.chdir(tmp_path)
    plain = niche([islands], "--layers", "env", *division).iloc[0]
    assert "classes have no order: soil" in niche.told and "Warning" not in niche.told
    corrected = niche([islands], "--layers", "env", *division, *effort).iloc[0]
    assert plain.schoener_d < 0.65 and plain.equivalency_p == 0.01
    assert corrected.schoener_d > 0.8 and corrected.equivalency_p > 0.05
    assert corrected.schoener_d_corrected > plain.schoener_d_corrected + 0.1


def test_zones_divide_tables_as_a_column_does(niche, islands, tmp_path):
    def side(table, name):
        return table.assign(x=table.x / 6 - (30 if name == "west" else 28), y=table.y / 6 - 32, side=name)

    records = [side(normal(at, 60, at), name) for at, name in enumerate(("west", "east"))]
    own = [side(even(-6 + at, 6, 3 + at), name) for at, name in enumerate(("west", "east"))]
    by_zones = niche(records, "--by-zones", tmp_path / "zones.geojson", "--reference", "east", background=own)
    pd.testing.assert_frame_equal(by_zones, niche(records, "--by", "side", background=own))


def test_a_target_group_is_divided_by_the_nearest_background_point(niche, tmp_path):
    def searched(table, slope):
        return table[np.random.default_rng(5).random(len(table)) < 1 / (1 + np.exp(-2 * slope * table.heat))]

    records = [searched(normal(0, 500, 1, species="one"), -1), searched(normal(0, 500, 2, west=21, species="two"), 1)]
    own = [even(-6, 6, 3, species="one"), even(-6, 6, 4, west=21, species="two")]
    target = pd.concat([searched(even(-6, 6, 6), -1), searched(even(-6, 6, 7, west=21), 1)])
    target.to_csv(tmp_path / "target.csv", index=False)
    corrected = niche(records, "--target-group", tmp_path / "target.csv", background=own)
    assert corrected.schoener_d[0] > niche(records, background=own).schoener_d[0] + 0.15
    target[:50].to_csv(tmp_path / "target.csv", index=False)
    assert "too few to show where" in niche(records, "--target-group", tmp_path / "target.csv", exits=2)


def test_the_reference_may_be_named_as_in_the_file(niche):
    records = [normal(0, 30, at, species=name) for at, name in enumerate(("Aus bus L.", "Cus dus Mill."))]
    assert niche(records, "--reference", "Cus dus Mill.").a[0] == "Cus dus"


def test_one_table_of_all_sites_needs_its_column_of_presences(niche):
    sites = [
        even(-6, 6, seed, 1500, range=name).assign(sp1_here=lambda table: (table.heat.abs() < 1) * 1)
        for seed, name in enumerate(("native", "invaded"))
    ]
    assert "name it with --presence-column" in niche(sites, "--by", "range", background=sites, exits=2)
    assert niche(sites, "--by", "range", "--presence-column", "sp1_here", background=sites).schoener_d[0] > 0.8


def test_spellings_of_a_group_are_one_group(niche):
    records = [normal(0, 20, at, era=era) for at, era in enumerate(("1", "1.0", "late", "Late."))]
    assert len(niche(records, "--by", "era")) == 1 and "Left out" not in niche.told


def test_a_background_whose_column_names_other_groups_is_refused(niche):
    own = [even(-6, 6, 3, range="EU"), even(-6, 6, 4, range="US")]
    assert "names no group in 'range'" in niche(two(column="range"), "--by", "range", background=own, exits=2)
    assert len(niche(two(), "--by", "species", background=[even(-6, 6, 3, species="background")])) == 1
