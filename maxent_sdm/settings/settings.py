"""Every option of a fit: its default, the values it takes and its help, stated once."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from maxent_sdm.settings import choices, parsers
from maxent_sdm.settings.options import (
    BACKGROUND,
    BIAS,
    MAIN,
    MODEL,
    NAME_LIST,
    NAMES,
    OUTPUT,
    PATH,
    PATHS,
    READING,
    RECORDS,
    RUNNING,
    SWITCH,
    TEXT,
    VALIDATION,
    VARIABLES,
    Kind,
    Options,
    PathLike,
    above,
    as_list,
    number,
    one_of,
    whole,
)

Paths = PathLike | Sequence[PathLike]
"""One file, or several that are joined. Once checked, it is a tuple."""
FILES = Kind(lambda value: PATHS.convert(value) or None, Path, repeatable=True)


@dataclass(frozen=True, kw_only=True)
class Settings(Options):
    """The options of `sdm fit` that decide its results, under the same names with `_` for `-`.

    A `--no-` switch is False, and a repeatable option is a list.

    >>> settings = Settings(occurrences="sample_data/occurrences.csv", layers="sample_data/layers", features="lq")
    >>> settings.features
    'linear,quadratic'
    """

    occurrences: Paths | None = MAIN(
        None, FILES, "Presence records: a table, or a download as it arrived. Repeatable.", "FILE"
    )
    layers: Sequence[PathLike] | Path = MAIN(
        (),
        PATHS,
        "A folder of rasters, or one raster file. Repeatable. With {year} or {month} in the path, each record gets "
        "the layers of its own date.",
        "PATH",
    )
    target_group: Paths | None = MAIN(
        None, FILES, "Records of similar species, which show where people looked. Repeatable.", "FILE"
    )
    survey: PathLike | None = MAIN(None, PATH, "Presences and absences to fit too, which give probabilities.", "FILE")

    species: Sequence[str] = MAIN((), NAMES, "Use only this species. Repeatable.", "NAME")
    keep: Sequence[str] = RECORDS(
        (),
        Kind(parsers.flags, repeatable=True),
        f"Keep the records with these flags, which are otherwise dropped: {', '.join(choices.ERROR_FLAGS)}.",
        "FLAG,FLAG",
    )
    drop: Sequence[str] = RECORDS(
        (),
        Kind(parsers.flags, repeatable=True),
        "Also drop the records with these flags: unverified, centroid, outlier, odd-climate.",
        "FLAG,FLAG",
    )
    drop_rows: Sequence[int] = RECORDS(
        (), Kind(parsers.row_numbers, repeatable=True), "Leave out these rows of records.csv.", "N,N"
    )
    clean: bool | None = RECORDS(
        None,
        SWITCH,
        "--clean also drops unverified and centroid records. --no-clean keeps every flagged record, and every name "
        "as it is.",
    )
    merge_names: bool | None = RECORDS(
        None, SWITCH, "Drop authors and subspecies from names, so that a species has one name.  [default: merge-names]"
    )
    synonyms: PathLike | None = RECORDS(
        None, PATH, "Rename species by a table with the columns name and accepted.", "FILE"
    )
    years: str | None = RECORDS(None, Kind(parsers.years), "Keep only the records of these years.", "FROM-TO")
    max_uncertainty: float | None = RECORDS(
        None, number(0), "Drop records whose position is uncertain by more than this many metres.", "M"
    )
    thin: float | None = RECORDS(None, above(0), "Keep a species' records at least this far apart.", "KM")
    keep_duplicates: bool = RECORDS(False, SWITCH, "Keep several records of a species in one cell.")

    variables: Sequence[str] = VARIABLES((), NAME_LIST, "Use only these variables.", "A,B")
    exclude: Sequence[str] = VARIABLES((), NAME_LIST, "Leave these variables out.", "A,B")
    categorical: Sequence[str] = VARIABLES(
        (), NAME_LIST, "A variable whose values are classes. Most class layers are recognised. Repeatable.", "NAME"
    )
    continuous: Sequence[str] = VARIABLES(
        (), NAME_LIST, "A layer that looks like classes and is not, or all for every layer. Repeatable.", "NAME"
    )
    match_dates: bool = VARIABLES(False, SWITCH, "Give each record the time step of its own date, in NetCDF layers.")
    periods: str | None = VARIABLES(None, Kind(parsers.periods), "Of dated layers, use only these periods.", "FROM:TO")

    study_area: Paths | None = BACKGROUND(
        None, FILES, "Fit only inside these polygons, or this mask raster. Repeatable.", "FILE"
    )
    buffer: float | None = BACKGROUND(
        None, above(0), "Limit the background to this distance from each species' records.", "KM"
    )
    background: PathLike | None = BACKGROUND(
        None, PATH, "Background points. Without --layers, its columns are the variables.", "FILE"
    )
    background_size: int | None = BACKGROUND(
        None,
        whole(2),
        "Number of background cells to draw from the rasters.  [default: 10,000, or five for each record if more]",
        "N",
    )
    area_weights: bool = BACKGROUND(True, SWITCH, "Weight the cells by their true area.")

    bias: str | None = BIAS(
        None,
        one_of(choices.BIAS_METHODS),
        "The correction.  [default: approx-factor with a target group or a file of many species, factor with known "
        "effort or bias variables, otherwise none]",
    )
    group_column: str | None = BIAS(
        None, TEXT, "A species' target group is the records that share its value in this column.", "NAME"
    )
    bias_grid: PathLike | None = BIAS(None, PATH, "Known sampling effort, as a raster.", "RASTER")
    bias_column: str | None = BIAS(None, TEXT, "Known sampling effort, as a column of both tables.", "NAME")
    bias_variables: Sequence[str] = BIAS(
        (),
        NAME_LIST,
        "Variables that say where people look, such as the distance to roads. They are not mapped.",
        "A,B",
    )

    features: str = MODEL(
        "auto",
        Kind(parsers.features),
        "auto, or any of linear,quadratic,product,hinge,threshold,indicator, or their initials (lqh).",
        "LIST",
    )
    regularization: float = MODEL(1.0, above(0), "Multiplier on Maxent's penalties; higher is smoother.", "X")
    penalty_constant: float | None = MODEL(
        None, above(0), "One constant for all feature classes, instead of Maxent's tables.", "X"
    )
    tune: bool = MODEL(False, SWITCH, "Choose the features and the penalty among candidates.")
    tune_features: Sequence[str] = MODEL(
        (),
        Kind(parsers.feature_sets, repeatable=True),
        "The feature sets that --tune tries.  [default: l,lq,lqh,lqph]",
        "LIST",
    )
    tune_regularization: Sequence[float] = MODEL(
        (),
        Kind(parsers.multipliers, repeatable=True),
        "The multipliers that --tune tries.  [default: 0.5,1,2,4,8]",
        "LIST",
    )
    tune_by: str = MODEL("gain", one_of(choices.TUNING_CRITERIA), "Choose by held-out gain or AUC, or by AICc.")
    added_share: float | None = MODEL(
        None,
        above(0, 1),
        "Limit the weight of the species' own records among the sites that it is compared with to this share.  "
        "[default: from their numbers]",
        "X",
    )
    select: int | str | None = MODEL(
        None, Kind(parsers.select), "Keep this many variables, by dropping the least useful one at a time.", "K|auto"
    )
    max_correlation: float | None = MODEL(
        None, above(0, 1), "Of two variables correlated above this, keep the one that predicts better.", "R"
    )
    max_vif: float | None = MODEL(
        None, above(1), "Drop the variable of highest variance inflation until all are under this.", "V"
    )
    select_protocol: str = MODEL(
        "same", one_of(choices.PROTOCOLS), "Which records select the variables, and which fit them."
    )
    ensemble: bool = MODEL(False, SWITCH, "Average several kinds of maxent model, by one fixed recipe.")
    borrow: bool | None = MODEL(
        None,
        SWITCH,
        "Let the well-recorded species show which gradients matter.  [default: for species of under 30 records]",
    )
    geography: bool = MODEL(False, SWITCH, "Let nearby records correct what the environment misses.")

    cv: str = VALIDATION("spatial", one_of(choices.CV_METHODS), "How records are held out for validation.")
    folds: int = VALIDATION(5, whole(2, choices.MOST_REFITS), "Number of folds.", "N")
    block_size: float | None = VALIDATION(
        None, above(0), "Side of the spatial blocks.  [default: from the records' extent]", "KM"
    )
    fold_column: str | None = VALIDATION(None, TEXT, "Column that gives each record's fold.", "NAME")
    cv_reference: str | None = VALIDATION(
        None,
        one_of(choices.REFERENCES),
        "What held-out presences are scored against.  [default: the bias method's own]",
    )
    null_models: int = VALIDATION(
        0, whole(0, choices.MOST_REFITS), "Test the held-out AUC against this many models of random records.", "N"
    )
    jackknife: bool = VALIDATION(False, SWITCH, "Refit without each variable, and with each one alone.")
    replicates: int = VALIDATION(
        0, Kind(parsers.replicates, int), "Number of bootstrap refits, for a map of the standard deviation.", "N"
    )

    scale: str = OUTPUT("cloglog", one_of(choices.SCALES), "Scale of the predictions.")
    map: bool = OUTPUT(True, SWITCH, "Write each species' GeoTIFF.")
    report: bool = OUTPUT(True, SWITCH, "Write the HTML reports, figures, importance.csv and responses.csv.")
    labels: PathLike | None = OUTPUT(
        None, PATH, "A table of variable, label and unit, which names the variables in figures.", "FILE"
    )
    figure_format: Sequence[str] = OUTPUT(
        ("png", "svg"),
        Kind(parsers.figure_formats, repeatable=True),
        "Save figures as any of png, svg and pdf.  [default: png,svg]",
        "LIST",
    )
    dpi: int = OUTPUT(200, whole(50, 1200), "Resolution of the PNG figures, in dots per inch.", "N")

    x_column: str | None = READING(None, TEXT, "Column of longitudes or eastings.  [default: found by name]", "NAME")
    y_column: str | None = READING(None, TEXT, "Column of latitudes or northings.  [default: found by name]", "NAME")
    species_column: str | None = READING(None, TEXT, "Column of species names.  [default: found by name]", "NAME")
    presence_column: str | None = READING(
        None, TEXT, "Column of presences and absences.  [default: found by name]", "NAME"
    )
    year_column: str | None = READING(None, TEXT, "Column of years or dates.  [default: found by name]", "NAME")
    crs: str | None = READING(None, Kind(parsers.crs), "Coordinate system of the tables, such as EPSG:32633.", "CRS")
    encoding: str | None = READING(
        None, Kind(parsers.encoding), "Encoding of tables that are not UTF-8, UTF-16 or Windows-1252.", "NAME"
    )
    nodata: float | None = READING(
        None, number(), "The value that marks missing data where a file does not declare one.", "VALUE"
    )
    align: str | None = READING(None, TEXT, "Resample the other layers onto this layer's grid.", "LAYER")
    time_step: int | None = READING(None, whole(1), "Of layers with a time axis, use this step, counted from 1.", "N")

    seed: int = RUNNING(0, whole(0), "Seed of every random choice.", "N")

    @property
    def layer_paths(self) -> tuple[Path, ...]:
        return tuple(Path(path) for path in as_list(self.layers))

    @property
    def dated(self) -> bool:
        """Whether each record meets the layers of its own date."""
        return choices.are_dated(self.layer_paths, self.match_dates)

    @property
    def dropped_flags(self) -> tuple[str, ...]:
        dropped = set(self.drop)
        if self.clean is not False:
            dropped.update(choices.ERROR_FLAGS)
        if self.clean:
            dropped.update(choices.DOUBT_FLAGS)
        return tuple(flag for flag in choices.FLAGS if flag in dropped and flag not in self.keep)

    @property
    def merges_names(self) -> bool:
        if self.merge_names is None:
            return self.clean is not False
        return self.merge_names

    @property
    def known_effort(self) -> bool:
        return self.bias_grid is not None or self.bias_column is not None

    @property
    def bias_is_open(self) -> bool:
        """Whether no option speaks for a method, so that the records themselves decide it."""
        return self.bias is None and self.bias_method == "none" and self.occurrences is not None

    @property
    def bias_method(self) -> str:
        if self.bias is not None:
            return self.bias
        if self.target_group is not None or self.group_column is not None:
            return "approx-factor"
        return "factor" if self.known_effort or self.bias_variables else "none"

    @property
    def reference(self) -> str:
        """What presences are scored against."""
        return self.cv_reference or choices.OWN_REFERENCE[self.bias_method]

    @property
    def uses_effort(self) -> bool:
        return "effort" in (choices.OWN_REFERENCE[self.bias_method], self.reference)

    @property
    def estimates_effort(self) -> bool:
        return self.uses_effort and not self.known_effort

    @property
    def uses_target_group(self) -> bool:
        if self.estimates_effort and not self.bias_variables:
            return True
        return "target-group" in (choices.OWN_REFERENCE[self.bias_method], self.reference)

    @property
    def may_borrow(self) -> bool:
        """Whether a species may borrow. Unless --borrow is given, an option that shapes the model speaks against it."""
        if self.borrow is not None:
            return self.borrow
        return all(getattr(self, name) == DEFAULTS[name] for name in choices.NOT_WITH_BORROWING)

    @property
    def selects(self) -> bool:
        return self.select is not None or self.max_correlation is not None or self.max_vif is not None


Settings.__doc__ = f"{inspect.getdoc(Settings)}\n\n{Settings.described(Settings.declared())}"
DEFAULTS = {name: option.default for name, option in Settings.declared().items()}
PATH_OPTIONS = tuple(name for name, option in Settings.declared().items() if option.kind.typed_as is Path)
