"""The words that options accept."""

import re
from collections.abc import Iterable

from maxent_sdm.errors import InputError

BIAS_METHODS = ("none", "debias", "factor", "approx-factor")
MAXENT_SCALES = ("cloglog", "logistic", "raw", "cumulative")
SCALES = (*MAXENT_SCALES, "probability")
CV_METHODS = ("spatial", "random", "temporal", "none")
REFERENCES = ("uniform", "effort", "target-group")
PROTOCOLS = ("same", "split", "bootstrap")
TUNING_CRITERIA = ("gain", "auc", "aicc")
THRESHOLD_RULES = ("mtp", "p10", "max-sss", "equal-ss")
FIGURE_FORMATS = ("png", "svg", "pdf")
FEATURE_CLASSES = ("linear", "quadratic", "product", "hinge", "threshold", "indicator")

OUTLIER, ODD_CLIMATE, AT_SEA, IMPRECISE = "outlier", "odd-climate", "at-sea", "imprecise"
ERROR_FLAGS = (
    "fossil",
    "captive",
    "not-a-species",
    "flipped",
    "wrong-country",
    "placeholder",
    "rejected",
    AT_SEA,
    "obscured",
    IMPRECISE,
)
"""What is dropped unless --keep names it."""
DOUBT_FLAGS = ("unverified", "centroid")
"""What --clean drops too. Most such records are right."""
FLAGS = (*ERROR_FLAGS, *DOUBT_FLAGS, OUTLIER, ODD_CLIMATE)
"""The last two may be real populations, so only --drop drops them."""
ALL_LAYERS = "all"
"""In --continuous, every layer that --categorical does not name."""
NOT_WITH_BORROWING = ("features", "regularization", "penalty_constant", "tune", "select", "ensemble")
TUNED_FEATURES = ("l", "lq", "lqh", "lqph")
TUNED_MULTIPLIERS = (0.5, 1.0, 2.0, 4.0, 8.0)
SELECTION_BIAS_REPEATS = 25
MOST_REFITS = 10_000
"""Of null models, replicates or repeats. More is a slip of the keyboard, and would run for days."""

DATE_PATTERN = re.compile(r"\{(?:year|month)\}")
"""In --layers."""

BASELINE = "baseline"
"""What the layers of --layers are called among the scenarios."""

OWN_REFERENCE = {"none": "uniform", "debias": "effort", "factor": "effort", "approx-factor": "target-group"}
"""The reference that shares the bias each method assumes."""


def parse_features(text: str) -> tuple[str, ...] | None:
    """The classes named by "linear,hinge" or "lh", in a fixed order. None for "auto"."""
    words = text.lower().replace(",", " ").split()
    if words == ["auto"]:
        return None
    by_initial = {name[0]: name for name in FEATURE_CLASSES}
    chosen = {name for word in words for name in ([word] if word in FEATURE_CLASSES else map(by_initial.get, word))}
    if not chosen or None in chosen:
        raise InputError(
            f"--features '{text}' is not understood. Give auto, or any of {','.join(FEATURE_CLASSES)}, "
            "or their initials run together, such as lqh."
        )
    return tuple(name for name in FEATURE_CLASSES if name in chosen)


def parse_years(text: str) -> tuple[float, float]:
    """The first and last year of "1990-2020", "1990-", "-2020" or "2020"."""
    first, dash, last = (part.strip() for part in text.replace("–", "-").partition("-"))
    if not dash:
        last = first
    if (first or last) and all(part.isdecimal() for part in (first, last) if part):
        years = float(first or "-inf"), float(last or "inf")
        if years[0] <= years[1]:
            return years
    raise InputError(f"--years '{text}' is not understood. Give FROM-TO, such as 1990-2020, 1990- or -2020.")


def are_dated(layers: Iterable[object], match_dates: bool) -> bool:
    return match_dates or any(DATE_PATTERN.search(str(path)) for path in layers)


def parse_periods(text: str) -> tuple[str, str]:
    """The first and last period of "2000:2010", "2000-06:" or "2009", spelled as periods are named. Blank is open."""
    first, colon, last = (part.strip() for part in text.partition(":"))
    ends = [end.zfill(2) if end else "" for end in (first, last if colon else first)]
    is_date = all(re.fullmatch(r"|\d\d|\d{4}(-\d\d){0,2}", end) for end in ends)
    if not is_date or (ends[1] and ends[0][: len(ends[1])] > ends[1]):
        raise InputError(f"--periods '{text}' is not understood. Give FROM:TO, such as 2000:2010, 2009-06: or :2020.")
    return ends[0], ends[1]


def is_encoding(name: str) -> bool:
    """Of text. Python also has codecs such as hex."""
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        return False
    return True
