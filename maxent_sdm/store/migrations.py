"""Bringing what an earlier release stored up to today's format. No other code knows an older format.

Each function takes a file's parsed contents, of any version, and returns what this version would have stored.
Version 2 of settings.toml, run.json and result.json says that it is version 1, and only has more entries.
"""

import logging
import math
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
    earlier: Document = {"continuous": [ALL_LAYERS], "added_share": 1.0, "borrow": False}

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


def upgraded_result(document: Document, version: int) -> Document:
    """The entries of result.json. It was a row of summary.csv and the rows of each table, with null for NaN.

    What only a report needs was not stored, nor were checksums.
    """
    if version == FORMAT_VERSION:
        return document
    row, details = _with_nan(document["summary"]), document["validation"]
    tables = {name: list(map(_with_nan, rows)) for name, rows in document["tables"].items()}
    names = row["variables"].split(";") if "variables" in row else []
    survey = {name: row.get(name) for name in ("survey_sites", "survey_presences")}
    entries = {name: row[name] for name in ("species", "folder", "train_auc", "train_log_loss")}
    entries |= {name: tables.get(name, []) for name in ("thresholds", "importance", "jackknife")}
    entries |= {
        "data": {"records": row["presences"], **survey},
        "model": _model_summary(row) | {"names": names},
        "diagnostics": {"added_share": math.nan},
        "replicates": list(map(_model_summary, tables.get("replicates", []))),
        "responses": _responses(tables.get("responses", [])),
        "steps": [],
        **_notices_and_concerns(document),
    }
    if "selection" in tables:
        verdicts = [[v["variable"], v["selected"], v["reason"], v.get("dropped_by", "")] for v in tables["selection"]]
        entries["steps"].append({"step": "selection", "verdicts": verdicts})
    if "tuning" in tables:
        entries["steps"].append({"step": "tuning", "candidates": tables["tuning"]})
    if "folds" in tables:
        entries["validation"] = _validation(row, tables, details)
    if "null_models" in tables:
        scores = _columns(tables["null_models"])
        entries["nulls"] = {"p": row["null_p"], "auc": scores["cv_auc"], "gain": scores["cv_gain"]}
    if "cv_survey_auc" in row:
        entries["survey"] = {name.removeprefix("cv_"): score for name, score in row.items()}
        entries["survey"]["calibration"] = tables["survey_calibration"]
    if "novel_share" in row:
        entries["map"] = {"novel_share": row["novel_share"]}
    return entries


def _with_nan(row: Document) -> Document:
    return {name: math.nan if value is None else value for name, value in row.items()}


def _columns(rows: list[Document]) -> Document:
    return {name: [row[name] for row in rows] for name in rows[0]}


def _model_summary(row: Document) -> Document:
    return {
        "fit": {"unregularized_gain": math.nan, "iterations": 0, "violation": math.nan} | row,
        "terms": row["terms"],
    }


def _responses(rows: list[Document]) -> list[Document]:
    responses = []
    for name in dict.fromkeys(row["variable"] for row in rows):
        curve = _columns([row for row in rows if row["variable"] == name])
        responses.append(
            curve | {"variable": name, "values": curve["value"], "classes": [*filter(None, curve["class"])]}
        )
    return responses


def _validation(row: Document, tables: Mapping[str, list[Document]], details: Document) -> Document:
    scores = ("auc", "gain", "log_loss", "boyce", "omission")
    return {
        **{name: {"mean": row[f"cv_{name}"], "sd": row[f"cv_{name}_sd"]} for name in scores},
        "reference": row["cv_reference"],
        "scored_folds": row["cv_folds"],
        "block_km": details["block_km"],
        "signatures": details["signatures"],
        "folds": [
            fold | {"variables": fold["variables"].split(";") if "variables" in fold else None}
            for fold in tables["folds"]
        ],
        "members": _columns(tables["fold_members"]),
    }


def _notices_and_concerns(document: Document) -> Document:
    """Version 1 stored only texts, and had no concerns, so it is yet to be judged. Version 2 had them as warnings."""
    from maxent_sdm.analysis.concerns import CONCERNS  # loads the fitters, which reading a model does not need

    if "notices" not in document:
        levels = {"warnings": logging.WARNING, "notes": logging.INFO}
        return {"notices": [[level, text] for kind, level in levels.items() for text in document[kind]]}
    notices, concerns = [], []
    for notice in document["notices"]:
        if check := CONCERNS.get(notice["code"]):
            concerns.append({**notice, **check._asdict(), "finding": notice["text"], "advice": ""})
        else:
            notices.append([notice["level"], notice["text"], notice["code"]])
    return {"notices": notices, "concerns": concerns}
