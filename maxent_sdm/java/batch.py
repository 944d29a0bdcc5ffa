"""A batch of species from records to files: the fits, then one pass over each set of layers, then the pages."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace

from maxent_sdm.commands.workers import Workers
from maxent_sdm.data.arrays import Row
from maxent_sdm.errors import InputError
from maxent_sdm.java.layout import Layout
from maxent_sdm.java.one_model import Job, Modelled, model_one
from maxent_sdm.java.pages import Pages
from maxent_sdm.java.prediction import Replicates, summary_endings
from maxent_sdm.java.results import average_row, write_results
from maxent_sdm.java.splits import Split
from maxent_sdm.java.targets import Order, Target, write_target
from maxent_sdm.notices import collected, warnings_in
from maxent_sdm.progress import tracked
from maxent_sdm.report.species import libraries_loaded

Fitted = Mapping[str, Sequence[tuple[Split, Modelled]]]
"""By species."""


def fit_batch(job: Job, batch: Mapping[str, Sequence[Split]], workers: Workers) -> tuple[Fitted, dict[str, str]]:
    """The species whose models were all fitted, and why each of the others was not."""
    splits = {split.name: split for each in batch.values() for split in each}
    done = dict(tracked(workers.map(_fit_one, (job, splits), splits), "Fitting", len(splits)))
    fitted, failures = {}, {}
    for species, its_splits in batch.items():
        results = [done[split.name] for split in its_splits]
        if faults := [result for result in results if isinstance(result, str)]:
            failures[species] = faults[0]
        else:
            fitted[species] = list(
                zip(its_splits, (each for each in results if isinstance(each, Modelled)), strict=True)
            )
    return fitted, failures


def _fit_one(shared: tuple[Job, Mapping[str, Split]], name: str) -> Modelled | str:
    try:
        with collected() as notices:
            return replace(model_one(shared[0], shared[1][name]), warnings=warnings_in(notices))
    except InputError as fault:
        return f"{name} cannot be fitted: {fault}"


def write_batch(fitted: Fitted, layout: Layout, pages: Pages, workers: Workers) -> dict[str, list[Row]]:
    """Returns each species' rows of maxentResults.csv."""
    job, models = pages.job, [modelled.predictor.model for each in fitted.values() for _, modelled in each]
    with collected() as notices:
        for target in layout.targets:
            write_target(target, _orders(fitted, layout, target), models, job.folder, job.flags)
    pages = replace(pages, notices=[*pages.notices, *notices])
    _write_model_pages(pages, [pair for each in fitted.values() for pair in each], workers)
    rows = {species: [modelled.row for _, modelled in each] for species, each in fitted.items()}
    for species, its_rows in rows.items():
        if job.flags.replicates > 1:
            average = average_row(species, its_rows)
            pages.write_summary(
                species, average, its_rows, [text for _, one in fitted[species] for text in one.warnings]
            )
            its_rows.append(average)
        if name := layout.per_species_results(species):
            write_results(job.folder / name, its_rows)
    return rows


def _orders(fitted: Fitted, layout: Layout, target: Target) -> list[Order]:
    orders, endings = [], layout.endings(target)
    for species, models in fitted.items():
        if endings:
            orders += [Order(one.predictor, split.name, split.name + target.label, endings) for split, one in models]
        if layout.flags.replicates > 1:
            replicates = Replicates([one.predictor for _, one in models])
            orders.append(
                Order(replicates, species, layout.summary_stem(species, target), summary_endings(len(models)))
            )
    return orders


def _write_model_pages(pages: Pages, models: Sequence[tuple[Split, Modelled]], workers: Workers) -> None:
    if not pages.job.flags.draws:
        for split, modelled in models:
            pages.write_model(split, modelled)
        return
    with libraries_loaded():
        # Only a forked worker starts quickly enough to help with one model's figures.
        if len(models) == 1 and sys.platform == "linux":
            pages.write_model(*models[0], workers.spread)
            return
        for _ in tracked(workers.map(_write_page, (pages, models), range(len(models))), "Writing pages", len(models)):
            pass


def _write_page(shared: tuple[Pages, Sequence[tuple[Split, Modelled]]], position: int) -> None:
    shared[0].write_model(*shared[1][position])
