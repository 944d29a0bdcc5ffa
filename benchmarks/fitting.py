"""Fitting: 30 species against the peers, start-up, growth with size, and the cost of validation and tuning."""

import os
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import bradypus
from benchmarks.measure import DATA, SDM, WORK, Result, Timing, emptied, in_turns, java_maxent, skipped, timed
from maxent_sdm import MaxentEstimator

FOLDER = WORK / "fitting"
PEERS = Path(__file__).parent / "peers"
REGION = DATA / "nceas" / "sa"
TABLES = ("--occurrences", REGION / "presences.csv", "--background", REGION / "background.csv", "--no-report")
UNCORRECTED = ("--bias", "none")
"""As Java Maxent fits them. The target group that sdm would choose is smaller, and so quicker."""
_JAVA_DECIMALS = 4


def run() -> list[Result]:
    return [*start_up(), *thirty_species(), *validation(), *growth()]


def sdm_fit(*words: object, repeats: int = 5) -> Timing:
    output = FOLDER / "run"
    return timed([SDM, "fit", "--output", output, *words], repeats=repeats, before=lambda: emptied(output))


def start_up() -> list[Result]:
    commands = [SDM, "--help"], [sys.executable, "-c", "import click"]
    ours, bare = (
        each.seconds for each in in_turns([partial(timed, words, repeats=1) for words in commands], rounds=21)
    )
    return [Result("sdm --help / python -c 'import click'", ours / bare, "x", at_most=3)]


def thirty_species() -> list[Result]:
    lean = (*TABLES, "--cv", "none")
    ensemble = sdm_fit(*lean, "--ensemble", "--bias", "approx-factor", "--group-column", "group", repeats=1).seconds
    serial = sdm_fit(*lean, *UNCORRECTED, "--jobs", 1).seconds
    samples, background = samples_with_data()
    measures = [partial(sdm_fit, *lean, *UNCORRECTED, repeats=7)]
    if java := java_maxent():
        quick = ("nopictures", "noplots", "nooutputgrids", "-o", emptied(FOLDER / "java"))
        measures.append(partial(timed, [*java, "-s", samples, "-e", background, *quick], repeats=1))
    else:
        skipped("Java Maxent", "MAXENT_JAR")
    ours, *theirs = (each.seconds for each in in_turns(measures, rounds=3))
    results = [
        Result("A: sdm", ours, "s"),
        Result("A: sdm --jobs 1", serial, "s"),
        Result("A: sdm --ensemble", ensemble, "s"),
    ]
    if theirs:
        sdm_fit(*lean, *UNCORRECTED, "--no-borrow", repeats=1)  # only Maxent's own objective can be compared
        gains = pd.read_csv(FOLDER / "run" / "summary.csv", index_col="species").gain.round(_JAVA_DECIMALS)
        java_gains = pd.read_csv(FOLDER / "java" / "maxentResults.csv", index_col="Species")[
            "Regularized training gain"
        ]
        results += [
            Result("A: Java Maxent", theirs[0], "s"),
            Result("A: Java Maxent / sdm", theirs[0] / ours, "x", at_least=50),
            Result("A: least lead over Java Maxent's gain", (gains - java_gains).min(skipna=False), "", at_least=0),
            Result("A: sdm --ensemble / Java Maxent's single models", ensemble / theirs[0], "x", at_most=1),
        ]
    for peer, variable, script in (("elapid", "ELAPID_PYTHON", "fit_elapid.py"), ("maxnet", "RSCRIPT", "fit_maxnet.R")):
        if program := os.environ.get(variable):
            seconds = timed([program, PEERS / script, samples, background], repeats=1).seconds
            results += [Result(f"A: {peer}", seconds, "s"), Result(f"A: {peer} / sdm", seconds / ours, "x")]
        else:
            skipped(peer, variable)
    return results


def samples_with_data() -> tuple[Path, Path]:
    """The region's tables in the form that Java Maxent reads."""
    folder = emptied(FOLDER / "tables")
    presences = pd.read_csv(REGION / "presences.csv").drop(columns="group")
    presences.to_csv(folder / "samples.csv", index=False)
    background = pd.read_csv(REGION / "background.csv").assign(species="background")
    background[presences.columns].to_csv(folder / "background.csv", index=False)
    return folder / "samples.csv", folder / "background.csv"


def validation() -> list[Result]:
    one_core = [partial(sdm_fit, *TABLES, "--jobs", 1, "--cv", cv, repeats=1) for cv in ("none", "spatial")]
    single, validated = (each.seconds for each in in_turns(one_core, rounds=5))
    tuned = sdm_fit(*bradypus.INPUTS, "--tune", "--quiet").seconds
    results = [
        Result("A with 5-fold validation / without, on one core", validated / single, "x", at_most=6),
        Result("Bradypus: sdm, tuned and validated, with map and report", tuned, "s"),
    ]
    if theirs := bradypus.java_seconds(FOLDER / "run", ["replicates=5"], expected="*_avg.asc"):
        results += [
            Result("Bradypus: Java Maxent, untuned, 5 replicates", theirs, "s"),
            Result("Bradypus: tuned sdm / untuned Java Maxent", tuned / theirs, "x", at_most=1),
        ]
    return results


def growth() -> list[Result]:
    """Simulated variables with a distinct value at every point, so that the knots grow with the points too."""
    seconds = {}
    for points in (10_000, 100_000, 1_000_000):
        random = np.random.default_rng(0)
        table = random.normal(size=(points, 9)) + random.normal(size=(points, 1))
        weights = np.exp(table[:, 0] / 2 - (table[:, 1] - 1) ** 2 / 2 + np.minimum(table[:, 2], 0))
        presences = table[random.choice(points, points // 10, p=weights / weights.sum())]
        sites, labels = np.vstack([presences, table]), np.repeat([1, 0], [len(presences), points])
        with threadpool_limits(1):
            started = time.perf_counter()
            converged = MaxentEstimator().fit(sites, labels).converged_
            seconds[points] = time.perf_counter() - started
        if not converged:
            raise RuntimeError(f"The fit on {points} points did not converge.")
    results = [
        Result(f"Fit of {points // 10:,} presences on {points:,} points", each, "s") for points, each in seconds.items()
    ]
    power = np.log(seconds[1_000_000] / seconds[10_000]) / np.log(100)
    return [*results, Result("Fit time grows as size to the power", float(power), "", at_most=1.2)]
