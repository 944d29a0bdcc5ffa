"""The warnings about conditions that a model was not trained on."""

import pytest

from maxent_sdm.notices import collected
from maxent_sdm.projection.findings import tell_findings
from maxent_sdm.projection.results import ScenarioSummary, SpeciesSummary
from tests.support.projections import run_of


@pytest.mark.parametrize(("shares", "named"), [((0, 0), []), ((0, 0.2), ["b"]), ((0.1, 0.2), [""])])
def test_novelty_is_one_warning_that_has_a_species_when_only_one_is_affected(shares, named, tmp_path):
    species = []
    for name, share in zip("ab", shares, strict=True):
        parts = [ScenarioSummary(each, {}, 100, {}, share, {"heat": share}) for each in ("baseline", "warm", "hot")]
        species.append(SpeciesSummary(name, name, ("heat",), tuple(parts)))
    with collected(silent=True) as notices:
        tell_findings(run_of(tmp_path, *species, threshold=()), [])
    assert [(each.code, each.species) for each in notices] == [("novel-conditions", name) for name in named]
