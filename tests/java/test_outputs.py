"""What may be overwritten."""

from pathlib import Path

from tests.support.java_maxent import FROG, results


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_earlier_results_are_replaced_only_when_asked(maxent):
    folder = maxent()
    before = contents(folder)
    maxent("-b", 3, into=folder, exits=2)
    assert "redoifexists" in maxent.told and contents(folder) == before
    maxent("-b", 3, "-s", "both.csv", "skipifexists", into=folder)
    assert (folder / f"{FROG}.asc").read_bytes() == before[folder / f"{FROG}.asc"]
    assert list(results(folder)) == [FROG, "newt"]
    maxent("-b", 3, "redoifexists", into=folder)
    assert (folder / f"{FROG}.asc").read_bytes() != before[folder / f"{FROG}.asc"]
    assert list(results(folder)) == [FROG]


def test_an_input_is_never_replaced(maxent):
    Path("both_swd.csv").rename("newt.csv")
    maxent("-s", "newt.csv", "-e", "background.csv", "redoifexists", into=Path(), exits=2)
    assert "newt.csv is an input" in maxent.told


def test_results_that_would_share_a_name_are_refused(maxent):
    Path("later").mkdir()
    Path("layers").rename("later/warm")
    maxent("-e", "warm", "-j", "warm,later/warm", exits=2)
    assert f"{FROG}_warm.asc" in maxent.told
