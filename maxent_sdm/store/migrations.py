"""Bringing what an earlier release stored up to today's format. No other code knows an older format.

Each function takes a file's parsed contents, of any version, and returns what this version would have stored.
Version 2 of settings.toml, run.json and result.json says that it is version 1, and only has more entries.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from maxent_sdm.errors import InputError
from maxent_sdm.model.training import RECORD, SURVEY_ABSENCE, SURVEY_PRESENCE, TrainingSites
from maxent_sdm.settings.choices import ALL_LAYERS, OWN_REFERENCE
from maxent_sdm.version import __version__

FORMAT_VERSION = 3
"""Of model.json, result.json, run.json and settings.toml alike."""

Document = dict[str, Any]


def version_of(document: Mapping[str, Any], path: Path) -> int:
    """The format that a file states. A config file that states none is in today's."""
    version = document.get("format_version", FORMAT_VERSION)
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{path} has no valid format_version, so sdm did not write it.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format_version {version}, and this sdm ({__version__}) reads up to {FORMAT_VERSION}. "
            "Upgrade sdm to use it."
        )
    return version


def upgraded_settings(options: Mapping[str, Any], version: int) -> tuple[Document, Document]:
    """The options that a run was asked for, and those that keep the defaults of its release in force.

    Before version 3 the two were stored as one, so a value that was the default then counts as not asked for.
    """
    asked = {name: value for name, value in options.items() if value is not None}
    if version == FORMAT_VERSION:
        return asked, {}
    earlier: Document = {"continuous": [ALL_LAYERS], "added_share": 1.0}

    if asked.get("clean"):
        earlier["keep"] = ["at-sea", "rejected", "obscured", "imprecise"]
    else:
        earlier["clean"] = asked.pop("clean", False)
    if not asked.get("merge_names"):
        asked.pop("merge_names", None)
    if asked.get("background_size", 10_000) == 10_000:
        earlier["background_size"] = asked.pop("background_size", 10_000)

    bias = "none"
    if "target_group" in asked or "group_column" in asked:
        bias = "approx-factor"
    elif "bias_grid" in asked or "bias_column" in asked:
        bias = "factor"
    if asked.get("cv_reference") == OWN_REFERENCE.get(str(asked.get("bias", bias))):
        asked.pop("cv_reference", None)
    if asked.get("bias", bias) == bias:
        earlier["bias"] = asked.pop("bias", bias)
    return asked, {name: value for name, value in earlier.items() if name not in asked}


def upgraded_model(document: Document, version: int) -> tuple[Document, TrainingSites | None]:
    """The entries of model.json, and the places that it held before version 3."""
    if version == FORMAT_VERSION:
        return document, None
    entries = _with_parts(document)
    entries["replicates"] = [_with_parts(replicate) for replicate in document["replicates"]]
    sites = document["training_sites"]
    if sites is None:
        return entries, None
    on_cells = all(sites["cell_size"])
    entries["fitted_on"] = {"crs": sites.get("crs"), "cell_size": sites["cell_size"] if on_cells else None}
    return entries, _training_sites(sites, document["summary"]["presences"], on_cells)


def _with_parts(document: Document) -> Document:
    """The geography and the survey were entries of their own, and each held its part of the model without geography."""
    entries = {name: value for name, value in document.items() if name not in ("geography", "survey", "training_sites")}
    geography, survey = document.get("geography"), document.get("survey")
    entries["parts"] = []
    if geography:
        unit = {"km_per_unit": geography["km_per_unit"]}
        corrections = [correction | {"lattice": correction | unit} for correction in geography["corrections"]]
        entries["parts"].append({"kind": "geography", "corrections": corrections, "weight": geography["weight"]})
        entries["environment_only"] = {
            "parts": [{"kind": "survey", **survey["without_geography"]}] if survey else [],
            "calibration": geography["calibration"],
            "thresholds": geography["thresholds"],
        }
    if survey:
        entries["parts"].append({"kind": "survey", **survey})
    return entries


def _training_sites(sites: Document, fitted_records: int, on_cells: bool) -> TrainingSites:
    """One list held the records and after them a survey's presences, and another all of the survey's sites."""
    found = list(zip(sites["x"], sites["y"], strict=True))
    surveyed = set(zip(*sites.get("surveyed", ([], [])), strict=True))
    records = len(found)
    while records > fitted_records and found[records - 1] in surveyed:
        records -= 1
    missed = sorted(surveyed - set(found[records:]))
    role = np.repeat([RECORD, SURVEY_PRESENCE, SURVEY_ABSENCE], [records, len(found) - records, len(missed)])
    x, y = np.array([*found, *missed], float).T
    return TrainingSites(role, x, y, given=None if on_cells else (x, y))
