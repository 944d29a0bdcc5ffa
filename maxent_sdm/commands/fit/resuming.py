"""What a resumed run keeps. A file that is not as it was written is made again, by the step that made it."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from maxent_sdm.analysis.result import Result
from maxent_sdm.analysis.tables import TABLES
from maxent_sdm.errors import InputError
from maxent_sdm.notices import note
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.results import damaged_files, read_saved
from maxent_sdm.store.run_folder import RunFolder, SpeciesFolder, draws_maps
from maxent_sdm.study.study import SpeciesData, Study


def in_earlier_folders(study: Study, run: RunFolder) -> Study:
    """The study, with each species in the folder that the run has it in, whatever it would be called today."""
    planned, found = {species.folder for species in study.species}, {}
    for model in run.model_files():
        if model.parent.name not in planned and (result := read_saved(SpeciesFolder(model.parent))):
            found[result.species] = model.parent.name
    return replace(study, species=tuple(replace(one, folder=found.get(one.name, one.folder)) for one in study.species))


def already_fitted(run: RunFolder, species: Sequence[SpeciesData], settings: Settings) -> dict[str, Result]:
    """The results that need no new fit, by species. Those whose maps are still to be made are not finished."""
    kept = {}
    for one in species:
        result = _kept(run.species(one.folder), settings)
        if result is not None and result.species == one.name:
            kept[one.name] = result.brief()
    note(f"Resuming: {len(kept):,} of {len(species):,} species are already fitted.")
    return kept


def _kept(folder: SpeciesFolder, settings: Settings) -> Result | None:
    result = read_saved(folder)
    if result is None:
        return None
    if not result.checksums:
        return result if _seems_complete(folder, result, settings) else None
    damaged = damaged_files(folder, result.checksums)
    if not damaged <= set(folder.maps):
        return None
    return msgspec.structs.replace(result, concerns=None) if damaged else result


def _seems_complete(folder: SpeciesFolder, result: Result, settings: Settings) -> bool:
    """A result without checksums holds too little to carry on from, so it is kept only if no step is left to do."""
    try:
        folder.read_model()
    except InputError:
        return False
    if not all(folder.table(name).is_file() for name, rows_of in TABLES.items() if rows_of(result)):
        return False
    if settings.report and not (folder.report.is_file() and folder.report.read_bytes().rstrip().endswith(b"</html>")):
        return False
    if not draws_maps(settings):
        return True
    from maxent_sdm.layers.geotiff import is_whole_map

    return is_whole_map(folder.suitability)
