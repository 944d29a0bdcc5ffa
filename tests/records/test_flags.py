"""Errors of each kind are planted in clean, simulated records."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from maxent_sdm import notices
from maxent_sdm.errors import InputError
from maxent_sdm.geo import borders
from maxent_sdm.records.frame import transformed
from maxent_sdm.records.rules import FLAGS
from maxent_sdm.settings import choices
from maxent_sdm.settings.settings import Settings
from maxent_sdm.study.study import prepare
from tests.support.tables import COLUMNS, ROWS, prepared, save, save_layer, scattered, statuses

# A country's code and name, the middle of a range in it, its capital, and a place well inside another country.
COUNTRIES = [
    ("BR", "Brasil", (-49, -12), (-47.92, -15.78), (-65, -30)),
    ("AU", "australia", (140, -27), (149.13, -35.28), (103, 17)),
    ("US", "United States of America", (-101, 41), (-77.04, 38.9), (-105, 56)),
    ("MG", "Madagascar", (46.5, -21), (47.53, -18.91), (27, -13)),
    ("MN", "Mongolie", (103, 46), (106.88, 47.91), (110, 30)),
    ("FI", "Finland", (26, 63.5), (24.94, 60.17), (50, 57)),
]
MARKS = {
    "fossil": [("basisOfRecord", "FOSSIL_SPECIMEN"), ("isfossil", "1")],
    "captive": [("basisOfRecord", "LivingSpecimen"), ("establishmentMeans", "MANAGED"), ("EXOTIC CODE", "X")],
    "rejected": [("manually-marked-outlier", "true"), ("identificationVerificationStatus", "incorrect")],
    "obscured": [("coordinates_obscured", "true")],
    "imprecise": [("coordinateUncertaintyInMeters", "150000")],
    "unverified": [("quality_grade", "needs_id"), ("APPROVED", "0")],
    "not-a-species": [("taxonRank", "GENUS"), ("species", "Mus sp."), ("species", "Mus fictus x alter")],
}


def flags_of(study):
    masks = {flag: study.records.flagged(flag) for flag in FLAGS}
    return [{flag for flag, mask in masks.items() if mask[row]} for row in range(len(study.records))]


def flags_in(tmp_path, text, **options):
    return flags_of(prepared(save(tmp_path / "r.csv", text), **options)[0])


def species_with_errors(random, name):
    code, country, middle, capital, abroad = COUNTRIES[random.integers(len(COUNTRIES))]
    points = random.normal(middle, random.uniform(0.3, 3, 2), (random.integers(60, 400), 2)).round(4)
    points = points[borders.inside(borders.shapes()[code], *points.T)]
    stated = {"countryCode": code} if random.random() < 0.5 else {"country": country}
    rows = [{"species": name, "lon": x, "lat": y, "planted": "", **stated} for x, y in points]

    def plant(flag, change):
        row = rows[random.integers(len(points))]
        rows.append(row | dict(zip(("lon", "lat"), change(row["lon"], row["lat"]), strict=True)) | {"planted": flag})

    for change in (lambda x, y: (-x, y), lambda x, y: (x, -y), lambda x, y: (-x, -y), lambda x, y: (y, x)):
        plant("flipped", change)
    for change in (lambda x, y: (0, y), lambda x, y: (x, 0), lambda x, y: (y, y)):
        plant("placeholder", change)
    plant("wrong-country", lambda x, y: random.normal(abroad, 0.3))
    plant("centroid", lambda x, y: random.normal(capital, 0.002))
    plant("centroid", lambda x, y: max(borders.shapes()[code].geoms, key=lambda part: part.area).centroid.coords[0])
    plant("at-sea", lambda x, y: (random.uniform(75, 95), random.uniform(-35, -25)))
    plant("outlier", lambda x, y: (random.uniform(-175, -135), random.uniform(-50, 0)))
    return rows + [rows[0] | {column: cell, "planted": flag} for flag in MARKS for column, cell in MARKS[flag]]


@pytest.mark.parametrize("seed", range(3))
def test_planted_errors_are_flagged_and_clean_records_are_not(tmp_path, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame([row for number in range(25) for row in species_with_errors(random, f"s{number}")])
    study, _ = prepared(save(tmp_path / "r.csv", table.drop(columns="planted")))
    for flag in FLAGS.keys() - {"odd-climate"}:
        assert study.records.flagged(flag)[table.planted == flag].mean() >= 0.95, flag
    assert study.records.flagged(*FLAGS)[table.planted == ""].mean() < 0.01


@pytest.mark.parametrize(
    "column, flag, marked, unmarked",
    [
        ("dwc:basisOfRecord", "fossil", "fossilspecimen|Fossil specimen", "PreservedSpecimen|NA"),
        ("Basis Of Record - processed", "captive", "LivingSpecimen|living", "HumanObservation"),
        ("establishmentMeans", "captive", "cultivated|Escaped from captivity", "not cultivated|introduced|unmanaged"),
        ("degreeOfEstablishment", "captive", "captive|http://rs.tdwg.org/dwcdoe/values/d003", "invasive|native"),
        ("captive_cultivated", "captive", "true|TRUE", "false|wild"),
        ("basisOfRec", "fossil", "FOSSIL_SPECIMEN", "OBSERVATION"),
        ("captive_cu", "captive", "true", "false"),
        ("wascaptive", "captive", "1|1.0", "0"),
        ("EXOTIC CODE", "captive", "X", "N|P"),
        ("quality_grade", "unverified", "casual|needs_id", "research"),
        ("identificationVerificationStatus", "unverified", "Unconfirmed - plausible|0", "Accepted|1"),
        ("identificationVerificationStatus", "rejected", "Not accepted - incorrect|rejected", "Accepted - correct"),
        ("degreeOfEstablishment", "captive", "released|failing|casual|d006", "reproducing|established"),
        ("CATEGORY", "captive", "domestic", "species|issf|form"),
        ("algorithm.marked.outlier", "rejected", "true", "false"),
        ("earliestEpochOrLowestSeries", "fossil", "Pleistocene|Late Miocene|Palaeocene", "Holocene|Recent"),
        ("earliestPeriodOrLowestSystem", "fossil", "Neogene|Upper Cretaceous", "Quaternary"),
        ("cultivarEpithet", "captive", "King Edward", "NA|-"),
        ("georeferenceVerificationStatus", "rejected", "incorrect", "requires verification|verified by contributor"),
        ("issue", "not-a-species", "COORDINATE_ROUNDED;TAXON_MATCH_AGGREGATE", "TAXON_MATCH_HIGHERRANK"),
        (
            "issue",
            "unverified",
            "INDIVIDUAL_COUNT_CONFLICTS_WITH_OCCURRENCE_STATUS|OCCURRENCE_STATUS_UNPARSABLE",
            "OCCURRENCE_STATUS_INFERRED_FROM_INDIVIDUAL_COUNT|PRESUMED_NEGATED_LONGITUDE",
        ),
        ("geoprivacy", "obscured", "obscured", "open"),
        (
            "informationWithheld",
            "obscured",
            "Coordinate uncertainty increased to 27443m at the request of the observer|Location generalised",
            "collector's name|Location not generalised|Coordinates rounded to 100 m|Date obscured",
        ),
        ("dataGeneralizations", "obscured", "Generalised to 10km|Rounded to 0.1 degrees", "Rounded to 0.01 degrees"),
        ("verificationStatus", "unverified", "unverifiable|under validation|validation requested", "verified|Probable"),
        ("CATEGORY", "not-a-species", "spuh|slash|hybrid", "species|issf"),
        ("taxonRank", "not-a-species", "FAMILY|subgenus|complex", "SPECIES|subspecies|variety|UNRANKED|7000"),
        ("identificationQualifier", "not-a-species", "cf.|aff. alter|alter?", "sp. nov.|cf. var. alba"),
    ],
)
def test_what_each_source_marks(tmp_path, column, flag, marked, unmarked):
    expected = dict.fromkeys(marked.split("|"), {flag}) | dict.fromkeys([*unmarked.split("|"), ""], set())  # noqa: RUF024
    assert flags_in(tmp_path, pd.DataFrame({"lon": -60, "lat": -3, column: list(expected)})) == list(expected.values())


def test_places_that_only_seem_to_be_in_the_wrong_country(tmp_path):
    rows = {
        "Peru,-69.3,-12.6": set(),
        "Peru,-68.6,-12.4": set(),  # just over the border
        "Peru,-66,-13": {"wrong-country"},
        "Peru,-85,-12": set(),  # at sea
        "Atlantis,-66,-13": set(),
        "España,-66,-13": {"wrong-country"},
        "Россия,-66,-13": {"wrong-country"},
        "France,-53.5,4.5": set(),
        "GF,-53.5,4.5": set(),
        "GF,3,45": {"wrong-country"},
        "usa,-66.5,18.1": set(),
        "Fiji,180.1,-16.8": set(),
        "RUS,-176,66.8": set(),
        "Morocco,-13,25": set(),
        "Côte d’Ivoire,5.5,7.2": {"flipped"},
        '"Korea, Republic of",36.4,128.2': {"flipped"},
    }
    found = flags_in(tmp_path, "country,lon,lat\n" + "\n".join(rows))
    assert {row: flags - {"outlier"} for row, flags in zip(rows, found, strict=True)} == rows


def test_a_fish_off_england_is_not_flipped_but_a_plant_is(tmp_path):
    rows = ["fish,2,54", "fish,2.1,54.5", "fish,-1,54", "plant,2,54.5", "plant,-1,54", "plant,-1.5,53"]
    found = flags_in(tmp_path, "species,lon,lat,countryCode\n" + ",GB\n".join([*rows, ""]))
    assert found == [set(), set(), set(), {"flipped", "at-sea"}, set(), set()]


def test_a_flipped_record_is_told_where_it_belongs(tmp_path):
    study, told = prepared(save(tmp_path / "r.csv", "lon,lat,iso2\n-66,-18,BO\n65.5,-19.25,BO\n"))
    study.records.write(tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv").loc[1, ["x", "status", "flags", "likely_lon", "likely_lat"]]
    assert written.tolist() == [65.5, "flagged", "flipped;at-sea", -65.5, -19.25]
    assert "Dropped 1 record because of the flag flipped. --keep flipped,at-sea keeps them." in told


def test_projected_records_are_compared_in_degrees(tmp_path):
    x, y = transformed(np.array([-47.92, -50, -65]), np.array([-15.78, -12, -30]), "EPSG:4326", "EPSG:3857")
    table = pd.DataFrame({"x": x, "y": y, "country": "BR"})
    assert flags_in(tmp_path, table, crs=3857) == [{"centroid"}, set(), {"wrong-country"}]
    assert flags_in(tmp_path, table) == [set()] * 3


def inland(count, seed=0, **columns):
    """Sites on the layers' grid, far from its coast."""
    return scattered(400, seed).query("lon < -52 and lat < 1")[:count].assign(**columns)


