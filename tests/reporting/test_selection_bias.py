"""The page of `sdm selection-bias`."""

import pandas as pd

from tests.support.pages import Page


def test_selection_bias_page_shows_the_tables(selection_bias):
    page = Page(selection_bias / "report.html").check()
    protocols, variables = (pd.read_csv(selection_bias / name) for name in ("protocols.csv", "bias.csv"))
    inflation = (variables.effect_reused * variables.times_selected).sum()
    inflation /= (variables.effect_fresh * variables.times_selected).sum()
    assert page.row(protocols.species[0])[1:6] == [f"×{inflation:.2f}", *(f"{auc:.3f}" for auc in protocols.auc)]
    tests = pd.read_csv(selection_bias / "comparisons.csv").query("first == 'M2' and second == 'M4'")
    assert page.row("M4 − M2")[2::2] == [f"{p:.3f}" if p >= 0.001 else "<0.001" for p in tests.p]
    assert page.row(variables.variable[0])[-1] == f"×{variables.inflation[0]:.2f}"
