"""What variables are called in figures and text: the user's labels and units, or the usual bioclimatic names."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from maxent_sdm.errors import InputError
from maxent_sdm.layers.names import bioclim_number
from maxent_sdm.notices import listed, note
from maxent_sdm.settings.options import PathLike

# They have no units here, because sources differ: temperatures come in °C, tenths of °C or kelvin.
_BIOCLIM = {
    1: "Annual mean temperature",
    2: "Mean diurnal range",
    3: "Isothermality",
    4: "Temperature seasonality",
    5: "Max. temperature of warmest month",
    6: "Min. temperature of coldest month",
    7: "Temperature annual range",
    8: "Mean temperature of wettest quarter",
    9: "Mean temperature of driest quarter",
    10: "Mean temperature of warmest quarter",
    11: "Mean temperature of coldest quarter",
    12: "Annual precipitation",
    13: "Precipitation of wettest month",
    14: "Precipitation of driest month",
    15: "Precipitation seasonality",
    16: "Precipitation of wettest quarter",
    17: "Precipitation of driest quarter",
    18: "Precipitation of warmest quarter",
    19: "Precipitation of coldest quarter",
}


class Label(NamedTuple):
    text: str
    unit: str = ""


@dataclass(frozen=True)
class Labels:
    """A variable that has no label goes by its name."""

    by_name: Mapping[str, Label] = field(default_factory=dict)

    @classmethod
    def of(cls, names: Collection[str], given: Mapping[str, Label] | None = None) -> Self:
        """For these variables. `given` is from `read_labels`."""
        numbers = {name: bioclim_number(name) or 0 for name in names}
        shared = Counter(numbers.values())  # bio1_mean and bio1_sd cannot both be the annual mean temperature
        usual = {name: _BIOCLIM.get(number, "") for name, number in numbers.items() if shared[number] == 1}
        own = {name: (given or {}).get(name, Label("")) for name in names}
        return cls({name: Label(text or usual.get(name) or name, unit) for name, (text, unit) in own.items()})

    def __call__(self, name: str) -> str:
        return self.by_name.get(name, Label(name)).text

    def with_unit(self, name: str) -> str:
        """For an axis."""
        text, unit = self.by_name.get(name, Label(name))
        return f"{text} ({unit})" if unit else text

    def with_name(self, name: str) -> str:
        """For a table, whose reader may need the name for an option or a CSV file."""
        return name if self(name) == name else f"{self(name)} ({name})"

    def listed(self, names: Iterable[str]) -> str:
        """For the middle of a sentence. The user's own capitals are kept."""
        return listed(text.lower() if text in _BIOCLIM.values() else text for text in map(self, names))


def read_labels(path: PathLike | None, names: Collection[str], encoding: str | None = None) -> dict[str, Label]:
    """The labels that the table of --labels gives these variables. Its bio1 also serves for wc2.1_10m_bio_1."""
    if path is None:
        return {}
    from maxent_sdm.tables.table import open_table

    table = open_table(path, ("variable", "label", "unit"), encoding)
    columns = [table.position("variable", "--labels"), table.find("label"), table.find("unit")]
    if columns[1:] == [None, None]:
        raise InputError(f"{table.label} (for --labels) needs a column named label or unit, beside variable.")
    cells = table.read(columns)
    texts = ([""] * len(cells) if each is None else cells[each].texts() for each in columns)
    rows: dict[str | int, Label] = {}
    keys = _keys(names)
    for variable, *label in ([" ".join(cell.split()) for cell in row] for row in zip(*texts, strict=True)):
        if variable and rows.setdefault(keys.get(variable) or _loose(variable), Label(*label)) != Label(*label):
            raise InputError(f"{table.label} gives {variable} two different labels or units. Keep one row for it.")
    found = {name: rows[key] for name, key in keys.items() if key in rows}
    if names and not found:  # sdm check may be given no variables
        raise InputError(
            f"{table.label} (for --labels) names none of the variables, which are {listed(names)}. "
            "Correct its column variable."
        )
    if unlabelled := [name for name in names if name not in found and bioclim_number(name) not in _BIOCLIM]:
        note(f"{table.label} has no row for {listed(unlabelled)}, so figures show the name.", "unlabelled")
    return found


def _loose(name: str) -> str | int:
    return bioclim_number(name) or name.casefold()


def _keys(names: Collection[str]) -> dict[str, str | int]:
    """What a row must match: a variable's bioclimatic number or its name in any case, unless another shares that."""
    loose = {name: _loose(name) for name in names}
    shared = Counter(loose.values())
    return {name: key if shared[key] == 1 else name for name, key in loose.items()}
