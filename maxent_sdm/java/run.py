"""Maxent's density.MaxEnt: a whole run, from the command line to the files, a batch of species at a time."""

import logging
import shlex
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from maxent_sdm.atomic import check_output_file, publish, staging, write_text
from maxent_sdm.commands.execution import open_workers
from maxent_sdm.commands.workers import Workers
from maxent_sdm.errors import InputError, RunError
from maxent_sdm.java.draws import JavaRandom, Split, split_records
from maxent_sdm.java.fitting import FittedModel, Job, fit_split
from maxent_sdm.java.flags import VERSION, Flags
from maxent_sdm.java.inputs import Inputs, projection_targets, read_inputs
from maxent_sdm.java.outputs import Layout, refuse_clashes, refuse_replacing
from maxent_sdm.java.pages import Pages
from maxent_sdm.java.predictions import Replicates, Request, Target, summary_endings, write_target
from maxent_sdm.java.scores import Result, average_result
from maxent_sdm.java.tables import RESULTS_FILE, ResultsFile, result_columns, write_results
from maxent_sdm.notices import Notice, collected, counted, note, warn
from maxent_sdm.progress import tracked
from maxent_sdm.settings.execution import Execution
from maxent_sdm.version import __version__

_MODELS_AT_ONCE = 32
Batch = Mapping[str, Sequence[FittedModel]]
"""The models of some species, by species."""


@dataclass(frozen=True, eq=False)
class _Plan:
    inputs: Inputs
    layout: Layout
    species: Mapping[str, Sequence[Split]]
    """Those still to be fitted."""
    files: Mapping[str, Sequence[str]]
    results: ResultsFile


def run_maxent(flags: Flags, args: Sequence[str]) -> None:
    """Everything is read and checked before anything is written."""
    output, command = _output_directory(flags), shlex.join(["sdm", "maxent", *args])
    with collected() as notices:
        plan = _plan(flags, output)
        with _logged(output / flags.logfile, command, notices, flags):
            failures = _carry_out(plan, output, command, list(notices))
            if len(failures) == len(plan.species) > 0:
                raise InputError(failures[0])
            for failure in failures:
                warn(failure)
            if failures:
                raise RunError(f"{len(failures):,} of {len(plan.species):,} species failed. The warnings say why.")
            note(f"Fitted {counted(len(plan.species), 'species', 'species')}. Results are in {output}")


def _output_directory(flags: Flags) -> Path:
    needed = {"samplesfile": "-s", "environmentallayers": "-e", "outputdirectory": "-o"}
    if missing := [f"{name} ({letter})" for name, letter in needed.items() if not getattr(flags, name).strip()]:
        raise InputError(f"Give {', '.join(missing)}, as in: sdm maxent -s sloth.csv -e layers/ -o out/")
    output = Path(flags.outputdirectory)
    if not output.is_dir():
        raise InputError(
            f"The output directory {output} does not exist, or is a file. As for Java Maxent, make it first."
        )
    return output


def _plan(flags: Flags, output: Path) -> _Plan:
    random = JavaRandom(time.time_ns() if flags.randomseed else 0)
    inputs = read_inputs(flags, random)
    layout = Layout(flags, inputs.variables, [inputs.training, *projection_targets(inputs.variables, flags)])
    species = split_records(inputs.samples, inputs.tests, flags, random)
    files = {name: layout.files(name, [split.name for split in splits]) for name, splits in species.items()}
    refuse_clashes({**files, "the run": [RESULTS_FILE, flags.logfile]})
    if flags.skipifexists:
        species = _unfinished(species, output)
    protected = [*inputs.files, *(file for target in layout.targets for file in target.files)]
    for path in (output / RESULTS_FILE, output / flags.logfile):
        check_output_file(path, overwrite=True, inputs=protected)
    refuse_replacing((output / file for name in species for file in files[name]), protected, flags)
    if flags.outputgrids and output.samefile(inputs.training.path):
        warn(f"{output} holds the layers, so a later run will take this run's grids for variables. Keep them apart.")
    return _Plan(inputs, layout, species, files, ResultsFile(output / RESULTS_FILE, flags))


def _unfinished(species: Mapping[str, list[Split]], output: Path) -> dict[str, list[Split]]:
    left = {
        name: splits
        for name, splits in species.items()
        if not all((output / f"{split.name}.lambdas").is_file() for split in splits)
    }
    if skipped := len(species) - len(left):
        note(f"Skipping {counted(skipped, 'species', 'species')} with results in {output} (skipifexists).")
    return left


