"""What the user is told about layers with a time axis."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from maxent_sdm.errors import InputError, stop
from maxent_sdm.layers.layer import Layer
from maxent_sdm.notices import listed, note, warn

_DATES_LISTED = 12


def dates_of(layers: Iterable[Layer]) -> str:
    return listed(_dates(layers), _DATES_LISTED)


def check_time_steps(layers: Sequence[Layer], time_step: int | None) -> None:
    """For layers that have no fitted date to fall back on, so that each file of several steps must have this one."""
    require_time_step(layers, time_step)
    for layer in layers:
        if time_step and layer.in_series:
            raise _too_few_steps(layer, time_step)
    tell_of_time_steps(layers)


def require_time_step(layers: Sequence[Layer], time_step: int | None) -> None:
    """--time-step must choose something."""
    longest = max(layers, key=lambda layer: layer.time_steps)
    if time_step is not None and not longest.time_steps:
        raise InputError("--time-step has no effect, since none of the layers has a time axis. Leave it out.")
    if time_step is not None and time_step > longest.time_steps:
        raise _too_few_steps(longest, time_step)


def _too_few_steps(layer: Layer, time_step: int) -> InputError:
    return InputError(
        f"{layer.path} has no time step {time_step}: its last is step {layer.time_steps}. "
        "Give a lower --time-step, counted from 1."
    )


def refuse_dates_as_variables(layers: Sequence[Layer], every: Sequence[Layer]) -> None:
    """`every` holds the layers that were left out too."""
    for own in _series(layers):
        if not _are_months([layer for layer in every if layer.raster == own[0].raster]):
            stop(
                f"{own[0].path} holds several time steps ({dates_of(own)}), which are not separate variables. Choose "
                "one with --time-step N, counted from 1, or add --match-dates to give each record that of its own date."
            )
            return


def warn_of_dates_as_variables(layers: Sequence[Layer]) -> None:
    for own in _series(layers):
        warn(
            f"{own[0].path} holds several time steps ({dates_of(own)}), and each is used as a variable of its own. "
            "To use one date, add --time-step N, counted from 1.",
            "time-steps",
        )


def _by_file(layers: Sequence[Layer]) -> Iterator[list[Layer]]:
    dated = [layer for layer in layers if layer.time_steps > 1]
    for path in dict.fromkeys(layer.path for layer in dated):
        yield [layer for layer in dated if layer.path == path]


def _dates(layers: Iterable[Layer]) -> list[str]:
    return list(dict.fromkeys(layer.origin.date for layer in layers if layer.origin))


def _series(layers: Sequence[Layer]) -> list[list[Layer]]:
    """The layers of each file that gives several dates."""
    return [own for own in _by_file(layers) if len(_dates(own)) > 1]


def _are_months(series: Sequence[Layer]) -> bool:
    """Whether the steps are the twelve months of one year, or of none."""
    dates = _dates(series)
    if len(dates) != 12:
        return False
    if all(days := [re.match(r"(-?\d{4,})-(\d\d)-|(\d{4})(\d\d)\d\d", date) for date in dates]):
        years, months = ({day[at] or day[at + 2] for day in days if day} for at in (1, 2))
        return len(years) == 1 and len(months) == 12
    counts = [re.fullmatch(r"(\d+\.?\d*)( (month|day)s? since .*)?", date) for date in dates]
    if not all(counts):
        return all(date[:1].isalpha() for date in dates)  # their names
    numbers = [float(count[1]) for count in counts if count]
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    if all(step == 1 for step in steps):
        return numbers[0] <= 1 or ("month" in dates[0] and numbers[0] % 12 <= 1)
    return all(28 <= step <= 32 for step in steps)


def tell_of_time_steps(layers: Sequence[Layer]) -> None:
    """For the layers of one period: name the date where one was chosen."""
    chosen = [own[0] for own in _by_file(layers) if len(_dates(own)) == 1]
    dates = ", ".join(f"{layer.path.name} at {dates_of([layer])}" for layer in chosen)
    if len({dates_of([layer]) for layer in chosen}) > 1:
        warn(f"The layers are read at different dates: {dates}. Check that they belong together.", "different-dates")
    elif chosen:
        note(f"Reading {dates}.", "time-step")
