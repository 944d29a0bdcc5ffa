"""A model's files: model.json, and beside it those that show where its records are. docs/outputs.md has the format.

The entries of model.json are the fields of `Model` and of the types in it, so nothing here names them one by one.
"""

import base64
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from maxent_sdm.atomic import write_text
from maxent_sdm.errors import InputError, consistent
from maxent_sdm.model.geography import MOST_NODES
from maxent_sdm.model.model import Model
from maxent_sdm.store.migrations import FORMAT_VERSION, Document, upgraded_model, version_of
from maxent_sdm.store.training_sites import read_training_sites, write_training_sites
from maxent_sdm.version import __version__

SITES_FILE = "training_sites.csv"
GEOGRAPHY_FILE = "geography.json"
"""The geography term peaks at the records, so it is kept out of model.json too."""
LARGEST_MODEL_BYTES = 256 * 2**20
_FIX = "Use the files that sdm fit wrote, unedited, or fit the species again."
# msgspec's terms, and ours for them.
_PLAIN_WORDS = {
    r"Object missing required field `(\w+)`": r"the entry '\1' is missing",
    r"`float` [<>]= \S+": "a finite number",
    r"^Expected": "expected",
    r"\.exponent": "",
    r" - at `\$\.?(.*)`": r" at \1",
}


def write_model(path: Path, model: Model) -> None:
    """Write the model and the files beside it. model.json comes last, so that it marks them as whole."""
    entries = msgspec.to_builtins(replace(model, training_sites=None), enc_hook=_encoded, str_keys=True)
    del entries["training_sites"]
    _built(entries)  # what could not be read back, such as NaN, is not written
    if model.training_sites is not None:
        write_training_sites(path.with_name(SITES_FILE), model.training_sites)
    if terms := [dict(part) for part in _geography_terms(entries)]:
        _write_json(path.with_name(GEOGRAPHY_FILE), {"terms": terms})
    for part in _geography_terms(entries):
        part.clear()
        part["kind"] = "geography"
    for fitted in _with_replicates(entries):
        fitted["members"] = [member.pop("exponent") | member for member in fitted["members"]]
    _write_json(path, entries)


def _write_json(path: Path, entries: Document) -> None:
    """An entry per line, so that the top of the file can be read by eye."""
    document = {"format_version": FORMAT_VERSION, "sdm_version": __version__, **entries}
    lines = (
        f' "{key}": {msgspec.json.format(msgspec.json.encode(value), indent=0).decode()}'
        for key, value in document.items()
    )
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read_model(path: Path, *, geography: bool = True) -> Model:
    """Read a model of any version up to this one. A damaged file is an InputError that says where and why.

    Without `geography` it is the model of the environment alone, which model.json holds by itself.
    """
    document = _read_json(path)
    if not isinstance(document, dict) or "format_version" not in document:
        raise InputError(f"{path} has no valid format_version, so it is not an sdm model. {_FIX}")
    version = version_of(document, path)
    try:
        entries, sites = upgraded_model(document, version)
        for fitted in _with_replicates(entries):
            fitted["members"] = [{"exponent": member} | member for member in fitted["members"]]
            if not geography:
                fitted |= fitted.pop("environment_only", None) or {}
        if elsewhere := [part for part in _geography_terms(entries) if len(part) == 1]:
            for part, term in zip(elsewhere, _read_geography(path)["terms"], strict=True):
                part.update(term)
        model = _built(entries)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = str(error)
        if not isinstance(error, ValueError):
            cause = "an entry is missing, or of the wrong kind"
        for term, plain in _PLAIN_WORDS.items():
            cause = re.sub(term, plain, cause)
        raise InputError(f"{path} is damaged: {cause}. {_FIX}") from error
    return replace(model, training_sites=sites or read_training_sites(path.with_name(SITES_FILE)))


def _read_geography(model_path: Path) -> Any:
    path = model_path.with_name(GEOGRAPHY_FILE)
    if not path.is_file():
        raise InputError(
            f"{model_path} was fitted with --geography, and that term is in {GEOGRAPHY_FILE}, which is not beside it. "
            "Copy that file too, or add --no-geography to use the environment alone."
        )
    return _read_json(path)


def _read_json(path: Path) -> Any:
    try:
        if path.stat().st_size > LARGEST_MODEL_BYTES:
            raise InputError(f"{path} is over the limit of {LARGEST_MODEL_BYTES >> 20} MB for a model. {_FIX}")
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: this is not whole JSON, so it is no model. {_FIX}") from error
    except (UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not a model file. {_FIX}") from error


def _with_replicates(entries: Document) -> list[Document]:
    return [entries, *entries["replicates"]]


def _geography_terms(entries: Document) -> Iterator[Document]:
    return (part for fitted in _with_replicates(entries) for part in fitted["parts"] if part["kind"] == "geography")


def _built(entries: Document) -> Model:
    model = msgspec.convert(entries, Model, dec_hook=_decoded, str_keys=True)
    for fitted in (model, *model.replicates):
        consistent(fitted.variables and fitted.members, "it has no variables or no members")
        used = fitted.used | {*fitted.names, *(fitted.covariation.variables if fitted.covariation else ())}
        unlisted = used - set(model.names)
        consistent(not unlisted, f"it uses {', '.join(sorted(unlisted))}, which its variables do not list")
        for number, member in enumerate(fitted.members):
            for term in member.exponent.terms:
                where = f" at members[{number}].terms"
                is_step = term.kind in ("threshold", "indicator")
                consistent(is_step or term.high > term.low, f"a {term.kind} feature has an empty range{where}")
                has_other = term.other is not None
                consistent(
                    (term.kind == "product") == has_other, f"'other' must name a product's second variable{where}"
                )
    return model


def _encoded(value: Any) -> Any:
    """Of a numpy array or number. A lattice's 16-bit integers are packed, since as text they would be very long."""
    if value.dtype == np.int16:
        return base64.b64encode(zlib.compress(value.astype("<i2").tobytes())).decode()
    if value.ndim == 1 and np.abs(value).max(initial=0) < 2**53 and np.array_equal(value, value.round()):
        return value.astype(np.int64).tolist()  # shorter without ".0"
    return value.tolist()


def _decoded(kind: type, value: Any) -> np.ndarray:
    if isinstance(value, str):
        try:
            return np.frombuffer(zlib.decompressobj().decompress(base64.b64decode(value), 8 * MOST_NODES), "<i2")
        except zlib.error:
            raise ValueError("its geography term cannot be unpacked") from None
    numbers = np.array(value, float)
    consistent(numbers.ndim and numbers.size and np.isfinite(numbers).all(), "expected a list of finite numbers")
    return numbers
