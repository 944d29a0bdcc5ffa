"""The ensemble against the single model: the time of its map, and its accuracy on simulated species."""

from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks import map_workloads as workloads
from benchmarks.maps import ONE, ZOOM_B
from benchmarks.measure import SDM, WORK, Result, Timing, emptied, in_turns, timed

SEEDS = (1, 2, 3)
"""Not among those that were used to choose the recipe."""
RECORDS = (30, 150)
METHODS = {"approx-factor": ("--group-column", "group"), "none": ()}


def run() -> list[Result]:
    return [*map_times(), *accuracy()]


def map_times() -> list[Result]:
    """On workload B."""
    layers, folder = workloads.layers("B", ZOOM_B), emptied(WORK / "ensemble")
    inputs = ["--layers", layers, "--occurrences", workloads.records(layers), "--categorical", workloads.CATEGORICAL]
    maps = []
    for option in ("--no-ensemble", "--ensemble"):
        run, lean = folder / option.lstrip("-"), ["--species", ONE, "--cv", "none", "--no-map", "--no-report"]
        timed([SDM, "fit", *inputs, option, *lean, "--output", run], repeats=1)
        maps.append(partial(_map, run, layers))
    single, ours = (each.seconds for each in in_turns(maps, rounds=3))
    return [
        Result("B: an ensemble's map", ours, "s"),
        Result("B: an ensemble's map / a single model's", ours / single, "x"),
    ]


def _map(run: Path, layers: Path) -> Timing:
    maps = run.with_name("maps")
    return timed([SDM, "predict", run, "--layers", layers, "--output", maps], repeats=1, before=partial(emptied, maps))


def accuracy() -> list[Result]:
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
