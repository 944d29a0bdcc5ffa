"""The time to fit one rare species with its lenders, beside a lean fit of the lenders themselves."""

from functools import partial

import pandas as pd

from benchmarks.measure import SDM, WORK, Result, emptied, in_turns, timed

LENDERS, RECORDS, RARE_RECORDS = 30, 60, 8


def run() -> list[Result]:
    folder = emptied(WORK / "borrowing")
    data = folder / "data"
    timed([SDM, "simulate", "--output", data, "--species-count", LENDERS + 1, "--records", RECORDS], repeats=1)
    records = pd.read_csv(data / "occurrences.csv")
    rare = records[records.species == records.species[0]]
    records.drop(rare.index).to_csv(folder / "lenders.csv", index=False)
    records.drop(rare.index[RARE_RECORDS:]).to_csv(folder / "all.csv", index=False)
    lean = [SDM, "fit", "--layers", data / "layers", "--bias", "none", "--cv", "none", "--no-map", "--no-report"]
    lean += ["--jobs", 1, "--overwrite", "--output", folder / "run", "--occurrences"]
    commands = [[*lean, folder / "all.csv", "--species", records.species[0]], [*lean, folder / "lenders.csv"]]
    one, lenders = in_turns([partial(timed, command, repeats=1) for command in commands], rounds=3)
    name = f"A rare species with {LENDERS} lenders"
    return [
        Result(name, one.seconds, "s"),
        Result(f"{name} / a lean fit of those", one.seconds / lenders.seconds, "x", 1),
    ]
