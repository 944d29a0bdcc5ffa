"""How every page writes its numbers, species' names and recurring phrases."""

import math
import re
from numbers import Real
from typing import Any, TypeGuard

MISSING = "–"
REFERENCES = {
    "uniform": "the uniform background",
    "effort": "the background weighted by sampling effort",
    "target-group": "the target-group sites",
}
CORRECTIONS = {
    "none": "with no correction for sampling bias",
    "debias": "corrected for sampling bias by giving more weight to records where people looked less (debias)",
    "factor": "corrected for sampling bias by allowing for the effort spent in each place (factor)",
    "approx-factor": "corrected for sampling bias by comparing the records with those of similar species "
    "(approx-factor)",
}
SCALES = {
    "cloglog": "The cloglog scale is an index of relative suitability from 0 to 1, not a probability of presence.",
    "logistic": "The logistic scale is an index of relative suitability from 0 to 1, not a probability of presence.",
    "raw": "The raw scale is a relative rate of occurrence, normalised over the training background. "
    "It is not a probability of presence.",
    "cumulative": "The cumulative scale runs from 0 to 100: the percentage of the modelled distribution that lies in "
    "places no more suitable than this one. It is not a probability of presence.",
    "probability": "The probability of presence is the chance that the survey, with its method and plot size, would "
    "find the species at a place.",
}
THRESHOLDS = {
    "mtp": "minimum training presence",
    "p10": "10th percentile of training presences",
    "max-sss": "maximum sensitivity plus specificity",
    "equal-ss": "equal sensitivity and specificity",
}

_EPITHET = r"(?!(?:sp|spp|cf|aff|de|van|von|ex|et)\b)[a-z][a-z-]+\b(?![.\d])"
_BINOMIAL = re.compile(rf"[A-Z][a-z]+(?:[ _]{_EPITHET}){{1,2}}(?=$| [A-Z(]| (?:subsp|ssp|var|f)\. )")
_BELOW_SPECIES = re.compile(rf"(?<=\. )({_EPITHET})$")


def name_parts(name: str) -> list[tuple[str, bool]]:
    """A species' name in parts, each with whether it is set in italics. Authors, ranks and codes are not."""
    if not (binomial := _BINOMIAL.match(name)):
        return [(name, False)]
    parts = [binomial[0], *_BELOW_SPECIES.split(name[binomial.end() :])]
    return [(text, position % 2 == 0) for position, text in enumerate(parts) if text]


def sentences(*parts: object) -> str:
    """The parts that are not empty or false."""
    return " ".join(str(part) for part in parts if part)


def feature_initials(features: str) -> str:
    """LQ for linear,quadratic."""
    return "".join(name[0] for name in features.split(",")).upper()


def is_number(value: Any) -> TypeGuard[float]:
    return isinstance(value, Real) and math.isfinite(value)


def fixed(value: Any, digits: int = 3) -> str:
    return f"{value:z,.{digits}f}".replace("-", "−") if is_number(value) else MISSING


def significant(value: Any, digits: int = 4) -> str:
    if not is_number(value):
        return MISSING
    return fixed(value, 0) if 10**digits <= abs(value) + 0.5 < 1e15 else f"{value:z.{digits}g}".replace("-", "−")


def percent(share: Any, digits: int = 0) -> str:
    """A share that is not quite none or all never reads as one."""
    if not is_number(share):
        return MISSING
    least = 10.0**-digits
    if 0 < 100 * share < least:
        return f"<{least:g}%"
    return f">{100 - least:g}%" if 100 - least < 100 * share < 100 - 1e-9 else f"{fixed(100 * share, digits)}%"


def p_value(value: Any) -> str:
    return "<0.001" if is_number(value) and value < 0.001 else fixed(value)
