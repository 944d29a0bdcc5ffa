"""Survey accuracy with the settings that a user would choose: default features, and each species' own target group."""

import pandas as pd

from benchmarks.reproduce.nceas import METHODS, Region, paired_tests, region_means, scores_by_method
from benchmarks.reproduce.results import Results


def run(results: Results, regions: list[Region]) -> None:
    _compare(results, "accuracy", regions, {method: options_of(method) for method in METHODS})


def run_ensemble(results: Results, regions: list[Region]) -> None:
    single = options_of("approx-factor")
    ensemble = [*single, "--ensemble"]
    options = {"approx-factor": single, "ensemble": ensemble, "ensemble, geography": [*ensemble, "--geography"]}
    _compare(results, "ensemble", regions, options)


def options_of(method: str) -> list[str]:
    return ["--bias", method] if method == "none" else ["--bias", method, "--group-column", "group"]


def _compare(results: Results, name: str, regions: list[Region], options: dict[str, list[str]]) -> None:
    """Each method is tested against the first."""
    scores, baseline = scores_by_method(regions, options), next(iter(options))
    results.table(f"{name}_species", scores, show=False)
    results.table(f"{name}_auc", region_means(scores, "auc"))
    results.table(f"{name}_gain", region_means(scores, "test_gain"))
    results.table(f"{name}_site_gain", region_means(scores, "site_gain"))
    tests = (paired_tests(scores, baseline, each) for each in ("auc", "test_gain", "site_gain"))
    results.table(f"{name}_tests", pd.concat(tests))
