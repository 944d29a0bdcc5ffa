"""How often `null_p` is small for simulated species that have no preferences at all."""

import numpy as np
import pandas as pd

from benchmarks.measure import SDM, WORK, Result, emptied, timed

SPECIES, RECORDS, BACKGROUND, NULLS = 800, 60, 1000, 19


def run() -> list[Result]:
    folder, random = emptied(WORK / "nulls"), np.random.default_rng(0)
    background = _sites(BACKGROUND, random)
    # Records may be among the background points, as on a small grid, or apart from them, as on a large one.
    records = {
        f"s{each}": background.sample(RECORDS, random_state=random) if each % 2 else _sites(RECORDS, random)
        for each in range(SPECIES)
    }
    background.to_csv(folder / "background.csv", index=False)
    pd.concat(records, names=["species"]).reset_index("species").to_csv(folder / "records.csv", index=False)
    tables = ("--occurrences", folder / "records.csv", "--background", folder / "background.csv")
    results = []
    for folds in ("spatial", "random"):
        options = ("--features", "linear", "--cv", folds, "--null-models", NULLS, "--no-report")
        timed([SDM, "fit", *tables, *options, "--output", folder / folds], repeats=1)
        share = 100 * (pd.read_csv(folder / folds / "summary.csv").null_p <= 0.05).mean()
        results.append(Result(f"Noise species with null_p at most 0.05, {folds} folds", share, "%", 7.5, 3))
    return results


def _sites(count: int, random: np.random.Generator) -> pd.DataFrame:
    sites = pd.DataFrame(random.normal(size=(count, 5))).add_prefix("noise")
    sites["lon"], sites["lat"] = random.uniform(1, 11, (2, count))
    return sites
