"""Analysing simulated species without any file."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from maxent_sdm.analysis.analysis import Analysis, AnalysisOptions, analyse
from maxent_sdm.analysis.concerns import finished
from maxent_sdm.analysis.result import CrossValidation, DataSummary, ModelSummary, Result, Score
from maxent_sdm.analysis.tables import TABLES, summary_row
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.model.map_summary import MapSummary
from maxent_sdm.model.model import FitSummary
from maxent_sdm.settings.settings import Settings


def options_of(**options):
    return AnalysisOptions.from_settings(Settings(occurrences="r", **options))


def noise(seed, signal=0.0, variables=30, presences=40):
    """Independent normal variables, of which `signal` shifts the first two at the presences."""
    random, names = np.random.default_rng(seed), [f"v{number:02}" for number in range(variables)]

    def sites(count, shift):
        values = {name: random.normal(shift * (name < "v02"), 1, count) for name in names}
        return Sites(random.uniform(0, 20, count), random.uniform(0, 20, count), values)

    return TrainingData(tuple(map(Variable, names)), sites(presences, signal), sites(500, 0))


def analysed(data, **options):
    """The finished analysis, and all that it tells as one text."""
    model, result = analyse("s", data, options_of(**{"report": False, "cv": "none", **options}))
    result = finished(result)
    return Analysis(model, result), " ".join(notice.text for notice in result.told)


def tabulated(data, **options):
    """As `analysed`, but with the analysis' row of summary.csv and its other tables."""
    analysis, told = analysed(data, **options)
    settings = Settings(occurrences="r", **{"report": False, "cv": "none", **options})
    tables = {name: rows(analysis.result) for name, rows in TABLES.items()}
    return SimpleNamespace(**analysis._asdict(), summary=summary_row(analysis.result, settings), tables=tables), told


def result_with(species="s", records=30, auc=None, gain=1.0, omission=0.1, block_km=None, novel_share=None, **parts):
    """A finished result that has only these figures."""
    fit = FitSummary(records, 1000, "none", "linear", 1.0, 1.0, 1.0, 5, 0.0, True)
    if auc is not None:
        scores = {"auc": Score(auc), "gain": Score(gain), "omission": Score(omission)}
        parts["validation"] = CrossValidation(scored_folds=5, block_km=block_km, **scores)
    parts = {"data": DataSummary(records=records), "model": ModelSummary(fit=fit, terms=3), **parts}
    result = Result(species=species, folder=species, **parts)
    return finished(result, None if novel_share is None else MapSummary(novel_share))


def with_own_records_in_group(data):
    return replace(data, target_group=data.target_group.followed_by(data.presences))
