"""Every command on a small and a large simulated study, from the shell and from Python.

If SDM_RELEASED is the `sdm` of another installation, it runs the same commands in turn.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from benchmarks import map_workloads
from benchmarks.measure import SDM, WORK, Result, emptied, timed
from maxent_sdm.settings.execution import Execution

FOLDER = WORK / "commands"
_LARGE_ZOOM = 20  # 14 million cells
_STUDY = "--layers layers --occurrences sim/occurrences.csv"
_ONE = "Virtual bird 1"
_SETTINGS = "sdm.Settings(layers='layers', occurrences='sim/occurrences.csv'"

# By name: the words of the command, and the same call in Python. Later ones use what earlier ones wrote.
_COMMANDS = {
    "simulate": ("simulate --layers layers {options} --output sim", "simulate('sim', layers=['layers'], **{sizes})"),
    "check": (f"check {_STUDY}", f"check({_SETTINGS}))"),
    "fit": (f"fit {_STUDY} --bias approx-factor --output run", f"fit({_SETTINGS}, bias='approx-factor'), 'run', JOBS)"),
    "report": ("report run", "report('run', JOBS)"),
    "predict maps": ("predict run --layers layers --output maps", "predict_maps('run', ['layers'], 'maps', JOBS)"),
    "predict sites": (
        "predict run --layers layers --sites sim/survey.csv --output sites.csv",
        "predict_sites('run', 'sim/survey.csv', 'sites.csv', layers=['layers'])",
    ),
    "evaluate": (
        "evaluate run --layers layers --sites sim/survey.csv --output scores.csv",
        "evaluate('run', 'sim/survey.csv', layers=['layers'], output='scores.csv')",
    ),
    "compare": ("compare run run", "compare('run', 'run')"),
    "export": ("export run --drop-cap --output lambdas", "export('run', 'lambdas', drop_cap=True)"),
    "selection-bias": (
        f"selection-bias {_STUDY} --species ONE --select 2 --repeats 10 --output bias",
        f"selection_bias({_SETTINGS}, species=[ONE], select=2), 'bias', repeats=10, JOBS)",
    ),
    "niche": (f"niche {_STUDY} --reference ONE --output niche", f"niche({_SETTINGS}), 'niche', reference=ONE, JOBS)"),
    "extent": (
        "extent --occurrences sim/occurrences.csv --output extent",
        "extent(sdm.Settings(occurrences='sim/occurrences.csv'), 'extent')",
    ),
    "maxent": ("maxent -e layers -s samples.csv -o java -a", None),
}


def run() -> Iterator[Result]:
    small = {"species_count": 8, "records": 250, "survey_sites": 1500}
    large = {"species_count": 20, "records": 5000, "survey_sites": 50_000}
    yield from _study("small", map_workloads.layers("small", 1), small)
    yield from _study("large", map_workloads.layers("B", _LARGE_ZOOM), large)


def _study(size: str, layers: Path, sizes: dict[str, int]) -> Iterator[Result]:
    builds = {"": Path(SDM)}
    if "SDM_RELEASED" in os.environ:
        builds[", released"] = Path(os.environ["SDM_RELEASED"])
    for way in ("shell", "Python"):
        for build in builds:
            folder = emptied(FOLDER / f"{size}, {way}{build}")
            (folder / "layers").symlink_to(layers)
    options = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in sizes.items())
    for name, (words, call) in _COMMANDS.items():
        for build, sdm in builds.items():
            ways = {"shell": [sdm, *(word.replace("ONE", _ONE) for word in words.format(options=options).split())]}
            if call is not None:
                code = call.format(sizes=sizes).replace("ONE", repr(_ONE)).replace("JOBS", f"jobs={Execution().cores}")
                ways["Python"] = [sdm.with_name("python"), "-c", f"import maxent_sdm as sdm; sdm.{code}"]
            for way, command in ways.items():
                with chdir(FOLDER / f"{size}, {way}{build}"):
                    if name == "maxent":
                        _write_samples()
                    try:
                        yield Result(f"{name}, {size}, {way}{build}", timed(command, repeats=1).seconds, "s")
                    except RuntimeError:
                        if not build:
                            raise
                        print(f"The other installation cannot run {name}.", file=sys.stderr)


def _write_samples() -> None:
    """One species, in the three columns that Java Maxent takes."""
    header, *rows = Path("sim/occurrences.csv").read_text().splitlines()
    lines = [header, *(row for row in rows if row.startswith(f"{_ONE},"))]
    Path("samples.csv").write_text("".join(",".join(line.split(",")[:3]) + "\n" for line in lines))
    Path("java").mkdir()
