"""The options of `sdm simulate`."""

from collections.abc import Sequence
from dataclasses import dataclass

from maxent_sdm.errors import InputError
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.options import MAIN, PATHS, RUNNING, Options, PathLike, whole
from maxent_sdm.settings.settings import Settings

WIDTH, HEIGHT = 240, 180
_MOST_ROWS = 5_000_000


@dataclass(frozen=True, kw_only=True)
class SimulateOptions(Options):
    species_count: int = MAIN(8, whole(1, 5_000), "Number of species, in two groups.", "N")
    records: int = MAIN(250, whole(1, 1_000_000), "Presence records of each species.", "N")
    survey_sites: int = MAIN(1500, whole(1, 200_000), "Sites in the unbiased survey.", "N")
    width: int | None = MAIN(None, whole(16, 5_000), f"Columns of the virtual landscape.  [default: {WIDTH}]", "N")
    height: int | None = MAIN(None, whole(16, 5_000), f"Rows of the virtual landscape.  [default: {HEIGHT}]", "N")
    layers: Sequence[PathLike] = MAIN(
        (), PATHS, "Use this real landscape: a folder of rasters, or one file. Repeatable.", "PATH"
    )
    categorical: Sequence[str] = Settings.shared("categorical")
    nodata: float | None = Settings.shared("nodata")
    align: str | None = Settings.shared("align")
    time_step: int | None = Settings.shared("time_step")
    seed: int = RUNNING(0, whole(0, 2**63), "Seed of every random choice.", "N")
    overwrite: bool = Execution.shared("overwrite")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.layers and (self.width or self.height):
            raise InputError("--width and --height size a virtual landscape, and have no effect with --layers.")
        if not self.layers and (self.categorical or self.nodata is not None or self.align or self.time_step):
            raise InputError(
                "--categorical, --nodata, --align and --time-step describe --layers. Add --layers, or leave them out."
            )
        if self.species_count * max(self.records, self.survey_sites) > _MOST_ROWS:
            raise InputError(f"--species-count times --records or --survey-sites must be at most {_MOST_ROWS:,}.")
