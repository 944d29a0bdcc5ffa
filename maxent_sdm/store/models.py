"""Finding the models that a MODEL argument names."""

import csv
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from maxent_sdm.data.file_kinds import MODEL, TABLE, refuse_other_kind
from maxent_sdm.data.names import folder_names, name_key
from maxent_sdm.errors import InputError, unknown_name
from maxent_sdm.model.covariation import MOST_VARIABLES
from maxent_sdm.model.model import Model, require_surveys
from maxent_sdm.model.novelty import has_profiles
from maxent_sdm.notices import collected, listed, note, warn
from maxent_sdm.settings.choices import THRESHOLD_RULES
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.lambdas import read_lambdas
from maxent_sdm.store.model_file import read_model
from maxent_sdm.store.output_folder import refuse_half_replaced
from maxent_sdm.store.run_folder import MODEL_FILE, RunFolder
from maxent_sdm.store.settings_file import read_settings

_MEND = "summary.csv says why, and sdm fit --resume tries again."


@dataclass(frozen=True, eq=False)
class StoredModel:
    model: Model
    folder: str
    """The name of this species' folder in any output."""
    path: Path
    checksum: str = ""
    """Of its file."""

    @property
    def species(self) -> str:
        return self.model.species

    @property
    def settings(self) -> Settings | None:
        """Those of its fit, if it still lies in its run's folder."""
        file = RunFolder(self.path.resolve().parent.parent).settings
        if self.path.name != MODEL_FILE or not file.is_file():
            return None
        return _settings_in(file, file.stat().st_mtime_ns)

    def without_geography(self) -> "StoredModel":
        return replace(self, model=self.model.without_geography())


@lru_cache(maxsize=1)
def _settings_in(file: Path, modified: int) -> Settings | None:
    """A run's thousands of models share them. A model can be used without, so a damaged file is passed over."""
    try:
        with collected(silent=True):
            return read_settings(file)
    except InputError:
        return None


def load_models(path: Path, species: Sequence[str] = (), geography: bool = True) -> list[StoredModel]:
    """The models of a run folder, a species' folder, a model.json, a .lambdas file or a folder of those, by name."""
    refuse_half_replaced(path)
    files, failed = _model_files(path), _failed_species(path)
    wanted = {name_key(name) for name in species}
    if asked := [name for name in failed if name_key(name) in wanted]:
        raise InputError(f"The fit of {listed(asked)} failed, so {path} has no model of it. {_MEND}")
    # In a run of thousands, the folders' names usually say which few files to read.
    likely = [file for file in files if name_key(file.parent.name) in wanted]
    models = {file: _read(file, geography) for file in likely}
    if not wanted or not wanted <= {name_key(model.species) for model in models.values()}:
        models = {file: models.get(file) or _read(file, geography) for file in files}
    folders = _folders(models)
    stored = [StoredModel(model, folders[file], file, _checksum(file)) for file, model in models.items()]
    for name in species:
        if not any(name_key(name) in (name_key(each.model.species), name_key(each.folder)) for each in stored):
            raise unknown_name("species", name, (each.model.species for each in stored), str(path))
    if wanted:
        stored = [each for each in stored if wanted & {name_key(each.model.species), name_key(each.folder)}]
    elif RunFolder(path).is_unfinished():
        warn(f"{path} is an unfinished run, so some species may be missing. Finish it with sdm fit --resume.")
    if failed and not wanted:
        warn(
            f"The fit of {listed(failed, 12)} failed in {path}, so the results leave it out. {_MEND}", "failed-species"
        )
    return sorted(stored, key=lambda each: each.model.species)


def check_models(models: Sequence[StoredModel], scale: str, novelty: bool, thresholds: Sequence[str]) -> None:
    """Refuse what a model's file cannot give."""
    if scale == "probability":
        require_surveys(stored.model for stored in models)
    refit = "or refit the model with sdm fit."
    for stored in models:
        model, path = stored.model, stored.path
        if scale == "cumulative" and model.calibration.cumulative is None:
            raise InputError(
                f"--scale cumulative needs the training background, which {path} does not hold. "
                f"Use cloglog, logistic or raw, {refit}"
            )
        if novelty and not has_profiles(model):
            raise InputError(
                f"--novelty (MESS) needs the training background, which {path} does not hold. Leave it out, {refit}"
            )
        if lacking := [name for name in thresholds if name in THRESHOLD_RULES and name not in model.thresholds]:
            raise InputError(
                f"--threshold {lacking[0]} is fixed at fitting time, and {path} does not hold it. Give a number on the "
                f"cloglog scale (Java Maxent lists its thresholds in maxentResults.csv), {refit}"
            )
    if novelty and (lacking := [each.model.species for each in models if each.model.covariation is None]):
        note(
            f"There is MESS but no ExDet for {listed(lacking, 4)}. ExDet needs a model with 1 to {MOST_VARIABLES} "
            "continuous variables, and one from an earlier release of sdm must be fitted again.",
            "no-exdet",
        )


def _failed_species(path: Path) -> list[str]:
    if not (summary := RunFolder(path).summary).is_file():
        return []
    with summary.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return [row.get("species", "") for row in csv.DictReader(file) if row.get("status") == "failed"]


def _model_files(path: Path) -> list[Path]:
    choices = "Give a run folder, one species' folder, a model.json or a .lambdas file."
    if path.is_file():
        refuse_other_kind(path, "a fitted model", MODEL)
        return [path]
    if not path.is_dir():
        raise InputError(f"{path} does not exist. {choices}")
    if (path / MODEL_FILE).is_file():
        return [path / MODEL_FILE]
    files = RunFolder(path).model_files() or sorted(path.glob("[!.]*.lambdas"))
    if not files:
        refuse_other_kind(path, "a fitted model", MODEL, TABLE)  # a run that fitted nothing holds tables
        raise InputError(f"{path} holds no {MODEL_FILE}, either in itself or in its species' folders. {choices}")
    return files


def _checksum(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _read(file: Path, geography: bool) -> Model:
    if file.suffix.lower() == ".lambdas":
        return read_lambdas(file)
    return read_model(file, geography=geography)


def _folders(models: dict[Path, Model]) -> dict[Path, str]:
    """The name of each model's folder in an output, by its file."""
    seen: dict[str, Path] = {}
    for file, model in models.items():
        if (twin := seen.setdefault(model.species, file)) != file:
            raise InputError(f"{twin} and {file} are both models of {model.species}. Give one of them as the model.")
    made, folders = folder_names(seen), {}
    for file, model in models.items():
        # A suffix that told two species apart at fitting time is kept, even when only one of them is used now.
        stem, _, suffix = file.parent.name.rpartition("_")
        has_suffix = stem == folder_names([model.species])[model.species] and len(suffix) == 8
        folders[file] = file.parent.name if has_suffix else made[model.species]
    return folders
