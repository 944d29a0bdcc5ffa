"""Maxent's tables, including those that the jar misreads."""

from pathlib import Path

import numpy as np
import pytest

from tests.support.java_maxent import FROG, read_asc, read_rows, results, rewrite, write_asc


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


def test_a_constant_layer_and_a_single_record_give_a_readable_model(sdm, maxent, layers):
    write_asc(Path("layers/flat.asc"), 0 * layers["heat"] + 3)
    rewrite("frog.csv", lambda n, row: ",".join(row) if n < 2 else "")
    folder = maxent("-J")
    sdm("maxent", "density.Project", folder / f"{FROG}.lambdas", "layers", "again.asc")
    np.testing.assert_allclose(read_asc("again.asc"), read_asc(folder / f"{FROG}.asc"), rtol=1e-5)
    assert "only 1 usable record" in maxent.told


def test_a_samples_file_without_its_species_is_refused(maxent):
    rewrite("frog.csv", lambda n, row: ",".join([*row[1:], "5"]) if n else "lon,lat,depth")
    maxent(exits=2)
    assert "starts with its coordinates" in maxent.told


def test_only_a_grids_exact_name_replaces_its_values(maxent):
    plain, rows = results(maxent())[FROG], Path("frog.csv").read_text().splitlines()
    for name in ("HEAT", "heat"):
        Path("more.csv").write_text("".join(f"{row},{150 + n if n else name}\n" for n, row in enumerate(rows)))
        gain = results(maxent("-s", "more.csv"))[FROG]["Regularized training gain"]
        assert (gain == plain["Regularized training gain"]) == (name == "HEAT")
        assert ("named nearly like heat" if name == "HEAT" else "heat are taken from more.csv") in maxent.told


@pytest.mark.parametrize(("name", "no", "yes"), [("occurrenceStatus", "ABSENT", "PRESENT"), ("presence", "0", "1")])
def test_rows_marked_absent_are_refused(maxent, name, no, yes):
    plain, text = results(maxent("-x")), Path("frog.csv").read_text()
    rewrite("frog.csv", lambda n, row: ",".join([*row, (yes if n % 3 else "unsure") if n else name]))
    assert results(maxent("-x")) == plain
    Path("frog.csv").write_text(text)
    rewrite("frog.csv", lambda n, row: ",".join([*row, (yes if n % 3 else no) if n else name]))
    maxent("-x", exits=2)
    assert f"marks 20 records as absent in the column '{name}' (first on line 4)" in maxent.told


def test_each_dropped_record_is_counted_under_its_reason(maxent):
    extra = ["NA,NA", "12.5,unsure", "0,0", "99,9", "10.1,-12.6", Path("frog.csv").read_text().split("Tree frog,")[1]]
    with open("frog.csv", "a") as file:
        file.writelines(f"Tree frog,{place.strip()}\n" for place in extra)
    assert results(maxent("-x"))[FROG]["#Training samples"] == 60
    for reason in ("a coordinate is blank", "a coordinate is not", "both coordinates", "the place is", "there is no"):
        assert f"1 record dropped, because {reason}" in maxent.told
    assert "1 record dropped, in the same cell" in maxent.told
