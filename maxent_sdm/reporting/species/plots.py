"""The plots of a species' report. Each function gives one figure, or None if the run has nothing for it."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle

import numpy as np

from maxent_sdm.analysis.result import Candidate
from maxent_sdm.analysis.tables import null_rows, response_rows, rows_of
from maxent_sdm.arrays import Floats
from maxent_sdm.evaluation.effects import Response
from maxent_sdm.reporting.drawing import plots, style
from maxent_sdm.reporting.drawing.chart import Chart, Panel
from maxent_sdm.reporting.drawing.plots import Line
from maxent_sdm.reporting.species.content import SpeciesReport
from maxent_sdm.reporting.survey import wilson_interval
from maxent_sdm.reporting.wording import feature_initials, is_number

MOST_VARIABLES = 60
"""That have a panel or a bar. The CSV files hold them all."""
MOST_CLASS_PANELS = 12
MOST_CORRELATED = 30
_MOST_CLASSES = 24
_MOST_FOLD_CURVES = 20
_TUNING_SCORES = {"gain": ("cv_gain", "Held-out gain"), "auc": ("cv_auc", "Held-out AUC"), "aicc": ("aicc", "AICc")}
_ROC_AXIS = {
    "uniform": "the background",
    "effort": "the sampling effort",
    "target-group": "target-group sites",
}


def _responses(report: SpeciesReport, *, categorical: bool) -> list[Response]:
    """To the variables of one kind that have weight, the most important first."""
    wanted = {one.variable: one for one in report.result.responses if bool(one.classes) == categorical}
    return [wanted[name] for name in report.ranked if name in wanted and name in report.result.model.used]


def _fold_band(response: Response, shown: Sequence[int] | slice = slice(None)) -> plots.Band | None:
    return (np.array(response.fold_min)[shown], np.array(response.fold_max)[shown]) if response.fold_min else None


def _column(rows: Sequence[object], name: str) -> Floats:
    return np.array([getattr(row, name) for row in rows], float)


def responses(report: SpeciesReport) -> Chart:
    curves, panels = _responses(report, categorical=False), []
    for curve in curves[:MOST_VARIABLES]:
        name, line = curve.variable, (np.array(curve.values), np.array(curve.cloglog))
        draw = partial(
            plots.response, report.labels.with_unit(name), *line, _fold_band(curve), report.figures.rugs[name]
        )
        panels.append(Panel(f"Response to {report.labels(name)}", draw))
    return Chart(panels, [row for curve in curves for row in response_rows(curve)], 3 if len(panels) <= 12 else 5)


def classes(report: SpeciesReport) -> Chart:
    panels, numbers = [], []
    for curve in _responses(report, categorical=True):
        counts, label = report.figures.class_counts[curve.variable], report.labels(curve.variable)
        numbers += [row | {"records": count} for row, count in zip(response_rows(curve), counts, strict=True)]
        shown = sorted(sorted(range(len(counts)), key=lambda at: -counts[at])[:_MOST_CLASSES])
        names = [f"{style.shortened(curve.classes[at], 30)} (n = {counts[at]:,})" for at in shown]
        title = label
        if len(shown) < len(counts):
            title = f"{style.shortened(label)}: {len(shown)} of {len(counts):,} classes"
        series, band = {"": np.array(curve.cloglog)[shown]}, _fold_band(curve, shown)
        draw = partial(plots.bars, names, series, "Suitability", title=title, band=band, reach=(0, 1))
        panels.append(Panel(f"Effect of each class of {label}", draw))
    return Chart(panels[:MOST_CLASS_PANELS], numbers)


def importance(report: SpeciesReport) -> Chart | None:
    rows, model = report.result.importance, report.result.model
    shown = [row for row in rows if row.variable in model.names][:MOST_VARIABLES]
    if not shown or not model.used:
        return None
    names = [report.labels.with_name(row.variable) for row in shown]
    draw = partial(plots.bars, names, {"": _column(shown, "permutation_importance")}, "Permutation importance (%)")
    return Chart([Panel("Permutation importance of each variable", draw)], rows_of(rows))


def jackknife(report: SpeciesReport) -> Chart | None:
    result = report.result
    shown = sorted(result.jackknife, key=lambda row: -row.gain_only)[:MOST_VARIABLES]
    if not shown:
        return None
    names = [report.labels.with_name(row.variable) for row in shown]

    def panel(score: str, label: str, title: str, whole: float) -> Panel:
        series = {
            "Only this variable": _column(shown, f"{score}_only"),
            "Without it": _column(shown, f"{score}_without"),
        }
        draw = partial(plots.bars, names, series, label, title=title, mark=("All variables", whole))
        return Panel(f"{label} with only, and without, each variable", draw)

    panels = [panel("gain", "Training gain", "On training records", result.model.fit.gain)]
    held_out = result.validation.gain.mean if result.validation else result.hold_out and result.hold_out.gain
    if is_number(held_out):
        panels.insert(0, panel("cv_gain", "Held-out gain", "On held-out records", held_out))
    return Chart(panels, rows_of(result.jackknife))


def roc(report: SpeciesReport) -> Chart | None:
    if not (curves := report.figures.roc):
        return None

    def line(name: str, curve: str, colour: str, dashes: str, width: float) -> Line:
        return Line(name, np.append(0, curves["reference_share"]), np.append(0, curves[curve]), colour, dashes, width)

    folds = [name for name in curves if name.startswith("fold_")][:_MOST_FOLD_CURVES]
    lines = [
        plots.DIAGONAL,
        *(line("Each fold" if fold == folds[0] else "", fold, style.SKY, "-", 0.7) for fold in folds),
    ]
    for name, curve in (("Held-out mean", "held_out_mean"), ("Test records", "test")):
        if curve in curves:
            lines.append(line(name, curve, style.BLUE, "-", 2))
    lines.append(line("Training", "training", style.RED, "--", 1.2))
    axes = f"Share of {_ROC_AXIS[report.reference]} in range", "Share of records in range"
    return Chart([Panel("ROC curves", partial(plots.unit_curves, *axes, lines))], curves)


def omission(report: SpeciesReport) -> Chart | None:
    if not (curves := report.figures.omission):
        return None
    lines = [
        Line("Training records left out", curves["cloglog"], curves["training_omission"], style.RED, "--", 1.2),
        Line("Background in range", curves["cloglog"], curves["area_share"], style.GREEN),
    ]
    if "test_omission" in curves:
        lines.append(Line("Test records left out", curves["cloglog"], curves["test_omission"]))
    marks = {threshold.rule: threshold.cloglog for threshold in report.result.thresholds}
    axes = "Threshold (cloglog suitability)", "Share of records, or of background"
    return Chart(
        [Panel("Omission and area at each threshold", partial(plots.unit_curves, *axes, lines, marks))], curves
    )


def survey_calibration(report: SpeciesReport) -> Chart | None:
    if report.result.survey is None:
        return None
    rows = report.result.survey.calibration
    band = wilson_interval(_column(rows, "presences"), _column(rows, "sites"))
    lines = [plots.DIAGONAL, Line("", _column(rows, "predicted"), _column(rows, "observed"), marker="o", band=band)]
    draw = partial(plots.unit_curves, "Predicted probability", "Share of sites with the species", lines)
    return Chart([Panel("Calibration at held-out survey sites", draw)], rows_of(rows))


def tuning(report: SpeciesReport) -> Chart | None:
    if (step := report.tuning) is None:
        return None
    (score, label), lines = _TUNING_SCORES[step.by], []

    def line(name: str, path: Sequence[Candidate], colour: str, dashes: str, marker: str) -> Line:
        return Line(name, np.log2(_column(path, "regularization")), _column(path, score), colour, dashes, marker=marker)

    feature_sets = dict.fromkeys(candidate.features for candidate in step.candidates)
    for features, colour, marker in zip(feature_sets, cycle(style.COLOURS), cycle(style.MARKERS)):
        path = [candidate for candidate in step.candidates if candidate.features == features]
        lines.append(line(feature_initials(features), path, colour, "-", marker))
    lines.append(line("Chosen", [step.chosen], style.BLACK, "", "o"))
    return Chart([Panel(f"{label} of each candidate", partial(plots.tuning, lines, label))], rows_of(step.candidates))


def null_models(report: SpeciesReport) -> Chart | None:
    nulls, validation = report.result.nulls, report.result.validation
    scores = np.array([auc for auc in nulls.auc if is_number(auc)] if nulls else [])
    if validation is None or not report.validated or not len(scores):
        return None
    draw = partial(plots.histogram, scores, "Held-out AUC", "Null models", ("The real records", validation.auc.mean))
    return Chart([Panel("Held-out AUC of the null models", draw)], null_rows(report.result))


def correlations(report: SpeciesReport) -> Chart | None:
    names, matrix, pairs, _ = report.figures.correlations
    if len(names) < 2:
        return None
    leading = set([name for name in report.ranked if name in names][:MOST_CORRELATED])
    shown = [position for position, name in enumerate(names) if name in leading]
    labels, drawn = tuple(report.labels(names[at]) for at in shown), matrix[np.ix_(shown, shown)]
    panel = Panel("Correlations between the variables", partial(plots.correlation_matrix, labels, drawn))
    return Chart([panel], [pair._asdict() for pair in pairs], identity=(labels, drawn.tobytes()))
