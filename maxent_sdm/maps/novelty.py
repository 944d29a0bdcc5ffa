"""Where the layers differ from the training conditions: maps of it, and the warnings that they call for."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.layers.geotiff import NODATA
from maxent_sdm.maps.engine import Block, CompleteCells, Put, map_file
from maxent_sdm.maps.plan import Plan
from maxent_sdm.maps.results import SpeciesSummary
from maxent_sdm.model.input_checks import units_warnings, unseen_class_warnings
from maxent_sdm.model.model import Model
from maxent_sdm.model.novelty import MOST_NOVEL_SHARE, exdet, mess
from maxent_sdm.notices import Notice, collected, listed, tell, warn
from maxent_sdm.settings.choices import BASELINE
from maxent_sdm.study.bioclim import warn_of_impossible_bioclim

LayerSample = dict[str, dict[str, Floats]]
"""By scenario and variable: evenly spaced values, or every class. A scenario has only the variables it replaces."""

_CELLS_SAMPLED = 50_000
_MOST_CLASSES = 10_000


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
    others = f" That is the most; {len(novel):,} of the {len(cases):,} maps have novel cells." if len(novel) > 1 else ""
    warn(
        f"For {name} {_where(worst.name)}, {share} of cells are novel: they lie outside the training conditions, most "
        f"often in {max(worst.limiting_shares, key=worst.limiting_shares.__getitem__)}.{others} Predictions there are "
        "extrapolations; mess.tif shows where.",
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
    others = f" That is the most; {len(large):,} of the {len(shares):,} ranges have over {MOST_NOVEL_SHARE:.0%}."
    limits = ["--near-records KM", "--study-area FILE", *["--dispersal KM"] * (len(plan.scenarios) > 1)]
    warn(
        f"For {name} {_where(scenario)}, {shares[worst]:.0%} of the range (threshold {threshold}) lies outside the "
        f"training conditions, where the prediction is an extrapolation.{others * (len(large) > 1)} areas.csv gives "
        f"that part as novel_km2, and {'mess.tif, from --novelty, shows' if plan.novelty else '--novelty maps'} where "
        f"it is. A range can be limited with {listed(limits)}.",
        "extrapolates",
        name if {case[0] for case in large} == {name} else "",
    )


class LayerSampler:
    """Collects a sample of the layers while they are mapped, so that checking their units takes no second pass."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._step = max(plan.stack.grid.width * plan.stack.grid.height // _CELLS_SAMPLED, 1)
        self._categorical = {layer.name for layer in plan.stack.layers if layer.categorical}
        self._pieces: defaultdict[tuple[str, str], list[Floats]] = defaultdict(list)

    def take(self, block: Block) -> LayerSample:
        """Sample one window. Any thread may call it."""
        sample: LayerSample = {}
        for scenario, replaced in self._plan.scenarios.items():
            cells = block.cells(self._plan.variables, replaced, required=False)
            if not cells.count:
                continue
            spaced = np.flatnonzero(cells.mask)[:: self._step]
            values = sample[scenario] = {}
            for name in self._plan.variables if scenario == BASELINE else replaced:
                if name in self._categorical:
                    values[name] = _classes_in(cells[name])
                else:
                    values[name] = block.patches[replaced.get(name, name)].at(spaced)
        return sample

    def add(self, sample: LayerSample) -> None:
        for scenario, values in sample.items():
            for name in values:
                pieces = self._pieces[scenario, name]
                pieces.append(values[name])
                if name in self._categorical:
                    pieces[:] = [np.unique(np.concatenate(pieces))[:_MOST_CLASSES]]

    def result(self) -> LayerSample:
        sample: LayerSample = {}
        for (scenario, name), pieces in self._pieces.items():
            sample.setdefault(scenario, {})[name] = np.concatenate(pieces)
        return sample


def _classes_in(codes: Floats) -> Floats:
    """Neighbouring cells mostly share their class, so only the changes are sorted."""
    changes = codes[1:][codes[1:] != codes[:-1]]
    return np.unique(np.append(changes, codes[0]))


def warn_of_unlike_layers(models: Sequence[Model], sample: LayerSample) -> None:
    """Warn of layers that seem to be in other units than in training, or that hold new classes."""
    _warn_of_impossible_layers(sample)
    for code, check in (("other-units", units_warnings), ("unseen-classes", unseen_class_warnings)):
        found = [
            (scenario, name, text)
            for scenario, values in sample.items()
            for name in values
            for text in check(models, {name: values[name]})
        ]
        if not found:
            continue
        (scenario, _, text), *others = found
        places = defaultdict(list)
        for other, name, _ in others:
            places[name].append("--layers" if other == BASELINE else other)
        likewise = "; ".join(f"{name} in {listed(places[name], 4)}" for name in places)
        start = "" if scenario == BASELINE else f"Scenario {scenario}: "
        warn(start + text + f" The same goes for {likewise}." * bool(others), code)


def _warn_of_impossible_layers(sample: LayerSample) -> None:
    found: dict[str, list[Notice]] = {}
    for scenario, values in sample.items():
        with collected(silent=True) as found[scenario]:
            warn_of_impossible_bioclim(values, "" if scenario == BASELINE else f"Scenario {scenario}: ")
    if faulty := [scenario for scenario in found if found[scenario]]:
        first, others = found[faulty[0]][0], listed(faulty[1:], 4)
        tell(first._replace(text=first.text + f" There are such values in {others} too." * bool(others)))