def test_errors_are_dropped_unless_kept_and_in_the_target_group_too(tmp_path, layers):
    marks = {"basisOfRecord": ["FOSSIL_SPECIMEN", "LIVING_SPECIMEN"] + [""] * 28}
    path, group = (save(tmp_path / f"{seed}.csv", inland(30, seed, species=seed, **marks)) for seed in (2, 3))
    for options, dropped in (({"clean": False}, 0), ({"keep": "captive"}, 1), ({}, 2)):
        study, told = prepared(path, layers=layers, target_group=group, bias="approx-factor", **options)
        assert statuses(study) == ["flagged"] * dropped + ["kept"] * (30 - dropped)
        assert len(study.species[0].data.target_group) == 30 - dropped
        assert told.count("--keep fossil") == (2 if dropped else 0) and "swapped" not in told


def test_dropping_is_a_decision_and_kept_doubts_are_no_warning(tmp_path, layers):
    marks = {"isfossil": [1, 1] + [0] * 28, "captive": [0, 1, 1] + [0] * 27, "quality_grade": "needs_id"}
    with notices.collected(silent=True) as told:
        study = prepare(Settings(occurrences=save(tmp_path / "r.csv", inland(30, species="a", **marks)), layers=layers))
    assert not notices.warnings_in(told) and study.species[0].overview.removed == {"fossil": 2, "captive": 1}
    assert [notice.done for notice in told if notice.code == "flagged"] == [
        "Dropped 3 records because of flags (2 fossil, 1 captive)."
    ]


