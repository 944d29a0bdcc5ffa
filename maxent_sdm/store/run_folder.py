"""The files of a run folder: what each is called, which a run may write, and which a resumed run can keep.

No other module spells these names. To add a file, name it here and list it in `files`.
"""

import json
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from maxent_sdm.atomic import write_text
from maxent_sdm.errors import InputError
from maxent_sdm.model.model import Model
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.migrations import FORMAT_VERSION
from maxent_sdm.store.model_file import GEOGRAPHY_FILE, SITES_FILE, read_model, write_model
from maxent_sdm.store.results import SpeciesResult
from maxent_sdm.tables.writer import write_rows

MODEL_FILE = "model.json"


def draws_maps(settings: Settings) -> bool:
    return bool(settings.layers) and settings.map


class SpeciesFolder:
    """The folder of one fitted species."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.model = path / MODEL_FILE
        self.result = path / "result.json"
        self.uncorrected = path / "uncorrected.json"
        self.suitability = path / "suitability.tif"
        self.suitability_sd = path / "suitability_sd.tif"
        self.probability = path / "probability.tif"
        self.disagreement = path / "disagreement.tif"
        self.training_area = path / "training_area.tif"
        self.report = path / "report.html"

    def table(self, name: str) -> Path:
        return self.path / f"{name}.csv"

    def maps(self, settings: Settings) -> list[Path]:
        """The maps that these settings ask for."""
        wanted = {
            self.suitability: True,
            self.suitability_sd: settings.replicates,
            self.disagreement: settings.ensemble,
            self.training_area: settings.buffer or settings.study_area,
        }
        return [path for path, is_wanted in wanted.items() if is_wanted and draws_maps(settings)]

    def files(self, settings: Settings, tables: Iterable[str], figures: Iterable[str]) -> list[Path]:
        """Every file that a run may write here, given the names of the analysis' tables and the report's figures."""
        files = [self.model, self.path / SITES_FILE, self.result, *map(self.table, tables), *self.maps(settings)]
        if settings.geography:
            files.append(self.path / GEOGRAPHY_FILE)
        if settings.survey is not None:
            files.append(self.probability)
        if settings.report:
            files += [self.report, self.uncorrected, *(self.path / name for name in figures)]
        return files

    def save(self, result: SpeciesResult, model: Model, uncorrected: Model | None = None) -> None:
        """Write all that fitting gives. `uncorrected` is the model without its bias correction, for the report."""
        for name, rows in result.tables.items():
            write_rows(self.table(name), rows)
        write_json(self.result, result.as_json())
        if uncorrected is not None:
            write_model(self.uncorrected, uncorrected.without_geography())
        write_model(self.model, model)  # last, so that it marks a finished species

    def add_to_result(self, **columns: Any) -> SpeciesResult:
        """Save columns of the summary that are known only after fitting, with any concerns that they raise."""
        earlier = SpeciesResult.from_json(read_json(self.result))
        result = earlier.judged(**columns)
        # A first-release report lacks the new concern. It is made again, unless that takes a refit: see `_is_outdated`.
        can_be_remade = result.summary.bias == "none" and result.summary.null_p is None
        if result.summary.concerns != earlier.summary.concerns and can_be_remade:
            self.report.unlink(missing_ok=True)
        write_json(self.result, result.as_json())
        return result

    def read_result(self) -> SpeciesResult | None:
        """None if it is damaged, or the species is not finished."""
        try:
            result = SpeciesResult.from_json(read_json(self.result))
        except msgspec.ValidationError:
            return None
        return result if all(path.is_file() for path in (self.model, *map(self.table, result.tables))) else None

    def read_finished(self, settings: Settings) -> SpeciesResult | None:
        """The result, if a resumed run can keep it and its models."""
        try:
            self.read_model()
            self.read_uncorrected()
        except (InputError, OSError):
            return None
        return None if self._is_outdated(settings) else self.read_result()

    def _is_outdated(self, settings: Settings) -> bool:
        """Whether it was fitted by the first release, in a way that the work still to be done cannot build on.

        That release saved no uncorrected model for the report, and its null models made another test.
        """
        needs_report = settings.report and not self.has_report()
        mixes_tests = settings.null_models and (needs_report or RunFolder(self.path.parent).is_unfinished())
        lacks_model = needs_report and settings.bias_method != "none"
        return bool(mixes_tests or lacks_model) and read_json(self.model)["format_version"] == 1

    def read_model(self) -> Model:
        return read_model(self.model)

    def read_uncorrected(self) -> Model | None:
        return read_model(self.uncorrected) if self.uncorrected.is_file() else None

    def has_report(self) -> bool:
        """Whether a resumed run can keep the report."""
        return self.report.is_file() and self.report.read_bytes().rstrip().endswith(b"</html>")

    def discard_earlier_attempt(self) -> None:
        """Before a species is fitted, remove the files that would otherwise pass for the new model's."""
        for path in (self.suitability, self.report, self.uncorrected):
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


def write_json(path: Path, document: dict[str, Any], indent: int | None = None) -> None:
    """Write result.json or run.json. An undefined number becomes null."""
    text = json.dumps(_defined({"format_version": FORMAT_VERSION, **document}), ensure_ascii=False, indent=indent)
    write_text(path, text + "\n")


def read_json(path: Path) -> Any:
    """The contents of a JSON file, or None if it is missing or damaged."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def _defined(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _defined(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_defined(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
