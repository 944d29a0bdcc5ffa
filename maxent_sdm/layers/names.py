"""When a layer or column is a model's variable under another name."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping

from maxent_sdm.errors import InputError, unknown_name
from maxent_sdm.layers.sources import variable_in

_BIOCLIM = re.compile(r"(?<![a-z])(?:bio(?:clim)?)[ _.-]?(?!2[.-]5(?:m|arc))(\d{1,2})(?![\da-z])")
_WORLDCLIM_PREFIX = re.compile(r"^wc2\.\d_[\d.]+[ms]_")


def bioclim_number(name: str) -> int | None:
    """1 for bio1, bio01, BIO_1, wc2.1_30s_bio_1, CHELSA_bio1_1981-2010_V.2.1 and the WorldClim band wc2_1."""
    if not any(map(str.isdigit, name)):
        return None
    # The sources' patterns take a while to compile, and the plain names need none of them.
    name = name.lower()
    found = _BIOCLIM.fullmatch(name) or _BIOCLIM.search(variable_in(name) or "") or _BIOCLIM.search(name)
    return int(found[1]) if found else None


def _composed(name: str) -> str:
    """macOS may store the é of a file's name as e and an accent, where a keyboard types one letter."""
    return unicodedata.normalize("NFC", name)


def plain_name(name: str) -> str:
    """Equal for names that differ only in case, punctuation and leading zeros."""
    words = re.findall(r"[^\W\d_]+|\d+", _WORLDCLIM_PREFIX.sub("", _composed(name).casefold()))
    return " ".join(word.lstrip("0") or "0" for word in words) or name


def _without_period(name: str) -> str:
    """The same for one of a source's variables in any period, climate model and cell size."""
    return plain_name(variable_in(name) or name)


def is_same_variable(name: str, other: str) -> bool:
    number = bioclim_number(name)
    return _without_period(name) == _without_period(other) or (number is not None and number == bioclim_number(other))


def as_spelled(typed: str, names: Collection[str]) -> str:
    """The one of `names` that was typed, however its accents are stored. If there is none, the text as typed."""
    return typed if typed in names else next((name for name in names if _composed(name) == _composed(typed)), typed)


def check_renames(
    rename: Mapping[str, str], available: Collection[str], variables: Collection[str], where: str
) -> None:
    for name, variable in rename.items():
        if as_spelled(name, available) not in available:
            raise unknown_name("layer or column", name, available, f"{where} for --rename")
        if as_spelled(variable, variables) not in variables:
            raise unknown_name("variable", variable, variables, "the model for --rename")


def match_names(
    variables: Collection[str],
    available: Iterable[str],
    rename: Mapping[str, str] | None = None,
    where: str = "",
    may_pair: Callable[[str, str], bool] = lambda variable, name: True,
) -> dict[str, str]:
    """The available name for each variable that has one.

    In order: --rename, the same name, the same but for case and punctuation, the same bioclimatic number, the same
    but for the period. Only --rename overrules `may_pair`.
    """
    free = list(dict.fromkeys(available))
    rename = {as_spelled(name, free): as_spelled(variable, variables) for name, variable in (rename or {}).items()}
    pairs: dict[str, str] = {}
    renamed = [name for name in free if name in rename]
    free = [name for name in free if name not in rename]
    for variable in variables:
        _pair(pairs, variable, [name for name in renamed if rename[name] == variable], where)
    for key in (str, _composed, plain_name, bioclim_number, _without_period):
        waiting = [variable for variable in variables if variable not in pairs]
        keys = {name: key(name) for name in free if name not in pairs.values()}
        wanted = [key(variable) for variable in waiting]
        for variable, its_key in zip(waiting, wanted, strict=True):
            # Two variables such as bio1_mean and bio1_sd cannot be told apart by their number.
            if its_key is not None and wanted.count(its_key) == 1:
                alike = [name for name in keys if keys[name] == its_key and may_pair(variable, name)]
                _pair(pairs, variable, alike, where)
    return pairs


def _pair(pairs: dict[str, str], variable: str, candidates: list[str], where: str) -> None:
    if len(candidates) > 1:
        raise ambiguous_layers(variable, candidates, where)
    if candidates:
        pairs[variable] = candidates[0]


def ambiguous_layers(variable: str, candidates: list[str], where: str) -> InputError:
    return InputError(
        f"{' and '.join(candidates[:4])}{f' in {where}' if where else ''} could each be the variable {variable}. "
        f"Choose one with --rename {candidates[0]}={variable}, or keep each period or scenario in a folder of its own."
    )
