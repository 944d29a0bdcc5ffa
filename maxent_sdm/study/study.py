"""Everything that a fit reads from its input files."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from maxent_sdm.arrays import Integers
from maxent_sdm.data.names import folder_names, name_key
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.errors import stops_together, unknown_name
from maxent_sdm.model.training import FittedOn, TrainingSites
from maxent_sdm.notices import decide, listed
from maxent_sdm.records.account import Account, FlagCount
from maxent_sdm.records.flags import tell_of_flags
from maxent_sdm.records.land import land_species
from maxent_sdm.records.overview import Overview, overviews
from maxent_sdm.records.records import Records, RecordTable, rows_by_label
from maxent_sdm.records.rules import PRESENCE_RULES, Rule
from maxent_sdm.records.screening import apply_rules, fittable_species, require_usable, scorable_sites, warn_of_drops
from maxent_sdm.settings.options import as_list
from maxent_sdm.settings.settings import Settings
from maxent_sdm.study.background import NO_SITES, Background, buffer_refusal
from maxent_sdm.study.columns import read_table_inputs
from maxent_sdm.study.correction import choose_bias, without_bias_variables
from maxent_sdm.study.folds import UserFolds
from maxent_sdm.study.inputs import InputOptions, Inputs
from maxent_sdm.study.labels import Label, read_labels
from maxent_sdm.study.placement import refuse_costly_layers
from maxent_sdm.study.surveys import records_in_survey, survey_sites, tell_of_coverage, with_survey
from maxent_sdm.study.target_group import TargetGroups, groups_by_species
from maxent_sdm.study.training_sites import training_sites

if TYPE_CHECKING:
    from maxent_sdm.layers.stack import LayerStack
    from maxent_sdm.study.drawn_background import Draw

FEWEST_RECORDS = 2


@dataclass(frozen=True, eq=False)
class SpeciesData:
    """One species' data. Species with the same background or target group hold the very same `Sites` object."""

    name: str
    folder: str
    data: TrainingData
    """It may hold fewer than FEWEST_RECORDS presences. Under --buffer it has no background until `Study.batches`."""
    group: str | None = None
    """Its value in --group-column."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """How many of its records were dropped, by their status in records.csv."""
    refusal: str | None = None
    """Why it cannot be fitted as asked, as a message with the fix."""
    too_few: bool = False
    """The refusal is only that too few records are left, so the species is skipped, and does not fail the run."""
    overview: Overview | None = None
    draw: Draw | None = None
    """Of its background, if that comes from layers."""
    fitted_on: FittedOn = FittedOn()  # noqa: RUF009  (frozen)
    sites: TrainingSites | None = None
    """With `fitted_on`, what its model remembers of the inputs."""


class RecordedSpecies(NamedTuple):
    """A species of the table, whether or not --species chose it."""

    name: str
    group: str | None
    presences: Sites


@dataclass(frozen=True, eq=False)
class TableSummary:
    """How one input table was read."""

    label: str
    columns: Mapping[str, str]
    """The columns that were used, by purpose."""
    counts: Mapping[str, int]
    """Rows by status."""
    flags: Mapping[str, FlagCount]


@dataclass(frozen=True, eq=False)
class Study:
    settings: Settings
    """As they were asked for, with what the defaults `decided`."""
    variables: tuple[Variable, ...]
    """Of the habitat. The sites carry the `bias_variables` too."""
    bias_variables: tuple[Variable, ...]
    species: tuple[SpeciesData, ...]
    """Those asked for, sorted by name."""
    every_species: Callable[[], tuple[RecordedSpecies, ...]]
    """For what species share, which must not depend on --species. They are put together on the first call."""
    layers: LayerStack | None
    records: Account
    """What became of each row of the occurrences."""
    scorable: Callable[[], Sites]
    """Reads the variables at every row that has them, dropped ones too."""
    input_files: tuple[Path, ...]
    backgrounds: Background
    tables: tuple[TableSummary, ...]
    crs: str | None
    """Of every site's `x` and `y`, if it is known."""
    crs_is_stated: bool
    """By a file, by --crs, or by tables whose columns are named longitude and latitude. Otherwise it is assumed."""
    labels: Mapping[str, Label]
    """From --labels, by variable."""
    decided: Mapping[str, Any]
    """What the defaults chose for these inputs, as values of options."""
    survey_rows: Account | None = None
    """What became of each row of the survey. Without occurrences, that is `records`."""

    @property
    def background(self) -> Sites:
        """Over the whole study area, whatever --buffer says."""
        return self.backgrounds.whole

    def batches(self, species: Sequence[SpeciesData]) -> Iterator[Sequence[SpeciesData]]:
        """These species, ready to fit: all at once, or under --buffer a few at a time, so that memory stays flat.

        A species whose buffer holds too little comes with a `refusal`.
        """
        if self.backgrounds.shared or (km := self.backgrounds.buffer) is None:
            yield species
            return
        if alone := [each for each in species if each.data.survey_alone]:
            yield alone  # they have no records to draw a buffer around
        by_draw: dict[Draw | None, list[SpeciesData]] = {}
        for one in species:
            if not one.data.survey_alone:
                by_draw.setdefault(one.draw, []).append(one)
        size = self.backgrounds.batch_size
        for draw, alike in by_draw.items():
            for batch in (alike[start : start + size] for start in range(0, len(alike), size)):
                buffered = self.backgrounds.within_buffers([one.data for one in batch], draw)
                yield [
                    replace(one, data=data, refusal=one.refusal or buffer_refusal(one.name, data, km))
                    for one, data in zip(batch, buffered, strict=True)
                ]


