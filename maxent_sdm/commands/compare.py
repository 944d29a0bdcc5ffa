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
from maxent_sdm.notices import counted, listed, note, warn
from maxent_sdm.store.output_folder import refuse_half_replaced
from maxent_sdm.store.results import read_result
from maxent_sdm.store.run_folder import RunFolder, SpeciesFolder
from maxent_sdm.survey.probability import SurveyFold
from maxent_sdm.tables.table import open_table
from maxent_sdm.tables.writer import write_rows

# Log loss is left out: it depends on the background's size, and the gain carries the same information without.
_FOLD_METRICS = ("auc", "gain", "boyce", "omission")
_SURVEY_METRICS = (
    "auc", "test_gain", "boyce", "tss", "brier",
    "site_gain", "sensitivity", "specificity", "bernoulli_log_loss", "calibration_slope",
)  # fmt: skip
_TO_PAIR_SURVEYS = (
    "To test the probabilities, fit both with the same --survey and folds (--fold-column fixes them), or compare the "
    "tables that sdm evaluate gives on other sites."
)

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
    records: CrossValidation | None
    survey: list[SurveyFold]


def _compare_runs(first: Path, second: Path, species: Sequence[str]) -> list[Row]:
    rows: list[Row] = []
    unpaired, survey_only = [], {}
    pairs = _paired(_validated(first), _validated(second), species, f"{first} and {second}")
    for name, a, b in pairs:
        on_survey = _survey_tests(a.survey, b.survey)
        if not on_survey and (a.survey or b.survey):
            unpaired.append(name)
        try:
            on_records = _record_tests(a.records, b.records, name, f"{name} in {first} and {second}")
        except InputError as error:
            if not on_survey:
                raise InputError(f"{error} {_TO_PAIR_SURVEYS}" if name in unpaired else str(error)) from None
            if a.records or b.records:
                survey_only[name] = error
            on_records = []
        rows += [{**row, "species": name} for row in on_records + on_survey]
    if survey_only:
        note(f"Only the survey's scores are tested for {listed(survey_only, 12)}. {next(iter(survey_only.values()))}")
    if unpaired:
        note(f"The tests of {listed(unpaired, 12)} are of held-out records, and not of the survey. {_TO_PAIR_SURVEYS}")
    if any(a.survey or (a.records and a.records.block_km) for _, a, _ in pairs):
        note("These are corrected resampled t-tests. On spatial folds their p-values are approximate.")
    return rows


def _record_tests(a: CrossValidation | None, b: CrossValidation | None, name: str, where: str) -> list[Row]:
    if a is None or b is None:
        raise InputError(f"The fits of {where} were not both tested on held-out records.")
    _check_same_folds(a, b, where)
    if failed := {fold.fold for fold in (*a.folds, *b.folds) if fold.status != "scored"}:
        warn(f"{name}: fold {', '.join(sorted(failed))} failed in a run, and is left out of the test.")
    ratio = sum(fold.test_presences for fold in a.folds) / sum(fold.train_presences for fold in a.folds)
    scores = {metric: [[getattr(fold, metric) for fold in run.folds] for run in (a, b)] for metric in _FOLD_METRICS}
    return [_test(metric, np.array(in_a), np.array(in_b), ratio) for metric, (in_a, in_b) in scores.items()]


def _survey_tests(a: list[SurveyFold], b: list[SurveyFold]) -> list[Row]:
    """Paired by fold, and so none unless both runs held out the same sites together."""
    if not a or [fold.signature for fold in a] != [fold.signature for fold in b]:
        return []
    rows = []
    for metric, size in (("auc", "pairs"), ("log_loss", "sites")):
        weights = np.array([getattr(fold, size) for fold in a])
        scores = np.array([[getattr(fold, metric) for fold in run] for run in (a, b)])[:, weights > 0]
        if len(weights := weights[weights > 0]):
            # A larger fold counts for more, as it does in summary.csv, whose scores are the means of these.
            pooled = np.average(scores, axis=1, weights=weights, keepdims=True)
            scores = pooled + (scores - pooled) * weights / weights.mean()
        rows.append(_test(f"survey_{metric}", scores[0], scores[1], 1 / max(len(a) - 1, 1)))
    return rows


def _validated(run: Path) -> dict[str, _Validated]:
    """The validated species of a run folder, or of one species' folder."""
    folders = [run] if SpeciesFolder(run).result.is_file() else [file.parent for file in RunFolder(run).model_files()]
    results = [result for folder in folders if (result := read_result(SpeciesFolder(folder))) is not None]
    if not results:
        raise InputError(f"{run} holds no fitted species. Give a folder that sdm fit wrote.")
    tests = {one.species: _Validated(one.validation, one.survey.by_fold if one.survey else []) for one in results}
    if not (validated := {species: test for species, test in tests.items() if any(test)}):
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
