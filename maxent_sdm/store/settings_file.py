"""settings.toml and --config files, and their merging with options given directly."""

import os
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import tomli_w

from maxent_sdm.atomic import write_text
from maxent_sdm.data.file_kinds import SETTINGS, refuse_other_kind
from maxent_sdm.errors import InputError, unknown_name
from maxent_sdm.notices import note
from maxent_sdm.settings.choices import OWN_REFERENCE
from maxent_sdm.settings.combinations import changed_options, checked, idle_options
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.settings import PATH_OPTIONS, Settings

FORMAT_VERSION = 1
_EXECUTION = set(Execution.declared())
_KNOWN = {*Settings.declared(), *_EXECUTION, "output"}


def resolved(settings: Settings) -> dict[str, Any]:
    """Every option, with absolute paths and with the defaults that depend on other options filled in."""
    options = {name: getattr(settings, name) for name in Settings.declared()}
    options |= {"bias": settings.bias_method, "cv_reference": settings.reference}
    options = {name: list(value) if isinstance(value, tuple) else value for name, value in options.items()}
    return _with_paths(options, os.path.abspath)


def write_settings(path: Path, settings: Settings, command: str = "fit") -> None:
    lines = [f"# Repeat this run with: sdm {command} --config settings.toml --output FOLDER\n"]
    for name, value in {"format_version": FORMAT_VERSION, **resolved(settings)}.items():
        lines.append(f"# {name} is not set\n" if value is None else tomli_w.dumps({name: value}))
    write_text(path, "".join(lines))


def read_options(path: Path) -> dict[str, Any]:
    """The options in a TOML file. A relative path is taken from the file's folder if it exists there."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        refuse_other_kind(path, SETTINGS.noun, SETTINGS)
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path given to --config.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        refuse_other_kind(path, SETTINGS.noun, SETTINGS)
        raise InputError(
            f'{path} is not valid TOML: {error}. Write one option per line, such as features = "lq", and save it as '
            "UTF-8. Put Windows paths in single quotes."
        ) from error
    version = document.pop("format_version", FORMAT_VERSION)
    if not isinstance(version, int) or version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format_version {version}, and this sdm reads up to {FORMAT_VERSION}. Upgrade sdm."
        )
    options = {}
    for key, value in document.items():
        name = key.replace("-", "_")
        if name.startswith("no_") and isinstance(value, bool):
            name, value = name[3:], not value
        if name not in _KNOWN:
            raise unknown_name("option", key, _KNOWN, str(path))
        if name in ("variables", "exclude", "categorical") and isinstance(value, str):
            value = [part.strip() for part in value.split(",")]
        options[name] = value

    def located(text: str) -> str:
        text = os.path.expanduser(text)
        return str(path.parent / text) if (path.parent / text).exists() else text

    return _with_paths(options, located)


def _with_paths(options: Mapping[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    def changed(value: Any) -> Any:
        if isinstance(value, list):
            return [changed(each) for each in value]
        return change(value) if isinstance(value, str) else value

    return {name: changed(value) if name in PATH_OPTIONS else value for name, value in options.items()}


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
    given = set(typed)
    if config is not None:
        try:
            alone = _settings({"occurrences": merged.get("occurrences"), **stored})
        except InputError as error:
            raise InputError(f"{config}: {error}") from error
        # A flag may leave the file's options idle, but the file must not contradict itself.
        given |= changed_options(alone) & idle_options(alone).keys()
    execution = Execution(**{name: value for name, value in merged.items() if name in _EXECUTION})
    output = Path(str(merged["output"])) if "output" in merged else None
    return checked(_settings(merged), given, needs_sites=needs_sites), execution, output


def _settings(options: Mapping[str, Any]) -> Settings:
    return Settings(**{name: value for name, value in options.items() if name not in (*_EXECUTION, "output")})
