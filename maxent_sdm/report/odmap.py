"""The ODMAP protocol of Zurell et al. (2020), filled as far as a run knows."""

import numpy as np

from maxent_sdm.notices import counted, listed
from maxent_sdm.report.content import STRONG_CORRELATION, SpeciesReport
from maxent_sdm.report.methods import Methods, file_name, sentences
from maxent_sdm.report.surface import unbroken
from maxent_sdm.report.wording import THRESHOLDS, fixed, is_number, significant
from maxent_sdm.version import __version__

Section = dict[str, str]
"""An empty entry is for the author to fill."""


def odmap_rows(methods: Methods) -> dict[str, Section]:
    return {
        "Overview": _overview(methods.report),
        "Data": _data(methods),
        "Model": _model(methods),
        "Assessment": _assessment(methods),
        "Prediction": _prediction(methods),
    }


def _overview(report: SpeciesReport) -> Section:
    return {
        "Authorship": "",
        "Model objective": "",
        "Focal taxon": report.taxon,
        "Location": "",
        "Spatial extent": _extent(report),
        "Spatial resolution": _resolution(report),
        "Temporal extent": f"Records of {report.settings.years}." if report.settings and report.settings.years else "",
        "Biodiversity data type": "Presence-only records.",
        "Hypotheses and assumptions": "",
        "Algorithm": f"An ensemble of {len(report.model.members)} maxent models." if report.ensemble else "Maxent.",
        "Software": f"maxent-sdm {__version__}.",
    }


def _extent(report: SpeciesReport) -> str:
    sites, unit = report.data.background, report.data.geometry.km_per_unit
    placed = np.isfinite(sites.x) & np.isfinite(sites.y)
    x, y = sites.x[placed], sites.y[placed]
    if np.array_equal(x, y):
        return ""
    if unit is not None:
        return f"The background spans {significant(np.ptp(x) * unit)} by {significant(np.ptp(y) * unit)} km."
    x = unbroken(x)
    west, east = (fixed(each - 360 if each > 180 else each, 2) for each in (x.min(), x.max()))
    return f"The background spans longitude {west} to {east} and latitude {fixed(y.min(), 2)} to {fixed(y.max(), 2)}."


def _resolution(report: SpeciesReport) -> str:
    if not report.layer_cell_size:
        return ""
    unit = report.data.geometry.km_per_unit
    across, down = (significant(size * (unit or 1)) for size in report.layer_cell_size)
    return f"Cells of {across} by {down} {'km' if unit else 'degrees'}."


def _crs_name(crs: str) -> str:
    from maxent_sdm.layers.crs import crs_name

    return crs_name(crs)


def _data(methods: Methods) -> Section:
    report = methods.report
    settings = report.settings
    dropped = "; ".join(f"{each.records:,} {each.status}" for each in report.dropped_records)
    names = (each.name + " (categorical)" * each.categorical for each in report.data.variables)
    return {
        "Sample size": f"{counted(report.records, 'record')}"
        + (f" from {file_name(settings.occurrences)}." if settings else "."),
        "Data sources and sampling design": "",
        "Cleaning and filtering": sentences(methods.filters, dropped and f"Dropped: {dropped}."),
        "Background data": methods.background,
        "Errors and biases": methods.correction,
        "Data partitioning": sentences(methods.replicate, methods.validation),
        "Predictor variables": f"{listed(names, 100)}.",
        "Predictor sources and processing": "",
        "Coordinate reference system": _crs_name(report.crs) if report.crs else "",
    }


def _model(methods: Methods) -> Section:
    report, fit = methods.report, methods.report.fit
    return {
        "Variable pre-selection": methods.selection or "None in this run.",
        "Multicollinearity": f"{counted(len(report.correlated_pairs), 'pair')} of the model's continuous variables had "
        f"|r| of {STRONG_CORRELATION} or more over the background.",
        "Model settings": sentences(methods.model, f"The fit {'converged' if fit.converged else 'did not converge'}."),
        "Model estimates": sentences(methods.importance, "The weights are saved with the model."),
        "Model selection and averaging": sentences(methods.tuning, report.ensemble and "See the model settings.")
        or "None in this run.",
        "Non-independence": "Not modelled." + (" Validation held out spatial blocks." if report.block_km else ""),
        "Threshold selection": f"Computed: {listed(THRESHOLDS.get(row['rule'], row['rule']) for row in rows)}."
        if (rows := report.table("thresholds"))
        else "",
    }


def _assessment(methods: Methods) -> Section:
    report = methods.report
    auc = report.summary.train_auc
    return {
        "Performance on training data": sentences(
            f"Regularized gain {fixed(report.fit.gain)}{' (mean of the members)' * report.ensemble}.",
            is_number(auc) and f"AUC {fixed(auc)} against the uniform background.",
        ),
        "Performance on held-out data": sentences(methods.scores, methods.nulls) or report.why_unvalidated,
        "Performance on independent data": "",
        "Plausibility check": "",
    }


def _prediction(methods: Methods) -> Section:
    report = methods.report
    ensemble = methods.report.ensemble and "The standard deviation among the ensemble's members."
    folds = methods.report.validated and "The spread of scores and responses over folds."
    replicates = report.replicate and f"The spread over the species' {report.replicate.count:,} replicates."
    return {
        "Prediction output": methods.output,
        "Uncertainty quantification": sentences(methods.refits, ensemble, folds, replicates) or "None in this run.",
        "Transfer and novel environments": "None in this run." if report.settings else "",
    }