def prepare(asked: Settings) -> Study:
    """Read the input files, decide what the options leave open, and put together each species' training data."""
    with stops_together():
        inputs = read_inputs(InputOptions.from_settings(asked))
        decided = _decisions(asked, inputs)
        settings = replace(asked, **decided)
        folds = UserFolds(inputs.tables)
        every_species = cache(partial(_every_species, inputs.occurrences, inputs.occurrences.rows_by_species()))
        background = Background(inputs, folds, settings.buffer)
        inputs, bias_variables = without_bias_variables(inputs, settings.bias_variables, background.whole)
        species = _species(inputs, folds, background, settings, bias_asked=asked.bias is not None)
        labels = read_labels(
            settings.labels, [each.name for each in (*inputs.variables, *bias_variables)], settings.encoding
        )
    occurrences, frame = inputs.occurrences, inputs.environment.frame
    return Study(
        settings=settings,
        variables=inputs.variables,
        bias_variables=bias_variables,
        every_species=every_species,
        species=_remembering_inputs(species, inputs, settings),
        layers=inputs.layers,
        records=occurrences.account,
        scorable=partial(scorable_sites, occurrences),
        input_files=(*inputs.files, *map(Path, as_list(settings.labels))),
        backgrounds=background,
        tables=tuple(map(_summary, inputs.tables)),
        crs=frame.assumed_crs,
        crs_is_stated=bool(frame.crs or (not inputs.layers and occurrences.table.points.named_as_degrees)),
        labels=labels,
        decided=decided,
        survey_rows=inputs.survey.account if inputs.survey is not None and inputs.has_records else None,
    )


def _every_species(records: Records, kept: Sequence[Integers]) -> tuple[RecordedSpecies, ...]:
    species = []
    for name, groups, rows in zip(records.table.species.names, groups_by_species(records.table), kept, strict=True):
        if len(rows):
            presences = records.sites(records.distinct(rows, name)).ordered()
            species.append(RecordedSpecies(name, groups[0] if len(groups) == 1 else None, presences))
    return tuple(species)


def _decisions(asked: Settings, inputs: Inputs) -> dict[str, Any]:
    decided: dict[str, Any] = {}
    if asked.bias_is_open and inputs.variables:
        continuous = [variable.name for variable in inputs.variables if not variable.categorical]
        decided["bias"] = choose_bias(inputs.occurrences, continuous)
    elif asked.bias is None:
        decided["bias"] = asked.bias_method
    classes = [variable.name for variable in inputs.variables if variable.categorical]
    if len(classes) > len(asked.categorical):
        decided["categorical"] = classes
    return decided


