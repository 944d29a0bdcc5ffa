"""Java Maxent's .lambdas files: a line per feature, then four lines that normalise the model."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from maxent_sdm.atomic import write_text
from maxent_sdm.data.java_text import java_double
from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError
from maxent_sdm.features.terms import Kind, Term
from maxent_sdm.model.exponent import Exponent
from maxent_sdm.model.model import Member, Model
from maxent_sdm.model.scales import Calibration
from maxent_sdm.notices import warn

_CLOSING = ("linearPredictorNormalizer", "densityNormalizer", "numBackgroundPoints", "entropy")
_MOST_BYTES = 64 * 2**20
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_RESERVED = re.compile(r"[*=<'`,\x00-\x1f]|\^[2p]|^\s|\s$")

# In the order of the file.
_FORMS: dict[Kind, str] = {
    "indicator": "({variable}={knot})",
    "linear": "{variable}",
    "quadratic": "{variable}^2",
    "product": "{variable}*{other}",
    "threshold": "({knot}<{variable})",
    "hinge": "'{variable}",
    "reverse_hinge": "`{variable}",
}
_PARTS = {"variable": "(?P<variable>[^*=<'`]+)", "other": "(?P<other>[^*=<'`]+)", "knot": "(?P<knot>[^=<]+)"}
_PATTERNS = {
    kind: re.compile(re.sub(r"[()^*]", r"\\\g<0>", _FORMS[kind]).format(**_PARTS))
    for kind in sorted(_FORMS, key=lambda kind: kind == "linear")  # a plain name is what is left
}


def name_fault(name: str) -> str | None:
    """Why the format, which escapes nothing, cannot hold a variable of this name."""
    if found := _RESERVED.search(name):
        return f"{found[0]!r} has a meaning of its own in a .lambdas file"
    return "that word has a meaning of its own in a .lambdas file" if name in _CLOSING else None


def write_lambdas(path: Path, model: Model) -> None:
    write_text(path, lambdas_text(model))


def lambdas_text(model: Model) -> str:
    """Without any cap, for which the format has no line."""
    _refuse_what_cannot_be_held(model)
    kinds = list(_FORMS)
    terms = sorted(_listed_terms(model), key=lambda term: (kinds.index(term.kind), term.variables, term.low, term.high))
    calibration = model.calibration
    # Maxent splits the normaliser at the largest exponent. Only the two parts' product matters.
    top_raw = 1.0 if calibration.cumulative is None else float(calibration.cumulative[0][-1])
    closing = (
        java_double(calibration.log_normaliser + math.log(top_raw)),
        java_double(1 / top_raw),
        str(calibration.points),
        java_double(calibration.entropy),
    )
    lines = [*map(_line, terms), *(f"{name}, {value}" for name, value in zip(_CLOSING, closing, strict=True))]
    return "\n".join(lines) + "\n"


def _refuse_what_cannot_be_held(model: Model) -> None:
    start = f"The model of {model.species} cannot be written as a .lambdas file"
    if len(model.members) > 1 or model.members[0].exponent.waves is not None:
        raise InputError(f"{start}: it is an ensemble, and the format holds one model. Refit without --ensemble.")
    for part in model.parts:
        raise InputError(f"{start}: the format cannot hold what {part.option} added. Refit without {part.option}.")
    for variable in model.variables:
        if fault := name_fault(variable.name):
            raise InputError(f"{start}: it has a variable named '{variable.name}', and {fault}. Rename it and refit.")
        if variable.labels:
            raise InputError(
                f"{start}: the classes of {variable.name} are text ({', '.join(variable.labels[:3])}), and Java Maxent "
                "knows only numbers. Give the classes numeric codes and refit."
            )
    for term in model.members[0].exponent.terms:
        if term.kind == "indicator" and term.low not in _spellings(float(np.float32(term.low))):
            raise InputError(
                f"{start}: the class {term.low:.15g} of {term.variable} has more digits than Java Maxent keeps. "
                "Give the classes codes of up to seven digits and refit."
            )


def _listed_terms(model: Model) -> list[Term]:
    """Those with weight, and weightless lines that carry each variable's range or its being categorical."""
    exponent = model.members[0].exponent
    terms = [term for term in exponent.terms if term.weight and term.kind != "indicator"]
    linear = {term.variable for term in terms if term.kind == "linear"}
    terms += [Term("linear", name, *ends, 0.0) for name, ends in exponent.ranges.items() if name not in linear]
    for name in (variable.name for variable in model.variables if variable.categorical):
        weights = {float(np.float32(term.low)): term.weight for term in exponent.terms if term.variable == name}
        seen = model.profiles[name].classes if name in model.profiles else ()
        weights.setdefault(float(np.float32(min(seen or weights or [0.0]))), 0.0)
        terms += [Term("indicator", name, code, code, weight) for code, weight in weights.items()]
    return terms


