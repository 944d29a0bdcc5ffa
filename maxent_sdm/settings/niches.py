"""The options of `sdm niche` and `sdm extent`. Most are those of a fit."""

from dataclasses import dataclass, replace

from maxent_sdm.errors import InputError
from maxent_sdm.settings.combinations import changed_options, checked
from maxent_sdm.settings.options import BACKGROUND, MAIN, PATH, READING, RECORDS, TEXT, VARIABLES, Options, whole
from maxent_sdm.settings.settings import Settings

_OF_RECORDS = [name for name, option in Settings.declared().items() if option.group in (RECORDS, READING)]
_OF_LAYERS = [name for name, option in Settings.declared().items() if option.group in (VARIABLES, BACKGROUND)]
_FOR_FITS = ("thin", "keep_duplicates", "nodata", "align", "time_step")
EXTENT_SETTINGS = ["occurrences", "species", *(name for name in _OF_RECORDS if name not in _FOR_FITS)]
NICHE_SETTINGS = ["occurrences", "layers", "target_group", "species", *_OF_RECORDS, *_OF_LAYERS]
NICHE_SETTINGS += ["bias_grid", "bias_column", "labels", "figure_format", "dpi", "seed"]


def only(names: list[str], settings: Settings) -> Settings:
    """These of the settings, checked, with the others at their defaults."""
    if settings.occurrences is None:
        raise InputError("Give --occurrences, the table of presence records.")
    own = Settings(**{name: getattr(settings, name) for name in names})
    if own.target_group and own.known_effort:
        raise InputError("--target-group and --bias-grid or --bias-column both tell where people looked. Keep one.")
    given = changed_options(own) - {"year_column"}  # an extent has dates without --years
    return replace(checked(own, given, needs_sites="layers" in names), year_column=own.year_column)


@dataclass(frozen=True, kw_only=True)
class NicheOptions(Options):
    by: str | None = MAIN(None, TEXT, "Column that divides the records into groups.  [default: the species]", "COLUMN")
    by_zones: str | None = MAIN(None, PATH, "Polygons that divide the records, and are their backgrounds.", "FILE")
    zone_column: str | None = READING(None, TEXT, "Column of the zones' names.  [default: found by name]", "NAME")
    reference: str | None = MAIN(None, TEXT, "Compare each other group with this one.  [default: all pairs]", "NAME")
    permutations: int = MAIN(999, whole(19, 100_000), "Number of random draws in each test.", "N")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.by is not None and self.by_zones is not None:
            raise InputError("--by and --by-zones both divide the records into groups. Keep one of them.")
        if self.zone_column is not None and self.by_zones is None:
            raise InputError("--zone-column has no effect without --by-zones. Give the file of polygons too.")
