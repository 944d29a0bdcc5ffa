"""Scales, clamping, range maps and the summaries of replicates."""

from pathlib import Path

import numpy as np
import pytest

from maxent_sdm.java.flags import RULES
from tests.support.java_maxent import FROG, column, read_asc, results, write_asc


def test_clamping_modes(maxent, layers):
    def warm(*words, ending=""):
        return read_asc(maxent("-j", "warm", *words) / f"{FROG}_warm{ending}.asc")

    clamped, free = warm(), warm("nodoclamp")
    change = np.abs(clamped - free)
    assert np.nanmax(change) > 0.05
    outside = layers["heat"] + 40 > layers["heat"][np.isfinite(clamped)].max()
    for actual, expected in (
        (warm(ending="_clamping"), change),
        (warm("fadebyclamping"), np.maximum(clamped - change, 0)),
        (warm("minclamping"), np.minimum(clamped, free)),
        (warm("noextrapolate"), clamped * ~outside),
        (warm("writemess", ending="_novel") < 0, outside & np.isfinite(clamped)),
        (warm("writemess", ending="_novel_limiting"), 4 * ~outside + 0 * clamped),
    ):
        np.testing.assert_allclose(actual, expected, atol=3e-6)


def test_output_formats(maxent):
    folder = maxent("raw")
    raw = read_asc(folder / f"{FROG}.asc")
    relative = raw * np.exp(results(folder)[FROG]["Entropy"])
    cumulative = [100 * raw[raw <= value].sum() + 0 * value for value in raw.ravel()]
    assert np.nansum(raw) == pytest.approx(1, abs=1e-5)
    for words, expected, within in (
        (["cloglog"], 1 - np.exp(-relative), 1e-4),
        (["logistic", "defaultprevalence=0.2"], 0.2 * relative / (0.8 + 0.2 * relative), 1e-4),
        (["cumulative"], np.reshape(cumulative, raw.shape), 0.3),
    ):
        np.testing.assert_allclose(read_asc(maxent(*words) / f"{FROG}.asc"), expected, atol=within)


@pytest.mark.parametrize(("rule", "scale"), list(zip(RULES, ["cloglog", "raw", "cumulative"] * 4, strict=False)))
def test_a_range_map_has_its_rules_area(maxent, rule, scale):
    folder = maxent(f"applythresholdrule={rule.lower()}", scale, "-X", 30)
    in_range = read_asc(folder / f"{FROG}_thresholded.asc", nodata=2)
    assert np.nanmean(in_range) == pytest.approx(results(folder)[FROG][f"{rule} area"], abs=1e-4)


def test_replicate_summaries(maxent):
    folder = maxent("replicates=20", "bootstrap", "-j", "background.csv", "nowriteclampgrid")
    ranked = np.sort([read_asc(folder / f"{FROG}_{k}.asc") for k in range(20)], axis=0)
    expected = {"avg": ranked.mean(0), "stddev": ranked.std(0), "min": ranked[0], "max": ranked[19]}
    for name, values in (expected | {"median": ranked[10], "lowerci": ranked[1]}).items():
        np.testing.assert_allclose(read_asc(folder / f"{FROG}_{name}.asc"), values, atol=2e-6)
    each = [column(folder / f"{FROG}_{k}_background.csv", f"{FROG}_{k} cloglog values") for k in range(20)]
    assert column(folder / f"{FROG}_background.csv_avg.csv", f"{FROG} avg") == pytest.approx(np.mean(each, 0), 1e-6)
    assert f'href="./{FROG}_19.html"' in (folder / f"{FROG}.html").read_text(encoding="utf-8")


def test_a_projection_in_other_units_is_warned_of(maxent, layers):
    write_asc(Path("warm/heat.asc"), layers["heat"] / 10)
    assert "heat may be in other units" in (maxent("-j", "warm") / "maxent.log").read_text(encoding="utf-8")
