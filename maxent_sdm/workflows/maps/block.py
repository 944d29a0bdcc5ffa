"""One window of the layers, as the code that computes maps sees it."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from maxent_sdm.data.arrays import Floats, Mask
from maxent_sdm.data.grid import Window
from maxent_sdm.io.rasters.layer import Patch


class CompleteCells(Mapping[str, Floats]):
    """The cells of a window that have all of some variables. Values are converted on first use, and are shared."""

    def __init__(self, patches: Mapping[str, Patch]) -> None:
        self._patches = patches
        self._values: dict[str, Floats] = {}
        first, *others = (patch.valid.reshape(-1) for patch in patches.values())
        self.mask: Mask = first.copy()
        """Over the flattened window."""
        for valid in others:
            self.mask &= valid
        self.count = int(np.count_nonzero(self.mask))

    def __getitem__(self, name: str) -> Floats:
        if name not in self._values:
            self._values[name] = self._patches[name].at(self.mask)
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._patches)

    def __len__(self) -> int:
        return len(self._patches)


class Block:
    def __init__(self, window: Window, patches: Mapping[str, Patch]) -> None:
        self.window, self.patches = window, patches
        self.counts: dict[frozenset[str], int] = {}
        """For each set of layers asked for, how many cells have them all."""
        self._latest: dict[tuple[tuple[str, str], ...], CompleteCells] = {}
        self._variables: list[str] = []

    def cells(
        self, variables: Iterable[str], replaced: Mapping[str, str] | None = None, *, required: bool = True
    ) -> CompleteCells:
        """`replaced` names the layer that stands in for a variable, as in a scenario.

        If `required`, a pass that finds no such cell in any window is an error.
        """
        variables = sorted(variables)
        if variables != self._variables:  # species with other variables would each add a copy of the window
            self._variables, self._latest = variables, {}
        layers = tuple((name, (replaced or {}).get(name, name)) for name in variables)
        if layers not in self._latest:
            self._latest[layers] = CompleteCells({name: self.patches[layer] for name, layer in layers})
        if required:
            self.counts[frozenset(layer for _, layer in layers)] = self._latest[layers].count
        return self._latest[layers]
