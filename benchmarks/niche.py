"""The speed of `sdm niche` beside ecospat."""

import os
import shutil
import subprocess
from pathlib import Path

import pandas as pd

from benchmarks.measure import ROOT, SDM, WORK, Result, emptied, skipped, timed
from benchmarks.niche_studies import Design, groups

ECOSPAT_PERMUTATIONS = 10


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


def run() -> list[Result]:
    """Our whole command against ecospat's two tests alone, which are too slow to be timed in full."""
    folder = emptied(WORK / "niche")
    records, background = write_study(folder, Design(own_landscapes=True, warmer=1.2, records=(1000, 300)))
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
