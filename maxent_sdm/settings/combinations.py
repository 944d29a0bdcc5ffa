"""Which options go together. An option that would have no effect is an error."""

from collections.abc import Collection
from dataclasses import replace

from maxent_sdm.errors import InputError
from maxent_sdm.settings.options import flag
from maxent_sdm.settings.settings import DEFAULTS, Settings

_OF_RECORDS = (
    "target_group", "group_column", "bias_grid", "bias_column", "added_share", "thin", "keep_duplicates", "buffer",
    "features", "regularization", "penalty_constant", "tune", "select", "max_correlation", "max_vif", "ensemble",
    "geography", "null_models", "jackknife", "bias_variables", "borrow",
)  # fmt: skip


def idle_options(settings: Settings) -> dict[str, str]:
    """The options that would have no effect under these settings, each with the circumstance."""
    s, idle = settings, {}

    def unless(effective: object, reason: str, *names: str) -> None:
        if not effective:
            idle.update({name: reason for name in names if name not in idle})

    unless(s.occurrences is not None, "without --occurrences, since it concerns the records", *_OF_RECORDS)
    method = f"with --bias {s.bias_method}"
    unless(
        s.uses_effort,
        f"{method}; use --bias factor or debias, or --cv-reference effort",
        "bias_grid",
        "bias_column",
        "bias_variables",
    )
    unless(
        s.uses_target_group,
        f"{method} and another source of effort; leave one of them out"
        if s.uses_effort
        else f"{method}; choose another --bias, or --cv-reference target-group",
        "target_group",
        "group_column",
    )
    unless(s.layers, "without --layers", "align", "time_step", "scale", "map", "continuous", "match_dates")
    unless(s.years or s.dated, "without --years or dated layers", "year_column")
    unless(s.dated, "without --match-dates, or {year} or {month} in --layers", "periods")
    unless(not s.match_dates, "with --match-dates, which uses every step", "time_step")
    unless(s.map, "with --no-map", "scale")
    unless(s.report, "with --no-report", "labels", "figure_format", "dpi")
    unless("png" in s.figure_format, "without png in --figure-format", "dpi")
    unless(
        s.background is None,
        "with --background, whose points are all used as they are",
        "background_size",
        "area_weights",
    )
    unless(not s.ensemble, "with --ensemble, which is a fixed recipe", "features", "penalty_constant", "tune")
    other_model = s.ensemble or s.tune or s.features != "auto" or s.penalty_constant is not None
    unless(
        not other_model, "with --features, --penalty-constant, --tune or --ensemble, which choose the model", "borrow"
    )
    unless(not s.tune, "with --tune, which chooses the penalty", "regularization", "penalty_constant")
    unless(s.tune and not s.ensemble, "without --tune", "tune_features", "tune_regularization", "tune_by")
    unless(not (s.tune and s.tune_features), "with --tune-features, which names the candidates", "features")
    unless(s.penalty_constant is None, "with --penalty-constant, which replaces Maxent's penalties", "regularization")
    unless(s.selects, "without --select, --max-correlation or --max-vif", "select_protocol")
    unless(s.cv != "none", "with --cv none", "null_models")
    unless(s.cv != "none" or s.tune or s.select == "auto", "with --cv none", "folds", "block_size", "fold_column")
    unless(s.fold_column is None, "with --fold-column, which gives the folds", "folds", "block_size")
    unless(s.cv not in ("random", "temporal"), f"with --cv {s.cv}", "block_size")
    return idle


def without_records(settings: Settings) -> Settings:
    """What applies to a species whose survey is fitted alone."""
    return replace(settings, bias="none", cv_reference=None, **{name: DEFAULTS[name] for name in _OF_RECORDS})


def changed_options(settings: Settings) -> set[str]:
    return {name for name, default in DEFAULTS.items() if getattr(settings, name) != default}


def checked(settings: Settings, given: Collection[str], *, needs_sites: bool = True) -> Settings:
    """The settings, with idle options at their defaults. An idle option among `given` is an error."""
    if settings.occurrences is None:
        _check_survey_alone(settings)
    if settings.scale == "probability" and settings.survey is None:
        raise InputError("--scale probability needs --survey: records alone cannot say how common a species is.")
    if needs_sites and not settings.layers and settings.background is None:
        own = " A survey that carries them can be its own --background." * (settings.occurrences is None)
        raise InputError(
            f"Give --layers (a folder of rasters) or --background (a table that carries the variables).{own}"
        )
    if settings.cv == "temporal" and not settings.dated:
        raise InputError("--cv temporal needs dated layers. Put {year} or {month} in --layers, or add --match-dates.")
    efforts = [flag(name) for name in ("bias_grid", "bias_column", "bias_variables") if getattr(settings, name)]
    if settings.bias_variables and settings.target_group and settings.cv_reference != "target-group":
        efforts.append(flag("target_group"))
    if len(efforts) > 1:
        raise InputError(f"{efforts[0]} and {efforts[1]} both give the sampling effort. Keep one of them.")
    if settings.bias_column is not None and settings.background is None:
        raise InputError("--bias-column needs a --background table with that column. With rasters, use --bias-grid.")
    for first, second in (("keep", "drop"), ("continuous", "categorical"), ("bias_variables", "exclude")):
        if both := [name for name in getattr(settings, first) if name in getattr(settings, second)]:
            raise InputError(f"{flag(first)} and {flag(second)} both name {both[0]}. Leave it out of one of them.")
    if settings.features == "indicator" and not settings.categorical and not settings.layers:
        raise InputError("--features indicator applies only to classes. Name them with --categorical, or add features.")
    idle = idle_options(settings)
    for name, reason in idle.items():
        # Switching off what is off anyway asks for nothing that it does not get.
        if name in given and getattr(settings, name) is not False:
            raise InputError(f"{flag(name)} has no effect {reason}.")
    return replace(settings, **{name: DEFAULTS[name] for name in idle})


def _check_survey_alone(settings: Settings) -> None:
    if settings.survey is None:
        raise InputError("Give --occurrences, the table of presence records, or a presence-absence --survey, or both.")
    if settings.bias_method != "none" or settings.reference != "uniform":
        raise InputError("A --survey alone needs no bias correction. Leave those options out, or add --occurrences.")
