"""python -m benchmarks.reproduce DATA_FOLDER [--only NAME] [--output DIR] [--update-docs]"""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.measure import ROOT, WORK
from benchmarks.reproduce import (
    accuracy,
    concerns,
    learning_curves,
    naive_bayes_figures,
    protocols,
    rare,
    surveys,
    table_1,
    table_2,
)
from benchmarks.reproduce.nceas import Region, regions_in
from benchmarks.reproduce.results import Results

SIMULATED: dict[str, Callable[[Results], None]] = {
    "table-1": table_1.run,
    "figure-1": learning_curves.run,
    "naive-bayes": naive_bayes_figures.run,
    "rare-simulated": rare.run_simulated,
}
ON_NCEAS: dict[str, Callable[[Results, list[Region]], None]] = {
    "table-2": table_2.run,
    "protocols": protocols.run,
    "accuracy": accuracy.run,
    "ensemble": accuracy.run_ensemble,
    "concerns": concerns.run,
    "rare": rare.run_nceas,
    "surveys": surveys.run,
    "partial-surveys": surveys.run_partial,
}
STEPS = [*SIMULATED, *ON_NCEAS]


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reproduce", description="See docs/reproduction.md.")
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER", help="the folder that holds nceas/")
    parser.add_argument("--only", action="append", choices=STEPS, help="repeatable; default: all")
    parser.add_argument("--output", type=Path, default=WORK / "reproduce", metavar="DIR", help="for tables and plots")
    parser.add_argument("--update-docs", action="store_true", help="also write the plots to docs/images/")
    options = parser.parse_args(words)
    steps, regions = options.only or STEPS, regions_in(options.data)
    missing = [path for region in regions for path in region.missing_files]
    if missing and ON_NCEAS.keys() & set(steps):
        parser.error(f"{missing[0]} is missing. docs/reproduction.md says what the data folder must hold.")
    results = Results(options.output, ROOT / "docs" / "images" if options.update_docs else None)
    results.folder.mkdir(parents=True, exist_ok=True)
    # BLAS threads slow these small problems down, and would change the last digits.
    with threadpool_limits(1):
        for name in steps:
            print(f"\n== {name}", flush=True)
            started = time.perf_counter()
            if name in SIMULATED:
                SIMULATED[name](results)
            else:
                ON_NCEAS[name](results, regions)
            print(f"\n{name} took {time.perf_counter() - started:.0f} s. Its files are in {results.folder}.")


if __name__ == "__main__":
    main()
