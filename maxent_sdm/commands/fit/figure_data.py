"""Working out what a species' figures show, from its model and its training sites."""

import numpy as np

from maxent_sdm.analysis.result import Result
from maxent_sdm.arrays import Floats
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.evaluation.collinearity import correlated_pairs, correlations, strongest_first
from maxent_sdm.evaluation.cross_validation import ROC_SHARES
from maxent_sdm.evaluation.metrics import Shares, change_between, roc_curve
from maxent_sdm.evaluation.scoring import Reference
from maxent_sdm.geo.grid import Bounds
from maxent_sdm.model.model import Model
from maxent_sdm.reporting.species.figure_data import Correlations, FigureData, Places
from maxent_sdm.reporting.surface import Surface, density_on, grid_for_points, means_on, unbroken

_RUG_MARKS = 60
_CUTS = np.linspace(0, 1, 201)


def figure_data(
    model: Model,
    data: TrainingData,
    result: Result,
    *,
    reference: str = "uniform",
    scale: str = "cloglog",
    mapped: bool = False,
    uncorrected: Model | None = None,
    test: Sites | None = None,
    crs: str | None = None,
) -> FigureData:
    """`data` has the effort that the fit used. Unless rasters were `mapped`, the background points make the maps."""
    records, background, survey = data.found, data.background, data.survey
    change = None
    if uncorrected is not None:
        before, after = uncorrected.predict(background.located), model.predict(background.located)
        change = change_between(before, after, background.weights)
    return FigureData(
        records=Places(records.x, records.y),
        test_records=Places(test.x, test.y) if test else None,
        survey_sites=Places(survey.x, survey.y) if survey else None,
        survey_found=survey.present if survey else None,
        rugs={one.variable: _rug(records.values[one.variable]) for one in result.responses if not one.classes},
        class_counts={
            one.variable: [int(np.count_nonzero(records.values[one.variable] == code)) for code in one.values]
            for one in result.responses
            if one.classes
        },
        roc=_roc(model, data, result, reference, test),
        omission=_omission(model, data, test),
        correlations=_correlations(model, data),
        change=change,
        geometry=data.geometry,
        crs=crs,
        background_bounds=_bounds(data),
        surfaces=_point_maps(None if mapped else model, uncorrected, data, scale, crs),
    )


def _rug(values: Floats) -> Floats:
    return np.unique(np.sort(values)[np.linspace(0, len(values) - 1, _RUG_MARKS).round().astype(int)])


def _roc(model: Model, data: TrainingData, result: Result, kind: str, test: Sites | None) -> dict[str, Floats]:
    """The share of the records that is in range, at each share of the reference."""
    reference = Reference.of(data, kind, with_presences=True)
    if data.survey_alone or not reference.weights.any():
        return {}
    others = model.exponent(reference.sites.located)

    def curve(records: Sites) -> Floats:
        return roc_curve(model.exponent(records.located), others, reference.weights, ROC_SHARES)

    curves = {"reference_share": ROC_SHARES, "training": curve(data.found)}
    rocs = enumerate(result.validation.rocs if result.validation else (), 1)
    if folds := {f"fold_{number}": np.array(roc) for number, roc in rocs if roc and np.isfinite(roc).all()}:
        curves |= {"held_out_mean": np.mean(list(folds.values()), axis=0), **folds}
    if test:
        curves["test"] = curve(test)
    return curves


def _omission(model: Model, data: TrainingData, test: Sites | None) -> dict[str, Floats]:
    if not len(data.found):  # a survey that never found the species
        return {}
    uniform = Reference.of(data, "uniform", with_presences=True)
    curves = {
        "cloglog": _CUTS,
        "training_omission": Shares(model.predict(data.found.located)).below(_CUTS),
        "area_share": 1 - Shares(model.predict(uniform.sites.located), uniform.weights).below(_CUTS),
    }
    if test:
        curves["test_omission"] = Shares(model.predict(test.located)).below(_CUTS)
    return curves


def _correlations(model: Model, data: TrainingData) -> Correlations:
    names, kept = data.continuous_names, set(model.names)
    matrix = correlations(data.background.values, names)
    pairs = correlated_pairs(names, matrix)
    strong = strongest_first(pair for pair in pairs if pair.is_strong and {pair.first, pair.second} <= kept)
    return Correlations(names, matrix, pairs, strong)


def _bounds(data: TrainingData) -> Bounds | None:
    placed = np.isfinite(data.background.x + data.background.y)
    x, y = data.background.x[placed], data.background.y[placed]
    if np.array_equal(x, y):  # there are none, or they are row numbers
        return None
    if data.geometry.geographic:
        x = unbroken(x)
    return float(x.min()), float(y.min()), float(x.max()), float(y.max())


def _point_maps(
    model: Model | None, uncorrected: Model | None, data: TrainingData, scale: str, crs: str | None
) -> dict[str, Surface]:
    """Means over the background points: of where people looked, and of the predictions of any `model`."""
    sites, group = data.background, data.target_group
    x, y = np.concatenate([sites.x, data.found.x]), np.concatenate([sites.y, data.found.y])
    grid = grid_for_points(x, y, data.geometry, crs) if sites.has_coordinates else None
    if grid is None:
        return {}
    values = {} if model is None else _predictions(model, uncorrected, sites, scale)
    if sites.effort is not None:
        values["effort_at_points"] = sites.effort
    surfaces = {name: means_on(grid, sites.x, sites.y, at_points) for name, at_points in values.items()}
    if sites.effort is None and group is not None:
        surfaces["target_group"] = density_on(grid, group.x, group.y)
    return surfaces


def _predictions(model: Model, uncorrected: Model | None, sites: Sites, scale: str) -> dict[str, Floats]:
    values = sites.located
    predictions = {"suitability": model.predict(values, scale)}
    if model.survey is not None:
        predictions["probability"] = model.predict(values, "probability")
    if model.replicates:
        predictions["suitability_sd"] = model.replicate_sd(values, scale)
    if len(model.members) > 1:
        predictions["disagreement"] = model.disagreement(model.member_exponents(values), scale)
    if uncorrected is not None:
        predictions |= {"uncorrected": uncorrected.predict(values), "corrected": model.predict(values)}
    return predictions
