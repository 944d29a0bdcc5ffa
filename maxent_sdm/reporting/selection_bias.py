"""The report of `sdm selection-bias`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from maxent_sdm.analysis.selection_bias import SelectionBias
from maxent_sdm.arrays import Row
from maxent_sdm.reporting.citations import Citations
from maxent_sdm.reporting.drawing import plots
from maxent_sdm.reporting.drawing.chart import Chart, Panel, Picture, draw_chart
from maxent_sdm.reporting.page import warning_on_failure, write_page
from maxent_sdm.study.labels import Labels

_MOST_DETAILED = 40
_MOST_VARIABLES = 20


@dataclass(frozen=True, eq=False)
class _Findings:
    """What the page says of one species."""

    name: str
    result: SelectionBias
    protocols: Mapping[str, Row]
    selected: Sequence[Row]
    never: Sequence[str]
    """The variables that were never selected."""
    inflation: float | None
    pictures: Sequence[Picture]


def write_selection_bias_report(
    path: Path,
    results: Mapping[str, SelectionBias],
    labels: Labels,
    *,
    repeats: int,
    split: str,
    command: str,
    warnings: Sequence[str],
) -> None:
    with warning_on_failure("The report"):
        species = [_findings(name, results[name], labels, drawn=at < _MOST_DETAILED) for at, name in enumerate(results)]
        context = {"repeats": repeats, "command": command, "warnings": warnings, "most_variables": _MOST_VARIABLES}
        write_page(
            path, "selection_bias.html", species=species, labels=labels, split=split, cite=Citations(), **context
        )


def _findings(name: str, result: SelectionBias, labels: Labels, *, drawn: bool) -> _Findings:
    selected = [row for row in result.variables if row["times_selected"]]
    reused = sum(row["effect_reused"] * row["times_selected"] for row in selected)
    fresh = sum(row["effect_fresh"] * row["times_selected"] for row in selected)
    return _Findings(
        name,
        result,
        protocols={row["protocol"]: row for row in result.protocols},
        selected=selected,
        never=[row["variable"] for row in result.variables if not row["times_selected"]],
        inflation=reused / fresh if fresh > 0 else None,
        pictures=draw_chart(_chart(result.protocols, selected[:_MOST_VARIABLES], labels)) if drawn else [],
    )


def _chart(protocols: Sequence[Row], variables: Sequence[Row], labels: Labels) -> Chart:
    names = [f"{row['protocol']} {row['name']}" for row in protocols]
    aucs = {"Held-out": plots.column(protocols, "auc"), "Training": plots.column(protocols, "train_auc")}
    draw = partial(plots.bars, names, aucs, "AUC", title="Scores", reach=(0, 1), mark=("Chance", 0.5))
    panels = [Panel("Held-out and training AUC under each protocol", draw)]
    effects = {
        "On fresh records": plots.column(variables, "effect_fresh"),
        "On reused records": plots.column(variables, "effect_reused"),
    }
    if variables and any(np.nan_to_num(each).any() for each in effects.values()):
        names = [labels(row["variable"]) for row in variables]
        draw = partial(plots.bars, names, effects, "Size of effect", title="Effects")
        panels.append(Panel("Each variable's effect on fresh and on reused records", draw))
    return Chart(panels)
