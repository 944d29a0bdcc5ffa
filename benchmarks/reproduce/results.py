"""Where a step leaves its tables and plots."""

from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

BLACK, ORANGE, BLUE, GREEN, PINK = "#222222", "#D55E00", "#0072B2", "#009E73", "#CC79A7"


@dataclass(frozen=True)
class Results:
    folder: Path
    docs_images: Path | None = None

    def table(self, name: str, table: pd.DataFrame, *, show: bool = True) -> None:
        table.to_csv(self.folder / f"{name}.csv", index=False)
        if show:
            print(f"\n{name}.csv\n{table.to_string(index=False, float_format='{:.4f}'.format)}", flush=True)

    def plot(self, name: str, figure: Figure) -> None:
        for axes in figure.axes:
            axes.spines[["top", "right"]].set_visible(False)
        drawn = BytesIO()
        figure.savefig(drawn, format="png", dpi=100)
        # A palette makes the file a third of the size, which matters for the ones in the repository.
        image = Image.open(drawn).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
        for folder in filter(None, (self.folder, self.docs_images)):
            image.save(folder / f"reproduce_{name}.png", optimize=True)
