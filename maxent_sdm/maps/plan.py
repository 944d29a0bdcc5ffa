"""What `sdm predict` is asked to map, checked before any work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from maxent_sdm.errors import InputError
from maxent_sdm.layers.stack import LayerStack
from maxent_sdm.layers.study_area import StudyArea
from maxent_sdm.settings.prediction import Threshold
from maxent_sdm.store.models import StoredModel


@dataclass(frozen=True, eq=False)
class Plan:
    stack: LayerStack
    variables: tuple[str, ...]
    scenarios: Mapping[str, Mapping[str, str]]
    """The baseline first. For each, the stack's name for the variables that it replaces."""
    output: Path
    scale: str
    clamp: bool
    novelty: bool
    threshold: Threshold | None
    area: StudyArea | None
    tags: Mapping[str, str]
    threads: int


def check_models(models: Sequence[StoredModel], scale: str, novelty: bool, threshold: Threshold | None) -> None:
    """Refuse what a model's file cannot give."""
    refit = "or refit the model with sdm fit."
    for stored in models:
        model, path = stored.model, stored.path
        if scale == "cumulative" and model.calibration.cumulative is None:
            raise InputError(
                f"--scale cumulative needs the training background, which {path} does not hold. "
                f"Use cloglog, logistic or raw, {refit}"
            )
        if novelty and not model.profiles.keys() >= set(model.names):
            raise InputError(
                f"--novelty (MESS) needs the training background, which {path} does not hold. Leave it out, {refit}"
            )
        if isinstance(threshold, str) and threshold not in model.thresholds:
            raise InputError(
                f"--threshold {threshold} is fixed at fitting time, and {path} does not hold it. Give a number on the "
                f"cloglog scale (Java Maxent lists its thresholds in maxentResults.csv), {refit}"
            )
