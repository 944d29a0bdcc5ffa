"""What a single maxent fit is told to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from maxent_sdm.settings.choices import parse_features
from maxent_sdm.settings.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Recipe:
    features: tuple[str, ...] | None = None
    """Feature classes; None is Maxent's choice for the number of presences."""
    regularization: float = 1.0
    penalty_constant: float | None = None
    class_constants: Mapping[str, float] = field(default_factory=dict)
    """Replacements for Maxent's table value of a feature class, still multiplied by `regularization`."""
    bias: str = "none"
    add_presences: Literal["missing", "all"] = "missing"
    most_added_share: float = 1.0
    """The largest share of the default distribution that the added presences may hold together."""
    uniform_share: float = 0.0
    """The share of the assumed effort that is spread evenly, as a guard against trusting it too far."""

    @classmethod
    def from_settings(cls, settings: Settings) -> "Recipe":
        return cls(
            features=parse_features(settings.features),
            regularization=settings.regularization,
            penalty_constant=settings.penalty_constant,
            bias=settings.bias_method,
        )

    def classes(self, presences: int) -> tuple[str, ...]:
        if self.features is not None:
            return self.features
        fewest = {"linear": 0, "quadratic": 10, "product": 80, "hinge": 15}
        return tuple(name for name, needed in fewest.items() if presences >= needed)
