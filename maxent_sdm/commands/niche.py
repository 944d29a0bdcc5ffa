"""`sdm niche`."""

from functools import partial
from itertools import combinations
from pathlib import Path

from maxent_sdm import notices
from maxent_sdm.arrays import Row
from maxent_sdm.commands.execution import open_workers
from maxent_sdm.data.hashing import generator
from maxent_sdm.data.names import name_key
from maxent_sdm.errors import InputError, stop, unknown_name
from maxent_sdm.niches.overlap import compare
from maxent_sdm.niches.space import Axes, Group, Niche, at
from maxent_sdm.progress import tracked
from maxent_sdm.records.taxa import species_names
from maxent_sdm.reporting.drawing.chart import draw_charts
from maxent_sdm.reporting.figure_files import FIGURES_FOLDER, Formats
from maxent_sdm.reporting.niche import niche_charts
from maxent_sdm.reporting.page import warning_on_failure, write_page
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.niches import NICHE_SETTINGS, NicheOptions, only
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.output_folder import OutputFolder
from maxent_sdm.store.run_record import without_folders
from maxent_sdm.study.groups import read_groups
from maxent_sdm.study.inputs import Inputs
from maxent_sdm.study.labels import Labels, read_labels
from maxent_sdm.tables.writer import write_rows


def run_niche(settings: Settings, options: NicheOptions, output: Path, execution: Execution) -> list[Row]:
    """Compare the groups' niches, and return the rows of overlap.csv."""
    settings, formats = only(NICHE_SETTINGS, settings), Formats.of(settings)
    folder = OutputFolder(output, "niche", overwrite=execution.overwrite)
    with open_workers(execution) as workers, notices.collected() as told:
        inputs, groups = read_groups(settings, options)
        axes = _axes(inputs, groups)
        labels = Labels.of(axes.names, read_labels(settings.labels, axes.names, settings.encoding))
        niches = [_niche(group, axes, inputs, settings.seed) for group in tracked(groups, "Smoothing", len(groups))]
        pairs = _pairs([niche.name for niche in niches], options.reference)
        overlaps = workers.spread(partial(compare, niches, options.permutations, settings.seed), pairs, "Comparing")
    rows, charts = [overlap.row for overlap in overlaps], niche_charts(axes, labels, niches, overlaps)
    files = [*inputs.files, *map(Path, filter(None, (options.by_zones, settings.labels)))]
    with folder.writing(["overlap.csv", "axes.csv", "records.csv", "report.html", *formats.files(charts)], files) as to:
        write_rows(to / "overlap.csv", rows)
        write_rows(to / "axes.csv", axes.rows)
        inputs.occurrences.account.write(to / "records.csv")
        with warning_on_failure("The report"):
            told = [notice._replace(text=without_folders(notice.text, files)) for notice in dict.fromkeys(told)]
            page = {"rows": rows, "axes": axes, "niches": niches, "labels": labels, "told": told}
            pictures = draw_charts(charts, to / FIGURES_FOLDER, formats)
            write_page(to / "report.html", "niche.html", **page, pictures=pictures, settings=settings, options=options)
    return rows


def _axes(inputs: Inputs, groups: list[Group]) -> Axes:
    if classes := [variable.name for variable in inputs.variables if variable.categorical]:
        notices.note(f"Left out of the axes, as classes have no order: {notices.listed(classes, 8)}.", "class-layers")
    if len(names := inputs.environment.quantities) < 2:
        raise InputError("Niches are compared on two axes, which need two variables that are not classes. Add more.")
    axes = Axes.of(names, list(dict.fromkeys(group.background for group in groups)))
    notices.note(f"The two axes hold {axes.variance_shares.sum():.0%} of the variance of {notices.listed(names, 12)}.")
    return axes


def _niche(group: Group, axes: Axes, inputs: Inputs, seed: int) -> Niche:
    niche = Niche.of(group, axes, inputs.environment.frame.geometry, generator(seed, "clusters", name_key(group.name)))
    outside = ((at(niche.available, niche.points) == 0) | (abs(niche.points - 0.5) > 0.5).any(axis=1)).mean()
    if outside > 0.1 or not niche.occupied.any():
        (notices.warn if outside < 0.5 and niche.occupied.any() else stop)(
            f"{outside:.0%} of the records of {niche.name} lie in conditions that its background lacks, and cannot be "
            "compared. Check that the background covers its range, and has the same units as the records."
        )
    return niche


def _pairs(names: list[str], reference: str | None) -> list[tuple[int, int]]:
    if reference is None:
        return list(combinations(range(len(names)), 2))
    numbers, merged = {name_key(name): number for number, name in enumerate(names)}, species_names([reference])[0]
    if (first := numbers.get(name_key(reference), numbers.get(name_key(merged)))) is None:
        raise unknown_name("group", reference, names, "the groups that have enough records (for --reference)")
    return [(first, other) for other in range(len(names)) if other != first]
