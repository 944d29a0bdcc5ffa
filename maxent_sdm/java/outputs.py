"""The names of the files that a run writes, and when an existing one may be replaced."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from maxent_sdm.atomic import check_output_file
from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError
from maxent_sdm.java.flags import Flags
from maxent_sdm.java.predictions import CLAMPING, LIMITING, NOVEL, THRESHOLDED, TableTarget, Target, summary_endings
from maxent_sdm.java.tables import plot_data_names


@dataclass(frozen=True, eq=False)
class Layout:
    """Which files the flags ask for."""

    flags: Flags
    variables: Sequence[Variable]
    targets: Sequence[Target]

    def endings(self, target: Target) -> tuple[str, ...]:
        """Of each model's own outputs."""
        flags, grids, projected = self.flags, not isinstance(target, TableTarget), bool(target.label)
        # Java makes MESS only with its pictures. Here, asking for it by name is enough.
        novelty = grids and projected and flags.writemess and (flags.pictures or "writemess" in flags.typed)
        wanted = {
            "": True,
            CLAMPING: projected and flags.writeclampgrid,
            NOVEL: novelty,
            LIMITING: novelty,
            THRESHOLDED: grids and bool(flags.applythresholdrule),
        }
        return tuple(ending for ending, is_wanted in wanted.items() if is_wanted and flags.outputgrids)

    def summary_stem(self, species: str, target: Target) -> str:
        """Java leaves an SWD projection's suffix in the middle of these names."""
        keeps_suffix = target.label and isinstance(target, TableTarget)
        return f"{species}_{target.path.name}" if keeps_suffix else species + target.label

    def per_species_results(self, species: str) -> str | None:
        return f"{species}Results.csv" if self.flags.perspeciesresults and self.flags.replicates == 1 else None

    def files(self, species: str, models: Sequence[str]) -> list[str]:
        """The .lambdas files are last: they mark a finished species."""
        names = [name for model in models for name in self._model_files(model)]
        if self.flags.replicates > 1:
            names.append(f"{species}.html")
            for target in self.targets:
                stems = (self.summary_stem(species, target) + ending for ending in summary_endings(len(models)))
                names += [name for stem in stems for name in target.file_names(stem)]
        if results := self.per_species_results(species):
            names.append(results)
        return names + [f"{model}.lambdas" for model in models]

    def _model_files(self, model: str) -> Iterator[str]:
        yield from (model + end for end in (".html", "_omission.csv", "_samplePredictions.csv", "_sampleAverages.csv"))
        yield from picture_files(model, self.flags).values()
        if self.flags.writebackgroundpredictions:
            yield f"{model}_backgroundPredictions.csv"
        for target in self.targets:
            for ending in self.endings(target):
                yield from target.file_names(model + target.label + ending)
        if self.flags.responsecurves and self.flags.writeplotdata:
            for variable in self.variables:
                yield from plot_data_names(model, variable.name)


def picture_files(model: str, flags: Flags) -> dict[str, str]:
    """Java's names, spelling included, for the report's figures."""
    wanted = {
        ("suitability", ""): flags.pictures,
        ("roc", "_roc"): flags.plots,
        ("omission", "_omission"): flags.plots,
        ("jackknife", "_jacknife"): flags.plots and flags.jackknife,
    }
    return {figure: f"plots/{model}{ending}.png" for (figure, ending), is_wanted in wanted.items() if is_wanted}


def refuse_clashes(files: Mapping[str, Sequence[str]]) -> None:
    """`files` is by species. Some file systems ignore case."""
    owners: dict[str, str] = {}
    for owner, names in files.items():
        for name in names:
            if name.casefold() in owners:
                whose = " and ".join(dict.fromkeys([owners[name.casefold()], owner]))
                raise InputError(
                    f"Two results of {whose} would both be named {name}. Rename the species, or the projection's "
                    "directory or file, whose last part names the results."
                )
            if len(name.encode(errors="replace")) > 200:
                raise InputError(f"The file name {name[:80]}… is too long. Shorten the species' or projection's name.")
            owners[name.casefold()] = owner


def refuse_replacing(paths: Iterable[Path], inputs: Sequence[Path], flags: Flags) -> None:
    """An input is never replaced, and an earlier result only if the flags say so."""
    advice = (
        "sdm maxent does not ask before overwriting. Add redoifexists to replace earlier results, or skipifexists to "
        "keep finished species, or write the results somewhere else."
    )
    for path in paths:
        check_output_file(path, overwrite=flags.skipifexists or not flags.askoverwrite, inputs=inputs, advice=advice)
