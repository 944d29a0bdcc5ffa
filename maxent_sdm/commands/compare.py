"""`sdm compare`: paired tests between two runs' folds, or two evaluations' species."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from maxent_sdm.analysis.result import CrossValidation
from maxent_sdm.arrays import Floats, Row
from maxent_sdm.atomic import check_output_file
from maxent_sdm.data.names import name_key
from maxent_sdm.errors import InputError, unknown_name
from maxent_sdm.evaluation.comparison import paired_t_test
from maxent_sdm.notices import counted, note, warn
from maxent_sdm.store.output_folder import refuse_half_replaced
from maxent_sdm.store.results import read_result
from maxent_sdm.store.run_folder import RunFolder, SpeciesFolder
from maxent_sdm.tables.table import open_table
from maxent_sdm.tables.writer import write_rows

# Log loss is left out: it depends on the background's size, and the gain carries the same information without.
_FOLD_METRICS = ("auc", "gain", "boyce", "omission")
_SURVEY_METRICS = (
    "auc", "test_gain", "boyce", "tss", "brier",
    "site_gain", "sensitivity", "specificity", "bernoulli_log_loss", "calibration_slope",
)  # fmt: skip

Entry = TypeVar("Entry")


def compare(
    first: Path, second: Path, species: Sequence[str] = (), *, output: Path | None = None, overwrite: bool = False
) -> list[Row]:
    """Test whether two runs, or two tables from `sdm evaluate`, differ, and write the table to `output` if given.

    Returns a row per metric (and for runs, per species), whose `difference` is the second minus the first.
    """
    if output is not None:
        check_output_file(output, overwrite=overwrite, inputs=(first, second))
    elif overwrite:
        raise InputError("--overwrite has no effect without --output.")
    for path in (first, second):
        if not path.exists():
            raise InputError(f"{path} does not exist. Give two run folders, or two tables from sdm evaluate.")
        refuse_half_replaced(path)
    if first.is_dir() != second.is_dir():
        raise InputError(f"{first} and {second} are a folder and a file. Give two run folders, or two evaluate tables.")
    rows = (_compare_runs if first.is_dir() else _compare_surveys)(first, second, species)
    if undefined := list(dict.fromkeys(row["metric"] for row in rows if np.isnan(row["t"]))):
        warn(
            f"t and p are left empty for {', '.join(undefined)}: a test needs two or more pairs whose differences vary."
        )
    if output is not None:
        write_rows(output, rows)
    return rows


def _test(metric: str, first: Floats, second: Floats, test_to_train: float = 0.0) -> Row:
    both = np.isfinite(first) & np.isfinite(second)
    means = [float(values[both].mean()) if both.any() else np.nan for values in (first, second)]
    test = paired_t_test(second[both] - first[both], test_to_train)
    return {"metric": metric, **test._asdict(), "mean_a": means[0], "mean_b": means[1], "pairs": int(both.sum())}


def _paired(
    first: Mapping[str, Entry], second: Mapping[str, Entry], wanted: Collection[str], where: str
) -> list[tuple[str, Entry, Entry]]:
    others = {name_key(name): entry for name, entry in second.items()}
    pairs = {
        name_key(name): (name, entry, others[name_key(name)])
        for name, entry in first.items()
        if name_key(name) in others
    }
    if not pairs:
        raise InputError(f"{where} have no scored species in common, so there is nothing to pair.")
    for name in wanted:
        if name_key(name) not in pairs:
            raise unknown_name("species", name, (pair[0] for pair in pairs.values()), f"both {where}")
    if not wanted and (alone := sorted(name for name in {*first, *second} if name_key(name) not in pairs)):
        warn(f"Left out {counted(len(alone), 'species', 'species')} that only one side has: {', '.join(alone[:10])}.")
    return [pair for key, pair in sorted(pairs.items()) if not wanted or key in map(name_key, wanted)]


class _Validated(NamedTuple):
    records: CrossValidation
    has_survey: bool


def _compare_runs(first: Path, second: Path, species: Sequence[str]) -> list[Row]:
    rows: list[Row] = []
    pairs = _paired(_validated(first), _validated(second), species, f"{first} and {second}")
    for name, (a, _), (b, _) in pairs:
        _check_same_folds(a, b, f"{name} in {first} and {second}")
        ratio = sum(fold.test_presences for fold in a.folds) / sum(fold.train_presences for fold in a.folds)
        for metric in _FOLD_METRICS:
            in_a, in_b = (np.array([getattr(fold, metric) for fold in run.folds]) for run in (a, b))
            rows.append({**_test(metric, in_a, in_b, ratio), "species": name})
        if failed := {fold.fold for fold in (*a.folds, *b.folds) if fold.status != "scored"}:
            warn(f"{name}: fold {', '.join(sorted(failed))} failed in a run, and is left out of the test.")
    if any(a.has_survey or b.has_survey for _, a, b in pairs):
        note(
            "These tests are of held-out records, and not of the survey, whose scores are in summary.csv. "
            "To test the probabilities, compare the tables that sdm evaluate gives on other sites."
        )
    if any(a.records.block_km for _, a, _ in pairs):
        note("These are corrected resampled t-tests. On spatial folds their p-values are approximate.")
    return rows


def _validated(run: Path) -> dict[str, _Validated]:
    """The validated species of a run folder, or of one species' folder."""
    folders = [run] if SpeciesFolder(run).result.is_file() else [file.parent for file in RunFolder(run).model_files()]
    results = [result for folder in folders if (result := read_result(SpeciesFolder(folder))) is not None]
    if not results:
        raise InputError(f"{run} holds no fitted species. Give a folder that sdm fit wrote.")
    validated = {one.species: _Validated(one.validation, one.survey is not None) for one in results if one.validation}
    if not validated:
        raise InputError(
            f"{run} has no folds to compare. Fit it with --cv spatial or random, and 15 or more presences."
        )
    return validated


