"""model.json: a model as plain, versioned JSON. docs/outputs.md describes the format."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

import numpy as np

from maxent_sdm.atomic import write_text
from maxent_sdm.data.arrays import Floats
from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError
from maxent_sdm.features.terms import Kind, Shape, Term, Warp, Waves
from maxent_sdm.model.exponent import Exponent
from maxent_sdm.model.model import FitSummary, Member, Model, Profile, TrainingSites
from maxent_sdm.model.scales import Calibration
from maxent_sdm.version import __version__

FORMAT_VERSION = 1
LARGEST_MODEL_BYTES = 256 * 2**20
_WAVE_ARRAYS = ("vectors", "offsets", "weights")

Json = dict[str, Any]


def write_model(path: Path, model: Model) -> None:
    document = {"format_version": FORMAT_VERSION, "sdm_version": __version__, **_model_json(model)}
    lines = (f' "{key}": {json.dumps(value, ensure_ascii=False, allow_nan=False)}' for key, value in document.items())
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read_model(path: Path) -> Model:
    fix = "Use the model.json that sdm fit wrote, unedited, or fit the species again."
    try:
        if path.stat().st_size > LARGEST_MODEL_BYTES:
            raise InputError(f"{path} is over the limit of {LARGEST_MODEL_BYTES >> 20} MB for a model. {fix}")
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: this is not whole JSON, so it is no model. {fix}") from error
    except (UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not a model file. {fix}") from error
    version = document.get("format_version") if isinstance(document, dict) else None
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{path} has no valid format_version, so it is not an sdm model. {fix}")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format_version {version}, and this sdm ({__version__}) reads up to {FORMAT_VERSION}. "
            "Upgrade sdm to use it."
        )
    try:
        return _model_from(document)
    except (KeyError, TypeError, ValueError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        cause = f"the entry {error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path} is damaged: {cause}. {fix}") from error


def _model_json(model: Model) -> Json:
    sites = model.training_sites
    return {
        "species": model.species,
        "variables": [vars(variable) for variable in model.variables],
        "summary": model.summary and asdict(model.summary),
        "thresholds": dict(model.thresholds),
        "members": [_member_json(member) for member in model.members],
        "calibration": _calibration_json(model.calibration),
        "profiles": {name: {**vars(each), "sample": _compact(each.sample)} for name, each in model.profiles.items()},
        "training_sites": sites and {**vars(sites), "x": sites.x.tolist(), "y": sites.y.tolist()},
        "nodata": model.nodata,
        "replicates": [_model_json(replicate) for replicate in model.replicates],
    }


def _member_json(member: Member) -> Json:
    exponent, waves = member.exponent, member.exponent.waves
    return {
        "share": member.share,
        "terms": [{key: value for key, value in vars(term).items() if value is not None} for term in exponent.terms],
        "ranges": dict(exponent.ranges),
        "cap": exponent.cap,
        "waves": waves and _waves_json(waves),
        "calibration": _calibration_json(member.calibration),
    }


def _waves_json(waves: Waves) -> Json:
    warp = zip(waves.variables, waves.warp.breaks, waves.warp.scores, strict=True)
    return {
        "shape": waves.shape,
        "warp": [
            {"variable": name, "breaks": breaks.tolist(), "scores": scores.tolist()} for name, breaks, scores in warp
        ],
        **{key: getattr(waves, key).tolist() for key in _WAVE_ARRAYS},
    }


def _calibration_json(calibration: Calibration) -> Json:
    table = calibration.cumulative
    return {**vars(calibration), "cumulative": table and [table[0].tolist(), table[1].round(8).tolist()]}


def _compact(values: Floats) -> list[float]:
    whole = np.abs(values).max() < 2**53 and np.array_equal(values, values.round())
    return (values.astype(np.int64) if whole else values).tolist()


def _model_from(document: Json) -> Model:
    variables = tuple(
        Variable(_text(each["name"]), bool(each["categorical"]), tuple(map(_text, each["labels"])))
        for each in document["variables"]
    )
    names, sites, summary = {variable.name for variable in variables}, document["training_sites"], document["summary"]
    model = Model(
        species=_text(document["species"]),
        variables=variables,
        members=tuple(_member_from(each) for each in document["members"]),
        calibration=_calibration_from(document["calibration"]),
        summary=None if summary is None else FitSummary(**summary),
        thresholds={rule: _number(value) for rule, value in document["thresholds"].items()},
        profiles={name: _profile_from(each) for name, each in document["profiles"].items()},
        training_sites=None if sites is None else _sites_from(sites),
        replicates=tuple(_model_from(each) for each in document["replicates"]),
        nodata=None if document.get("nodata") is None else _number(document["nodata"]),
    )
    _require(bool(variables and model.members), "it has no variables or no members")
    used = {name for member in model.members for name in member.exponent.used}
    unlisted = used.union(*(replicate.names for replicate in model.replicates)) - names
    _require(not unlisted, f"it uses {', '.join(sorted(unlisted))}, which its variables do not list")
    return model


def _member_from(document: Json) -> Member:
    cap, waves = document["cap"], document["waves"]
    exponent = Exponent(
        terms=tuple(_term_from(each) for each in document["terms"]),
        ranges={name: _pair(limits) for name, limits in document["ranges"].items()},
        cap=None if cap is None else _number(cap),
        waves=None if waves is None else _waves_from(waves),
    )
    _require(all(low <= high for low, high in exponent.ranges.values()), "a variable's range runs backwards")
    return Member(exponent, _calibration_from(document["calibration"]), _number(document["share"]))


def _term_from(document: Json) -> Term:
    kind = document["kind"]
    _require(kind in get_args(Kind), f"{kind!r} is not a kind of feature")
    low, high, weight = (_number(document[key]) for key in ("low", "high", "weight"))
    _require(high > low or kind in ("threshold", "indicator"), f"a {kind} feature has an empty range")
    return Term(
        kind, _text(document["variable"]), low, high, weight, _text(document["other"]) if kind == "product" else None
    )


def _waves_from(document: Json) -> Waves:
    maps = [_array([each["breaks"], each["scores"]]) for each in document["warp"]]
    names = tuple(_text(each["variable"]) for each in document["warp"])
    warp = Warp(names, tuple(each[0] for each in maps), tuple(each[1] for each in maps))
    waves = Waves(document["shape"], warp, *(_array(document[key]) for key in _WAVE_ARRAYS))
    _require(
        waves.shape in get_args(Shape)
        and waves.vectors.shape == (*waves.weights.shape, len(names)) == (*waves.offsets.shape, len(names))
        and all((np.diff(breaks) > 0).all() for breaks in warp.breaks),
        "its smooth features do not fit together",
    )
    return waves


def _calibration_from(document: Json) -> Calibration:
    cumulative = None
    if document["cumulative"] is not None:
        raw, share = _array(document["cumulative"])
        cumulative = raw, share
    return Calibration(
        _number(document["log_normaliser"]), _number(document["entropy"]), int(document["points"]), cumulative
    )


def _sites_from(document: Json) -> TrainingSites:
    x, y = _array([document["x"], document["y"]])
    return TrainingSites(
        x, y, _pair(document["cell_size"]), None if document.get("crs") is None else _text(document["crs"])
    )


def _profile_from(document: Json) -> Profile:
    low, high = _number(document["low"]), _number(document["high"])
    return Profile(low, high, _array(document["sample"]), tuple(map(_number, document["classes"])))


def _require(holds: bool, cause: str) -> None:
    if not holds:
        raise ValueError(cause)


def _text(value: Any) -> str:
    _require(isinstance(value, str), f"{value!r:.40} stands where text belongs")
    return value


def _number(value: Any) -> float:
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{value!r:.40} stands where a finite number belongs")
    return float(value)


def _pair(values: Any) -> tuple[float, float]:
    first, second = map(_number, values)
    return first, second


def _array(values: Any) -> Floats:
    array = np.array(values, np.float64)
    _require(array.size > 0 and bool(np.isfinite(array).all()), "a list of numbers is empty or has a gap")
    return array
