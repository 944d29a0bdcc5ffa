"""maxentResults.csv."""

from tests.support.java_maxent import FROG, read_rows, results


def test_another_species_results_table_is_kept(maxent):
    newt = ("-s", "both.csv", "-E", "Tree", "-x")
    folder = maxent(*newt, into=maxent("-x"))
    assert list(results(folder)) == ["newt"]
    assert read_rows(folder / "maxentResults.csv.1")[0]["Species"] == FROG
    assert list(results(maxent(*newt, "appendtoresultsfile", into=maxent("-x")))) == [FROG, "newt"]
    assert (maxent(*newt, "perspeciesresults") / "newtResults.csv").is_file()
