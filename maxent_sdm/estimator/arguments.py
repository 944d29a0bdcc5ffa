"""What the estimator and the splitter are both given: options, and labels."""

from typing import Any

import numpy as np

from maxent_sdm.errors import InputError
from maxent_sdm.notices import listed
from maxent_sdm.records.presence import ABSENT, PRESENT, presence_state
from maxent_sdm.settings.settings import Settings


def checked_option(name: str, value: Any) -> Any:
    """The value, checked as that option of `sdm fit` is."""
    return getattr(Settings(occurrences="X", **{name: value}), name)


def presence_label(classes: np.ndarray) -> Any:
    """Of the sorted distinct labels, the highest number, or the text that stands for a presence."""
    if not isinstance(classes[-1], str | bytes):
        return classes[-1]
    states = np.array([presence_state(label) for label in classes.astype(str).tolist()])
    for found in (states == PRESENT, states != ABSENT):  # the second finds a species' name beside "background"
        if found.sum() == 1:
            return classes[found.argmax()]
    raise InputError(
        f"It is not clear which label in y marks the presences: {listed(map(repr, classes.tolist()), 5)}. "
        f"Give 1 for a presence and 0 for the background, as in y == {classes.tolist()[0]!r}."
    )
