"""A small simulated landscape in Maxent's formats, and readers for Maxent's files."""

import csv
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

QUICK = ("noplots", "nopictures", "threads=1")
FROG, GAIN = "Tree_frog", "Regularized training gain"
ROWS, COLUMNS, WEST, SOUTH, SIZE = 30, 40, 10.0, -20.0, 0.25


def write_asc(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    header = f"ncols {COLUMNS}\nnrows {ROWS}\nxllcorner {WEST}\nyllcorner {SOUTH}\ncellsize {SIZE}\nNODATA_value -9999"
    np.savetxt(path, np.nan_to_num(values, nan=-9999), fmt="%.7g", header=header, comments="")


def read_asc(path, nodata=-9999):
    values = np.loadtxt(path, skiprows=6)
    return np.where(values == nodata, np.nan, values)


def read_rows(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def column(path, name):
    return np.array([float(row[name]) for row in read_rows(path)])


def results(folder):
    """By species, with numbers as numbers."""
    return {
        row.pop("Species"): {name: float("nan" if text in ("", "na") else text) for name, text in row.items()}
        for row in read_rows(folder / "maxentResults.csv")
    }


def write_table(path, species, cells, layers=None):
    rows, columns = np.divmod(cells, COLUMNS)
    table = [species, WEST + (columns + 0.5) * SIZE, SOUTH + (ROWS - rows - 0.5) * SIZE]
    table += [values.ravel()[cells] for values in (layers or {}).values()]
    lines = [",".join(["species", "lon", "lat", *(layers or ())])]
    path.write_text("\n".join(lines + [",".join(map(str, row)) for row in zip(*table, strict=True)]) + "\n")


def rewrite(path, change):
    rows = [line.split(",") for line in Path(path).read_text().splitlines()]
    Path(path).write_text("".join(f"{change(number, row)}\n" for number, row in enumerate(rows)))


def make_landscape(root):
    """The frog likes warmth of about 220 and rain, and the newt likes cold. Returns the layers."""
    random = np.random.default_rng(7)
    y, x = np.mgrid[:ROWS, :COLUMNS]
    layers = {
        "heat": np.round(100 + 5 * y + random.normal(0, 12, y.shape)),
        "rain": np.round(400 + 25 * x + random.normal(0, 90, y.shape)),
        "rain2": np.round(random.uniform(0, 500, y.shape)),
        "soil": random.integers(1, 5, y.shape).astype(float),
    }
    layers["rain"][:4, :6] = np.nan
    for name, values in layers.items():
        write_asc(root / "layers" / f"{name}.asc", values)
        write_asc(root / "warm" / f"{name}.asc", values + 40 * (name == "heat"))
    write_asc(root / "bias.asc", 40 + x**2)  # whole, so that Java's 32-bit grids hold it exactly
    land = np.flatnonzero(np.isfinite(layers["rain"]))
    frog = np.exp(-(((layers["heat"] - 220) / 35) ** 2) + layers["rain"] / 500 + (layers["soil"] == 2)).ravel()[land]
    newt = np.exp(-layers["heat"] / 25).ravel()[land]
    frogs, newts = (random.choice(land, n, False, liking / liking.sum()) for n, liking in ((80, frog), (24, newt)))
    names, cells = ["Tree frog"] * 60 + ["newt"] * 24, np.concatenate([frogs[:60], newts])
    write_table(root / "frog.csv", names[:60], frogs[:60])
    write_table(root / "both.csv", names, cells)
    write_table(root / "both_swd.csv", names, cells, layers)
    write_table(root / "test_swd.csv", names[:20], frogs[60:], layers)
    write_table(root / "background.csv", ["background"] * 700, random.choice(land, 700, False), layers)
    return layers


def run_jar(tool, *words):
    jar = os.environ.get("MAXENT_JAR", "")
    if not Path(jar).is_file() or not shutil.which("java"):
        pytest.skip("needs Java, and MAXENT_JAR set to maxent.jar")
    command = ["java", "-Djava.awt.headless=true", "-XX:TieredStopAtLevel=1", "-cp", jar, f"density.{tool}"]
    subprocess.run([*command, *map(str, words)], check=True, capture_output=True, timeout=300)
