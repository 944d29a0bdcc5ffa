"""Analysing simulated species without any file."""

from dataclasses import replace

import numpy as np

from maxent_sdm.analysis.analysis import AnalysisOptions, analyse
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.notices import collected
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
    with collected(silent=True) as notices:
        analysis = analyse("s", data, options_of(**{"report": False, "cv": "none", **options}))
    return analysis, " ".join(notice.text for notice in notices)


def with_own_records_in_group(data):
    return replace(data, target_group=data.target_group.followed_by(data.presences))
