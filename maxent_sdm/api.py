"""The commands as functions. Tables come back as pandas data frames, and messages go to the `maxent_sdm` logger.

The examples run in a clone of the repository, each after those above it. Each function imports its own command, so
that a script loads only the libraries that it needs.
"""

import inspect
import shlex
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from maxent_sdm.errors import InputError
from maxent_sdm.settings.choices import SELECTION_BIAS_REPEATS
from maxent_sdm.settings.combinations import changed_options, checked
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.niches import NicheOptions
from maxent_sdm.settings.options import Options, PathLike, as_list
from maxent_sdm.settings.prediction import EvaluateOptions, MapOptions, PredictSitesOptions
from maxent_sdm.settings.settings import Settings
from maxent_sdm.settings.simulation import SimulateOptions
from maxent_sdm.store.run_folder import RunFolder

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _taking(options: type[Options]) -> Callable[[_Function], _Function]:
    """Spell out a function's `**options` in its signature and in its docstring, so that `help()` lists them."""

    def spell_out(function: _Function) -> _Function:
        signature = inspect.signature(function)
        own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        added = {name: each for name, each in options.declared().items() if name not in signature.parameters}
        keywords = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=each.default)
            for name, each in added.items()
        ]
        function.__signature__ = signature.replace(parameters=own + keywords)  # type: ignore[attr-defined]
        job, examples, code = (inspect.getdoc(function) or "").partition("\nExample:")
        function.__doc__ = job + textwrap.indent(options.described(added), "    ") + examples + code
        return function

    return spell_out


def check(settings: Settings, *, output: PathLike | None = None, overwrite: bool = False) -> pd.DataFrame:
    """`sdm check`: read the inputs as `fit` would, and return a row on what would become of each species.

    Args:
        settings: The inputs. `layers` and `background` are optional.
        output: A CSV file for what became of each record.
        overwrite: Replace that file.

    Example:
        >>> len(check(Settings(occurrences="sample_data/occurrences.csv")))
        8
    """
    from maxent_sdm.commands.check import check as run_check
    from maxent_sdm.commands.check import species_rows

    study = run_check(_checked(settings, needs_sites=False), _optional_path(output), overwrite=overwrite)
    return pd.DataFrame(species_rows(study))


def fit(
    settings: Settings,
    output: PathLike,
    *,
    jobs: int | None = 1,
    scheduler: str | None = None,
    overwrite: bool = False,
    resume: bool = False,
) -> pd.DataFrame:
    """`sdm fit`: fit a model for each species, and return summary.csv's table.

    Look at its `status` column, since one failed species among many raises nothing.

    Args:
        settings: The inputs and the model's options.
        output: The folder for the results.
        jobs: The number of cores, or None for all. With more than one, a script must keep its work under
            `if __name__ == "__main__":`.
        scheduler: The address of a Dask scheduler to run on.
        overwrite: Replace earlier results in `output`.
        resume: Finish an interrupted run.

    Example:
        >>> settings = Settings(
        ...     occurrences="sample_data/occurrences.csv", layers="sample_data/layers", categorical=["soil"],
        ...     species=["Virtual bird 1"], features="lq", report=False,
        ... )
        >>> fit(settings, "run").status.tolist()
        ['fitted']
    """
    from maxent_sdm.commands.fit.run import fit_run

    execution = Execution(jobs=jobs, scheduler=scheduler, overwrite=overwrite, resume=resume)
    summary = fit_run(_checked(settings), Path(output), execution, _repeating("fit", output))
    return pd.DataFrame(summary.rows, columns=summary.columns)


def report(
    run: PathLike,
    *,
    labels: PathLike | None = None,
    figure_format: Sequence[str] | None = None,
    dpi: int | None = None,
    jobs: int | None = 1,
) -> Path:
    """`sdm report`: draw a run's pages and figures again from its stored results, and return its first page.

    Args:
        run: A folder that `fit` wrote with reports.
        labels: A table of variable, label and unit. This and the next two are the run's own unless given.
        figure_format: Any of png, svg and pdf.
        dpi: The resolution of the PNG figures.
        jobs: The number of cores, as for `fit`.

    Example:
        >>> from dataclasses import replace
        >>> table = fit(replace(settings, cv="none", report=True), "drawn")
        >>> report("drawn", figure_format="pdf").name
        'report.html'
    """
    from maxent_sdm.commands.report import report as run_report

    options = {"labels": labels, "figure_format": figure_format, "dpi": dpi}
    return run_report(
        Path(run), {name: value for name, value in options.items() if value is not None}, Execution(jobs=jobs)
    )


