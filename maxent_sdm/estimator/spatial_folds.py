"""The spatial blocks of `sdm fit` as a scikit-learn splitter."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator

from maxent_sdm.arrays import Floats, Integers
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import InputError
from maxent_sdm.estimator.arguments import checked_option, presence_label
from maxent_sdm.evaluation.folds import spatial_partition
from maxent_sdm.geo.distance import Geometry


class SpatialFolds(BaseCrossValidator):
    """Split rows into the spatial blocks of `sdm fit`, balanced by the presences (y = 1), as a scikit-learn `cv`.

    Parameters
    ----------
    coordinates
        An x and a y for each row of X. Inside another cross-validation it is asked to split only some of the rows.
        It finds those by the index of X, if X is a data frame. For an array, pass the coordinates as `groups` too.
    folds
        The number of folds.
    block_size
        The side of a block in kilometres. By default, the largest that gives enough blocks and balances the folds.
    geographic
        True for longitude and latitude, and False for metres.
    seed
        Decides where the blocks' edges fall, and how the blocks are dealt to the folds.

    Examples
    --------
    Thirty presences and 270 background points, at simulated places:

    >>> import numpy as np
    >>> from maxent_sdm import SpatialFolds
    >>> coordinates = np.random.default_rng(0).uniform(0, 20, (300, 2))
    >>> present = np.arange(300) < 30
    >>> folds = SpatialFolds(coordinates, folds=3)
    >>> [int(present[held_out].sum()) for _, held_out in folds.split(coordinates, present)]
    [10, 10, 10]
    """

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(
        self,
        coordinates: ArrayLike,
        *,
        folds: int = 5,
        block_size: float | None = None,
        geographic: bool = True,
        seed: int = 0,
    ) -> None:
        self.coordinates = coordinates
        self.folds = folds
        self.block_size = block_size
        self.geographic = geographic
        self.seed = seed

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.folds

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Integers, Integers]]:
        """Yield the positions of each fold's training rows and held-out rows. Without `y`, all rows are balanced."""
        folds, block_km, seed = (checked_option(name, getattr(self, name)) for name in ("folds", "block_size", "seed"))
        points = self._coordinates_of(X, groups)
        if points.shape != (len(X), 2) or not np.isfinite(points).all():
            raise InputError(
                f"coordinates must hold an x and a y for each of the {len(X)} rows, but has shape {points.shape}."
            )
        if self.geographic and (np.abs(points) > (360, 90)).any():
            raise InputError("coordinates are not longitudes and latitudes. For metres, pass geographic=False.")
        sites = Sites(points[:, 0], points[:, 1], {})
        presences = sites if y is None else sites.take(np.asarray(y).ravel() == presence_label(np.unique(y)))
        geometry = Geometry(None if self.geographic else 0.001)
        partition = spatial_partition(presences, geometry, folds, seed, block_km)
        if len(partition.names) < self.folds:
            raise InputError(f"The presences fill only {len(partition.names)} blocks. Lower folds or block_size.")
        fold_of = partition.fold_of(sites)
        for number in range(self.folds):
            yield np.flatnonzero(fold_of != number), np.flatnonzero(fold_of == number)

    def _coordinates_of(self, X: Any, groups: Any) -> Floats:
        points = np.asarray(self.coordinates, float)
        if len(X) >= len(points):
            return points
        if np.shape(groups) == (len(X), 2):
            return np.asarray(groups, float)
        if isinstance(X, pd.DataFrame) and (rows := self._rows_named(X.index, len(points))) is not None:
            return points[rows]
        raise InputError(
            f"coordinates has {len(points)} rows and X has {len(X)}, and it is not clear which rows those are. In "
            "nested cross-validation, give X and coordinates as data frames with the same index, without repeats, "
            "or pass params={'groups': coordinates}."
        )

    def _rows_named(self, index: pd.Index, count: int) -> np.ndarray | None:
        """The positions in `coordinates` of the rows with this index, if they are certain."""
        if isinstance(self.coordinates, pd.DataFrame):
            labels = self.coordinates.index
        elif index.is_monotonic_increasing and not index.equals(pd.RangeIndex(len(index))):
            labels = pd.RangeIndex(count)  # a shuffled or renumbered index would not give positions in an array
        else:
            return None
        rows = labels.get_indexer(index) if labels.is_unique else None
        return rows if rows is not None and (rows >= 0).all() else None
