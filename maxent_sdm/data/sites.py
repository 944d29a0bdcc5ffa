"""Places with their variables, and the sets of them that one fit needs."""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask, Values, X, Y
from maxent_sdm.data.hashing import Hashes, fingerprints
from maxent_sdm.geo.distance import Geometry


@dataclass(frozen=True)
class Origin:
    """What a layer is inside its NetCDF file, whatever the file is named. A part that does not apply is empty."""

    variable: str
    date: str
    level: str
    """Its place on any other axis, such as depth."""
    units: str = ""


@dataclass(frozen=True)
class Variable:
    name: str
    categorical: bool = False
    labels: tuple[str, ...] = ()
    """Class names, when they were text. A class's code is its position here."""
    origin: Origin | None = None
    legend: tuple[tuple[int, str], ...] = ()
    """A raster's own class codes, with their names."""

    def class_name(self, code: float) -> str:
        if self.labels:
            return self.labels[int(code)]
        return dict(self.legend).get(int(code), f"{code:.10g}")


class PartValues(dict[str, Floats]):
    """The values at some of the `whole` sites. What is known of those, such as their order, holds for these too."""

    whole: "Sites"
    index: Integers


@dataclass(frozen=True, eq=False)
class Sites:
    """Sites without missing values, in float64. On rasters, `x` and `y` are the centre of the site's cell."""

    x: Floats
    y: Floats
    values: Values
    area: Floats | None = None
    """The cell's area in any unit. Set on background and presences alike, and only when area weights apply."""
    effort: Floats | None = None
    """Sampling effort per unit area, zero or more, in any unit."""
    fold: Integers | None = None
    """The user's fold, as a position in `TrainingData.fold_names`; -1 where none is given."""
    row: Integers | None = None
    """The row of its table that a site came from, as records.csv numbers them."""
    present: Mask | None = None
    """For the sites of a survey, whether the species was found."""
    period: Integers | None = None
    """With dated layers, a position among the periods."""
    period_weight: Floats | None = None
    """For a dated background, what makes each period weigh as much as its share of the records. Its mean is 1."""
    visits: Integers | None = None
    """For the sites of a survey, how many of its rows were made at the same place and in the same conditions."""

    def __len__(self) -> int:
        return len(self.x)

    def take(self, which: Integers | Mask) -> "Sites":
        index = np.flatnonzero(which) if which.dtype == bool else which
        columns = {name: column[index] for name, column in self._columns().items()}
        return Sites(values={name: column[index] for name, column in self.values.items()}, **columns)

    def part(self, which: Mask) -> "Sites":
        """As `take`, for sites that may keep all of these in memory."""
        index = np.flatnonzero(which)
        values = PartValues((taken := self.take(index)).values)
        values.whole, values.index = self, index
        return replace(taken, values=values)

    def followed_by(self, other: "Sites") -> "Sites":
        """Both sets as one, with the optional columns that both have."""
        mine, theirs = self._columns(), other._columns()
        if "period_weight" in mine:
            theirs.setdefault("period_weight", np.ones(len(other)))
        columns = {name: np.concatenate([mine[name], theirs[name]]) for name in mine.keys() & theirs.keys()}
        values = {name: np.concatenate([column, other.values[name]]) for name, column in self.values.items()}
        return Sites(values=values, **columns)

    @property
    def located(self) -> Values:
        """The values with the coordinates, which is all that any model needs to score these sites."""
        return {**self.values, X: self.x, Y: self.y}

    @cached_property
    def without_area(self) -> "Sites":
        """For sites that people visited, whose number already grows with area."""
        return replace(self, area=None)

    @property
    def weights(self) -> Floats:
        """By area and by period, with mean 1."""
        weights = np.ones(len(self)) if self.area is None else self.area
        if self.period_weight is not None and self.period_weight.any():
            weights = weights * self.period_weight
        return weights / weights.mean() if len(self) else weights

    def weighted_as(self, records: "Sites") -> "Sites":
        """Dated sites, with each period as heavy as it is among the records. So more recording is no preference."""
        if self.period is None or records.period is None or not len(self):
            return self
        count = 1 + max(self.period.max(), records.period.max(initial=0))
        recorded, drawn = np.bincount(records.period, minlength=count), np.bincount(self.period, self.area)
        weight = recorded[self.period] / drawn[self.period]
        weight /= weight.mean() or 1
        is_same = self.period_weight is not None and np.array_equal(weight, self.period_weight)
        return self if is_same else replace(self, period_weight=weight)

    def positions_of(self, others: "Sites") -> Integers:
        """For each of the others, the first site here that has all the same values; -1 where there is none."""
        wanted = np.zeros(2**16, bool)  # by a hash's last bits, which rule out most sites without sorting them
        wanted[others.environments.astype(np.uint16)] = True
        likely = np.flatnonzero(wanted[self.environments.astype(np.uint16)])
        known, first = np.unique(self.environments[likely], return_index=True)
        if not len(known):
            return np.full(len(others), -1)
        nearest = np.searchsorted(known, others.environments).clip(max=len(known) - 1)
        return np.where(known[nearest] == others.environments, likely[first[nearest]], -1)

    @cached_property
    def environments(self) -> Hashes:
        """Equal for sites whose variables are all equal."""
        if isinstance(self.values, PartValues):
            return self.values.whole.environments[self.values.index]
        return np.broadcast_to(fingerprints(self.values[name] for name in sorted(self.values)), len(self))

    @cached_property
    def has_coordinates(self) -> bool:
        """False for the rows of a table of values, whose `x` and `y` are NaN."""
        return not len(self) or not np.isnan(self.x).all()

    @cached_property
    def places(self) -> Hashes:
        """Equal for sites whose coordinates are equal.

        Without coordinates each site is a place of its own, known by its values and by how many before it share them.
        """
        if self.has_coordinates:
            return fingerprints((self.x, self.y))
        order = np.argsort(self.environments, kind="stable")
        ordered, repeat = self.environments[order], np.empty(len(self))
        repeat[order] = np.arange(len(self)) - np.searchsorted(ordered, ordered)
        return self.environments ^ fingerprints([repeat])

    @cached_property
    def canonical_order(self) -> Integers:
        """Positions to draw from at random, so that a draw does not depend on the order of a file's rows."""
        return np.lexsort((self.environments, self.places))

    def ordered(self) -> "Sites":
        """In the canonical order. Every sum of a fit then rounds alike, whatever the order of a file's rows."""
        return self.take(self.canonical_order)

    def _columns(self) -> dict[str, np.ndarray]:
        named = ((field.name, getattr(self, field.name)) for field in fields(self))
        return {name: column for name, column in named if isinstance(column, np.ndarray)}


