"""What `sdm predict` is asked to map, checked before any work."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from maxent_sdm.data.names import folder_names
from maxent_sdm.errors import InputError, unknown_name
from maxent_sdm.layers.stack import LayerStack
from maxent_sdm.layers.study_area import StudyArea
from maxent_sdm.maps.results import BASELINE
from maxent_sdm.settings.choices import SCALES, THRESHOLD_RULES
from maxent_sdm.settings.settings import PathLike
from maxent_sdm.store.models import StoredModel

Threshold = str | float
"""A rule, or a cloglog value."""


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


def parse_scenarios(given: Mapping[str, PathLike] | Iterable[str]) -> dict[str, Path]:
    """From a mapping, or from NAME=PATH texts."""
    if isinstance(given, Mapping):
        pairs = [(str(name), str(path)) for name, path in given.items()]
    else:
        pairs = [text.partition("=")[::2] for text in ([given] if isinstance(given, str) else given)]
    scenarios: dict[str, Path] = {}
    for name, path in pairs:
        if not name or not path:
            raise InputError(f"--scenario '{name or path}' is not understood. Give NAME=PATH, such as ssp585=future/.")
        _check_scenario_name(name, scenarios)
        scenarios[name] = Path(path).expanduser()  # a shell leaves the ~ after = alone
    return scenarios


def _check_scenario_name(name: str, earlier: Iterable[str]) -> None:
    if name.casefold() == BASELINE:
        raise InputError(f"A scenario cannot be named '{name}', which stands for --layers. Choose another name.")
    if name.casefold() in (each.casefold() for each in earlier):
        raise InputError(f"--scenario {name} is given twice. Give each scenario its own name, and one folder or file.")
    word = re.sub(r"[ +]", "x", name.strip())
    if name != name.strip() or folder_names([word])[word] != word:
        raise InputError(
            f"--scenario '{name}' cannot name a folder on every system. Use letters, digits, '-' and '_', "
            "such as ssp585_2050."
        )


def parse_threshold(given: Threshold | None) -> Threshold | None:
    if given is None or given in THRESHOLD_RULES:
        return given
    try:
        value = float(given)
    except ValueError:
        value = -1.0
    if not 0 <= value <= 1:
        raise InputError(
            f"--threshold '{given}' is not understood. Give {', '.join(THRESHOLD_RULES)}, or a number from 0 to 1 "
            "on the cloglog scale."
        )
    return value


def check_models(models: Sequence[StoredModel], scale: str, novelty: bool, threshold: Threshold | None) -> None:
    """Refuse what a model's file cannot give."""
    if scale not in SCALES:
        raise unknown_name("scale", scale, SCALES)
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
