"""What --geography does for simulated species, with a barrier that keeps them out of suitable ground and without."""

from pathlib import Path

import pandas as pd

from benchmarks.measure import SDM, WORK, Result, emptied, timed

SEEDS = (1, 2, 3)
RECORDS = (30, 150)
METHODS = {"approx-factor": ("--group-column", "group"), "none": ()}
_MOST_COST = 0.003


def run() -> list[Result]:
    results = []
    for records in RECORDS:
        for barrier in (True, False):
            gains = pd.concat([_auc_gains(_simulated(seed, records, barrier)) for seed in SEEDS])
            for method, gain in gains.items():
                name = f"{'Barrier' if barrier else 'No barrier'}, {records} records, --bias {method}:"
                # Uncorrected, the term also follows where people looked, so no cost is promised.
                least = 0 if barrier else None if method == "none" else -_MOST_COST
                results += [
                    Result(f"{name} the term's gain", gain.mean(), "AUC", at_least=least),
                    Result(f"{name} its standard error", gain.sem(), "AUC"),
                ]
    return results


def _simulated(seed: int, records: int, barrier: bool) -> Path:
    data = emptied(WORK / "geography") / "data"
    _sdm("simulate", "--output", data, "--seed", seed, "--records", records * (1 + barrier), "--species-count", 12)
    if barrier:
        _add_barriers(data)
    return data


def _add_barriers(data: Path) -> None:
    """Keep each species to one side of a line through its median record: in turn west, south, east and north."""
    records, survey, kept = pd.read_csv(data / "occurrences.csv"), pd.read_csv(data / "survey.csv"), []
    for number, (species, own) in enumerate(records.groupby("species")):
        axis, sign = ("longitude", "latitude")[number % 2], (1, -1)[number // 2 % 2]
        line = sign * own[axis].median()
        kept.append(own[sign * own[axis] <= line])
        survey.loc[sign * survey[axis] > line, str(species)] = 0
    pd.concat(kept).to_csv(data / "occurrences.csv", index=False)
    survey.to_csv(data / "survey.csv", index=False)


def _auc_gains(data: Path) -> pd.DataFrame:
    """For each species and bias method, the survey AUC with the term minus that without."""
    layers, gains = ("--layers", data / "layers"), {}
    inputs = (*layers, "--occurrences", data / "occurrences.csv", "--categorical", "soil")
    for method, options in METHODS.items():
        run, aucs = data.parent / method, []
        lean = ("--cv", "none", "--no-map", "--no-report")
        _sdm("fit", *inputs, "--bias", method, *options, "--geography", *lean, "--output", run)
        for switch in ("--geography", "--no-geography"):
            scores = data.parent / f"{method}{switch}.csv"
            _sdm("evaluate", run, *layers, "--sites", data / "survey.csv", switch, "--output", scores)
            aucs.append(pd.read_csv(scores).auc)
        gains[method] = aucs[0] - aucs[1]
    return pd.DataFrame(gains)


def _sdm(*words: object) -> None:
    timed([SDM, *words], repeats=1)