def test_other_species_flags_are_not_told(tmp_path, layers):
    path = save(tmp_path / "r.csv", inland(30, species=["a", "b sp.", "c"] * 10))
    assert "not-a-species" not in prepared(path, layers=layers, species="a")[1]
    assert "10 records because of the flag not-a-species" in prepared(path, layers=layers)[1]


def test_an_outlier_is_a_note_and_survives_clean(tmp_path):
    path = save(tmp_path / "r.csv", inland(50).to_csv(index=False) + "100,40,0,0\n")
    study, told = prepared(path, clean=True)
    assert flags_of(study)[-1] == {"outlier"} and study.records.kept.all()
    assert "Kept 1 record flagged as outlier, for you to judge (row 51)." in told
    assert statuses(prepared(path, clean=True, drop=["outlier"])[0])[-1] == "flagged"


def test_only_a_flag_that_was_asked_for_is_missed(tmp_path):
    path = save(tmp_path / "r.csv", inland(9, basisOfRecord=""))
    assert "not checked" not in prepared(path)[1]
    assert (
        "not checked for these: wrong-country, unverified." in prepared(path, drop="fossil,unverified,wrong-country")[1]
    )


def test_the_red_lists_codes_count_only_in_its_own_tables(tmp_path):
    table = pd.DataFrame({"lon": -60, "lat": -3, "presence": [1, 2, 3, 4, 5, 6]})
    found = flags_in(tmp_path, table.assign(origin=1, seasonal=1))
    assert found == [set(), set(), {"unverified"}, {"rejected"}, {"rejected"}, {"unverified"}]
    assert flags_in(tmp_path, table) == [set()] * 6


