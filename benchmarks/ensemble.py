"""The ensemble against the single model on simulated species, from seeds that were not used to choose its recipe."""

import pandas as pd

from benchmarks.measure import SDM, WORK, Result, emptied, timed

SEEDS = (1, 2, 3)
RECORDS = (30, 150)
METHODS = {"approx-factor": ("--group-column", "group"), "none": ()}


def run() -> list[Result]:
    results = []
    for records in RECORDS:
        scores = pd.concat([_survey_aucs(seed, records) for seed in SEEDS])
        for method in METHODS:
            single, lead = scores[method, False], scores[method, True] - scores[method, False]
            name = f"Simulated, {records} records, --bias {method}:"
            results += [
                Result(f"{name} single model", single.mean(), "AUC"),
                Result(f"{name} ensemble's lead", lead.mean(), "AUC"),
                Result(f"{name} its standard error", lead.std() / len(lead) ** 0.5, "AUC"),
            ]
    return results


def _survey_aucs(seed: int, records: int) -> pd.DataFrame:
    folder = emptied(WORK / "ensemble")
    data, layers = folder / "data", ("--layers", folder / "data" / "layers")
    _sdm("simulate", "--output", data, "--seed", seed, "--records", records, "--species-count", 12)
    scores = {}
    for method, options in METHODS.items():
        for ensemble in (False, True):
            run = folder / f"{method}-{ensemble}"
            inputs = (
                *layers,
                "--occurrences",
                data / "occurrences.csv",
                "--categorical",
                "soil",
                "--bias",
                method,
                *options,
            )
            _sdm(
                "fit",
                *inputs,
                "--ensemble" if ensemble else "--no-ensemble",
                "--cv",
                "none",
                "--no-map",
                "--no-report",
                "--output",
                run,
            )
            _sdm("evaluate", run, *layers, "--sites", data / "survey.csv", "--output", run / "scores.csv")
            scores[method, ensemble] = pd.read_csv(run / "scores.csv").auc
    return pd.DataFrame(scores)


def _sdm(*words: object) -> None:
    timed([SDM, *words], repeats=1)