def _check_same_folds(a: CrossValidation, b: CrossValidation, where: str) -> None:
    both = [(first, second) for first, second in zip(a.signatures, b.signatures, strict=False) if first and second]

    def differ(part: int) -> bool:
        return any(abs(first[part] - second[part]) > 1e-7 for first, second in both)

    if len(a.folds) != len(b.folds) or differ(0):
        raise InputError(
            f"The folds of {where} differ, so their scores cannot be paired. Fit both on the same records and filters, "
            "with the same --cv, --folds, --block-size and --seed."
        )
    kinds = a.reference, b.reference
    if kinds[0] != kinds[1]:
        shared = next(kind for kind in kinds if kind != "uniform")
        raise InputError(
            f"The references of {where} differ ({kinds[0]} and {kinds[1]}), and scores against different references "
            f"cannot be compared. Fit both with --cv-reference {shared} and the same target group or effort."
        )
    if differ(1):
        raise InputError(
            f"The {kinds[0]} references of {where} hold different sites or weights, so they cannot be compared. "
            "Fit both with the same background, target group and effort. Estimated effort changes with the variables, "
            "features and penalty: to compare those, use --cv-reference target-group."
        )


def _compare_surveys(first: Path, second: Path, species: Sequence[str]) -> list[Row]:
    where = f"{first} and {second}"
    pairs = _paired(_survey_scores(first), _survey_scores(second), species, where)
    shared = pairs[0][1].keys() & pairs[0][2].keys()
    counts = shared & {"presences", "absences"}
    if unlike := [name for name, a, b in pairs if any(a[count] != b[count] for count in counts)]:
        warn(
            f"{where} scored different numbers of sites for {', '.join(unlike[:10])}, so a difference may come from "
            "the sites and not from the models."
        )
    rows = [
        _test(metric, np.array([a[metric] for _, a, _ in pairs]), np.array([b[metric] for _, _, b in pairs]))
        for metric in _SURVEY_METRICS
        if metric in shared
    ]
    if "test_gain" in shared:
        note(
            "Judge the models by auc and site_gain. test_gain rewards a model for predicting where the surveyors went. "
            "A different study area or buffer is enough to change test_gain, boyce, tss and brier."
        )
    if "calibration_slope" in shared:
        note("A lower bernoulli_log_loss or brier is better. A calibration_slope is better the nearer it is to 1.")
    if not rows:
        raise InputError(
            f"{where} share none of the columns {', '.join(_SURVEY_METRICS)}. Give tables from sdm evaluate."
        )
    return rows


def _survey_scores(path: Path) -> dict[str, dict[str, float]]:
    table = open_table(path)
    columns = [name for name in (*_SURVEY_METRICS, "presences", "absences") if table.find(name) is not None]
    cells = table.read(["species", *columns])
    numbers = {name: cells[name].numbers().tolist() for name in columns}
    scores, keys = {}, set()
    for row, name in enumerate(cells["species"].texts()):
        if name_key(name) in keys:
            raise InputError(f"{path} has more than one row for {name}. Keep one, so that the species can be paired.")
        keys.add(name_key(name))
        scores[name] = {column: values[row] for column, values in numbers.items()}
    return scores
