"""The options of `sdm predict` and `sdm evaluate`."""

import math
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from maxent_sdm.data.names import folder_names
from maxent_sdm.errors import InputError
from maxent_sdm.settings.choices import BASELINE, THRESHOLD_RULES, are_dated
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.options import (
    FUTURES,
    MAIN,
    MODEL,
    NAMES,
    OUTPUT,
    PATH,
    PATHS,
    RANGES,
    READING,
    SWITCH,
    TEXT,
    Kind,
    Options,
    PathLike,
    above,
    as_list,
    flag,
    number,
    require,
)
from maxent_sdm.settings.settings import DEFAULTS, Settings

if TYPE_CHECKING:
    from maxent_sdm.arrays import Floats

_BASELINE_YEAR = 1985  # the middle of WorldClim's 1970 to 2000


class Rescale(NamedTuple):
    """A change of units: multiply, then add."""

    factor: float
    offset: float = 0.0

    def of(self, values: "Floats") -> "Floats":
        return values * self.factor + self.offset

    def __str__(self) -> str:
        return f"{self.factor:g},{self.offset:g}" if self.offset else f"{self.factor:g}"


class Dispersal(NamedTuple):
    km: float
    per_year: bool = False


def _numbers(words: Iterable[Any]) -> list[float]:
    """Empty unless all are finite numbers."""
    try:
        numbers = [float(word) for word in words]
    except (TypeError, ValueError):
        return []
    return numbers if all(map(math.isfinite, numbers)) else []


def _rescales(given: Any) -> dict[str, Rescale]:
    """By variable, from a mapping to a factor or a pair, or from VARIABLE=FACTOR[,OFFSET] texts."""
    pairs = given.items() if isinstance(given, Mapping) else (str(text).rpartition("=")[::2] for text in as_list(given))
    rescales: dict[str, Rescale] = {}
    for name, value in pairs:
        numbers = _numbers(value.split(",") if isinstance(value, str) else as_list(value))
        if not name or len(numbers) not in (1, 2) or not numbers[0]:
            raise InputError(
                f"--rescale '{name}={value}' is not understood. Give VARIABLE=FACTOR or VARIABLE=FACTOR,OFFSET with "
                "decimal points, such as bio1=0.1 for tenths of a degree, or bio1=1,-273.15 for kelvin."
            )
        if rescales.setdefault(name.strip(), Rescale(*numbers)) != Rescale(*numbers):
            raise InputError(f"--rescale is given twice for {name}, differently. Keep one.")
    return rescales


def _dispersal(given: Any) -> Dispersal:
    if isinstance(given, Dispersal):
        return given
    distance, slash, time = str(given).lower().replace(" ", "").partition("/")
    km = _numbers([distance.removesuffix("km")])
    is_understood = km and km[0] >= 0 and (not slash or time in ("y", "yr", "year"))
    require(is_understood, "0 or more: a distance in km, such as 50, or in km a year, such as 0.5/yr")
    return Dispersal(km[0], per_year=bool(slash))


def _renames(given: Any) -> dict[str, str]:
    """Variables by layer, from a mapping or from LAYER=VARIABLE texts."""
    if isinstance(given, Mapping):
        return dict(given)
    renames: dict[str, str] = {}
    for text in as_list(given):
        layer, _, variable = (part.strip() for part in text.rpartition("="))
        if not layer or not variable:
            raise InputError(f"--rename '{text}' is not understood. Give LAYER=VARIABLE, such as temp_2050=bio1.")
        if renames.setdefault(layer, variable) != variable:
            raise InputError(f"--rename gives {layer} two names, {renames[layer]} and {variable}. Keep one.")
    return renames


def _scenarios(given: Any) -> dict[str, Path]:
    """Layers by scenario, from a mapping or from NAME=PATH texts."""
    if isinstance(given, Mapping):
        pairs = [(str(name), str(path)) for name, path in given.items()]
    else:
        pairs = [text.partition("=")[::2] for text in as_list(given)]
    scenarios: dict[str, Path] = {}
    for name, path in pairs:
        if not name or not path:
            raise InputError(
                f"--scenario '{name or path}' is not understood. Give NAME=PATH, such as ssp585=future/. "
                "For a folder or a table of several scenarios, use --scenarios."
            )
        name = unicodedata.normalize("NFC", name)  # macOS may give an é as e and an accent
        check_scenario_name(name, scenarios)
        scenarios[name] = Path(os.path.expanduser(path))  # a shell leaves the ~ after = alone
    return scenarios


