"""Where the layers differ from the training conditions: maps of it, and the warnings that they call for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.layers.geotiff import NODATA
from maxent_sdm.model.model import Model
from maxent_sdm.model.novelty import MOST_NOVEL_SHARE, exdet, mess
from maxent_sdm.notices import listed, warn
from maxent_sdm.projection.engine import CompleteCells, Put, map_file
from maxent_sdm.projection.plan import Plan
from maxent_sdm.projection.results import SpeciesSummary
from maxent_sdm.settings.choices import BASELINE


class NoveltyMaps:
    """One species' mess.tif, limiting.tif and exdet.tif under one scenario."""

    def __init__(self, model: Model, folder: Path, tags: Mapping[str, str]) -> None:
        self._model, self._variables = model, sorted(model.names)
        legend = {f"code_{code}": text for code, text in enumerate((*self._variables, "nothing is novel"))}
        self._mess = map_file(folder, "mess", "percent", tags)
        self._limiting = map_file(folder, "limiting", "variable code", {**tags, **legend}, "int16")
        self._exdet = map_file(folder, "exdet", "below 0: outside the ranges; over 1: new combination", tags)
        self.files = [self._mess, self._limiting, *[self._exdet] * (model.covariation is not None)]

    def paint(self, cells: CompleteCells, put: Put) -> Counter[str]:
        """Returns the number of novel cells, by their most novel variable."""
        similarity, limiting = mess(self._model, cells)
        put(self._mess, cells.mask, _storable(similarity))
        put(self._limiting, cells.mask, limiting)
        if self._exdet in self.files:
            put(self._exdet, cells.mask, _storable(exdet(self._model, cells)))
        return Counter(dict(zip(self._variables, np.bincount(limiting).tolist(), strict=False)))


def _storable(values: Floats) -> np.ndarray:
    stored = values.clip(-1e30, 1e30).astype(np.float32)
    stored[stored == NODATA["float32"]] -= 0.01
    return stored


def _where(scenario: str) -> str:
    return "in --layers" if scenario == BASELINE else f"in scenario {scenario}"


def warn_of_novelty(species: Sequence[SpeciesSummary]) -> None:
    """Give one warning, however many species and scenarios there are."""
    cases = [(each.species, part) for each in species for part in each.scenarios]
    novel = [(name, part) for name, part in cases if part.novel_share]
    if not novel:
        return
    name, worst = max(novel, key=lambda case: case[1].novel_share or 0)
    share = f"{worst.novel_share:.1%}" if (worst.novel_share or 0) >= 0.001 else "under 0.1%"
    others = f" This is the largest share among the {len(novel):,} of {len(cases):,} maps that have novel cells."
    warn(
        f"For {name} {_where(worst.name)}, {share} of cells are novel: they lie outside the training conditions, most "
        f"often in {max(worst.limiting_shares, key=worst.limiting_shares.__getitem__)}. Predictions there are "
        f"extrapolations; mess.tif shows where.{others * (len(novel) > 1)}",
        "novel-conditions",
        name if {each for each, _ in novel} == {name} else "",
    )


def warn_of_extrapolated_ranges(species: Sequence[SpeciesSummary], plan: Plan) -> None:
    """Give one warning for all the ranges that lie largely outside the training conditions."""
    shares = {
        (each.species, part.name, threshold): area.novel_share or 0.0
        for each in species
        for part in each.scenarios
        for threshold, area in part.areas.items()
    }
    large = [case for case in shares if shares[case] > MOST_NOVEL_SHARE]
    if not large:
        return
    name, scenario, threshold = worst = max(large, key=shares.__getitem__)
    others = (
        f" This is the largest share, and it is over {MOST_NOVEL_SHARE:.0%} in {len(large):,} of the "
        f"{len(shares):,} ranges."
    )
    is_unused = {
        "--near-records KM": plan.near_records_km is None,
        "--study-area FILE": plan.area is None,
        "--dispersal KM": plan.dispersal_km is None and len(plan.scenarios) > 1,
    }
    limits = [option for option in is_unused if is_unused[option]]
    warn(
        f"For {name} {_where(scenario)}, {shares[worst]:.0%} of the range (threshold {threshold}) lies outside the "
        f"training conditions, where the prediction is an extrapolation.{others * (len(large) > 1)} areas.csv gives "
        f"that part as novel_km2, and {'mess.tif, from --novelty, shows' if plan.novelty else '--novelty maps'} where "
        "it is." + f" A range can be limited with {listed(limits)}." * bool(limits),
        "extrapolates",
        name if {case[0] for case in large} == {name} else "",
    )
