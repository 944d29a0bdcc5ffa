"""The commands as functions. Tables come back as pandas data frames, and messages go to the `maxent_sdm` logger."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from maxent_sdm.settings.choices import SELECTION_BIAS_REPEATS
from maxent_sdm.settings.combinations import changed_options, checked
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.settings import PathLike, Settings, as_list

Paths = Sequence[PathLike] | Path


def fit(
    settings: Settings,
    output: PathLike,
    *,
    jobs: int | None = 1,
    scheduler: str | None = None,
    overwrite: bool = False,
    resume: bool = False,
) -> pd.DataFrame:
    """`sdm fit`. Returns summary.csv's table; look at its `status`, since one failed species raises nothing.

    `jobs=None` uses every core. With more than one, a script must guard its start with `if __name__ == "__main__":`.
    """
    from maxent_sdm.commands.fit.run import fit_run

    execution = Execution(jobs=jobs, scheduler=scheduler, overwrite=overwrite, resume=resume)
    summary = fit_run(_checked(settings), Path(output), execution, _repeating("fit", output))
    return pd.DataFrame(summary.rows, columns=summary.columns)


def check(settings: Settings) -> pd.DataFrame:
    """`sdm check`: read the inputs as `fit` would, and return what would become of each species."""
    from maxent_sdm.commands import check as workflow

    return pd.DataFrame(workflow.check(_checked(settings, needs_sites=False)).species)


def predict_sites(
    model: PathLike,
    sites: PathLike,
    output: PathLike,
    *,
    layers: Paths = (),
    species: Sequence[str] = (),
    scale: str = "cloglog",
    clamp: bool = True,
    rename: Mapping[str, str] | None = None,
    x_column: str | None = None,
    y_column: str | None = None,
    crs: str | int | None = None,
    nodata: float | None = None,
    align: str | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """`sdm predict --sites`. Returns the added columns, one per species."""
    from maxent_sdm.commands import predict_sites as workflow

    columns = workflow.predict_sites(
        model,
        sites,
        output,
        layers=as_list(layers),
        species=as_list(species),
        scale=scale,
        clamp=clamp,
        rename=rename,
        x_column=x_column,
        y_column=y_column,
        crs=None if crs is None else str(crs),
        nodata=nodata,
        align=align,
        overwrite=overwrite,
    )
    return pd.DataFrame(columns)


def predict_maps(
    model: PathLike,
    layers: Paths,
    output: PathLike,
    *,
    species: Sequence[str] = (),
    scale: str = "cloglog",
    clamp: bool = True,
    rename: Mapping[str, str] | None = None,
    scenarios: Mapping[str, PathLike] | None = None,
    novelty: bool = False,
    threshold: str | float | None = None,
    study_area: PathLike | None = None,
    report: bool | None = None,
    nodata: float | None = None,
    align: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """`sdm predict --layers`. Returns a row per map, with its `species`, `scenario`, `map` and `path`."""
    from maxent_sdm.commands.predict_maps import project

    summary = project(
        model,
        as_list(layers),
        output,
        species=as_list(species),
        scale=scale,
        clamp=clamp,
        rename=rename or {},
        scenarios=scenarios or {},
        novelty=novelty,
        threshold=threshold,
        study_area=study_area,
        report=report,
        nodata=nodata,
        align=align,
        jobs=jobs,
        scheduler=scheduler,
        overwrite=overwrite,
    )
    return pd.DataFrame(
        {"species": each.species, "scenario": scenario, "map": name, "path": path}
        for each in summary.species
        for scenario, maps in (*((part.name, part.maps) for part in each.scenarios), ("", each.across_scenarios))
        for name, path in maps.items()
    )


def evaluate(
    model: PathLike,
    sites: PathLike,
    *,
    layers: Paths = (),
    background: PathLike | None = None,
    species: Sequence[str] = (),
    output: PathLike | None = None,
    report: PathLike | None = None,
    clamp: bool = True,
    rename: Mapping[str, str] | None = None,
    x_column: str | None = None,
    y_column: str | None = None,
    species_column: str | None = None,
    presence_column: str | None = None,
    crs: str | int | None = None,
    nodata: float | None = None,
    align: str | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """`sdm evaluate`: a row of scores for each species that the survey covers."""
    from maxent_sdm.commands import evaluate as workflow

    rows = workflow.evaluate(
        model,
        sites,
        layers=as_list(layers),
        background=background,
        species=as_list(species),
        output=output,
        report=report,
        clamp=clamp,
        rename=rename,
        x_column=x_column,
        y_column=y_column,
        species_column=species_column,
        presence_column=presence_column,
        crs=None if crs is None else str(crs),
        nodata=nodata,
        align=align,
        overwrite=overwrite,
    )
    return pd.DataFrame(rows)


def compare(first: PathLike, second: PathLike, *, species: Sequence[str] = ()) -> pd.DataFrame:
    """`sdm compare`, for two runs or two tables from `evaluate`. The difference is the second minus the first."""
    from maxent_sdm.commands import compare as workflow

    return pd.DataFrame(workflow.compare(Path(first), Path(second), as_list(species)))


def selection_bias(
    settings: Settings,
    output: PathLike,
    *,
    repeats: int = SELECTION_BIAS_REPEATS,
    spatial: bool = False,
    jobs: int | None = 1,
    overwrite: bool = False,
) -> pd.DataFrame:
    """`sdm selection-bias`. Returns protocols.csv's table. Records are split at random, or by blocks if `spatial`."""
    from maxent_sdm.commands.selection_bias import run_selection_bias

    settings = _checked(replace(settings, cv="spatial" if spatial else "random"))
    execution, command = Execution(jobs=jobs, overwrite=overwrite), _repeating("selection-bias", output)
    return pd.DataFrame(
        run_selection_bias(settings, Path(output), repeats, execution, f"{command} --repeats {repeats}").protocols
    )


def simulate(
    output: PathLike, *, layers: Paths = (), categorical: Sequence[str] = (), seed: int = 0, overwrite: bool = False
) -> None:
    """`sdm simulate`: a virtual landscape (or the real `layers`), species of known distribution, and their records."""
    from maxent_sdm.commands import simulate as workflow

    workflow.simulate(output, layers=as_list(layers), categorical=as_list(categorical), seed=seed, overwrite=overwrite)


def export(
    model: PathLike, output: PathLike, *, species: Sequence[str] = (), drop_cap: bool = False, overwrite: bool = False
) -> list[Path]:
    """`sdm export`. Returns the .lambdas files."""
    from maxent_sdm.commands import export as workflow

    return workflow.export(model, output, species=as_list(species), drop_cap=drop_cap, overwrite=overwrite)


def _checked(settings: Settings, needs_sites: bool = True) -> Settings:
    return checked(settings, changed_options(settings), needs_sites=needs_sites)


def _repeating(command: str, output: PathLike) -> str:
    return shlex.join(["sdm", command, "--config", str(Path(output) / "settings.toml"), "--output", "again"])
