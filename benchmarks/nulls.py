"""How often `null_p` is small for simulated species that have no preferences at all."""

import numpy as np
import pandas as pd

from benchmarks.measure import SDM, WORK, Result, emptied, timed

SPECIES, RECORDS, BACKGROUND, NULLS = 400, 60, 1000, 99
LEVELS = (0.05, 0.01)


def run() -> list[Result]:
    folder, random = emptied(WORK / "nulls"), np.random.default_rng(0)
    background = pd.DataFrame(random.normal(size=(BACKGROUND, 5))).add_prefix("noise")
    background["lon"], background["lat"] = random.uniform(1, 11, (2, BACKGROUND))
    records = [background.sample(RECORDS, random_state=random).assign(species=f"s{each}") for each in range(SPECIES)]
    background.to_csv(folder / "background.csv", index=False)
    pd.concat(records).to_csv(folder / "records.csv", index=False)
    tables = ("--occurrences", folder / "records.csv", "--background", folder / "background.csv")
    options = ("--features", "linear", "--null-models", NULLS, "--no-report", "--output", folder / "run")
    timed([SDM, "fit", *tables, *options], repeats=1)
    p = pd.read_csv(folder / "run" / "summary.csv").null_p
    return [Result(f"Noise species with null_p at most {level}", 100 * (p <= level).mean(), "%") for level in LEVELS]
