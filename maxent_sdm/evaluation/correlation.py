"""Correlations between variables."""

from collections.abc import Sequence

import numpy as np

from maxent_sdm.data.arrays import Floats, Values


def correlations(values: Values, names: Sequence[str]) -> Floats:
    """Pearson's r between each pair of the named variables; 0 beside one that is constant."""
    if not names:
        return np.empty((0, 0))
    centred = np.array(
        [values[name] - values[name].mean() if np.ptp(values[name]) else 0 * values[name] for name in names]
    )
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    centred /= np.where(lengths > 0, lengths, 1)
    matrix = (centred @ centred.T).clip(-1, 1)
    np.fill_diagonal(matrix, 1)
    return matrix
