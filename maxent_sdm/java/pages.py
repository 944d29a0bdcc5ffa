"""<species>.html: sdm's report with Maxent's tables added, or those tables alone when figures are switched off."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader

from maxent_sdm.arrays import Row
from maxent_sdm.atomic import write_text
from maxent_sdm.commands.workers import Workers
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.evaluation.effects import response_curves
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.java.fitting import FittedModel, Job
from maxent_sdm.java.outputs import picture_files
from maxent_sdm.java.scores import Result
from maxent_sdm.notices import Notice, warnings_in
from maxent_sdm.progress import Spread, tracked
from maxent_sdm.report.page import environment, warning_on_failure
from maxent_sdm.report.species.content import Replicate, SpeciesReport, TestSample
from maxent_sdm.report.surface import LARGE_SIDE, SMALL_SIDE, Surface
from maxent_sdm.store.results import SummaryRow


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
        import_module("maxent_sdm.report.species.page")  # now, so that forked workers need not each load matplotlib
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
        from maxent_sdm.report.species.page import write_species_report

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
        job, split, result, model = self.job, fitted.split, fitted.result, fitted.predictor.model
        data = TrainingData(job.variables, split.train, job.background, geometry=self.geometry)
        tables = {"importance": _importance_rows(result), "jackknife": _jackknife_rows(result)}
        test = result.test
        report = SpeciesReport(
            model=model,
            data=data,
            summary=SummaryRow(
                species=split.name,
                status="fitted",
                presences=len(split.train),
                train_auc=result.auc,
                cv_gain=test.gain if test else None,
            ),
            tables=tables | {"responses": response_curves(model, data) if job.flags.responsecurves else []},
            test=TestSample(split.test, test.auc, test.gain) if split.test and test else None,
            scale=job.flags.outputformat,
            replicate=self._replicate(split.species),
            notices=self._notices([fitted]),
            record=self.record,
        )
        if not (job.folder / f"{split.name}.tif").is_file():
            return report
        return replace(report, maps={"suitability": self._surface(split.name, LARGE_SIDE)})

    def _replicate(self, species: str) -> Replicate | None:
        flags = self.job.flags
        kind = "cross-validation" if flags.cross_validates else flags.replicatetype
        return Replicate(species, self.model_counts[species], kind) if flags.replicates > 1 else None

    def _surface(self, stem: str, side: int) -> Surface:
        from maxent_sdm.layers.cells import read_preview

        return Surface(*read_preview(self.job.folder / f"{stem}.tif", side))

    def _summary_maps(self, species: str) -> Sequence[Any]:
        from maxent_sdm.report.drawing import style
        from maxent_sdm.report.drawing.chart import Chart, draw_chart
        from maxent_sdm.report.drawing.maps import map_panel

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


def _importance_rows(result: Result) -> list[Row]:
    return [
        {"variable": name, "permutation_importance": result.importance[name], "auc_drop": drop}
        for name, drop in sorted(result.auc_drops.items(), key=lambda pair: -pair[1])
    ]


def _jackknife_rows(result: Result) -> list[Row]:
    rows = []
    for name, only in result.only.items():
        without = result.without[name]
        row = {"variable": name, "gain_only": only.gain, "gain_without": without.gain}
        rows.append(
            row | {"cv_gain_only": only.test_gain, "cv_gain_without": without.test_gain} if result.test else row
        )
    return rows


@cache
def _templates() -> Environment:
    shared = environment()
    assert shared.loader is not None
    return shared.overlay(loader=ChoiceLoader([PackageLoader("maxent_sdm.java"), shared.loader]))