def _carry_out(plan: _Plan, output: Path, command: str, notices: Sequence[Notice]) -> list[str]:
    """Each batch of species is saved as it finishes. Returns why any species failed."""
    flags, inputs = plan.layout.flags, plan.inputs
    failures: list[str] = []
    size, names = max(_MODELS_AT_ONCE // flags.replicates, 1), list(plan.species)
    batches = [names[start : start + size] for start in range(0, len(names), size)]
    model_counts = {name: len(splits) for name, splits in plan.species.items()}
    with open_workers(Execution(jobs=flags.jobs)) as workers:
        for batch in tracked(batches, "Modelling", len(batches)):
            with staging(output) as folder:
                job = Job(flags, inputs.variables, inputs.background, folder)
                fitted, failed = _fit_batch(job, {name: plan.species[name] for name in batch}, workers)
                failures += failed.values()
                if not fitted:
                    continue
                pages = Pages(job, inputs.geometry, {"command": command}, model_counts, notices)
                results = _write_batch(fitted, plan.layout, pages, workers)
                files = [file for name in fitted for file in plan.files[name]]
                if not plan.layout.per_species_results(batch[0]):
                    plan.results.add(results, folder / RESULTS_FILE, last=batch is batches[-1])
                    files.insert(0, RESULTS_FILE)  # the first file is never missing, and other runs may share this one
                publish(folder, files, output)
    return failures


def _fit_batch(job: Job, batch: Mapping[str, Sequence[Split]], workers: Workers) -> tuple[Batch, dict[str, str]]:
    """The species whose models were all fitted, and why each of the others was not."""
    splits = {split.name: split for each in batch.values() for split in each}
    done = dict(tracked(workers.map(_fit_one, (job, splits), splits), "Fitting", len(splits)))
    fitted, failures = {}, {}
    for species, its_splits in batch.items():
        outcomes = [done[split.name] for split in its_splits]
        if faults := [outcome for outcome in outcomes if isinstance(outcome, str)]:
            failures[species] = faults[0]
        else:
            fitted[species] = [outcome for outcome in outcomes if isinstance(outcome, FittedModel)]
    return fitted, failures


def _fit_one(shared: tuple[Job, Mapping[str, Split]], name: str) -> FittedModel | str:
    job, splits = shared
    try:
        return fit_split(job, splits[name])
    except InputError as fault:
        return f"{name} cannot be fitted: {fault}"


def _write_batch(batch: Batch, layout: Layout, pages: Pages, workers: Workers) -> list[Result]:
    """One pass over each set of layers, then the pages. Returns the rows for maxentResults.csv."""
    job, models = pages.job, [fitted for each in batch.values() for fitted in each]
    with collected() as notices:
        for target in layout.targets:
            requests = _requests(batch, layout, target)
            write_target(target, requests, [each.predictor.model for each in models], job.folder, job.flags)
    pages = replace(pages, notices=[*pages.notices, *notices])
    pages.write_models(models, workers)
    all_results = []
    for species, its_models in batch.items():
        results = [fitted.result for fitted in its_models]
        if job.flags.replicates > 1:
            results.append(average_result(species, results))
            pages.write_summary(species, results[-1], its_models)
        if name := layout.per_species_results(species):
            write_results(job.folder / name, [result_columns(result, job.flags) for result in results])
        all_results += results
    return all_results


def _requests(batch: Batch, layout: Layout, target: Target) -> list[Request]:
    requests, endings = [], layout.endings(target)
    for species, models in batch.items():
        for fitted in models if endings else ():
            requests.append(Request(fitted.predictor, fitted.split.name, fitted.split.name + target.label, endings))
        if layout.flags.replicates > 1:
            replicates, stem = Replicates([fitted.predictor for fitted in models]), layout.summary_stem(species, target)
            requests.append(Request(replicates, species, stem, summary_endings(len(models))))
    return requests


@contextmanager
def _logged(path: Path, command: str, notices: Sequence[Notice], flags: Flags) -> Iterator[None]:
    """An earlier log is continued, unless overwriting was asked for. A refused run leaves none."""
    lines = [f"{datetime.now():%Y-%m-%d %H:%M:%S}", f"sdm {__version__}, in place of {VERSION}", f"Command: {command}"]

    def save(*last: str) -> None:
        keep = path.is_file() and (flags.askoverwrite or flags.skipifexists or flags.appendtoresultsfile)
        earlier = [path.read_text(encoding="utf-8", errors="replace")] if keep else []
        told = ("Warning: " * (each.level >= logging.WARNING) + each.text for each in notices)
        write_text(path, "\n".join([*earlier, *lines, *told, *last, ""]))

    try:
        yield
    except InputError:
        raise
    except (Exception, KeyboardInterrupt) as error:
        with suppress(OSError):
            save(f"Error: {str(error) or 'interrupted'}")
        raise
    save()