def _species(
    inputs: Inputs, folds: UserFolds, background: Background, settings: Settings, bias_asked: bool
) -> tuple[SpeciesData, ...]:
    occurrences = inputs.occurrences
    wanted = wanted_species(occurrences.table, settings.species, inputs.observed) if inputs.has_records else []
    groups = _target_groups(inputs, folds, settings.group_column) if settings.uses_target_group else None
    in_own_group = occurrences.kept & (groups is not None and inputs.target_group is None)
    on_land = land_species(occurrences) if inputs.layers and inputs.has_records else []
    background.find_land(occurrences, on_land)
    refusals: dict[int, str | None] = {}
    if inputs.has_records:
        apply_rules(occurrences, [_against_survey(rule, inputs) for rule in PRESENCE_RULES])
        folds.require_for_all(occurrences)
        if inputs.layers:
            refuse_costly_layers(occurrences, inputs.layers)
        refusals = fittable_species(occurrences, wanted) if inputs.survey is None else dict.fromkeys(wanted)
    for records in inputs.tables:
        warn_of_drops(records, routine_as_notes=True)
    used = {records: records.kept for records in inputs.tables}
    tell_of_flags(used | {occurrences: occurrences.account.accepted | in_own_group})
    species = _species_data(refusals, on_land, inputs, folds, background, groups, settings) if refusals else ()
    _tell_of_backgrounds(species)
    if groups is not None and not bias_asked:
        groups.stop_if_small(one.group for one in species if len(one.data.presences) and not one.refusal)
    if inputs.survey is not None:
        species = _with_surveys(species, inputs, inputs.survey, folds, background)
        by_name = {one.name: one.data for one in species}
        tell_of_coverage(inputs.survey.table.label, by_name, inputs.has_records, settings.scale)
    return species


def read_inputs(options: InputOptions) -> Inputs:
    if not options.layers:
        return read_table_inputs(options)
    from maxent_sdm.study.rasters import read_raster_inputs

    return read_raster_inputs(options)


def wanted_species(occurrences: RecordTable, asked: Sequence[str], surveyed: Collection[str]) -> list[int]:
    """Positions among the table's species. One that is only `surveyed` has none."""
    names = occurrences.species.names
    if not asked:
        return list(range(len(names)))
    codes = {name_key(name): code for code, name in enumerate(names)}
    for name in asked:
        if name_key(name) not in codes and name not in surveyed:
            raise unknown_name("species", name, names, occurrences.label)
    return sorted({codes[name_key(name)] for name in asked if name_key(name) in codes})


def _target_groups(inputs: Inputs, folds: UserFolds, column: str | None) -> TargetGroups:
    records = inputs.occurrences
    if inputs.target_group is not None:
        records = inputs.target_group
        require_usable(records)
    return TargetGroups(records, folds.of(records), column)


def _against_survey(rule: Rule, inputs: Inputs) -> Rule:
    """The rule that needs to know the survey gets its test here."""
    if rule.status != "in-survey" or inputs.survey is None:
        return rule
    return replace(rule, test=partial(records_in_survey, inputs.survey, inputs.observed))


