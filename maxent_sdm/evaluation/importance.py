"""Permutation importance: how far the training AUC falls when a variable is shuffled among the sites."""

import numpy as np

from maxent_sdm.data.arrays import Row
from maxent_sdm.data.hashing import generator
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.evaluation import metrics
from maxent_sdm.evaluation.reference import Reference
from maxent_sdm.model.model import Model

_SHUFFLES = 5
_MOST_SITES = 20_000


def permutation_importance(model: Model, data: TrainingData, reference_kind: str, seed: int) -> list[Row]:
    """A row for each of the data's variables, most important first; the percentages add up to 100."""
    reference, random = Reference.of(data, reference_kind), generator(seed, "importance")
    if not reference.weights.any():
        reference = Reference.of(data, "uniform")
    records, others = (
        random.permutation(each.canonical_order)[:_MOST_SITES] for each in (data.presences, reference.sites)
    )
    values = data.presences.take(records).followed_by(reference.sites.take(others)).values

    def auc(name: str | None = None) -> float:
        exponent = model.exponent(values if name is None else {**values, name: random.permutation(values[name])})
        return metrics.auc(exponent[: len(records)], exponent[len(records) :], reference.weights[others])

    used, whole = {name for member in model.members for name in member.exponent.used}, auc()
    # An ensemble is slow to score, and averaging its members already steadies the result.
    shuffles = _SHUFFLES if len(model.members) == 1 else 1
    drops = {
        name: whole - float(np.mean([auc(name) for _ in range(shuffles)])) if name in used else 0.0
        for name in data.names
    }
    total = sum(max(drop, 0) for drop in drops.values()) or 1.0
    return [
        {"variable": name, "permutation_importance": 100 * max(drops[name], 0) / total, "auc_drop": drops[name]}
        for name in sorted(drops, key=lambda name: -drops[name])
    ]
