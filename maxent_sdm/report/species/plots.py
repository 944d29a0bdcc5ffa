"""The plots of a species' report. Each function gives one figure, or None if the run has nothing for it."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import cycle

import numpy as np

from maxent_sdm.arrays import Floats, Row
from maxent_sdm.evaluation.collinearity import correlated_pairs
from maxent_sdm.evaluation.cross_validation import ROC_SHARES
from maxent_sdm.evaluation.metrics import Shares, roc_curve
from maxent_sdm.evaluation.scoring import Reference
from maxent_sdm.report.drawing import plots, style
from maxent_sdm.report.drawing.chart import Chart, Panel
from maxent_sdm.report.drawing.plots import Line, column
from maxent_sdm.report.species.content import SpeciesReport
from maxent_sdm.report.survey import wilson_interval
from maxent_sdm.report.wording import feature_initials, is_number

MOST_VARIABLES = 60
"""That have a panel or a bar. The CSV files hold them all."""
MOST_CLASS_PANELS = 12
MOST_CORRELATED = 30
_MOST_CLASSES = 24
_RUG_MARKS = 60
_MOST_FOLD_CURVES = 20
_TUNING_SCORES = {"gain": ("cv_gain", "Held-out gain"), "auc": ("cv_auc", "Held-out AUC"), "aicc": ("aicc", "AICc")}
_ROC_AXIS = {
    "uniform": "the background",
    "effort": "the sampling effort",
    "target-group": "target-group sites",
}


def _curves(report: SpeciesReport, *, categorical: bool) -> dict[str, list[Row]]:
    """The response rows of each variable of one kind that has weight, the most important first."""
    rows = defaultdict(list)
    for row in report.table("responses"):
        rows[row["variable"]].append(row)
    wanted = {each.name for each in report.model.variables if each.categorical == categorical} & report.used
    return {name: rows[name] for name in report.ranked if name in wanted and rows[name]}


def _fold_band(rows: Sequence[Row]) -> plots.Band | None:
    return (column(rows, "fold_min"), column(rows, "fold_max")) if "fold_min" in rows[0] else None


def _labels(report: SpeciesReport, rows: Sequence[Row]) -> list[str]:
    return [report.labels.with_name(row["variable"]) for row in rows]


def responses(report: SpeciesReport) -> Chart:
    curves, panels = _curves(report, categorical=False), []
    for name, rows in list(curves.items())[:MOST_VARIABLES]:
        values = np.sort(report.data.found.values[name])
        rug = np.unique(values[np.linspace(0, len(values) - 1, _RUG_MARKS).round().astype(int)])
        curve = column(rows, "value"), column(rows, "cloglog")
        draw = partial(plots.response, report.labels.with_unit(name), *curve, _fold_band(rows), rug)
        panels.append(Panel(f"Response to {report.labels(name)}", draw))
    return Chart(panels, [row for rows in curves.values() for row in rows], columns=3 if len(panels) <= 12 else 5)


def classes(report: SpeciesReport) -> Chart:
    panels, numbers = [], []
    for name, rows in _curves(report, categorical=True).items():
        counts = dict(zip(*np.unique(report.data.found.values[name], return_counts=True), strict=True))
        rows = [{**row, "records": int(counts.get(row["value"], 0))} for row in rows]
        numbers += rows
        commonest = sorted(rows, key=lambda row: -row["records"])[:_MOST_CLASSES]
        shown = sorted(commonest, key=lambda row: row["value"])
        labels = [f"{style.shortened(row['class'], 30)} (n = {row['records']:,})" for row in shown]
        label = report.labels(name)
        title = label if len(shown) == len(rows) else f"{style.shortened(label)}: {len(shown)} of {len(rows):,} classes"
        options: Row = {"title": title, "band": _fold_band(shown), "reach": (0, 1)}
        draw = partial(plots.bars, labels, {"": column(shown, "cloglog")}, "Suitability", **options)
        panels.append(Panel(f"Effect of each class of {label}", draw))
    return Chart(panels[:MOST_CLASS_PANELS], numbers)


def importance(report: SpeciesReport) -> Chart | None:
    rows = report.table("importance")
    shown = [row for row in rows if row["variable"] in report.model.names][:MOST_VARIABLES]
    if not shown or not report.used:
        return None
    series = {"": column(shown, "permutation_importance")}
    draw = partial(plots.bars, _labels(report, shown), series, "Permutation importance (%)")
    return Chart([Panel("Permutation importance of each variable", draw)], rows)


def jackknife(report: SpeciesReport) -> Chart | None:
    rows = report.table("jackknife")
    if not rows:
        return None
    shown, panels = sorted(rows, key=lambda row: -(row["gain_only"] or 0))[:MOST_VARIABLES], []
    kinds = [
        ("cv_gain", "Held-out gain", "On held-out records", report.summary.cv_gain),
        ("gain", "Training gain", "On training records", report.fit.gain),
    ]
    for prefix, label, title, whole in kinds:
        if f"{prefix}_only" in rows[0]:
            series = {
                "Only this variable": column(shown, f"{prefix}_only"),
                "Without it": column(shown, f"{prefix}_without"),
            }
            mark = None if whole is None else ("All variables", whole)
            draw = partial(plots.bars, _labels(report, shown), series, label, title=title, mark=mark)
            panels.append(Panel(f"{label} with only, and without, each variable", draw))
    return Chart(panels, rows)


def roc(report: SpeciesReport) -> Chart | None:
    exponent = report.model.exponent
    reference = Reference.of(report.data, report.reference, with_presences=True)
    if not reference.weights.any() or report.data.survey_alone:
        return None
    curve = partial(roc_curve, others=exponent(reference.sites.located), weights=reference.weights, shares=ROC_SHARES)
    numbers = {"reference_share": ROC_SHARES, "training": curve(exponent(report.data.found.located))}
    folds = {f"fold_{n}": np.array(each, float) for n, each in enumerate(report.fold_rocs, 1) if each}
    folds = {name: each for name, each in folds.items() if np.isfinite(each).all()}
    lines = [plots.DIAGONAL]
    for position, each in enumerate(list(folds.values())[:_MOST_FOLD_CURVES]):
        lines.append(_roc_line("" if position else "Each fold", each, style.SKY, "-", 0.7))
    if folds:
        numbers |= {"held_out_mean": np.mean(list(folds.values()), axis=0), **folds}
        lines.append(_roc_line("Held-out mean", numbers["held_out_mean"], style.BLUE, "-", 2))
    if report.test is not None and len(report.test.presences):
        numbers["test"] = curve(exponent(report.test.presences.located))
        lines.append(_roc_line("Test records", numbers["test"], style.BLUE, "-", 2))
    lines.append(_roc_line("Training", numbers["training"], style.RED, "--", 1.2))
    draw = partial(
        plots.unit_curves, f"Share of {_ROC_AXIS[report.reference]} in range", "Share of records in range", lines
    )
    return Chart([Panel("ROC curves", draw)], numbers)


def _roc_line(name: str, found: Floats, colour: str, style: str, width: float) -> Line:
    return Line(name, np.append(0, ROC_SHARES), np.append(0, found), colour, style, width)


def omission(report: SpeciesReport) -> Chart | None:
    if not report.records:  # a survey that never found the species
        return None
    predict, cuts = report.model.predict, np.linspace(0, 1, 201)
    uniform = Reference.of(report.data, "uniform", with_presences=True)
    numbers = {
        "cloglog": cuts,
        "training_omission": Shares(predict(report.data.found.located)).below(cuts),
        "area_share": 1 - Shares(predict(uniform.sites.located), uniform.weights).below(cuts),
    }
    lines = [
        Line("Training records left out", cuts, numbers["training_omission"], style.RED, "--", 1.2),
        Line("Background in range", cuts, numbers["area_share"], style.GREEN),
    ]
    if report.test is not None and len(report.test.presences):
        numbers["test_omission"] = Shares(predict(report.test.presences.located)).below(cuts)
        lines.append(Line("Test records left out", cuts, numbers["test_omission"]))
    marks = {row["rule"]: row["cloglog"] for row in report.table("thresholds")[:6]}
    draw = partial(
        plots.unit_curves, "Threshold (cloglog suitability)", "Share of records, or of background", lines, marks
    )
    return Chart([Panel("Omission and area at each threshold", draw)], numbers)


def survey_calibration(report: SpeciesReport) -> Chart | None:
    if not (rows := report.table("survey_calibration")):
        return None
    band = wilson_interval(column(rows, "presences"), column(rows, "sites"))
    lines = [plots.DIAGONAL, Line("", column(rows, "predicted"), column(rows, "observed"), marker="o", band=band)]
    draw = partial(plots.unit_curves, "Predicted probability", "Share of sites with the species", lines)
    return Chart([Panel("Calibration at held-out survey sites", draw)], rows)


def tuning(report: SpeciesReport) -> Chart | None:
    rows, lines = report.table("tuning"), []
    if not rows:
        return None

    score, label = _TUNING_SCORES[report.tuned_by]

    def line(name: str, path: Sequence[Row], colour: str, dashes: str, marker: str) -> Line:
        return Line(name, np.log2(column(path, "regularization")), column(path, score), colour, dashes, marker=marker)

    feature_sets = dict.fromkeys(row["features"] for row in rows)
    for features, colour, marker in zip(feature_sets, cycle(style.COLOURS), cycle(style.MARKERS)):
        path = [row for row in rows if row["features"] == features]
        lines.append(line(feature_initials(features), path, colour, "-", marker))
    lines.append(line("Chosen", [row for row in rows if row["chosen"]], style.BLACK, "", "o"))
    return Chart([Panel(f"{label} of each candidate", partial(plots.tuning, lines, label))], rows)


def null_models(report: SpeciesReport) -> Chart | None:
    scores, real = column(report.table("null_models"), "cv_auc"), report.summary.cv_auc
    if not is_number(real) or not np.isfinite(scores).any():
        return None
    mark = ("The real records", real)
    draw = partial(plots.histogram, scores[np.isfinite(scores)], "Held-out AUC", "Null models", mark)
    return Chart([Panel("Held-out AUC of the null models", draw)], report.table("null_models"))


def correlations(report: SpeciesReport) -> Chart | None:
    names, matrix = report.correlations
    if len(names) < 2:
        return None
    leading = set([name for name in report.ranked if name in names][:MOST_CORRELATED])
    shown = [position for position, name in enumerate(names) if name in leading]
    labels, drawn = tuple(report.labels(names[at]) for at in shown), matrix[np.ix_(shown, shown)]
    rows = [pair._asdict() for pair in correlated_pairs(names, matrix)]
    panel = Panel("Correlations between the variables", partial(plots.correlation_matrix, labels, drawn))
    return Chart([panel], rows, identity=(labels, drawn.tobytes()))