def test_movebanks_outliers_are_rejected_unless_marked_as_valid(tmp_path):
    rows = ["true,,", "false,true,", "true,true,true", "false,,"]
    header = "location-long,location-lat,visible,algorithm-marked-outlier,manually-marked-valid"
    assert flags_in(tmp_path, "\n-60,-3,".join([header, *rows])) == [set(), {"rejected"}, set(), {"rejected"}]
    assert flags_in(tmp_path, "lon,lat,visible\n-60,-3,false\n") == [set()]


@pytest.mark.parametrize(
    "column, flag, marked, unmarked",
    [
        ("individual-local-identifier", "rejected", [""], ["Ada"]),
        ("gps:fix-type", "rejected", [0, 1], [2, 3, ""]),
        ("gps:fix-type-raw", "rejected", ["NO FIX"], ["3D valid GPS Fix", ""]),
        ("lot:crc-status", "rejected", ["E"], ["G", "F"]),
        ("manipulation-type", "captive", ["confined", "domesticated"], ["none", "reintroduction"]),
        ("sensor-type", "imprecise", ["solar-geolocator"], ["gps", "argos-doppler-shift"]),
    ],
)
def test_what_movebank_says_of_a_fix(tmp_path, column, flag, marked, unmarked):
    table = pd.DataFrame({"location-long": -60, "location-lat": -3, column: marked + unmarked})
    assert flags_in(tmp_path, table) == [{flag}] * len(marked) + [set()] * len(unmarked)


def test_a_joined_file_that_names_no_animals_is_not_rejected(tmp_path):
    tags = save(tmp_path / "a.csv", "species,lon,lat,individual-local-identifier\na,-60,-3,\na,-60,-3,Ada\n")
    seen = save(tmp_path / "b.csv", "species,lon,lat\na,-60,-3\n")
    assert flags_of(prepared([tags, seen])[0]) == [{"rejected"}, set(), set()]


def test_the_red_lists_generalised_places_are_obscured(tmp_path):
    table = pd.DataFrame({"lon": -60, "lat": -3, "presence": 1, "origin": 1, "seasonal": 1, "generalisd": [1, 0]})
    assert flags_in(tmp_path, table) == [{"obscured"}, set()]


def test_a_domestic_form_is_not_its_wild_species(tmp_path):
    names = ["Canis lupus", "Canis lupus familiaris L.", "Canis lupus dingo", "Mus musculus domesticus", "Felis catus"]
    table = pd.DataFrame({"species": names, "lon": -60, "lat": -3})
    assert flags_in(tmp_path, table) == [set(), {"captive"}, set(), set(), set()]
    assert flags_in(tmp_path, table, species="Canis lupus familiaris") == [set()] * 5
    download = table[:3].assign(species="Canis lupus", infraspecificEpithet=["", "familiaris", "lupus"])
    assert flags_in(tmp_path, download) == [set(), {"captive"}, set()]


def test_the_middle_of_a_small_island_is_no_centroid(tmp_path):
    lon, lat = np.random.default_rng(0).uniform((167.92, -29.06), (167.99, -29.0), (40, 2)).T
    assert flags_in(tmp_path, pd.DataFrame({"lon": lon, "lat": lat, "countryCode": "NF"})) == [set()] * 40