def _species_data(
    wanted: Mapping[int, str | None],
    on_land: Sequence[bool],
    inputs: Inputs,
    folds: UserFolds,
    background: Background,
    groups: TargetGroups | None,
    settings: Settings,
) -> tuple[SpeciesData, ...]:
    """`wanted` has each species' position in the table, with any reason that its flagged records leave too few."""
    occurrences, geometry = inputs.occurrences, inputs.environment.frame.geometry
    names, rows, fold_of_row = occurrences.table.species.names, occurrences.rows_by_species(), folds.of(occurrences)
    folders, dropped = folder_names(names), occurrences.account.dropped_by_species()
    memberships = groups_by_species(occurrences.table)
    species = []
    for code, overview in zip(wanted, overviews(occurrences, list(wanted), settings.report), strict=True):
        name, group = names[code], memberships[code][0] if len(memberships[code]) == 1 else None
        presences = occurrences.sites(rows[code], fold_of_row, numbered=True).ordered()
        target_group = groups.of(group).sites if groups else None
        draw = background.draw_for(len(presences), bool(on_land) and on_land[code])
        if target_group is not None and settings.estimates_effort:
            # The estimate is a fit to the target group, so all its species share one background.
            draw = background.draw_for(len(target_group), sum(on_land) > len(on_land) / 2)
        sites = background.of(draw) if background.shared else NO_SITES
        data = TrainingData(inputs.variables, presences, sites, target_group, geometry, folds.names)
        refusal = groups.refusal(name, memberships[code]) if groups and len(presences) >= FEWEST_RECORDS else None
        species.append(
            SpeciesData(
                name,
                folders[name],
                data,
                group=group,
                dropped=dropped[code],
                refusal=wanted[code] or refusal,
                too_few=wanted[code] is not None,
                overview=overview,
                draw=draw,
            )
        )
    return tuple(species)


def _tell_of_backgrounds(species: Sequence[SpeciesData]) -> None:
    if on_land := [one.name for one in species if one.draw and one.draw.land_only]:
        whose = "the species lives" if len(species) == 1 else f"{listed(on_land, 3)} live"
        decide(
            f"Open sea was left out of the background and the maps, since the records show that {whose} on land.",
            "--keep at-sea keeps it.",
            "land-only",
        )


def _with_surveys(
    recorded: Sequence[SpeciesData], inputs: Inputs, survey: Records, folds: UserFolds, background: Background
) -> tuple[SpeciesData, ...]:
    """The recorded species with their survey sites, and those that only the survey has."""
    sites, species = survey_sites(survey, inputs.observed, folds.of(survey)), {each.name: each for each in recorded}
    folders = folder_names([*dict.fromkeys([*inputs.occurrences.table.species.names, *inputs.observed])])
    no_records = TrainingData(
        inputs.variables, NO_SITES, NO_SITES, geometry=inputs.environment.frame.geometry, fold_names=folds.names
    )
    for name in inputs.observed:
        each = species.get(name) or SpeciesData(name, folders[name], no_records)
        data = with_survey(each.data, sites.get(name), FEWEST_RECORDS)
        if data.survey_alone:
            data = replace(data, background=background.whole)
        species[name] = replace(each, data=data)
    return tuple(replace(species[name], folder=folders[name]) for name in sorted(species))


def _remembering_inputs(species: Sequence[SpeciesData], inputs: Inputs, settings: Settings) -> tuple[SpeciesData, ...]:
    records, labels = inputs.occurrences, inputs.occurrences.table.species
    fitted_on = FittedOn(
        crs=inputs.environment.frame.assumed_crs,
        cell_size=inputs.layers.grid.cell_size if inputs.layers else None,
        align=settings.align and Path(settings.align).name,  # a shared model must not show the folders above it
        buffer_km=settings.buffer,
    )
    used = np.flatnonzero(records.account.having("kept", "duplicate"))
    rows_by_name = dict(zip(labels.names, rows_by_label(labels, used), strict=True))
    remembering = []
    for one in species:
        rows = rows_by_name[one.name] if len(one.data.presences) else used[:0]
        sites = training_sites(records, rows, inputs.survey, one.data.survey)
        remembering.append(
            replace(one, fitted_on=replace(fitted_on, land_only=bool(one.draw and one.draw.land_only)), sites=sites)
        )
    return tuple(remembering)


def _summary(records: Records) -> TableSummary:
    table = records.table
    columns = {purpose: table.cells[position].name for purpose, position in table.columns.items()}
    account = records.account
    return TableSummary(table.label, columns, account.counts(), account.flag_table(np.arange(len(account))))
