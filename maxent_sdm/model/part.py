"""What every term that is added to a fitted model has in common."""

from typing import ClassVar

from msgspec import Struct

from maxent_sdm.arrays import Floats, Values
from maxent_sdm.data.sites import Sites


class Part(Struct, frozen=True, eq=False, tag_field="kind"):
    """A step that follows a model's members, and changes their exponent.

    Its fields are what model.json stores. A new one is a subclass with a `tag`, listed in `AnyPart` of model.py.
    """

    option: ClassVar[str]
    """The option of `sdm fit` that adds it."""

    def __call__(self, exponent: Floats, values: Values) -> Floats:
        """The exponent after this step, from the one before it at the same sites."""
        raise NotImplementedError

    def at_training_records(self, exponent: Floats, records: Sites) -> Floats:
        """As a new record at each place would score, which is what thresholds are set by."""
        return self(exponent, records.located)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The variables that it reads, with X and Y if it needs coordinates."""
        return ()