@_taking(PredictSitesOptions)
def predict_sites(model: PathLike, sites: PathLike, output: PathLike, **options: Any) -> pd.DataFrame:
    """`sdm predict --sites`: write a table again with predictions for its rows, and return the added columns.

    Args:
        model: A run folder, one species' folder, a model.json or a .lambdas file.
        sites: The table. It has coordinates if `layers` are given, and otherwise the variables.
        output: The CSV file to write.

    Example:
        >>> predict_sites("run", "sample_data/survey.csv", "scores.csv", layers="sample_data/layers").shape
        (1500, 1)
    """
    from maxent_sdm.commands.predict_sites import predict_sites as run_predict_sites

    return pd.DataFrame(run_predict_sites(Path(model), Path(sites), Path(output), PredictSitesOptions(**options)))


@_taking(MapOptions)
def predict_maps(
    model: PathLike,
    layers: Sequence[PathLike] | Path,
    output: PathLike,
    *,
    scenarios: Mapping[str, PathLike] | PathLike | None = None,
    **options: Any,
) -> pd.DataFrame:
    """`sdm predict --layers`: write maps, and return a row for each with its `species`, `scenario`, `map` and `path`.

    Args:
        model: A run folder, one species' folder, a model.json or a .lambdas file.
        layers: A folder of rasters or one raster file, or a list of them.
        output: The folder for the maps.
        scenarios: For each scenario's name, the layers that replace those of the same name. Or, as `--scenarios`, a
            folder of downloads or a table of them; a group's maps then have its name in the column `group`.

    Example:
        >>> warmer = {"warmer": "sample_data/warmer"}
        >>> maps = predict_maps("run", "sample_data/layers", "maps", scenarios=warmer, report=False)
        >>> maps["map"].tolist()
        ['suitability', 'change', 'suitability']
    """
    from maxent_sdm.commands.predict_maps import predict_maps as run_predict_maps

    if isinstance(scenarios, Mapping) and scenarios and options.get("scenario"):
        raise InputError("scenario and scenarios both name the scenarios' layers. Give them all in scenarios.")
    if scenarios:
        options["scenario" if isinstance(scenarios, Mapping) else "scenarios"] = scenarios
    summary = run_predict_maps(Path(model), Path(output), MapOptions(layers=as_list(layers), **options))
    folder = Path(output).absolute()
    return pd.DataFrame(
        {"species": each.species, "scenario": scenario, "map": name, "path": folder / path.relative_to(summary.output)}
        | ({"group": group} if each.groups else {})
        for each in summary.species
        for scenario, group, maps in (
            *((part.name, "", part.maps) for part in each.scenarios),
            *(("", part.name, part.maps) for part in each.groups),
        )
        for name, path in maps.items()
    )


@_taking(EvaluateOptions)
def evaluate(model: PathLike, sites: PathLike, **options: Any) -> pd.DataFrame:
    """`sdm evaluate`: return a row of scores for each species that a survey covers.

    Args:
        model: A run folder, one species' folder, a model.json or a .lambdas file.
        sites: The survey's table of presences and absences.

    Example:
        >>> scores = evaluate("run", "sample_data/survey.csv", layers="sample_data/layers")
        >>> scores.species.tolist()
        ['Virtual bird 1']
    """
    from maxent_sdm.commands.evaluate import evaluate as run_evaluate

    return pd.DataFrame(run_evaluate(Path(model), Path(sites), EvaluateOptions(**options)))


