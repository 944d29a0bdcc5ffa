"""What the user is told about layers with a time axis."""

from collections.abc import Iterable, Sequence

from maxent_sdm.errors import InputError
from maxent_sdm.layers.layer import Layer
from maxent_sdm.notices import listed, note, warn

_DATES_LISTED = 12


def dates_of(layers: Iterable[Layer]) -> str:
    return listed(dict.fromkeys(layer.origin.date for layer in layers if layer.origin), _DATES_LISTED)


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


def tell_of_time_steps(layers: Sequence[Layer]) -> None:
    """For the layers of one period: warn of several dates, and name the date where one was chosen."""
    chosen = []
    for path in dict.fromkeys(layer.path for layer in layers if layer.time_steps > 1):
        own = [layer for layer in layers if layer.path == path and layer.time_steps > 1]
        if len({layer.origin.date for layer in own if layer.origin}) == 1:
            chosen.append(own[0])
            continue
        warn(
            f"{path} holds several time steps ({dates_of(own)}), and each is used as a variable of its own. "
            "To use one date, add --time-step N, counted from 1.",
            "time-steps",
        )
    dates = ", ".join(f"{layer.path.name} at {dates_of([layer])}" for layer in chosen)
    if len({dates_of([layer]) for layer in chosen}) > 1:
        warn(f"The layers are read at different dates: {dates}. Check that they belong together.", "different-dates")
    elif chosen:
        note(f"Reading {dates}.", "time-step")
