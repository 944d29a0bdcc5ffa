"""The `suitability` column of records.csv: each species' prediction at its own rows, dropped ones too."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from maxent_sdm.arrays import Floats, Integers
from maxent_sdm.data.sites import Sites
from maxent_sdm.model.model import Model
from maxent_sdm.study.study import Study


@dataclass(frozen=True, eq=False)
class ScorableRecords:
    """The rows of the occurrences that have all the variables."""

    sites: Sites
    positions: dict[str, Integers]
    """Among `sites`, by species."""
    rows: Integers
    """Of each site in records.csv, from 0."""

    @classmethod
    def of(cls, study: Study) -> Self:
        sites, species = study.scorable(), study.records.species
        assert sites.row is not None
        codes = species.codes[sites.row - 1]
        order = np.argsort(codes, kind="stable")
        parts = np.split(order, np.searchsorted(codes[order], np.arange(len(species.names))))[1:]
        return cls(sites, dict(zip(species.names, parts, strict=True)), sites.row - 1)

    def scored_by(self, model: Model, scale: str) -> Floats:
        own = self.positions.get(model.species, self.rows[:0])
        return model.predict(self.sites.take(own).located, scale) if len(own) else np.empty(0)

    def column(self, length: int, scores: dict[str, Floats]) -> Floats:
        """From what `scored_by` gave for each species. NaN for the other rows."""
        column = np.full(length, np.nan)
        for species, values in scores.items():
            if len(values):
                column[self.rows[self.positions[species]]] = values
        return column
