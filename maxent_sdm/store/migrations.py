"""Bringing what an earlier release stored up to today's format. No other code knows an older format.

Each function takes a file's parsed contents, of any version, and returns what this version would have stored.
Version 2 of settings.toml, run.json and result.json says that it is version 1, and only has more entries.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from maxent_sdm.errors import InputError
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