@dataclass(frozen=True, eq=False)
class TrainingData:
    """All that one species' fit may look at. The sites may carry more variables than `variables` uses."""

    variables: tuple[Variable, ...]
    presences: Sites
    background: Sites
    target_group: Sites | None = None
    geometry: Geometry = Geometry()  # noqa: RUF009  (frozen)
    fold_names: tuple[str, ...] = ()
    survey: Sites | None = None

    def __post_init__(self) -> None:
        dated_as = self.survey if self.survey is not None and self.survey_alone else self.presences
        object.__setattr__(self, "background", self.background.weighted_as(dated_as))

    @property
    def survey_alone(self) -> bool:
        return self.survey is not None and not len(self.presences)

    @cached_property
    def found(self) -> Sites:
        """Where the species is known to be, which sets its thresholds: its records, or else a survey's presences."""
        if len(self.presences) or self.survey is None or self.survey.present is None:
            return self.presences
        return self.survey.take(self.survey.present)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @property
    def continuous_names(self) -> list[str]:
        return [variable.name for variable in self.variables if not variable.categorical]

    @property
    def site_sets(self) -> dict[str, Sites]:
        """Every set of sites by its field's name. A fold holds out its part of each."""
        named = ((field.name, getattr(self, field.name)) for field in fields(self))
        return {name: sites for name, sites in named if isinstance(sites, Sites)}

    def using(self, names: Collection[str]) -> "TrainingData":
        return replace(self, variables=tuple(variable for variable in self.variables if variable.name in names))

    def with_presences(self, presences: Sites) -> "TrainingData":
        return replace(self, presences=presences)
