"""Records that are too vague for the cells, and what happens when too few are left without them."""

import numpy as np
import pandas as pd
import pytest
import rasterio
from rasterio.transform import Affine

from maxent_sdm.errors import InputError
from maxent_sdm.records.screening import fittable_species
from maxent_sdm.settings.settings import Settings
from maxent_sdm.study.inputs import InputOptions
from maxent_sdm.study.placement import refuse_costly_layers
from maxent_sdm.study.rasters import read_raster_inputs
from tests.support.tables import save

EXACT = pd.DataFrame(np.random.default_rng(0).uniform((-60, -11), (-59, -10), (40, 2)), columns=["lon", "lat"])
EXACT = EXACT.mul(0.85).add([-8.925, -1.575]).round(5).assign(species="a")


def layer(path, cell, columns=None, blank_from=None):
    size = round(1 / cell)
    values = np.random.default_rng(0).random((1, size, columns or size))
    values[..., blank_from or size :] = np.nan
    place = {"crs": "EPSG:4326", "transform": Affine(cell, 0, -60, 0, -cell, -10)}
    with rasterio.open(path, "w", "GTiff", *values.shape[::-1], dtype="float64", **place) as file:
        file.write(values)
    return path


@pytest.fixture
def read(tmp_path):
    def read(table, cell=0.01, others=(), **options):
        layers = [layer(tmp_path / "heat.tif", cell), *others]
        settings = Settings(occurrences=save(tmp_path / "r.csv", table), layers=layers, **options)
        return read_raster_inputs(InputOptions.from_settings(settings)).occurrences

    return read


def dropped(records):
    return int(records.account.having("flagged").sum())


def test_obscured_places_are_dropped_on_small_cells_and_one_option_keeps_them(read):
    hidden = np.arange(40) < 10
    table = EXACT.assign(coordinates_obscured=hidden, public_positional_accuracy=np.where(hidden, 28_000, 10))
    assert [dropped(read(table, cell)) for cell in (0.01, 0.125, 0.25)] == [10, 10, 0]
    assert dropped(read(table, keep="obscured")) == 0 and dropped(read(table, 0.25, drop="obscured")) == 10


@pytest.mark.parametrize(
    "column, vague, exact",
    [
        ("uncertainty", 5600, 5500),
        ("uncertainty", "±6 km", "90 m"),
        ("EFFORT DISTANCE KM", 12.5, 2),
        ("EFFORT DISTANCE KM", "6 km", "0.5 KM"),
        ("EFFORT DISTANCE KM", "6000 m", "500 m"),
        ("EFFORT AREA HA", 10_000, 9000),
    ],
)
def test_a_stated_uncertainty_of_over_five_cells_is_imprecise(read, column, vague, exact):
    table = EXACT.assign(**{column: [vague] * 3 + [exact] * 30 + [""] * 7})
    assert read(table).account.flagged("imprecise").tolist() == [True] * 3 + [False] * 37
    assert dropped(read(table, 0.05)) == 0 and dropped(read(table, max_uncertainty=20_000)) == 0


@pytest.mark.parametrize(
    "step, offset, cell, count",
    [
        (0.1, 0, 0.005, 40),
        (1 / 6, 1 / 12, 0.01, 40),
        (1 / 60, 0, 0.002, 40),
        (0.1, 0, 0.02, 0),
        (0.001, 0, 0.005, 0),
        (0.1, 0.005, 0.01, 0),
        (0.125, 0.0625, 0.125, 0),
    ],
    ids=["tenths", "atlas", "minutes", "five cells", "ordinary", "every tenth centre", "centres"],
)
def test_a_table_that_is_rounded_to_over_five_cells_is_imprecise(read, step, offset, cell, count):
    table = EXACT.assign(**{axis: (EXACT[axis] // step * step + offset).round(4) for axis in ("lon", "lat")})
    assert dropped(read(table, cell)) == count


def vague_rows(records):
    return np.flatnonzero(records.account.flagged("imprecise")).tolist()


def test_a_checklist_for_a_whole_county_is_imprecise(read):
    table = EXACT.assign(**{"LOCALITY TYPE": ["S", "C", "T", "PC"] + ["H", "P"] * 18, "EFFORT DISTANCE KM": 0.5})
    assert vague_rows(read(table)) == []  # the letters may mean anything in another table
    table["SAMPLING EVENT IDENTIFIER"] = "S1"
    assert [vague_rows(read(table, cell)) for cell in (0.005, 0.01, 0.05)] == [[0, 1, 2, 3], [0, 1], [0]]


def test_an_argos_class_stands_in_for_a_missing_error_radius(read):
    classes, radii = ["B", "A", "B", "0", "3"] + ["1"] * 35, ["", "", 900, "", 9000] + [""] * 35
    table = EXACT.assign(**{"sensor-type": "argos-doppler-shift", "argos:lc": classes, "argos:error-radius": radii})
    assert vague_rows(read(table)) == [0, 1, 4] and vague_rows(read(table, 0.05)) == []


def test_a_stated_precision_counts_where_the_coordinates_are_rounded_to_it(read):
    table = EXACT.assign(coordinatePrecision=[0.1, 0.1, 0.01, ""] + [1, 0.1, 1000, 5] * 9)
    table.loc[:3, ["lon", "lat"]] = [[-59.3, -10.2], [-59.35, -10.25], [-59.4, -10.4], [-59.6, -10.6]]
    assert vague_rows(read(table)) == [0, 1] and vague_rows(read(table, 0.05)) == []


def test_an_unreadable_uncertainty_stops_only_the_filter(read):
    table = EXACT.assign(uncertainty="GPS")
    assert dropped(read(table)) == 0
    with pytest.raises(InputError, match="is not a number"):
        read(table, max_uncertainty=100)


def test_a_few_round_places_are_no_rounded_table(read):
    assert dropped(read(EXACT[:3].round(1))) == 0


def test_too_few_exact_records_stop_a_fit_but_not_that_of_other_species(read):
    mostly = EXACT.assign(coordinates_obscured=np.arange(40) >= 6)
    with pytest.raises(InputError, match=r"a cannot be fitted. It has 6 records left .* add --keep obscured,"):
        fittable_species(read(mostly), [0])
    refusals = fittable_species(read(pd.concat([mostly, EXACT.assign(species="b")])), [0, 1])
    assert "--keep obscured" in refusals[0] and refusals[1] is None
    assert fittable_species(read(mostly[:10]), [0]) == fittable_species(read(mostly, keep="obscured"), [0]) == {0: None}


def test_a_name_that_is_no_species_is_left_out_unless_it_is_all_there_is(read):
    table = EXACT.assign(species=["Mus fictus", "Mus sp."] * 20)
    assert fittable_species(read(table), [0, 1]) == {0: None}
    with pytest.raises(InputError, match="--keep not-a-species"):
        fittable_species(read(table[1::2]), [0])


@pytest.mark.parametrize("cut", ["columns", "blank_from"])
def test_a_layer_that_costs_most_records_is_refused(tmp_path, read, cut):
    def check(cells, table=EXACT, **options):
        records = read(table, others=[layer(tmp_path / "soil.tif", 0.01, **{cut: cells})], **options)
        refuse_costly_layers(records, records.environment.stack)

    with pytest.raises(InputError, match=r"of the 40 records .* --exclude soil.*--study-area"):
        check(30)
    check(80)
    check(30, study_area=tmp_path / "soil.tif")
    check(100, pd.concat([EXACT[:10], EXACT.assign(lon=EXACT.lon + 3)]))
