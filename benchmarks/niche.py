"""`sdm niche`: its speed beside ecospat, and how often its equivalency test rejects on simulated studies."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.measure import ROOT, SDM, WORK, Result, emptied, skipped, timed
from benchmarks.niche_studies import Design, groups, niches
from maxent_sdm.niches.overlap import compare, equivalency_test

STUDIES, ECOSPAT_PERMUTATIONS = 1000, 10
_WARMER = Design(own_landscapes=True, warmer=1.2)
_UNEVEN = Design(own_landscapes=True, effort=(-1, 1))
SAME_NICHE = {
    "one background": Design(),
    "30 records against 600": Design(records=(30, 600)),
    "a warmer background": _WARMER,
    "a background that cuts the niche": Design(own_landscapes=True, warmer=0.5, warmest=0.3),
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
    "2 widths, clusters of 10": Design(cluster_size=(10, 10), shift=2),
}


def run() -> Iterator[Result]:
    """It takes about ten minutes, so each result is given when it is ready."""
    yield from _speed()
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
    for seed in range(studies):
        a, b = niches(design, seed)
        if usual:
            a, b = (replace(own, independent=len(own.points), searched=a.searched, effort=a.effort) for own in (a, b))
        test = equivalency_test(a, b, 99, np.random.default_rng([seed, 1]))
        count += test is not None and test.p <= 0.05
    return 100 * count / studies


def write_study(folder: Path, design: Design, seed: int = 0) -> tuple[Path, Path]:
    """The tables of records and of background points."""
    pair, paths = groups(design, seed), (folder / "records.csv", folder / "background.csv")
    for path, sets in zip(paths, zip(*(group[1:3] for group in pair), strict=True), strict=True):
        tables = [
            pd.DataFrame({"x": 1000 * sites.x + 1e5, "y": 1000 * sites.y + 1e6, **sites.values}) for sites in sets
        ]
        table = pd.concat(table.assign(range=name) for name, table in zip("ab", tables, strict=True))
        table.drop_duplicates().to_csv(path, index=False)
    return paths


def rscript() -> str | None:
    """RSCRIPT, or else the Rscript on the path, if it has ecospat."""
    found = os.environ.get("RSCRIPT") or shutil.which("Rscript")
    asking = [str(found), "-e", 'quit(status = !nzchar(system.file(package = "ecospat")))']
    return found if found and not subprocess.run(asking, capture_output=True, check=False).returncode else None


def ecospat(records: Path, background: Path, permutations: int = 0) -> "pd.Series[float]":
    """Its figures under the names of overlap.csv, and the `seconds` of its two tests."""
    output, script = records.with_name("ecospat.csv"), ROOT / "benchmarks/peers/niche_ecospat.R"
    timed([rscript(), script, records, background, permutations, output], repeats=1)
    return pd.read_csv(output).iloc[0]


def _speed() -> list[Result]:
    """Our whole command against ecospat's two tests alone, which are too slow to be timed in full."""
    folder = emptied(WORK / "niche")
    records, background = write_study(folder, replace(_WARMER, records=(1000, 300)))
    tables = ("--occurrences", records, "--background", background, "--by", "range")
    ours = timed([SDM, "niche", *tables, "--jobs", 1, "--output", folder / "out", "--overwrite"]).seconds
    results = [Result("sdm niche, 999 permutations, with its report", ours, "s")]
    if rscript() is None:
        skipped("ecospat", "RSCRIPT")
        return results
    theirs = ecospat(records, background, ECOSPAT_PERMUTATIONS).seconds * 999 / ECOSPAT_PERMUTATIONS
    return [
        *results,
        Result(f"ecospat's two tests, 999 permutations, scaled up from {ECOSPAT_PERMUTATIONS}", theirs, "s"),
        Result("  times as long", theirs / ours, "x", at_least=100),
    ]