def compare(
    first: PathLike,
    second: PathLike,
    *,
    species: Sequence[str] = (),
    output: PathLike | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """`sdm compare`: test whether two sets of scores differ, and return a row for each metric.

    Args:
        first: A run folder, or a table written by `evaluate`.
        second: Another of the same kind. The difference is the second minus the first.
        species: Compare only these species.
        output: A CSV file for the result.
        overwrite: Replace that file.

    Example:
        >>> from dataclasses import replace
        >>> simpler = fit(replace(settings, features="l"), "linear")
        >>> "auc" in compare("linear", "run").metric.tolist()
        True
    """
    from maxent_sdm.commands.compare import compare as run_compare

    rows = run_compare(Path(first), Path(second), as_list(species), output=_optional_path(output), overwrite=overwrite)
    return pd.DataFrame(rows)


def selection_bias(
    settings: Settings,
    output: PathLike,
    *,
    repeats: int = SELECTION_BIAS_REPEATS,
    spatial: bool = False,
    jobs: int | None = 1,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """`sdm selection-bias`: measure how much selecting variables inflates results, and return protocols.csv's table.

    Args:
        settings: As for `fit`, with `select` or `max_correlation`.
        output: The folder for the results.
        repeats: The number of splits of the records.
        spatial: Split by spatial blocks, not at random.
        jobs: The number of cores, as for `fit`.
        scheduler: The address of a Dask scheduler to run on.
        overwrite: Replace earlier results in `output`.

    Example:
        >>> selection_bias(replace(settings, select=2), "bias", repeats=2).protocol.tolist()
        ['M1', 'M2', 'M3', 'M4']
    """
    from maxent_sdm.commands.selection_bias import run_selection_bias

    settings = _checked(replace(settings, cv="spatial" if spatial else "random"))
    execution = Execution(jobs=jobs, scheduler=scheduler, overwrite=overwrite)
    command = f"{_repeating('selection-bias', output)} --repeats {repeats}"
    return pd.DataFrame(run_selection_bias(settings, Path(output), repeats, execution, command).protocols)


@_taking(NicheOptions)
def niche(
    settings: Settings, output: PathLike, *, jobs: int | None = 1, overwrite: bool = False, **options: Any
) -> pd.DataFrame:
    """`sdm niche`: compare the niches of species or other groups, and return overlap.csv's table.

    Args:
        settings: The inputs. A model's options are not used.
        output: The folder for the results.
        jobs: The number of cores, as for `fit`.
        overwrite: Replace earlier results in `output`.

    Example:
        >>> niche(replace(settings, species=["Virtual bird 1", "Virtual bird 2"]), "niche", permutations=99).b.tolist()
        ['Virtual bird 2']
    """
    from maxent_sdm.commands.niche import run_niche

    rows = run_niche(settings, NicheOptions(**options), Path(output), Execution(jobs=jobs, overwrite=overwrite))
    return pd.DataFrame(rows)


def extent(settings: Settings, output: PathLike, *, overwrite: bool = False) -> pd.DataFrame:
    """`sdm extent`: measure the Red List's extents, and return extent.csv's table.

    Args:
        settings: The records, and how to read and clean them. Layers are not used.
        output: The folder for the results.
        overwrite: Replace earlier results in `output`.

    Example:
        >>> extent(settings, "extent").species.tolist()
        ['Virtual bird 1']
    """
    from maxent_sdm.commands.extent import run_extent

    return pd.DataFrame(run_extent(settings, Path(output), overwrite=overwrite))


@_taking(SimulateOptions)
def simulate(output: PathLike, **options: Any) -> None:
    """`sdm simulate`: write a virtual landscape, species of known distribution, biased records and a survey.

    Args:
        output: The folder for the simulated data.

    Example:
        >>> simulate("virtual", species_count=2, records=50, width=60, height=40)
        >>> len(pd.read_csv("virtual/occurrences.csv"))
        100
    """
    from maxent_sdm.commands.simulate import simulate as run_simulate

    run_simulate(Path(output), SimulateOptions(**options))


def export(
    model: PathLike, output: PathLike, *, species: Sequence[str] = (), drop_cap: bool = False, overwrite: bool = False
) -> list[Path]:
    """`sdm export`: write models as .lambdas files that Java Maxent can project, and return their paths.

    Args:
        model: A run folder, one species' folder or a model.json.
        output: The folder for the files.
        species: Export only these species.
        drop_cap: Export approx-factor models without the cap, which the format lacks.
        overwrite: Replace earlier files in `output`.

    Example:
        >>> [path.name for path in export("run", "java")]
        ['Virtual_bird_1.lambdas']
    """
    from maxent_sdm.commands.export import export as run_export

    return run_export(model, output, species=as_list(species), drop_cap=drop_cap, overwrite=overwrite)


def _optional_path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)


def _checked(settings: Settings, needs_sites: bool = True) -> Settings:
    return checked(settings, changed_options(settings), needs_sites=needs_sites)


def _repeating(command: str, output: PathLike) -> str:
    """The command line that repeats a run, from beside its folder. Pages show it, so it names none above that."""
    config = RunFolder(Path(Path(output).absolute().name)).settings
    return shlex.join(["sdm", command, "--config", str(config), "--output", "again"])