def check_scenario_name(name: str, earlier: Iterable[str], source: str = "--scenario") -> None:
    """`source` starts the message."""
    if name.casefold() == BASELINE:
        raise InputError(f"{source} cannot be named '{name}', which stands for --layers. Choose another name.")
    if name.casefold() in (each.casefold() for each in earlier):
        raise InputError(f"{source} {name} is given twice. Give each scenario its own name, and one folder or file.")
    check_folder_name(name, source)


def check_folder_name(name: str, source: str) -> None:
    word = re.sub(r"[ +]|(?<=\d)\.(?=\d)", "x", name.strip())
    if name != name.strip() or folder_names([word])[word] != word:
        raise InputError(
            f"{source} '{name}' cannot name a folder on every system. Use letters, digits, '-' and '_', "
            "such as ssp585_2050."
        )


def _thresholds(given: Any) -> tuple[str, ...]:
    """Rules and cloglog values, as they were typed. One that is repeated keeps its last place."""
    texts = [str(each).strip() for each in as_list(given)]
    for text in (each for each in texts if each not in THRESHOLD_RULES):
        try:
            value = float(text)
        except ValueError:
            value = -1.0
        if not 0 <= value <= 1:
            raise InputError(
                f"--threshold '{text}' is not understood. Give {', '.join(THRESHOLD_RULES)}, or a number from 0 to 1 "
                "on the cloglog scale. For several, repeat --threshold."
            )
    return tuple(reversed(dict.fromkeys(reversed(texts))))


@dataclass(frozen=True, kw_only=True)
class PredictionOptions(Options):
    """What every use of fitted models takes."""

    layers: Sequence[PathLike] = Settings.shared("layers")
    species: Sequence[str] = MAIN((), NAMES, "Use only this species' model. Repeatable.", "NAME")
    clamp: bool = MODEL(
        True, SWITCH, "Hold variables to their training range, and approx-factor's scores to their training maximum."
    )
    geography: bool = MODEL(True, SWITCH, "Include the term of a model that was fitted with --geography.")
    rename: Mapping[str, str] = READING(
        (), Kind(_renames, repeatable=True), "Use a layer or column as a variable. Repeatable.", "LAYER=VARIABLE"
    )
    rescale: Mapping[str, Rescale] = READING(
        (),
        Kind(_rescales, repeatable=True),
        "Convert a variable to the units of the fit: multiply, then add. With scenarios it is for their layers. "
        "bio1=1 says that the units are right. Repeatable.",
        "VARIABLE=FACTOR[,OFFSET]",
    )
    nodata: float | None = Settings.shared("nodata")
    align: str | None = Settings.shared("align")
    time_step: int | None = Settings.shared("time_step")
    match_dates: bool = Settings.shared("match_dates")
    periods: str | None = Settings.shared("periods")
    encoding: str | None = Settings.shared("encoding")
    overwrite: bool = Execution.shared("overwrite")


