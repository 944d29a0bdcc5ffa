"""The files of a run folder, and the columns of its summary."""

from collections.abc import Iterator, Sequence

from maxent_sdm.commands.fit.efforts import EffortGroup
from maxent_sdm.commands.fit.species import RESULT_FILE
from maxent_sdm.evaluation.analysis import TABLES
from maxent_sdm.report.figure_files import figure_files
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.models import MODEL_FILE
from maxent_sdm.study.study import SpeciesData

MAP_FILE = "suitability.tif"
REPORT_FILE = "report.html"


def draws_maps(settings: Settings) -> bool:
    return bool(settings.layers) and settings.map


def map_files(settings: Settings) -> list[str]:
    optional = {"suitability_sd.tif": settings.replicates, "disagreement.tif": settings.ensemble}
    return [MAP_FILE, *(name for name, wanted in optional.items() if wanted)]


def run_files(settings: Settings, species: Sequence[SpeciesData], efforts: Sequence[EffortGroup]) -> Iterator[str]:
    """Every file that the run may write."""
    yield from ("summary.csv", "records.csv", "settings.toml", "run.json")
    yield from (group.stem + (".tif" if draws_maps(settings) else ".csv") for group in efforts)
    own = [MODEL_FILE, RESULT_FILE, *(f"{table}.csv" for table in TABLES)]
    if draws_maps(settings):
        own += map_files(settings)
    if settings.report:
        yield REPORT_FILE
        own += [REPORT_FILE, *figure_files()]
    yield from (f"{each.folder}/{name}" for each in species for name in own)


def summary_columns(settings: Settings) -> list[str]:
    """The same for every species, and whatever became of them."""
    columns = "species folder status presences background bias features regularization terms gain converged"
    columns += " train_auc train_log_loss"
    if settings.cv != "none":
        columns += " cv_reference cv_auc cv_auc_sd cv_gain cv_log_loss cv_boyce cv_omission null_p"
    if settings.selects:
        columns += " variables"
    if settings.cv != "none":
        columns += " cv_gain_sd cv_log_loss_sd cv_boyce_sd cv_omission_sd cv_folds"
    return [*columns.split(), "message"]
