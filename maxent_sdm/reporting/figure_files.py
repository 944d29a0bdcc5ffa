"""Which figures a species' report has, and the files in which any figure is saved.

A run claims these files before it draws anything, so this module loads no drawing library. To add a figure, add its
name here, write the function of that name, and show `pictures.<name>` in a template.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from maxent_sdm.settings.settings import DEFAULTS, Settings

if TYPE_CHECKING:
    from maxent_sdm.settings.prediction import MapOptions

FIGURES_FOLDER = "figures"

MAPS = ("suitability", "probability", "uncertainty", "effort", "correction", "folds", "records")
"""Each is made by the method of that name in `species.maps.SpeciesMaps`."""
PLOTS = (
    "responses", "classes", "importance", "jackknife", "roc", "omission", "tuning", "null_models", "correlations",
    "survey_calibration",
)  # fmt: skip
"""Each is made by the function of that name in `species.plots`."""
PROJECTION = (
    "summary", "areas", "baseline", "range_change", "consensus", "change", "probability", "agreement", "spread",
    "uncertainty", "novelty", "novel_variables", "stable", "centre",
)  # fmt: skip
"""Of one species' page of `sdm predict`."""
OVERVIEW = ("summary", "areas", "richness", "richness_change")
"""Of the page of `sdm predict` for several species."""


@dataclass(frozen=True)
class Formats:
    """How each figure is saved: as an image of each of these kinds, beside its numbers as CSV."""

    kinds: Sequence[str] = DEFAULTS["figure_format"]
    dpi: int = DEFAULTS["dpi"]

    @classmethod
    def of(cls, options: "Settings | MapOptions") -> Self:
        return cls(options.figure_format, options.dpi)

    def files(self, names: Iterable[str]) -> list[str]:
        """Of the figures of these names, from the folder that holds the page."""
        return [f"{FIGURES_FOLDER}/{name}.{kind}" for name in names for kind in (*self.kinds, "csv")]


DEFAULT_FORMATS = Formats()


def figure_files(formats: Formats = DEFAULT_FORMATS) -> list[str]:
    """Every file that a species' report may write under its folder, besides the page."""
    return formats.files((*MAPS, *PLOTS))


def projection_files(folders: Sequence[str], formats: Formats) -> list[str]:
    """Every file that the report of `sdm predict` may write for these species' folders, besides its first page."""
    if len(folders) == 1:
        return formats.files(PROJECTION)
    names = ["report.html", *formats.files(PROJECTION)]
    return [*formats.files(OVERVIEW), *(f"{folder}/{name}" for folder in folders for name in names)]
