"""Maxent's inputs, including those that the jar misreads."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import rasterio

from tests.support.java_maxent import read_asc, read_rows, results, write_asc, write_table

FROG = "Tree_frog"


def rewrite(path, change):
    rows = [line.split(",") for line in Path(path).read_text().splitlines()]
    Path(path).write_text("".join(f"{change(number, row)}\n" for number, row in enumerate(rows)))


def save_as(source, target, driver, **changes):
    with rasterio.open(source) as dataset:
        profile = {key: dataset.profile[key] for key in ("width", "height", "count", "transform", "nodata")}
        with rasterio.open(target, "w", driver, dtype="int16", **profile | changes) as copy:
            copy.write(dataset.read().astype("int16"))


@pytest.mark.parametrize(
    "change",
    [
        lambda n, row: ",".join(row) + "\n" * (n == 5),
        lambda n, row: ";".join(row).replace(".", ","),
        lambda n, row: ",".join([row[0], row[2], row[1]]),
        lambda n, row: ",".join([row[2], row[1], row[0]]),
        lambda n, row: ",".join(f'"{cell}"' for cell in [n or "", *row]),
        lambda n, row: ",".join(row) if n else "who,east,north",
        lambda n, row: ",".join(row) + f"\n{row[0]},NA,NA\n{row[0]},10.1,-12.6\n{row[0]},99,9" * (n == 9),
    ],
    ids=["blank line", "semicolons", "latitude first", "species last", "R", "any names", "unusable rows"],
)
def test_an_untidy_samples_file_gives_the_clean_result(maxent, change):
    clean = results(maxent("-x"))
    rewrite("frog.csv", change)
    assert results(maxent("-x")) == clean


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda n, row: ",".join(row[1:]), "species, x and y"),
        (lambda n, row: ",".join(row) if n else "", "no header"),
        (lambda n, row: ",".join([row[0], row[2], row[1]] if n else row), "swapped"),
        (lambda n, row: f"{row[0]},{n}00000,5000000" if n else "species,x,y", "coordinate system"),
        (lambda n, row: ",".join(["Tree/frog" if n == 3 else row[0], *row[1:]]), "Tree/frog"),
    ],
)
def test_a_samples_file_that_cannot_be_right_is_refused(maxent, change, cause):
    rewrite("frog.csv", change)
    assert not list(maxent(exits=2).iterdir())
    assert "frog.csv" in maxent.told and cause in maxent.told


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("-s absent.csv", "absent.csv"),
        ("-e absent", "absent"),
        ("-o absent", "output directory absent"),
        ("-e background.csv", "must be SWD too"),
        ("-e background.csv biasfile=bias.asc", "SWD background"),
        ("-N heat -N rain -N soil", "none of the variables"),
        ("-E Tree", "No species"),
        ("-N soil nolinear noquadratic", "no feature class"),
        ("frobnicate", "frobnicate"),
    ],
)
def test_errors_exit_2_and_write_nothing(maxent, words, cause):
    assert not list(maxent(*words.split(), exits=2).iterdir())
    assert cause in maxent.told


@pytest.mark.parametrize(("suffix", "driver"), [("bil", "EHdr"), ("grd", "RRASTER"), ("tif", "GTiff")])
def test_16_bit_grids_are_read_whole(maxent, suffix, driver):
    Path("binary").mkdir()
    for path in Path("layers").iterdir():
        save_as(path, f"binary/{path.stem}.{suffix}", driver)
    assert (maxent("-e", "binary") / f"{FROG}.asc").read_bytes() == (maxent() / f"{FROG}.asc").read_bytes()


def test_rasters_that_the_jar_ignored_do_not_change_an_old_model(maxent):
    clean = results(maxent("-x"))
    save_as("warm/heat.asc", "layers/heat.tif", "GTiff")
    save_as("warm/heat.asc", "layers/other.tif", "GTiff")
    Path("layers/broken.tif").write_text("not a raster")
    shutil.copytree("warm", "layers/maxent.cache")
    assert results(maxent("-x")) == clean
    assert "other" in maxent.told


def test_values_in_the_samples_file_go_before_the_grids(maxent):
    rewrite("frog.csv", lambda n, row: ",".join([*row, str(200 + n % 2) if n else "heat"]))
    averages = read_rows(maxent("-x") / f"{FROG}_sampleAverages.csv")
    assert averages[0] == {"Predictor variable": "heat", "Categorical": "false", "Sample average": "200.5"}


def test_swd_rows_with_gaps_are_dropped_and_near_coordinates_are_not_duplicates(maxent):
    def change(n, row):
        changes = {1: {1: "12.0", 2: "1.0"}, 2: {1: "2.0", 2: "1.01"}, 3: {3: "-1"}, 4: {4: "NA"}, 5: {5: ""}}
        changes |= {6: {1: "NA", 2: "NA"}, 7: {1: "NA", 2: "NA"}, 8: {1: "12", 2: "1"}}
        return ",".join(changes.get(n, {}).get(at, cell) for at, cell in enumerate(row))

    rewrite("both_swd.csv", change)
    rewrite("background.csv", change)
    swd = ("-s", "both_swd.csv", "-e", "background.csv", "nodata=-1")
    folder = maxent(*swd)
    assert results(folder)[FROG]["#Training samples"] == 56
    assert len(read_rows(folder / f"{FROG}.csv")) == 697
    assert results(maxent(*swd, "noremoveduplicates"))[FROG]["#Training samples"] == 57
    maxent(*swd, "allowpartialdata", exits=2)
    assert "allowpartialdata" in maxent.told


def test_a_species_name_stays_text(maxent):
    rewrite("frog.csv", lambda n, row: ",".join(["=../<b>frog&" if n else row[0], *row[1:]]))
    folder = maxent("-x")
    assert list(results(folder)) == ["'=..__b_frog&"]
    assert "=..__b_frog&amp;" in (folder / "=..__b_frog&.html").read_text(encoding="utf-8")


def test_one_species_failing_leaves_the_others(maxent):
    folder = maxent("-s", "both.csv", "-N", "soil", "nolinear", "l2lqthreshold=30", "-x", exits=1)
    assert list(results(folder)) == [FROG] and "newt cannot be fitted" in maxent.told


def test_a_constant_layer_and_a_single_record_give_a_readable_model(sdm, maxent, layers):
    write_asc(Path("layers/flat.asc"), 0 * layers["heat"] + 3)
    rewrite("frog.csv", lambda n, row: ",".join(row) if n < 2 else "")
    folder = maxent("-J")
    sdm("maxent", "density.Project", folder / f"{FROG}.lambdas", "layers", "again.asc")
    np.testing.assert_allclose(read_asc("again.asc"), read_asc(folder / f"{FROG}.asc"), rtol=1e-5)
    assert "only 1 usable record" in maxent.told


def test_only_a_grids_exact_name_replaces_its_values(maxent):
    plain, rows = results(maxent())[FROG], Path("frog.csv").read_text().splitlines()
    for name in ("HEAT", "heat"):
        Path("more.csv").write_text("".join(f"{row},{150 + n if n else name}\n" for n, row in enumerate(rows)))
        gain = results(maxent("-s", "more.csv"))[FROG]["Regularized training gain"]
        assert (gain == plain["Regularized training gain"]) == (name == "HEAT")
        assert ("named nearly like heat" if name == "HEAT" else "heat are taken from more.csv") in maxent.told


def test_species_draw_their_test_points_in_javas_order_and_are_listed_in_plain_order(maxent, layers):
    def held_out(*species):
        cells = np.flatnonzero(np.isfinite(layers["rain"]))[::40][:20]
        write_table(Path("names.csv"), np.repeat(species, 20), np.tile(cells, len(species)))
        folder = maxent("-s", "names.csv", "-X", 25, "nooutputgrids")
        assert list(results(folder)) == sorted(species)
        rows = (read_rows(folder / f"{name}_samplePredictions.csv") for name in species)
        return [[(row["X"], row["Y"]) for row in each if row["Test or train"] == "test"] for each in rows]

    assert held_out("Canis_rufus", "Canis_lupus_baileyi", "sp_2", "sp_10") == held_out("a", "b", "c", "d")
