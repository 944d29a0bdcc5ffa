"""`sdm simulate`: virtual species with known distributions, biased records of them, and an unbiased survey."""

import json
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Row
from maxent_sdm.atomic import replacing
from maxent_sdm.data.hashing import generator, seed_for
from maxent_sdm.data.names import folder_names
from maxent_sdm.geo.grid import Grid
from maxent_sdm.layers.cells import Cells, draw_background
from maxent_sdm.layers.crs import cell_areas_km2
from maxent_sdm.layers.geotiff import MapFile, write_array
from maxent_sdm.layers.stack import LayerStack, open_layers
from maxent_sdm.notices import counted, note
from maxent_sdm.progress import tracked_if_slow
from maxent_sdm.projection.engine import Block, Put, batches, write_maps
from maxent_sdm.settings.simulation import HEIGHT, WIDTH, SimulateOptions
from maxent_sdm.simulation import (
    CATEGORICAL,
    FUTURES,
    UNITS,
    WARMED,
    Effort,
    VirtualSpecies,
    gradients,
    make_landscape,
    make_species,
    species_names,
)
from maxent_sdm.store.output_folder import OutputFolder
from maxent_sdm.tables.writer import write_rows

_POOL = 200_000  # records and sites come from this many cells, so a landscape of any size fits in memory


def simulate(output: Path, options: SimulateOptions) -> None:
    species_count, records, seed = options.species_count, options.records, options.seed
    folder = OutputFolder(output, "simulate", overwrite=options.overwrite)
    folder.refuse_layer_folders(map(Path, options.layers))
    tags = {"source": f"Simulated by sdm simulate with seed {seed}"}
    real = None
    if options.layers:
        real = open_layers(
            options.layers,
            categorical=options.categorical,
            nodata=options.nodata,
            align=options.align,
            time_step=options.time_step,
        )
    names = ["occurrences.csv", "survey.csv", "effort.tif", "truth/niches.csv"]
    names += [f"truth/{each}.tif" for each in folder_names(species_names(species_count)).values()]
    if real is None:
        names += [f"layers/{name}.tif" for name in UNITS] + [f"warmer/{name}.tif" for name in WARMED]
        names += [f"futures/{scenario}/{name}.tif" for scenario in FUTURES for name in WARMED] + ["reserves.geojson"]
    with folder.writing(names, real.files if real else ()) as destination:
        stack = real or _write_landscape(destination, options.width or WIDTH, options.height or HEIGHT, seed, tags)
        pool = draw_background(stack, _POOL, seed_for(seed, "simulate"))
        classes = [layer.name for layer in stack.layers if layer.categorical]
        continuous = gradients(pool.values, classes, "temperature")
        species = make_species(species_count, pool.values, continuous, classes, seed)
        effort = Effort(
            stack.grid.geometry, *stack.grid.centres(pool.rows, pool.columns), pool.values[continuous[0]], seed
        )
        sampler = _Sampler(stack.grid, pool, seed)
        write_rows(destination / "occurrences.csv", sampler.records(species, effort, records))
        write_rows(destination / "survey.csv", sampler.survey(species, options.survey_sites))
        write_rows(destination / "truth/niches.csv", _niche_rows(species))
        _write_truth(destination, stack, species, effort, tags)
    note(
        f"Simulated {counted(species_count, 'species', 'species')} with {counted(records, 'record')} each in {output}."
    )


def _write_landscape(output: Path, width: int, height: int, seed: int, tags: Mapping[str, str]) -> LayerStack:
    landscape = make_landscape(width, height, seed)
    folders = {"layers": landscape.layers, "warmer": landscape.warmer}
    folders |= {f"futures/{scenario}": layers for scenario, layers in landscape.futures().items()}
    _write_reserves(output / "reserves.geojson", landscape.reserves(seed))
    for folder, layers in tracked_if_slow(folders.items(), "Writing the layers"):
        for name, values in layers.items():
            dtype = "uint8" if name == CATEGORICAL else "float32"
            write_array(
                MapFile(output / folder / f"{name}.tif", name, UNITS[name], dtype, tags), landscape.grid, values
            )
    return open_layers([output / f"layers/{name}.tif" for name in UNITS], categorical=[CATEGORICAL])


