"""<species>.html: sdm's report with Maxent's tables added, or those tables alone when figures are switched off."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader

from maxent_sdm.analysis.result import HoldOut
from maxent_sdm.analysis.result import Result as SpeciesResult
from maxent_sdm.analysis.summaries import data_summary, model_summary
from maxent_sdm.atomic import write_text
from maxent_sdm.commands.fit.figure_data import figure_data
from maxent_sdm.commands.workers import Workers
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.evaluation.effects import Importance, Jackknife, response_curves
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.java.fitting import FittedModel, Job
from maxent_sdm.java.outputs import picture_files
from maxent_sdm.java.scores import Result
from maxent_sdm.notices import Notice, warnings_in
from maxent_sdm.progress import Spread, tracked
from maxent_sdm.reporting.page import environment, warning_on_failure
from maxent_sdm.reporting.species.content import Replicate, SpeciesReport
from maxent_sdm.reporting.surface import LARGE_SIDE, SMALL_SIDE, Surface


@dataclass(frozen=True, eq=False)
class Pages:
    job: Job
    geometry: Geometry
    record: Mapping[str, Any]
    model_counts: Mapping[str, int]
    """By species."""
    notices: Sequence[Notice]
    """Those of the whole run. One about a species is shown only on that species' pages."""

    def write_models(self, models: Sequence[FittedModel], workers: Workers) -> None:
        if not self.job.flags.draws:
            for fitted in models:
                self.write_model(fitted)
            return
        import_module("maxent_sdm.reporting.species.page")  # now, so that forked workers need not each load matplotlib
        # Only a forked worker starts quickly enough to help with one model's figures.
        if len(models) == 1 and sys.platform == "linux":
            self.write_model(models[0], workers.spread)
            return
        written = workers.map(_write_page, (self, models), range(len(models)))
        for _ in tracked(written, "Writing pages", len(models)):
            pass

    def write_model(self, fitted: FittedModel, spread: Spread = map) -> None:
        name = fitted.split.name
        if self.job.flags.draws:
            with warning_on_failure(f"The figures of {name}"):
                self._write_report(fitted, spread)
                return
        self._write_plain(name, fitted.result, self._notices([fitted]))

    def write_summary(self, species: str, average: Result, models: Sequence[FittedModel]) -> None:
        pictures: Sequence[Any] = ()
        if self.job.flags.pictures and (self.job.folder / f"{species}_avg.tif").is_file():
            with warning_on_failure(f"The maps on the page of {species}"):
                pictures = self._summary_maps(species)
        replicates = [fitted.result for fitted in models]
        self._write_plain(species, average, self._notices(models), replicates=replicates, pictures=pictures)

    def _notices(self, models: Sequence[FittedModel]) -> list[Notice]:
        """Those of one species' models, then the run's that are not about another species."""
        own = [notice for fitted in models for notice in fitted.notices]
        return own + [notice for notice in self.notices if notice.species in ("", models[0].split.species)]

    def _write_plain(self, name: str, result: Result, notices: Sequence[Notice], **more: Any) -> None:
        parts = {"name": name, "record": self.record, "warnings": warnings_in(notices), "pictures": ()}
        write_text(self.job.folder / f"{name}.html", self._render("maxent_page.html", result, **parts | more) + "\n")

    def _write_report(self, fitted: FittedModel, spread: Spread) -> None:
        from maxent_sdm.reporting.species.page import write_species_report

        folder, name = self.job.folder, fitted.split.name
        page, figures = folder / f"{name}.html", folder / f"{name}.figures"
        tables = self._render("maxent_tables.html", fitted.result)
        write_species_report(self._report(fitted), page, figures, spread, insert=tables)
        for figure, file in picture_files(name, self.job.flags).items():
            if (figures / f"{figure}.png").is_file():
                (folder / file).parent.mkdir(exist_ok=True)
                (figures / f"{figure}.png").replace(folder / file)

    def _render(self, template: str, result: Result, **parts: Any) -> str:
        context = {"result": result, "flags": self.job.flags, "replicates": ()}
        return _templates().get_template(template).render(context | parts)

    def _report(self, fitted: FittedModel) -> SpeciesReport:
        job, split, scores, model = self.job, fitted.split, fitted.result, fitted.predictor.model
        data = TrainingData(job.variables, split.train, job.background, geometry=self.geometry)
        result = SpeciesResult(
            species=split.name,
            data=data_summary(data),
            model=model_summary(model),
            train_auc=scores.auc,
            hold_out=HoldOut(len(split.test), scores.test.auc, scores.test.gain)
            if split.test and scores.test
            else None,
            importance=_importance(scores),
            responses=response_curves(model, data) if job.flags.responsecurves else [],
            jackknife=_jackknife(scores),
            concerns=[*fitted.concerns],
        )
        scale, mapped = job.flags.outputformat, (job.folder / f"{split.name}.tif").is_file()
        figures = figure_data(model, data, result, scale=scale, mapped=mapped, test=split.test)
        raised = {concern.code for concern in fitted.concerns}
        return SpeciesReport(
            result=result,
            figures=figures,
            maps=figures.surfaces | ({"suitability": self._surface(split.name, LARGE_SIDE)} if mapped else {}),
            scale=scale,
            replicate=self._replicate(split.species),
            run_notices=[notice for notice in self._notices([fitted]) if notice.code not in raised],
            provenance=self.record,
        )

    def _replicate(self, species: str) -> Replicate | None:
        flags = self.job.flags
        kind = "cross-validation" if flags.cross_validates else flags.replicatetype
        return Replicate(species, self.model_counts[species], kind) if flags.replicates > 1 else None

    def _surface(self, stem: str, side: int) -> Surface:
        from maxent_sdm.layers.cells import read_preview

        return Surface(*read_preview(self.job.folder / f"{stem}.tif", side))

    def _summary_maps(self, species: str) -> Sequence[Any]:
        from maxent_sdm.reporting.drawing import style
        from maxent_sdm.reporting.drawing.chart import Chart, draw_chart
        from maxent_sdm.reporting.drawing.maps import map_panel

        mean, spread = (self._surface(species + ending, SMALL_SIDE) for ending in ("_avg", "_stddev"))
        scale = self.job.flags.outputformat
        panels = [
            map_panel("Mean", mean, style.suitability_ramp(scale, mean.values)),
            map_panel("Spread", spread, style.spread_ramp(f"Standard deviation ({scale})", spread.values)),
        ]
        return draw_chart(Chart(panels))


def _write_page(shared: tuple[Pages, Sequence[FittedModel]], position: int) -> None:
    pages, models = shared
    pages.write_model(models[position])


def _importance(result: Result) -> list[Importance]:
    drops = sorted(result.auc_drops.items(), key=lambda pair: -pair[1])
    return [Importance(name, result.importance[name], drop) for name, drop in drops]


def _jackknife(result: Result) -> list[Jackknife]:
    rows = []
    for name, only in result.only.items():
        without = result.without[name]
        rows.append(Jackknife(name, without.gain, only.gain, None, without.test_gain, None, only.test_gain))
    return rows


@cache
def _templates() -> Environment:
    shared = environment()
    assert shared.loader is not None
    return shared.overlay(loader=ChoiceLoader([PackageLoader("maxent_sdm.java"), shared.loader]))
