"""Whether a run may carry on from what its folder holds."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from maxent_sdm.errors import InputError
from maxent_sdm.io.model_store import MODEL_FILE
from maxent_sdm.io.run_files import read_json
from maxent_sdm.io.settings_file import resolved
from maxent_sdm.settings.settings import DEFAULTS, Settings, flag

_FIX = "Resume with what the run had, or start again with --overwrite."


def earlier_run(output: Path, settings: Settings) -> dict[str, Any] | None:
    """The folder's run.json, if it has one. Other settings than its own are refused by name."""
    record = read_json(output / "run.json")
    if record is None or not {"settings", "inputs"} <= record.keys():
        if any(output.glob(f"*/{MODEL_FILE}")):
            raise InputError(
                f"{output} has models but no readable run.json, so it is unknown how they were fitted. "
                "Start again with --overwrite."
            )
        return None
    before = {name: list(value) if isinstance(value, tuple) else value for name, value in DEFAULTS.items()}
    before |= record["settings"]
    changes = [
        f"{flag(name)} was {_shown(before.get(name))} and is now {_shown(value)}"
        for name, value in resolved(settings).items()
        if before.get(name) != (None if isinstance(value, float) and not math.isfinite(value) else value)
    ]
    if changes:
        raise InputError(f"{output} cannot be resumed with other settings: {'; '.join(changes)}. {_FIX}")
    return record


def check_inputs(output: Path, before: Mapping[str, str], now: Mapping[str, str]) -> None:
    changes = [
        f"{path} {'is new' if path not in before else 'is gone' if path not in now else 'has changed'}"
        for path in sorted(before.keys() | now.keys())
        if before.get(path) != now.get(path)
    ]
    if changes:
        raise InputError(f"{output} cannot be resumed with other inputs: {'; '.join(changes)}. {_FIX}")


def _shown(value: Any) -> str:
    if value is None or value == []:
        return "not given"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