def test_an_atlas_of_many_species_has_squares_on_its_diagonal(tmp_path):
    x, y = np.repeat(205_000 + 10_000 * np.indices((15, 15)).reshape(2, -1), 80, axis=1)
    study, _ = prepared(save(tmp_path / "r.csv", pd.DataFrame({"x": x, "y": y})), crs=27700)
    assert not study.records.flagged("placeholder").any()


def test_the_option_knows_every_flag():
    assert tuple(FLAGS) == choices.FLAGS
    with pytest.raises(InputError, match="'fosil' is not a flag"):
        Settings(occurrences="r.csv", drop="fosil")


def test_records_without_countries_need_no_borders(tmp_path):
    code = (
        "import sys; from maxent_sdm.study.study import *; from maxent_sdm.geo.borders import _outlines;"
        "prepare(Settings(occurrences=sys.argv[1], report=False));"
        "assert not _outlines.cache_info().misses and 'scipy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, save(tmp_path / "r.csv", scattered(50))], check=True)


def test_na_is_namibia_only_where_its_rows_lie_there(tmp_path):
    assert flags_in(tmp_path, "lon,lat,countryCode\n17,-20,NA\n18,-21,NA\n17.5,20.5,NA\n") == [
        set(),
        set(),
        {"flipped"},
    ]
    assert flags_in(tmp_path, "lon,lat,countryCode\n17,-20,NA\n30,-21,NA\n17.5,20.5,NA\n") == [set()] * 3


@pytest.mark.parametrize("step, start", [(1, 0), (1, -20), (0.25, -5), (30, 0), (1000, 500)])
def test_a_lattice_meets_the_axes_and_the_diagonal_by_chance(tmp_path, step, start):
    x, y = start + step * np.random.default_rng(0).integers(40, size=(2, 400))
    assert (x == y).any() and not set().union(*flags_in(tmp_path, pd.DataFrame({"x": x, "y": y}))) - {
        "outlier",
        "imprecise",
    }
    y[:150] = x[:150]
    assert (
        prepared(save(tmp_path / "r.csv", pd.DataFrame({"x": x, "y": y})))[0].records.flagged("placeholder")[:150].all()
    )


@pytest.mark.parametrize("role", ["occurrences", "survey"])
@pytest.mark.parametrize("name", ["cultivated", "approved"])
def test_a_variable_that_is_named_like_a_mark_raises_no_flag(tmp_path, name, role):
    background = save(tmp_path / "background.csv", scattered(200, 1, **{name: np.arange(200) % 2}))
    layer = save_layer(tmp_path / f"{name}.tif", np.indices((ROWS, COLUMNS))[0] % 2)
    records = save(tmp_path / "r.csv", scattered(40, presence=1, **{name: np.arange(40) % 2}))
    for source in ({"background": background}, {"layers": layer}):
        study, _ = prepared(**{"occurrences": None, role: records}, **source, drop="captive,unverified")
        assert name in study.background.values and study.records.counts() == {"kept": 40}


def test_a_lone_record_that_belongs_among_the_others_when_swapped_is_flipped(tmp_path):
    europe = pd.DataFrame(np.random.default_rng(0).uniform((7, 47.6), (12, 50), (40, 2)), columns=["lon", "lat"])

    def last_status(**others):
        return statuses(prepared(save(tmp_path / "r.csv", pd.concat([europe, pd.DataFrame(others)])))[0])[-1]

    assert last_status(lon=[48.51], lat=[9.52]) == "flagged"
    assert last_status(lon=[48.51], lat=[9.52], country="Somalia") == "kept"
    assert last_status(lon=[48.51, 48.33], lat=[9.52, 9.41]) == "kept"
    assert last_status(lon=[38.51], lat=[9.52]) == "kept"


@pytest.mark.parametrize(("blur", "is_obscured"), [("28,000 m", 1), ("11.1 km", 1), ("1,000 m", 0), ("0.1 km", 0)])
def test_the_size_of_a_stated_blur_is_read_whole(tmp_path, blur, is_obscured):
    path = save(tmp_path / "r.csv", scattered(3, dataGeneralizations=[f"Coordinates generalised to {blur}", "", ""]))
    assert statuses(prepared(path, drop="obscured")[0]).count("flagged") == is_obscured
