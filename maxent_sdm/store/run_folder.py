"""The files of a run folder: what each is called, and which a run may write.

No other module spells these names. To add a file, name it here and list it in `files`.
"""

import json
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from maxent_sdm.atomic import write_text
from maxent_sdm.model.model import Model
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.migrations import FORMAT_VERSION
from maxent_sdm.store.model_file import GEOGRAPHY_FILE, SITES_FILE, read_model

MODEL_FILE = "model.json"


def draws_maps(settings: Settings) -> bool:
    return bool(settings.layers) and settings.map


class SpeciesFolder:
    """The folder of one fitted species."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.model = path / MODEL_FILE
        self.result = path / "result.json"
        self.unfinished = path / "unfinished.json"
        """The result, from the end of the fit until the map is made."""
        self.suitability = path / "suitability.tif"
        self.suitability_sd = path / "suitability_sd.tif"
        self.probability = path / "probability.tif"
        self.disagreement = path / "disagreement.tif"
        self.training_area = path / "training_area.tif"
        self.report = path / "report.html"
        self.figure_data = path / "figure_data.bin"
        self.report_checksums = path / "report_checksums.json"

    def table(self, name: str) -> Path:
        return self.path / f"{name}.csv"

    @property
    def model_files(self) -> list[Path]:
        return [self.model, self.path / SITES_FILE, self.path / GEOGRAPHY_FILE]

    @property
    def maps(self) -> list[Path]:
        return [self.suitability, self.suitability_sd, self.probability, self.disagreement, self.training_area]

    def report_files(self, figures: Iterable[str]) -> list[Path]:
        """What drawing the report may write, given the names of the figures' files."""
        return [self.report, self.report_checksums, *(self.path / name for name in figures)]

    def files(self, settings: Settings, tables: Iterable[str], figures: Iterable[str]) -> list[Path]:
        """Every file that a run may write here."""
        files = [*self.model_files, self.result, *map(self.table, tables)]
        if draws_maps(settings):
            files += [self.unfinished, *self.maps]
        if settings.report:
            files += [self.figure_data, *self.report_files(figures)]
        return files

    def read_model(self) -> Model:
        return read_model(self.model)

    def discard_earlier_attempt(self) -> None:
        """Before a species is fitted, remove the files that would otherwise pass for the new model's."""
        for path in (self.result, self.unfinished, self.suitability, self.report, self.report_checksums):
            path.unlink(missing_ok=True)


class RunFolder:
    """The output of `sdm fit`. That of `sdm selection-bias` has the same settings, record and report."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings = path / "settings.toml"
        self.run_record = path / "run.json"
        self.records = path / "records.csv"
        self.survey_rows = path / "survey_rows.csv"
        self.expected_richness = path / "expected_richness.tif"
        self.summary = path / "summary.csv"
        self.report = path / "report.html"

    def species(self, folder: str) -> SpeciesFolder:
        return SpeciesFolder(self.path / folder)

    def effort(self, folder: str, settings: Settings) -> Path:
        """An estimate of sampling effort in `folder`, which is empty for the run's own."""
        return self.path / folder / ("effort.tif" if draws_maps(settings) else "effort.csv")

    @staticmethod
    def group_folder(name: str) -> str:
        """The folder for the effort of one of several target groups."""
        return f"effort/{name}"

    def model_files(self) -> list[Path]:
        return sorted(self.path.glob(f"*/{MODEL_FILE}"))

    def is_unfinished(self) -> bool:
        return self.run_record.is_file() and not self.summary.is_file()

    @classmethod
    def common_files(cls, settings: Settings) -> list[str]:
        """The names of the files that both commands write."""
        run = cls(Path())
        return [run.settings.name, run.run_record.name, *([run.report.name] if settings.report else [])]

    @classmethod
    def files(
        cls,
        settings: Settings,
        species_folders: Iterable[str],
        effort_folders: Iterable[str],
        *,
        tables: Iterable[str],
        figures: Iterable[str],
    ) -> Iterator[str]:
        """Every file that `sdm fit` may write, by the relative names that `OutputFolder.writing` takes."""
        run = cls(Path())
        yield from (*cls.common_files(settings), run.records.name, run.summary.name)
        if settings.survey is not None:
            yield from (run.survey_rows.name, run.expected_richness.name)
        yield from (run.effort(folder, settings).as_posix() for folder in effort_folders)
        names = [path.as_posix() for path in SpeciesFolder(Path()).files(settings, tables, figures)]
        yield from (f"{folder}/{name}" for folder in species_folders for name in names)


def write_json(path: Path, struct: msgspec.Struct, indent: int | None = None) -> None:
    """Write result.json or run.json. JSON has no NaN, so that is the text "nan", which msgspec can read back."""
    entries = _as_json(msgspec.to_builtins(struct, enc_hook=lambda number: number.item()))
    text = json.dumps({"format_version": FORMAT_VERSION, **entries}, ensure_ascii=False, indent=indent)
    write_text(path, text + "\n")


def read_json(path: Path) -> Any:
    """The contents of a JSON file, or None if it is missing or damaged."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def _as_json(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, dict):
        return {key: _as_json(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(entry) for entry in value]
    return value
