"""How every page writes its numbers, its recurring phrases and its citations."""

import math
import re
from numbers import Real
from typing import Any, NamedTuple, TypeGuard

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


class Work(NamedTuple):
    short: str
    full: str
    doi: str = ""


WORKS = {
    "aicc": Work(
        "Warren & Seifert 2011",
        "Warren, D. L. & Seifert, S. N. (2011). Ecological niche modeling in Maxent: the importance of model "
        "complexity and the performance of model selection criteria. Ecological Applications 21: 335–342.",
        "10.1890/10-1171.1",
    ),
    "boyce": Work(
        "Hirzel et al. 2006",
        "Hirzel, A. H., Le Lay, G., Helfer, V., Randin, C. & Guisan, A. (2006). Evaluating the ability of habitat "
        "suitability models to predict species presences. Ecological Modelling 199: 142–152.",
        "10.1016/j.ecolmodel.2006.05.017",
    ),
    "bias": Work(
        "Dudík et al. 2005",
        "Dudík, M., Schapire, R. E. & Phillips, S. J. (2005). Correcting sample selection bias in maximum entropy "
        "density estimation. Advances in Neural Information Processing Systems 18.",
    ),
    "blocks": Work(
        "Roberts et al. 2017",
        "Roberts, D. R. et al. (2017). Cross-validation strategies for data with temporal, spatial, hierarchical, or "
        "phylogenetic structure. Ecography 40: 913–929.",
        "10.1111/ecog.02881",
    ),
    "cloglog": Work(
        "Phillips et al. 2017",
        "Phillips, S. J., Anderson, R. P., Dudík, M., Schapire, R. E. & Blair, M. E. (2017). Opening the black box: "
        "an open-source release of Maxent. Ecography 40: 887–893.",
        "10.1111/ecog.03049",
    ),
    "exdet": Work(
        "Mesgaran et al. 2014",
        "Mesgaran, M. B., Cousens, R. D. & Webber, B. L. (2014). Here be dragons: a tool for quantifying novelty due "
        "to covariate range and correlation change when projecting species distribution models. Diversity and "
        "Distributions 20: 1147–1159.",
        "10.1111/ddi.12209",
    ),
    "fourier": Work(
        "Rahimi & Recht 2007",
        "Rahimi, A. & Recht, B. (2007). Random features for large-scale kernel machines. Advances in Neural "
        "Information Processing Systems 20.",
    ),
    "maxent": Work(
        "Phillips et al. 2006",
        "Phillips, S. J., Anderson, R. P. & Schapire, R. E. (2006). Maximum entropy modeling of species geographic "
        "distributions. Ecological Modelling 190: 231–259.",
        "10.1016/j.ecolmodel.2005.03.026",
    ),
    "mess": Work(
        "Elith et al. 2010",
        "Elith, J., Kearney, M. & Phillips, S. (2010). The art of modelling range-shifting species. Methods in "
        "Ecology and Evolution 1: 330–342.",
        "10.1111/j.2041-210X.2010.00036.x",
    ),
    "nulls": Work(
        "Raes & ter Steege 2007",
        "Raes, N. & ter Steege, H. (2007). A null-model for significance testing of presence-only species "
        "distribution models. Ecography 30: 727–736.",
        "10.1111/j.2007.0906-7590.05041.x",
    ),
    "odmap": Work(
        "Zurell et al. 2020",
        "Zurell, D. et al. (2020). A standard protocol for reporting species distribution models. "
        "Ecography 43: 1261–1277.",
        "10.1111/ecog.04960",
    ),
    "selection": Work(
        "Singhi & Liu 2006",
        "Singhi, S. K. & Liu, H. (2006). Feature subset selection bias for classification learning. Proceedings of "
        "the 23rd International Conference on Machine Learning.",
    ),
    "target-group": Work(
        "Phillips et al. 2009",
        "Phillips, S. J., Dudík, M., Elith, J., Graham, C. H., Lehmann, A., Leathwick, J. & Ferrier, S. (2009). "
        "Sample selection bias and presence-only distribution models: implications for background and "
        "pseudo-absence data. Ecological Applications 19: 181–197.",
        "10.1890/07-2153.1",
    ),
    "t-test": Work(
        "Nadeau & Bengio 2003",
        "Nadeau, C. & Bengio, Y. (2003). Inference for the generalization error. Machine Learning 52: 239–281.",
        "10.1023/A:1024068626366",
    ),
}


class Citations:
    """Cites works, and remembers which, so that a page lists exactly those."""

    def __init__(self) -> None:
        self._cited: set[str] = set()

    def __call__(self, *keys: str) -> str:
        self._cited.update(keys)
        return "; ".join(WORKS[key].short for key in keys)

    @property
    def works(self) -> list[Work]:
        return sorted(WORKS[key] for key in self._cited)
