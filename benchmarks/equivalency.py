"""How often the equivalency test of `sdm niche` rejects, on simulated studies whose niches are known."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measure import Result
from benchmarks.niche_studies import Design, niches
from maxent_sdm.niches.overlap import compare, equivalency_test

STUDIES = 600
_FIRST_SEED = 100_000  # the test was designed on the seeds below 1,000
_WARMER = Design(own_landscapes=True, warmer=1.2)
_EIGHT = Design(own_landscapes=True, more_variables=6)
_UNEVEN = Design(own_landscapes=True, effort=(-1, 1))
SAME_NICHE = {
    "one background": Design(),
    "30 records against 600": Design(records=(30, 600)),
    "a warmer background": _WARMER,
    "a background that cuts the niche": Design(own_landscapes=True, warmer=0.5, warmest=0.3),
    "unlike backgrounds of eight variables": _EIGHT,
    "the same with 500 records": replace(_EIGHT, records=(500, 500)),
    "500 background points": replace(_WARMER, background=500),
    "6 records against 8": replace(_WARMER, records=(6, 8)),
    "clusters of 10 within 2 km": Design(cluster_size=(10, 10)),
    "clusters of 10 within 10 km": Design(cluster_size=(10, 10), cluster_km=10),
    "clusters of 30": Design(cluster_size=(30, 30)),
    "only the small group clustered": Design(records=(60, 600), cluster_size=(6, 1)),
    "clusters, a warmer background": replace(_WARMER, cluster_size=(10, 10)),
    "unlike effort, a target group": replace(_UNEVEN, correction="target-group"),
}
SHIFTED = {
    "0.4 widths, one background": Design(shift=0.4),
    "0.7 widths, a warmer background": replace(_WARMER, shift=0.7),
    "1.5 widths, unlike backgrounds of eight variables": replace(_EIGHT, shift=1.5),
    "2 widths, clusters of 10": Design(cluster_size=(10, 10), shift=2),
}


def run() -> Iterator[Result]:
    """It takes about a quarter of an hour, so each result is given when it is ready."""
    with threadpool_limits(1, "blas"):
        for name, design in SAME_NICHE.items():
            yield Result(f"One niche called two: {name}", rejected(design, STUDIES), "%", 7.5)
            yield Result("  by the usual null", rejected(design, STUDIES // 10, usual=True), "%")
        for name, design in SHIFTED.items():
            yield Result(f"A shift found: {name}", rejected(design, STUDIES // 5), "%", at_least=40)
        yield Result("  the first by the usual null", rejected(Design(shift=0.4), STUDIES // 5, True), "%")
        for correction in ("", "target-group", "bias-grid"):
            design, name = replace(_UNEVEN, correction=correction), correction or "no correction"
            overlaps = [compare(niches(design, seed), 19, seed, (0, 1)).row["schoener_d"] for seed in range(20)]
            yield Result(f"D of one niche under unlike effort, {name}", float(np.mean(overlaps)), "")


def rejected(design: Design, studies: int, usual: bool = False) -> float:
    """The percentage of studies with p of 0.05 or less. The `usual` null deals out all records with equal odds."""
    count = 0
    for seed in range(_FIRST_SEED, _FIRST_SEED + studies):
        a, b = niches(design, seed)
        if usual:
            a, b = (replace(own, independent=len(own.points), searched=a.searched, effort=a.effort) for own in (a, b))
        test = equivalency_test(a, b, 99, np.random.default_rng([seed, 1]))
        count += test is not None and test.p <= 0.05
    return 100 * count / studies
