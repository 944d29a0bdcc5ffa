"""The sites that presences are scored against, weighted so that they share the presences' bias."""

from dataclasses import dataclass, replace

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.evaluation import metrics
from maxent_sdm.fitting.sample_space import SampleSpace
from maxent_sdm.model.model import Model


@dataclass(frozen=True, eq=False)
class Reference:
    sites: Sites
    weights: Floats

    @classmethod
    def of(cls, data: TrainingData, kind: str, *, with_presences: bool = False) -> "Reference":
        """`with_presences` adds those whose values it lacks, as Maxent does for training scores."""
        sites = data.background
        if kind == "target-group":
            if data.target_group is None:
                raise InputError("--cv-reference target-group needs a target group. Give --target-group.")
            sites = replace(data.target_group, area=None)
        if with_presences:
            sites = SampleSpace.of(sites, data.presences).sites
        weights = sites.weights if len(sites) else np.empty(0)
        if kind == "effort":
            if sites.effort is None:
                raise InputError("--cv-reference effort needs the sampling effort. Give --bias-grid or --target-group.")
            weights = weights * sites.effort
        return cls(sites, weights)

    def gain(self, model: Model, presences: Sites) -> float:
        return metrics.gain(model.exponent(presences.values), model.exponent(self.sites.values), self.weights)

    def auc(self, model: Model, presences: Sites) -> float:
        return metrics.auc(model.exponent(presences.values), model.exponent(self.sites.values), self.weights)
