"""Which figures a species' report has, and the files in which any figure is saved.

A run claims these files before it draws anything, so this module loads no drawing library. To add a figure, add its
name here, write the function of that name, and show `pictures.<name>` in a template.
"""

from dataclasses import dataclass

FIGURES_FOLDER = "figures"

MAPS = ("suitability", "uncertainty", "effort", "correction", "folds")
"""Each is made by the method of that name in `species_maps.SpeciesMaps`."""
PLOTS = ("responses", "classes", "importance", "jackknife", "roc", "omission", "tuning", "null_models", "correlations")
"""Each is made by the function of that name in `species_plots`."""


@dataclass(frozen=True)
class Formats:
    """How each figure is saved: as an image of each of these kinds, beside its numbers as CSV."""

    kinds: tuple[str, ...] = ("svg", "png")
    dpi: int = 200


DEFAULT_FORMATS = Formats()


def figure_files(formats: Formats = DEFAULT_FORMATS) -> list[str]:
    """Every file that a species' report may write under its folder, besides the page."""
    return [f"{FIGURES_FOLDER}/{name}.{kind}" for name in (*MAPS, *PLOTS) for kind in (*formats.kinds, "csv")]
