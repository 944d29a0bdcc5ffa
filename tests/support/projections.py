"""Projections made of given maps and areas, without a model, for the pages that show them."""

import numpy as np

from maxent_sdm.layers.stack import open_layers
from maxent_sdm.projection.plan import Plan
from maxent_sdm.projection.results import GroupSummary, ProjectionSummary, RangeArea, ScenarioSummary, SpeciesSummary
from maxent_sdm.projection.scenarios import Scenario
from maxent_sdm.reporting.projection.pages import ProjectionReport, write_projection_report
from maxent_sdm.settings.prediction import MapOptions
from tests.support.pages import Page
from tests.support.rasters import placed, write_raster

BASELINE = RangeArea(1000, 0, 0, 1000)


def changed(km2, **fields):
    """A range that differs from BASELINE only by loss or only by gain."""
    return RangeArea(km2, max(km2 - 1000, 0), max(1000 - km2, 0), min(km2, 1000), **fields)


def maps_of(folder, values=None, **more):
    """Every kind of map, all with the same values unless given in `more`. They lie in the open ocean."""
    values = np.eye(4) if values is None else values
    stems = dict.fromkeys(("suitability", "range", "mean", "sd"), values) | more
    where = placed(-140, -30, 0.01)
    return {stem: write_raster(folder / f"{stem}.tif", each, transform=where) for stem, each in stems.items()}


def species_of(maps, areas, groups=(), name="alpha", baseline=BASELINE):
    """`areas` is by scenario, and `groups` names the scenarios of each group."""
    every = {
        each: ScenarioSummary(each, maps, 16, {"0.5": area}) for each, area in {"baseline": baseline, **areas}.items()
    }
    grouped = tuple(GroupSummary(group, tuple(map(every.get, names)), maps) for group, names in dict(groups).items())
    return SpeciesSummary(name, name.replace(" ", "_"), ("heat",), tuple(every.values()), {"0.5": 0.5}, grouped)


def run_of(folder, *species, richness=(), **options):
    """`options` are those of `sdm predict`."""
    scenarios = tuple(Scenario(each.name, (folder,), is_past=each.is_past) for each in species[0].scenarios)
    stack = open_layers(write_raster(folder / "env/heat.tif", np.eye(4)))
    options = {"scenario": {"any": folder}, "threshold": "0.5", "figure_format": ["svg"]} | options
    return ProjectionSummary(
        Plan(MapOptions(layers=[folder], **options), stack, folder, scenarios), species, dict(richness)
    )


def report_of(folder, *species, notices=(), **options):
    return ProjectionReport(run_of(folder, *species, **options), (), folder, notices)


def page_of(folder, *species, **changes):
    write_projection_report(report_of(folder, *species, **changes))
    return Page(folder / "report.html").check()
