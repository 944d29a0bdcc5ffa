"""Feature subset selection bias, measured by the four protocols of Singhi & Liu (2006)."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from maxent_sdm.analysis.analysis import AnalysisOptions, fitter_for
from maxent_sdm.arrays import Floats, Row
from maxent_sdm.data.hashing import generator, seed_for
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.evaluation.comparison import paired_t_test
from maxent_sdm.evaluation.effects import effect_sizes
from maxent_sdm.evaluation.folds import FoldOptions, Folds, Partition, bootstrap, random_partition, spatial_partition
from maxent_sdm.evaluation.scoring import Reference
from maxent_sdm.evaluation.selection import select_variables
from maxent_sdm.notices import collected
from maxent_sdm.progress import Spread

PROTOCOLS = {"M1": "biased", "M2": "unbiased", "M3": "bootstrap", "M4": "complete"}
FEWEST_RECORDS = 15
_COMPARED_WITH = {"M1": "M2", "M3": "M2", "M4": "M3"}
_TESTED = ("auc", "gain")
_TEST_TO_TRAIN = 0.5  # every protocol draws on two thirds of the records, and is tested on the last


@dataclass(frozen=True, eq=False)
class SelectionBias:
    """A species' rows of protocols.csv, comparisons.csv and bias.csv."""

    protocols: list[Row]
    comparisons: list[Row]
    """Every pair of protocols; `difference` is the second minus the first."""
    variables: list[Row]


class _Scores(NamedTuple):
    auc: float
    gain: float
    train_auc: float


class _Effect(NamedTuple):
    """A selected variable's effect, fitted on the records that selected it, and on the other part."""

    variable: str
    reused: float
    fresh: float


@dataclass(frozen=True, eq=False)
class _Repeat:
    scores: dict[str, _Scores]
    """By protocol."""
    effects: list[_Effect]


def measure_selection_bias(
    data: TrainingData, options: AnalysisOptions, repeats: int, seed: int, spread: Spread = map
) -> SelectionBias:
    """Split the records in three, `repeats` times. Each protocol selects and fits on two parts, and the last scores."""
    results: list[_Repeat] = list(spread(partial(_repeat, data, options, seed), range(repeats)))

    def scores(protocol: str, metric: str) -> Floats:
        return np.array([getattr(result.scores[protocol], metric) for result in results])

    def test(first: str, second: str, metric: str) -> Row:
        return paired_t_test(scores(second, metric) - scores(first, metric), _TEST_TO_TRAIN)._asdict()

    protocols = []
    for name, label in PROTOCOLS.items():
        row: Row = {"protocol": name, "name": label}
        for metric in _Scores._fields:
            values = scores(name, metric)
            row |= {metric: float(values.mean()), f"{metric}_sd": float(values.std(ddof=1))}
        if other := _COMPARED_WITH.get(name):
            row["compared_with"] = other
            for metric in _TESTED:
                row |= {f"{metric}_{key}": value for key, value in test(other, name, metric).items()}
        protocols.append(row)
    comparisons = [
        {"first": first, "second": second, "metric": metric, **test(first, second, metric)}
        for first, second in combinations(PROTOCOLS, 2)
        for metric in _TESTED
    ]
    return SelectionBias(protocols, comparisons, _variable_rows(data, results))


def _repeat(data: TrainingData, options: AnalysisOptions, seed: int, number: int) -> _Repeat:
    seed = seed_for(seed, "selection bias", str(number))
    selection, folds = options.selection, options.folds
    assert selection is not None
    if folds.method == "spatial" and data.presences.has_coordinates:
        thirds = spatial_partition(data.presences, data.geometry, 3, seed, folds.block_km)
    else:
        thirds = random_partition(data.presences, 3, seed)
    if len(thirds.names) < 3:
        raise InputError("The records cannot be split in three, since they lie in too few places or blocks.")
    # The first fold is dealt the fullest block, so the held-out part takes turns.
    fold = Folds.of(data, folds, thirds).fold(number % 3)
    both, random = fold.train, generator(seed)
    part_a, part_b = (_third(both, folds, thirds, (number + step) % 3) for step in (1, 2))
    fitter = fitter_for(replace(options, selection=None), seed)

    def select(part: TrainingData) -> tuple[str, ...]:
        return select_variables(part, options.recipe, selection, folds).names

    def fit(names: tuple[str, ...], part: TrainingData) -> tuple[_Scores, dict[str, float]]:
        model = fitter.fit(part.using(names)).model
        train_auc = Reference.of(part, folds.reference, with_presences=True).auc(model, part.presences)
        scores = _Scores(*fold.auc_and_gain(model), train_auc)
        return scores, effect_sizes(model, both.with_presences(part.presences))

    def resample() -> TrainingData:
        return both.with_presences(bootstrap(both.presences, random))

    same, other, effects = [], [], []
    with collected(silent=True):
        for selecting, spare in ((part_a, part_b), (part_b, part_a)):
            names = select(selecting)
            (same_scores, reused), (other_scores, fresh) = fit(names, selecting), fit(names, spare)
            same.append(same_scores)
            other.append(other_scores)
            effects += [_Effect(name, reused[name], fresh[name]) for name in names]
        resampled = fit(select(resample()), resample())[0]
        complete = fit(select(both), both)[0]
    biased, unbiased = (_Scores(*means) for means in np.mean([same, other], axis=1).tolist())
    return _Repeat({"M1": biased, "M2": unbiased, "M3": resampled, "M4": complete}, effects)


def _third(data: TrainingData, options: FoldOptions, thirds: Partition, number: int) -> TrainingData:
    part = Folds.of(data, options, thirds).part(number, held_out=True)
    if thirds.block_km is None:
        return data.with_presences(part.presences)
    # With its background left in, the other third's blocks would look searched and empty.
    if not len(part.background):
        raise InputError("A third of the blocks holds no background point. Use a larger background, or --cv random.")
    return part


def _variable_rows(data: TrainingData, results: list[_Repeat]) -> list[Row]:
    pairs = defaultdict(list)
    for result in results:
        for name, reused, fresh in result.effects:
            pairs[name].append((reused, fresh))
    rows = []
    for name in sorted(data.names, key=lambda name: -len(pairs[name])):
        reused, fresh = np.mean(pairs[name], axis=0).tolist() if pairs[name] else (np.nan, np.nan)
        rows.append(
            {
                "variable": name,
                "times_selected": len(pairs[name]),
                "selected_share": len(pairs[name]) / (2 * len(results)),
                "effect_reused": reused,
                "effect_fresh": fresh,
                "bias": reused - fresh,
                "inflation": reused / fresh if fresh > 0 else np.nan,
            }
        )
    return rows
