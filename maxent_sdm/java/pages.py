"""<species>.html: sdm's report with Maxent's tables added, or those tables alone when figures are switched off."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader

from maxent_sdm.atomic import write_text
from maxent_sdm.data.arrays import Row
from maxent_sdm.data.distance import Geometry
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.evaluation.effects import response_curves
from maxent_sdm.java.flags import RULES
from maxent_sdm.java.layout import picture_files
from maxent_sdm.java.one_model import Job, Modelled
from maxent_sdm.java.splits import Split
from maxent_sdm.notices import Notice, warnings_in
from maxent_sdm.progress import Spread
from maxent_sdm.report.failure import warning_on_failure
from maxent_sdm.report.page import environment
from maxent_sdm.report.species import Replicate, SpeciesReport, Surface, TestSample, write_species_report
from maxent_sdm.report.surface import LARGE_SIDE, SMALL_SIDE

_FIGURES = (
    *("#Training samples", "#Test samples", "#Background points", "Test AUC", "AUC Standard Deviation", "Test gain"),
    *("Training AUC", "Regularized training gain", "Unregularized training gain", "Entropy"),
)


@dataclass(frozen=True, eq=False)
class Pages:
    job: Job
    geometry: Geometry
    record: Mapping[str, Any]
    model_counts: Mapping[str, int]
    """For every species of the samples file."""
    notices: Sequence[Notice]
    """Those of the whole run. One that starts with a species' name is shown only on that species' pages."""

    def write_model(self, split: Split, modelled: Modelled, spread: Spread = map) -> None:
        if self.job.flags.draws:
            with warning_on_failure(f"The figures of {split.name}"):
                self._write_report(split, modelled, spread)
                return
        self._write_plain(split.name, modelled.row, self._warnings(self._species_of(split), modelled.warnings))

    def write_summary(self, species: str, average: Row, rows: Sequence[Row], warnings: Sequence[str]) -> None:
        pictures: Sequence[Any] = ()
        if self.job.flags.pictures and (self.job.folder / f"{species}_avg.tif").is_file():
            with warning_on_failure(f"The maps on the page of {species}"):
                pictures = self._summary_maps(species)
        self._write_plain(species, average, self._warnings(species, warnings), replicates=rows, pictures=pictures)

    def _species_of(self, split: Split) -> str:
        return split.name.rpartition("_")[0] if self.job.flags.replicates > 1 else split.name

    def _replicate(self, species: str) -> Replicate | None:
        flags = self.job.flags
        kind = "cross-validation" if flags.cross_validates else flags.replicatetype
        return Replicate(species, self.model_counts[species], kind) if flags.replicates > 1 else None

    def _warnings(self, species: str, own: Sequence[str]) -> list[str]:
        others = set(self.model_counts) - {species}
        shared = (text for text in warnings_in(self.notices) if text.partition(" ")[0] not in others)
        return list(dict.fromkeys([*own, *shared]))

    def _write_plain(self, name: str, row: Row, warnings: Sequence[str], **more: Any) -> None:
        flags = self.job.flags
        parts: Row = {"name": name, "record": self.record, "replicate_type": flags.replicatetype, "pictures": ()}
        parts |= {"warnings": warnings, "wants_figures": flags.draws}
        write_text(self.job.folder / f"{name}.html", self._render("maxent_page.html", row, **parts | more) + "\n")

    def _write_report(self, split: Split, modelled: Modelled, spread: Spread) -> None:
        folder = self.job.folder
        page, figures = folder / f"{split.name}.html", folder / f"{split.name}.figures"
        tables = self._render("maxent_tables.html", modelled.row)
        write_species_report(self._report(split, modelled), page, figures, spread, insert=tables)
        for figure, name in picture_files(split.name, self.job.flags).items():
            if (figures / f"{figure}.png").is_file():
                (folder / name).parent.mkdir(exist_ok=True)
                (figures / f"{figure}.png").replace(folder / name)

    def _render(self, template: str, row: Row, **parts: Any) -> str:
        names = sorted((each.name for each in self.job.variables), key=lambda name: -row[f"{name} contribution"])
        context = {"row": row, "variables": names, "figures": _FIGURES, "rules": RULES, "replicates": ()}
        context["probability"] = self.job.flags.probability.title()
        return _templates().get_template(template).render(context | parts)

    def _report(self, split: Split, modelled: Modelled) -> SpeciesReport:
        job, row, model = self.job, modelled.row, modelled.predictor.model
        data = TrainingData(job.variables, split.train, job.background, geometry=self.geometry)
        importance = [
            {"variable": name, "permutation_importance": row[f"{name} permutation importance"], "auc_drop": drop}
            for name, drop in sorted(modelled.auc_drops.items(), key=lambda pair: -pair[1])
        ]
        tables = {"importance": importance, "jackknife": _jackknife_rows(row, model.names)}
        report = SpeciesReport(
            model=model,
            data=data,
            summary={"train_auc": row["Training AUC"], "cv_gain": row.get("Test gain")},
            tables=tables | {"responses": response_curves(model, data) if job.flags.responsecurves else []},
            test=None if split.test is None else TestSample(split.test, row["Test AUC"], row["Test gain"]),
            scale=job.flags.outputformat,
            replicate=self._replicate(self._species_of(split)),
            warnings=self._warnings(self._species_of(split), modelled.warnings),
            notes=[each.text for each in self.notices if each.level == logging.INFO],
            record=self.record,
        )
        if not (job.folder / f"{split.name}.tif").is_file():
            return report
        return replace(report, maps={"suitability": self._surface(split.name, LARGE_SIDE)})

    def _surface(self, stem: str, side: int) -> Surface:
        from maxent_sdm.layers.cells import read_preview

        return Surface(*read_preview(self.job.folder / f"{stem}.tif", side))

    def _summary_maps(self, species: str) -> Sequence[Any]:
        from maxent_sdm.report.drawing import colour_scales
        from maxent_sdm.report.drawing.chart import Chart, draw_chart
        from maxent_sdm.report.drawing.maps import map_panel

        mean, spread = (self._surface(species + ending, SMALL_SIDE) for ending in ("_avg", "_stddev"))
        scale = self.job.flags.outputformat
        panels = [
            map_panel("Mean", mean, colour_scales.suitability_ramp(scale, mean.values)),
            map_panel("Spread", spread, colour_scales.spread_ramp(f"Standard deviation ({scale})", spread.values)),
        ]
        return draw_chart(Chart(panels))


def _jackknife_rows(row: Row, names: Sequence[str]) -> list[Row]:
    columns = {
        f"{ours}_{short}": f"{theirs} {long}"
        for ours, theirs in (("gain", "Training gain"), ("cv_gain", "Test gain"))
        for short, long in (("only", "with only"), ("without", "without"))
        if f"{theirs} {long} {names[0]}" in row
    }
    return [
        {"variable": name} | {key: row[f"{start} {name}"] for key, start in columns.items()}
        for name in names
        if columns
    ]


@cache
def _templates() -> Environment:
    shared = environment()
    assert shared.loader is not None
    return shared.overlay(loader=ChoiceLoader([PackageLoader("maxent_sdm.java"), shared.loader]))
