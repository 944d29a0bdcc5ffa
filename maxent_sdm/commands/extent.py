"""`sdm extent`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Row
from maxent_sdm.errors import InputError, stops_together
from maxent_sdm.progress import tracked
from maxent_sdm.records.extent import SpeciesExtent, extent_rows
from maxent_sdm.records.flags import tell_of_flags
from maxent_sdm.records.rules import rules_named
from maxent_sdm.records.screening import apply_rules, fittable_species, require_usable, warn_of_drops
from maxent_sdm.reporting.extent import write_extent_layers, write_extent_report
from maxent_sdm.settings.niches import EXTENT_SETTINGS, only
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.output_folder import OutputFolder
from maxent_sdm.study.columns import read_table_inputs
from maxent_sdm.study.inputs import InputOptions
from maxent_sdm.study.study import wanted_species
from maxent_sdm.tables.writer import write_rows


def run_extent(settings: Settings, output: Path, *, overwrite: bool = False) -> list[Row]:
    """Measure each species' extent of occurrence and area of occupancy, and return the rows of extent.csv."""
    options = InputOptions.from_settings(only(EXTENT_SETTINGS, settings))
    folder = OutputFolder(output, "extent", overwrite=overwrite)
    with notices.collected() as told, stops_together():
        inputs = read_table_inputs(replace(options, filters=replace(options.filters, dated=True)))
        records = inputs.occurrences
        wanted = wanted_species(records.table, settings.species, ())
        apply_rules(records, rules_named("other-species"))
        require_usable(records)
        if records.degrees is None:
            raise InputError(f"{records.table.label} is not in degrees. Give its system, as in --crs EPSG:32633.")
        warn_of_drops(records, routine_as_notes=True)
        codes = list(fittable_species(records, wanted))  # without names that are no species
        counted = dict(zip(codes, extent_rows(records, codes), strict=True))
        tell_of_flags({records: np.isin(np.arange(len(records)), np.hstack(list(counted.values())))})
    years = np.column_stack(records.dates.years()) if records.dates else np.full((len(records), 2), np.nan)
    (lon, lat), names = records.degrees, records.table.species.names
    species = [SpeciesExtent(names[code], at + 1, lon[at], lat[at], years[at]) for code, at in counted.items()]
    table = [one.row for one in tracked(species, "Measuring", len(species))]
    with folder.writing(["extent.csv", "extent.gpkg", "records.csv", "report.html"], inputs.files) as destination:
        write_rows(destination / "extent.csv", table)
        records.account.write(destination / "records.csv")
        write_extent_layers(destination / "extent.gpkg", [one for one in species if len(one.rows)])
        write_extent_report(destination / "report.html", species, told, list(inputs.files))
    return table
