"""Reading a simulated GBIF download of five million rows, beside pandas reading the same columns."""

import sys
import zipfile
from pathlib import Path

import numpy as np

from benchmarks.measure import SDM, WORK, Result, timed
from maxent_sdm.atomic import replacing

ROWS = 5_000_000
_ROWS_AT_ONCE = 50_000
_HEADER = (
    "gbifID datasetKey occurrenceID kingdom phylum class order family genus species infraspecificEpithet taxonRank "
    "scientificName verbatimScientificName verbatimScientificNameAuthorship countryCode locality stateProvince "
    "occurrenceStatus individualCount publishingOrgKey decimalLatitude decimalLongitude coordinateUncertaintyInMeters "
    "coordinatePrecision elevation elevationAccuracy depth depthAccuracy eventDate day month year taxonKey speciesKey "
    "basisOfRecord institutionCode collectionCode catalogNumber recordNumber identifiedBy dateIdentified license "
    "rightsHolder recordedBy typeStatus establishmentMeans lastInterpreted mediaType issue"
)
_LOCALITIES = ('"Finca 3 km N', "río Napo, margen izquierda", 'trail to "El Mirador"', "")
_PANDAS = """
import csv, sys, pandas
used = ["species", "decimalLongitude", "decimalLatitude", "occurrenceStatus", "coordinateUncertaintyInMeters", "year"]
pandas.read_csv(sys.argv[1], sep="\\t", quoting=csv.QUOTE_NONE, usecols=used)
"""
_WITHOUT_FLAGS = """
from maxent_sdm.cli.main import main
from maxent_sdm.records.rules import RULES
for rule in RULES:
    if rule.is_flag:
        object.__setattr__(rule, "roles", ())
main()
"""


def download(rows: int) -> Path:
    """The 50 columns of a simple download, with 2,000 species. It is made once and kept."""
    path = WORK / "reading" / f"gbif_{rows}.zip"
    if not path.exists():
        random = np.random.default_rng(0)
        with (
            replacing(path) as partial,
            zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            archive.open("0000001.csv", "w", force_zip64=True) as table,
        ):
            table.write(_HEADER.replace(" ", "\t").encode() + b"\n")
            for start in range(0, rows, _ROWS_AT_ONCE):
                table.write(_lines(start, min(_ROWS_AT_ONCE, rows - start), random).encode())
    return path


def _lines(start: int, count: int, random: np.random.Generator) -> str:
    columns = (
        (2000 * random.random(count) ** 3).astype(int),
        random.uniform(-80, -35, count).round(6),
        random.uniform(-35, 10, count).round(6),
        random.integers(1, 20_000, count),
        random.integers(1950, 2025, count),
    )
    lines = []
    for number, (taxon, lon, lat, metres, year) in enumerate(zip(*(c.tolist() for c in columns), strict=True), start):
        name = f"Genus{taxon // 10} simulata{taxon}"
        place = f"{lat}\t{lon}" if number % 53 else "\t"
        lines.append(
            f"{4 * 10**9 + number}\t00000000-22c7-4a22-a47d-8c48425ef4a7\turn:catalog:SIM:{number}\tAnimalia\t"
            f"Chordata\tAves\tPasseriformes\tTyrannidae\tGenus{taxon // 10}\t{name if number % 41 else ''}\t\tSPECIES\t"
            f"{name} (Müller, 1776)\t{name}\t\tBR\t{_LOCALITIES[number % 4]}\tPará\t"
            f"{'PRESENT' if number % 97 else 'ABSENT'}\t1\t00000001-1c15-4a95-931a-4af90ecb574d\t{place}\t"
            f"{f'{metres}.0' if number % 3 else ''}\t\t\t\t\t\t{year}-05-17\t17\t5\t{year}\t{taxon}\t{taxon}\t"
            f"HUMAN_OBSERVATION\tSIM\tObservations\t{number}\t\t\t\tCC_BY_4_0\t\tobserver{metres}\t\t\t"
            "2024-11-02T09:41:07.113Z\t\tCOORDINATE_ROUNDED;CONTINENT_DERIVED_FROM_COORDINATES\n"
        )
    return "".join(lines)


def _check(path: Path) -> list[object]:
    """The whole command, which also filters, flags, drops duplicates and writes every record's fate."""
    filters = ["--years", "1970-", "--max-uncertainty", 15_000]
    return [SDM, "check", "--occurrences", path, *filters, "--output", path.with_suffix(".csv"), "--overwrite"]


def run() -> list[Result]:
    large, small = download(ROWS), download(ROWS // 5)
    ours, fifth = timed(_check(large), repeats=1), timed(_check(small), repeats=1)
    pandas = timed([sys.executable, "-c", _PANDAS, large], repeats=1)
    unflagged = timed([sys.executable, "-c", _WITHOUT_FLAGS, *_check(large)[1:]], repeats=1)
    return [
        Result("Reading: sdm check on a 5-million-row GBIF download", ours.seconds, "s"),
        Result("Reading: pandas, the same six columns", pandas.seconds, "s"),
        Result("Reading: time against pandas", ours.seconds / pandas.seconds, "times", at_most=4),
        Result("Reading: time against the same without flags", ours.seconds / unflagged.seconds, "times", at_most=1.5),
        Result("Reading: peak memory", ours.peak_mb, "MB", at_most=2000),
        Result(
            "Reading: time per row, 5 million rows against 1 million", ours.seconds / fifth.seconds / 5, "times", 1.25
        ),
    ]


if __name__ == "__main__":
    print(*run(), sep="\n")