@dataclass(frozen=True, kw_only=True)
class MapOptions(PredictionOptions):
    """Of `sdm predict` on layers."""

    scenario: Mapping[str, Path] = FUTURES(
        (), Kind(_scenarios, repeatable=True), "Layers that replace those of the same name. Repeatable.", "NAME=PATH"
    )
    scenarios: PathLike | None = FUTURES(
        None,
        PATH,
        "A folder of future or past climates from WorldClim, CHELSA or PaleoClim, or a table with the columns name, "
        "path, group and year.",
        "PATH",
    )
    baseline_year: float = FUTURES(
        _BASELINE_YEAR, number(), "The middle year of --layers, for --dispersal KM/yr and to tell the past.", "YEAR"
    )
    novelty: bool = FUTURES(False, SWITCH, "Show where conditions are unlike those of training (MESS and ExDet).")
    threshold: Sequence[str] = RANGES(
        (),
        Kind(_thresholds, repeatable=True),
        "Find ranges and their areas: mtp, p10, max-sss, equal-ss, or a cloglog value (a probability with "
        "--scale probability). Repeatable; maps show the last.",
        "RULE|NUMBER",
    )
    near_records: float | None = RANGES(
        None, above(0), "Limit ranges to this distance from the training records.", "KM"
    )
    dispersal: Dispersal | None = RANGES(
        None,
        Kind(_dispersal),
        "Count only the part of a later range that is this near the earlier one: in km, or km a year as in 0.5/yr.",
        "KM|KM/yr",
    )
    zones: Sequence[PathLike] = RANGES(
        (), PATHS, "Measure the ranges in these polygons, such as reserves. Repeatable.", "FILE"
    )
    zone_column: str | None = RANGES(
        None, TEXT, "Column of the zones' names. Polygons of one name are one zone.  [default: found by name]", "NAME"
    )
    study_area: Sequence[PathLike] = RANGES(
        (), PATHS, "Limit ranges and areas to these polygons, or this mask raster. Repeatable.", "FILE"
    )
    scale: str = Settings.shared("scale")
    report: bool | None = OUTPUT(
        None, SWITCH, "Write report.html and figures/.  [default: with scenarios, --novelty or --threshold]"
    )
    labels: PathLike | None = Settings.shared("labels")
    figure_format: Sequence[str] = Settings.shared("figure_format")
    dpi: int = Settings.shared("dpi")
    jobs: int | None = Execution.shared("jobs")
    scheduler: str | None = Execution.shared("scheduler")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_threshold_for("dispersal", "zones")
        if self.dispersal is not None and not self.has_scenarios:
            raise InputError(
                "--dispersal limits how ranges change, so it has no effect without --scenario or --scenarios. "
                "To limit today's range, use --near-records."
            )
        if self.baseline_year != _BASELINE_YEAR and not self.has_scenarios:
            raise InputError("--baseline-year has no effect without --scenario or --scenarios. Leave it out.")
        if self.zone_column is not None and not self.zones:
            raise InputError("--zone-column has no effect without --zones. Give the file of polygons too.")
        for name in ("labels", "figure_format", "dpi"):
            if getattr(self, name) != DEFAULTS[name] and not self.writes_report:
                raise InputError(f"{flag(name)} has no effect without a report. Add --report, or leave it out.")
        if self.dpi != DEFAULTS["dpi"] and "png" not in self.figure_format:
            raise InputError("--dpi has no effect without png in --figure-format. Leave it out, or add png.")

    def require_threshold_for(self, *names: str) -> None:
        for name in names:
            if getattr(self, name) not in (None, ()) and not self.threshold:
                raise InputError(
                    f"{flag(name)} is for ranges and their areas, so it has no effect without --threshold. "
                    "Add one, such as --threshold p10."
                )

    @property
    def has_scenarios(self) -> bool:
        return bool(self.scenario or self.scenarios or self.periods) or are_dated(self.layers, self.match_dates)

    @property
    def writes_report(self) -> bool:
        if self.report is not None:
            return self.report
        return bool(self.has_scenarios or self.novelty or self.threshold)

    @property
    def execution(self) -> Execution:
        return Execution(jobs=self.jobs, scheduler=self.scheduler, overwrite=self.overwrite)


@dataclass(frozen=True, kw_only=True)
class SiteOptions(PredictionOptions):
    """How a table of sites is read."""

    x_column: str | None = Settings.shared("x_column")
    y_column: str | None = Settings.shared("y_column")
    crs: str | None = Settings.shared("crs")

    def refuse_without_places(self) -> None:
        """For models without geography, which need coordinates only to read layers."""
        self.refuse_without_layers("crs")

    def refuse_without_layers(self, *names: str) -> None:
        for name in names:
            if not self.layers and getattr(self, name) not in (None, False):
                raise InputError(f"{flag(name)} has no effect without --layers. Leave it out, or give the layers.")


@dataclass(frozen=True, kw_only=True)
class PredictSitesOptions(SiteOptions):
    """Of `sdm predict --sites`."""

    novelty: bool = MapOptions.shared("novelty")
    threshold: Sequence[str] = MapOptions.shared("threshold")
    scale: str = Settings.shared("scale")
    jobs: int | None = Execution.shared("jobs")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.refuse_without_layers("align", "time_step", "match_dates", "periods")

    def refuse_without_places(self) -> None:
        self.refuse_without_layers("x_column", "y_column", "crs")


@dataclass(frozen=True, kw_only=True)
class EvaluateOptions(SiteOptions):
    """Of `sdm evaluate`."""

    background: PathLike | None = MAIN(None, PATH, "Points that stand in for absences.", "FILE")
    new_sites_only: bool = MAIN(
        False, SWITCH, "Also leave out the sites that only share a cell with one that was fitted."
    )
    all_sites: bool = MAIN(False, SWITCH, "Score the sites that were fitted too, as records or in the fit's --survey.")
    output: PathLike | None = MAIN(None, PATH, "Write the scores here instead of printing them.", "FILE.csv")
    report: PathLike | None = MAIN(None, PATH, "Also write ROC and calibration plots.", "FILE.html")
    species_column: str | None = Settings.shared("species_column")
    presence_column: str | None = Settings.shared("presence_column")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.refuse_without_layers("align", "time_step", "match_dates", "periods")
        if self.new_sites_only and self.all_sites:
            raise InputError("--new-sites-only and --all-sites contradict each other. Keep one of them.")