def _line(term: Term) -> str:
    name = _FORMS[term.kind].format(variable=term.variable, other=term.other, knot=java_double(term.low))
    ends = (0.0, 1.0) if term.kind in ("indicator", "threshold") else (term.low, term.high)
    return ", ".join([name, *map(java_double, (term.weight, *ends))])


def _spellings(code: float) -> set[float]:
    """Java holds a class such as 0.1 in 32 bits, and so does a raster, but a table holds it in 64."""
    return {code, float(str(np.float32(code)))} if code % 1 and float(np.float32(code)) == code else {code}


def read_lambdas(path: Path) -> Model:
    """The file's stem is the species."""
    terms: list[Term] = []
    closing: dict[str, float] = {}
    variables: dict[str, bool] = {}
    ranges: dict[str, tuple[float, float]] = {}
    number = 0
    for number, line in enumerate(_lines(path), 1):
        try:
            name, *fields = (field.strip() for field in line.split(","))
            if name in _CLOSING and len(fields) != 3:
                closing[name] = _closing_value(name, fields, closing)
            elif line.strip():
                terms.append(_declared(_term(name, fields), variables, ranges))
        except ValueError as fault:
            raise _damaged(path, number, f"{fault} (the line is '{line.strip()[:80]}')") from None
    if missing := [name for name in _CLOSING if name not in closing]:
        raise _damaged(path, max(number, 1), f"the file ends without {', '.join(missing)}, so it may be cut short")
    if not terms:
        raise _damaged(path, 1, "the file lists no features")
    if loose := [name for name, categorical in variables.items() if not categorical and name not in ranges]:
        warn(f"{path} has no linear line for {', '.join(loose)}, so their training range is unknown. Is a line lost?")
    top, density, points, entropy = (closing[name] for name in _CLOSING)
    calibration = Calibration(top + math.log(density), entropy, int(points))
    member = Member(Exponent(tuple(_weighted(terms)), ranges), calibration)
    return Model(path.stem, tuple(Variable(*each) for each in sorted(variables.items())), (member,), calibration)


def _lines(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Check the path and its permissions.") from error
    if len(data) > _MOST_BYTES:
        raise InputError(f"{path} is over the limit of {_MOST_BYTES // 2**20} MB for a model. Is it the right file?")
    try:
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")  # as Java writes on Windows
    return re.split(r"\r\n?|\n", text.rstrip())


def _damaged(path: Path, line: int, cause: str) -> InputError:
    return InputError(f"{path}, line {line}: {cause}. Use the .lambdas file as Maxent or sdm export wrote it.")


def _number(text: str) -> float:
    if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        raise ValueError(f"'{text[:40]}' is not a finite number")
    return float(text)


def _closing_value(name: str, fields: list[str], earlier: dict[str, float]) -> float:
    if name in earlier:
        raise ValueError(f"{name} is given twice, as if two files had been joined")
    if len(fields) != 1:
        raise ValueError(f"{name} needs one number")
    value = _number(fields[0])
    if name in ("densityNormalizer", "numBackgroundPoints") and value <= 0:
        raise ValueError(f"{name} must be above zero")
    return value


def _term(name: str, fields: list[str]) -> Term:
    if len(fields) != 3:
        raise ValueError(f"a feature needs a name and three numbers, and this has {len(fields) + 1} fields in all")
    weight, low, high = map(_number, fields)
    kind, parts = _parts(name)
    if "knot" in parts:
        if (low, high) != (0, 1):
            raise ValueError("a class or threshold feature must end with 0.0, 1.0")
        low = high = _number(parts["knot"].strip())
    elif high < low or (high == low and weight):
        raise ValueError("the feature's range must rise from the third field to the fourth")
    return Term(kind, parts["variable"], low, high, weight, parts.get("other"))


def _parts(name: str) -> tuple[Kind, dict[str, str]]:
    for kind, pattern in _PATTERNS.items():
        found = pattern.fullmatch(name)
        if found and not any(name_fault(text) for part, text in found.groupdict().items() if part != "knot"):
            return kind, found.groupdict()
    raise ValueError("this is not a linear, quadratic, product, threshold, hinge or class feature")


def _declared(term: Term, categorical: dict[str, bool], ranges: dict[str, tuple[float, float]]) -> Term:
    for name in term.variables:
        if categorical.setdefault(name, term.kind == "indicator") != (term.kind == "indicator"):
            raise ValueError(f"{name} is used both as classes and as a measurement")
    if term.kind == "linear":
        if term.variable in ranges:
            raise ValueError(f"{term.variable} has a second linear line")
        ranges[term.variable] = term.low, term.high
    return term


def _weighted(terms: list[Term]) -> list[Term]:
    weighted = [term for term in terms if term.weight]
    return [term for term in weighted if term.kind != "indicator"] + [
        replace(term, low=code, high=code)
        for term in weighted
        if term.kind == "indicator"
        for code in sorted(_spellings(term.low))
    ]
