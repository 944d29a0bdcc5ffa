"""The page of each model."""

import pytest

from tests.support.java_maxent import FROG, column, read_rows
from tests.support.pages import Page


def test_the_page_is_the_report_with_maxents_tables(maxent):
    folder = maxent("plots", "pictures", "-J", "-P", "writeplotdata", "-X", 20, "-N", "rain")
    page = (folder / f"{FROG}.html").read_text(encoding="utf-8")
    assert "could not be made" not in maxent.told and "figures/" not in page
    assert all(text in page for text in ("<img", "Response curves", "Percent contribution is not Java Maxent's figure"))
    pictures = {path.name for path in (folder / "plots").glob("*.png")}
    assert pictures == {f"{FROG}{ending}.png" for ending in ("", "_roc", "_omission", "_jacknife")}
    x, y = (column(folder / "plots" / f"{FROG}_heat_only.dat", axis) for axis in "xy")
    assert x[y.argmax()] == pytest.approx(220, abs=25)


def test_a_replicates_methods_name_the_species_and_count_the_sample_space(maxent):
    folder = maxent("replicates=2", "bootstrap", "maximumbackground=50", "plots")
    page, row = Page(folder / "Tree_frog_1.html").check(), read_rows(folder / "maxentResults.csv")[1]
    assert page.row("Focal taxon")[1] == "Tree_frog" and "distribution of Tree_frog by" in page.methods
    assert "one of 2 bootstrap replicates, so its records were drawn with replacement" in page.methods
    assert f"had 50 points. Adding presence sites to it made {row['#Background points']}." in page.methods
