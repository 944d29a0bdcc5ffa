"""Random Fourier features: smooth functions of all the continuous variables together."""

from dataclasses import dataclass

import numpy as np

from maxent_sdm.data.arrays import Floats, Values


@dataclass(frozen=True, eq=False)
class Waves:
    """Σ weight·cos(frequency·z + phase), where z holds the standardised variables."""

    variables: tuple[str, ...]
    centres: Floats
    spreads: Floats
    frequencies: Floats
    """A row per wave and a column per variable."""
    phases: Floats
    weights: Floats

    def features(self, values: Values) -> Floats:
        """A row per site and a column per wave. In float32, whose cosine is many times faster."""
        standard = (np.column_stack([values[name] for name in self.variables]) - self.centres) / self.spreads
        angles = (standard @ self.frequencies.T).astype(np.float32)
        angles += self.phases.astype(np.float32)
        return np.cos(angles, out=angles)

    def __call__(self, values: Values) -> Floats:
        count, step = len(values[self.variables[0]]), 256  # a few sites at a time, to stay in the processor's cache
        total = np.empty(count)
        for start in range(0, count, step):
            part = {name: values[name][start : start + step] for name in self.variables}
            total[start : start + step] = self.features(part) @ self.weights
        return total
