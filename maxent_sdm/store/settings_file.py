"""settings.toml and --config files, and their merging with options given directly."""

import os
import tomllib
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

from maxent_sdm.atomic import write_text
from maxent_sdm.data.file_kinds import SETTINGS, refuse_other_kind
from maxent_sdm.errors import InputError, unknown_name
from maxent_sdm.notices import note
from maxent_sdm.settings.choices import DATE_PATTERN
from maxent_sdm.settings.combinations import changed_options, checked, idle_options
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.settings import PATH_OPTIONS, Settings
from maxent_sdm.store.migrations import FORMAT_VERSION, upgraded_settings, version_of

_EXECUTION = set(Execution.declared())
_KNOWN = {*Settings.declared(), *_EXECUTION, "output"}
_YIELDS_TO = {
    "bias": ("target_group", "group_column", "bias_grid", "bias_column", "bias_variables"),
    "clean": ("keep",),
    "keep": ("drop", "clean"),
}
"""An earlier release's default gives way to its own option, and to these."""


class StoredOptions(NamedTuple):
    asked: dict[str, Any]
    earlier_defaults: dict[str, Any]
    """What repeats a run of an earlier release, whose defaults were different."""
    decided: dict[str, Any]
    """What the defaults chose. It is only a record, since the same inputs lead to the same choices again."""


def as_stored(settings: Settings) -> dict[str, Any]:
    """Every option, with absolute paths."""
    options = {name: getattr(settings, name) for name in Settings.declared()}
    options = {name: list(value) if isinstance(value, tuple) else value for name, value in options.items()}
    return _with_paths(options, os.path.abspath)


def write_settings(path: Path, settings: Settings, decided: Mapping[str, Any], command: str = "fit") -> None:
    """Write what was asked, and apart from it what the defaults `decided`."""
    lines = [f"# Repeat this run with: sdm {command} --config settings.toml --output FOLDER\n"]
    for name, value in {"format_version": FORMAT_VERSION, **as_stored(settings)}.items():
        lines.append(f"# {name} is not set\n" if value is None else tomli_w.dumps({name: value}))
    lines.append("\n# What the defaults chose for these inputs. To choose otherwise, set the option above.\n")
    lines.append(tomli_w.dumps({"decided": decided}))
    write_text(path, "".join(lines))


def read_settings(path: Path) -> Settings:
    """The settings that a run was fitted with, its decisions included."""
    stored = read_options(path)
    return _settings(stored.earlier_defaults | stored.asked | stored.decided)


def read_options(path: Path) -> StoredOptions:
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
    version = version_of(document, path)
    decided = document.pop("decided", {})
    document.pop("format_version", None)
    options = {}
    for key, value in document.items():
        name = key.replace("-", "_")
        if name.startswith("no_") and isinstance(value, bool):
            name, value = name[3:], not value
        if name in ("variables", "exclude", "categorical", "continuous", "bias_variables") and isinstance(value, str):
            value = [part.strip() for part in value.split(",")]
        options[name] = value
    asked, earlier_defaults = upgraded_settings(options, version)
    for name in asked:
        if name not in _KNOWN:
            raise unknown_name("option", name, _KNOWN, str(path))

    def located(text: str) -> str:
        text = os.path.expanduser(text)
        before_date = Path(DATE_PATTERN.split(text)[0] + "x").parent if DATE_PATTERN.search(text) else text
        return str(path.parent / text) if (path.parent / before_date).exists() else text

    return StoredOptions(_with_paths(asked, located), earlier_defaults, decided)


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
    stored, earlier_defaults, _ = StoredOptions({}, {}, {}) if config is None else read_options(config)
    merged = {**(defaults or {}), **still_in_force(earlier_defaults, typed), **stored, **typed}
    if earlier_defaults:
        note(
            f"{config} is from an earlier version of sdm, so that version's defaults are kept, and the run is repeated "
            "as it was. For today's defaults, give the options without --config."
        )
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


def still_in_force(earlier_defaults: Mapping[str, Any], given: Collection[str]) -> dict[str, Any]:
    """Those of an earlier release's defaults that none of the `given` options overrules."""
    return {
        name: value
        for name, value in earlier_defaults.items()
        if not any(other in given for other in (name, *_YIELDS_TO.get(name, ())))
    }


def _settings(options: Mapping[str, Any]) -> Settings:
    return Settings(**{name: value for name, value in options.items() if name not in (*_EXECUTION, "output")})
