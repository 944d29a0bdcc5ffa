"""The report of `sdm evaluate`: scores, ROC and calibration against a survey."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.progress import tracked
from maxent_sdm.reporting.drawing import plots, style
from maxent_sdm.reporting.drawing.chart import Chart, Panel, draw_chart
from maxent_sdm.reporting.drawing.plots import Line
from maxent_sdm.reporting.page import write_page
from maxent_sdm.reporting.wording import is_number
from maxent_sdm.survey.scores import ROC_SHARES, SurveyResult, richness, scored_scale

_MOST_DRAWN = 60
_Z = 1.959964  # for a 95% interval


def write_survey_report(path: Path, results: Sequence[SurveyResult], warnings: Sequence[str]) -> None:
    drawable = [each for each in results if len(each.present) and len(each.absent)]
    drawn = tracked(drawable[:_MOST_DRAWN], "Drawing", min(len(drawable), _MOST_DRAWN))
    write_page(
        path,
        "survey.html",
        results=results,
        warnings=warnings,
        pictures={each: draw_chart(Chart([_roc(each), _calibration(each)])) for each in drawn},
        richness=richness(results),
        drawable=len(drawable),
        unproven=[each for each in results if _within_chance(each)],
        probabilities=any(each.model.survey and not each.absences_are_background for each in results),
        background=any(each.absences_are_background for each in results),
    )


def _within_chance(result: SurveyResult) -> bool:
    """Whether it has an AUC whose 95% interval does not lie wholly above 0.5."""
    auc, error = result.scores.auc, result.scores.auc_se
    return is_number(auc) and not (is_number(error) and auc - _Z * error > 0.5)


def wilson_interval(successes: Floats, trials: Floats) -> plots.Band:
    middle = (successes + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * np.sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    return middle - half, middle + half


def _roc(result: SurveyResult) -> Panel:
    lines = [plots.DIAGONAL, Line("", np.append(0, ROC_SHARES), np.append(0, result.roc()))]
    others = "the background" if result.absences_are_background else "absences"
    draw = partial(plots.unit_curves, f"Share of {others} in range", "Share of presences in range", lines, title="ROC")
    return Panel(f"ROC curve of {result.model.species}", draw)


def _calibration(result: SurveyResult) -> Panel:
    scale = scored_scale(result.model)
    means, found, others = result.calibration()
    if result.absences_are_background:
        # How many background points were drawn is arbitrary, so each kind of site is given half the weight.
        found, others = found / found.sum(), others / others.sum()
        lines, label = [Line("", means, found / (found + others), marker="o")], "Presences, relative to background"
    else:
        band, label = wilson_interval(found, found + others), "Share of sites with the species"
        lines = [Line("", means, found / (found + others), style.BLUE, marker="o", band=band)]
        if scale == "probability":  # suitability need not follow it
            lines.append(plots.DIAGONAL)
    predicted = "Predicted probability" if scale == "probability" else "Predicted suitability (cloglog)"
    draw = partial(plots.unit_curves, predicted, label, lines, title="Calibration")
    return Panel(f"Calibration of {result.model.species}", draw)
