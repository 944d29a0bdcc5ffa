"""Maxent's -t, -N and -E, which flip every name that starts with their value."""

from collections.abc import Collection

from maxent_sdm.java.flags import Flags
from maxent_sdm.java.swd import safe_name
from maxent_sdm.notices import note, warn


def flipped(names: Collection[str], flag: str, flags: Flags) -> set[str]:
    """The names that the flag's values match an odd number of times. The empty value matches all."""
    result: set[str] = set()
    for given in getattr(flags, flag):
        value = safe_name(given) if flag == "togglespeciesselected" else given
        matched = {
            name for name in names if name == value or (name.startswith(value) and (flags.prefixes or not value))
        }
        if not matched:
            warn(f"{flag}={given} has no effect: it matches none of {', '.join(sorted(names)[:25])}.")
        elif value in matched and len(matched) > 1:
            others = ", ".join(sorted(matched - {value})[:25])
            note(f"{flag}={given} also applies to {others}, as in Java Maxent. Add noprefixes for exact names.")
        result ^= matched
    return result
