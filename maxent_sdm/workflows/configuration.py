"""Settings from a --config file and from options given directly, which replace the file's."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from maxent_sdm.errors import InputError
from maxent_sdm.io.settings_file import read_options
from maxent_sdm.notices import note
from maxent_sdm.settings.choices import OWN_REFERENCE
from maxent_sdm.settings.combinations import changed_options, checked, idle_options
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.settings import Settings

_EXECUTION = {field.name for field in fields(Execution)}


def configure(
    typed: Mapping[str, Any],
    config: Path | None,
    *,
    defaults: Mapping[str, Any] | None = None,
    needs_sites: bool = True,
) -> tuple[Settings, Execution, Path | None]:
    """The settings, how to run them, and the output. `defaults` are a command's own, below both file and flags."""
    stored = {} if config is None else read_options(config)
    if "bias" in typed and stored.get("cv_reference", "") == OWN_REFERENCE.get(str(stored.get("bias"))):
        followed = stored.pop("cv_reference")  # settings.toml states it even when it only followed the method
        if "cv_reference" not in typed and followed != OWN_REFERENCE.get(typed["bias"]):
            note(
                f"The reference of validation follows --bias. To keep that of {config}, add --cv-reference {followed}."
            )
    merged = {**(defaults or {}), **stored, **typed}
    if "occurrences" not in merged:
        raise InputError("Give --occurrences, the table of presence records.")
    given = set(typed)
    if config is not None:
        try:
            alone = _settings({"occurrences": merged["occurrences"], **stored})
        except InputError as error:
            raise InputError(f"{config}: {error}") from error
        # A flag may leave the file's options idle, but the file must not contradict itself.
        given |= changed_options(alone) & idle_options(alone).keys()
    execution = Execution(**{name: value for name, value in merged.items() if name in _EXECUTION})
    output = Path(str(merged["output"])) if "output" in merged else None
    return checked(_settings(merged), given, needs_sites=needs_sites), execution, output


def _settings(options: Mapping[str, Any]) -> Settings:
    return Settings(**{name: value for name, value in options.items() if name not in (*_EXECUTION, "output")})