def _write_reserves(path: Path, outlines: Sequence[object]) -> None:
    shapes = ({"type": "Polygon", "coordinates": [outline]} for outline in outlines)
    features = [
        {"type": "Feature", "properties": {"name": f"Reserve {number}"}, "geometry": shape}
        for number, shape in enumerate(shapes, 1)
    ]
    with replacing(path) as partial:
        partial.write_text(json.dumps({"type": "FeatureCollection", "features": features}) + "\n")


class _Sampler:
    def __init__(self, grid: Grid, pool: Cells, seed: int) -> None:
        self._grid, self._pool, self._seed = grid, pool, seed
        self._x, self._y = grid.centres(pool.rows, pool.columns)
        self._areas = cell_areas_km2(grid, pool.rows, pool.columns)

    def records(self, species: Sequence[VirtualSpecies], effort: Effort, count: int) -> list[Row]:
        looked, rows = self._areas * effort(self._x, self._y), []
        for one in species:
            random = generator(self._seed, "records", one.name)
            chance = looked * one.probability(self._pool.values)
            cells = random.choice(len(chance), count, p=chance / chance.sum())
            rows += [{"species": one.name, **place, "group": one.group} for place in self._places(cells, random)]
        return rows

    def survey(self, species: Sequence[VirtualSpecies], count: int) -> list[Row]:
        random = generator(self._seed, "survey")
        cells = random.choice(
            len(self._areas), count, replace=count > len(self._areas), p=self._areas / self._areas.sum()
        )
        rows = self._places(cells, random)
        values = {name: column[cells] for name, column in self._pool.values.items()}
        for one in species:
            for row, present in zip(rows, random.random(count) < one.probability(values), strict=True):
                row[one.name] = int(present)
        return rows

    def _places(self, cells: Integers, random: np.random.Generator) -> list[Row]:
        def scattered(centres: Floats, size: float) -> list[float]:
            digits = 2 - int(np.floor(np.log10(size)))
            return (centres[cells] + size * random.uniform(-0.48, 0.48, len(cells))).round(digits).tolist()

        # Columns named as longitude and latitude are read as WGS 84, which the layers need not be in.
        names = ("longitude", "latitude") if self._grid.geometry.geographic else ("x", "y")
        x, y = scattered(self._x, self._grid.cell_size[0]), scattered(self._y, self._grid.cell_size[1])
        return [dict(zip(names, place, strict=True)) for place in zip(x, y, strict=True)]


def _niche_rows(species: Sequence[VirtualSpecies]) -> list[Row]:
    rows: list[Row] = []
    for one in species:
        for name, (best, width) in one.niche.items():
            rows.append({"species": one.name, "variable": name, "optimum": f"{best:.5g}", "breadth": f"{width:.5g}"})
        rows += [{"species": one.name, "variable": name, "avoided_class": code} for name, code in one.avoids.items()]
    return rows


def _write_truth(
    output: Path, stack: LayerStack, species: Collection[VirtualSpecies], effort: Effort, tags: Mapping[str, str]
) -> None:
    folders = folder_names(one.name for one in species)
    truths: dict[MapFile, VirtualSpecies | Effort] = {
        MapFile(output / "effort.tif", "effort", "relative", tags=tags): effort
    }
    for one in species:
        truths[MapFile(output / f"truth/{folders[one.name]}.tif", one.name, "probability", tags=tags)] = one
    for batch in batches(truths, lambda file: 1):
        _write_truths(stack, {file: truths[file] for file in batch})


def _write_truths(stack: LayerStack, truths: Mapping[MapFile, VirtualSpecies | Effort]) -> None:
    def paint(block: Block, put: Put) -> None:
        cells = block.cells(stack.names)
        for file, truth in truths.items():
            if isinstance(truth, Effort):
                put(file, cells.mask, truth(*block.centres(cells.mask)))
            else:
                put(file, cells.mask, truth.probability(cells))

    write_maps(stack, list(truths), paint)
