"""Scientific names: which species a name belongs to, and the user's own synonyms."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from maxent_sdm import notices
from maxent_sdm.data.names import name_key
from maxent_sdm.errors import InputError
from maxent_sdm.settings.options import PathLike
from maxent_sdm.tables.table import open_table

_UNCERTAIN = re.compile(
    r"×|\?|\S [xX] [^\W\d]|^[xX] [A-Z]|(?i:\bhybrid\b)"  # hybrids and doubts
    r"|(?i:^\S+ (\(\S+\) )?(spp?\d*|spec|indet)\b|(^| )(cfr?|aff|nr)([. ]|$))"
    r"|^(\S+ )?[^\W\d]+\.? ?/ ?[^\W\d]|^\S+ (\S+ )?or \S"  # a choice of two
)
_EPITHET = r"[a-zë][a-zë-]+"
_BINOMIAL = re.compile(rf"(?P<genus>[A-Za-z][a-zë]+) (?:\([A-Za-z][a-z]+\) )?(?P<epithet>{_EPITHET}) (?P<rest>.*)")
_RANKED = re.compile(rf"(?:^| )(?:subsp|ssp|subspecies|var|variety|subvar|f|fo|forma)(?:\. ?| )(?!ex )({_EPITHET})\b")
_PARTICLES = "de|del|della|den|der|di|da|do|dos|du|la|le|van|von|ten|ter|ex|et|auct|hort|sensu"
_AUTHOR = re.compile(rf"[(\['‘\"&]|L$|[A-ZÀ-Ž][^\s\d]|({_PARTICLES})\b|d['’]|[^\W\d]+[.,]")
_YEAR = re.compile(r"\b(1[789]|20)\d\d[a-z]?\b")
_LATIN = re.compile(r"(a|ae|i|is|us|um|ns|es|[aeiy]x|ps|ys|or|os|ense|[ai]le|[fg]er)$")
_LABEL = re.compile(r"\d|\b(agg|aggr|complex|group)\b|^(North|South|East|West)(ern)?$")
_ENGLISH = re.compile(
    r"\b(\w{3,}ed|(north|south|east|west)(ern)?|great(er)?|lesser|little|common|giant|pygmy|dwarf|american|european"
    r"|african|asian|black|white|red|blue|green|yellow|brown|gr[ae]y|golden|sea|tree|wood|water|rock|mountain)\b"
)
_NAMES_SHOWN = 3


def is_uncertain(name: str) -> bool:
    """Whether it names a hybrid, an unidentified or doubtful species, or a choice of two."""
    words = name.replace("_", " ").split()
    return len(words) > 1 and bool(_UNCERTAIN.search(" ".join(words)))


@dataclass(frozen=True)
class _Taxon:
    species: str
    below: str = ""
    """The epithet of a subspecies, variety or form."""

    @property
    def without_authors(self) -> str:
        return f"{self.species} {self.below}".strip()


def _parse(name: str, known: Collection[str] = ()) -> _Taxon | None:
    """None for anything but a Latin binomial. A third word may be any subspecies if the species' key is `known`."""
    text = " ".join(name.replace("_", " ").split())
    match = _BINOMIAL.fullmatch((text.lower() if text.isupper() else text) + " ")
    if not match or is_uncertain(name):
        return None
    species, rest = f"{match['genus'].capitalize()} {match['epithet']}", match["rest"].strip()
    is_label = _LABEL.search(_YEAR.sub("", rest))
    if is_label or _ENGLISH.search(species.lower()) or re.fullmatch(_PARTICLES, match["epithet"]):
        return None
    if ranked := _RANKED.search(rest):
        return _Taxon(species, ranked[1])
    if not rest or _AUTHOR.match(rest):
        return _Taxon(species)
    third = re.split("[ /]", rest)[0]
    is_epithet = (
        _LATIN.search(third) or _LATIN.search(species) or third == match["epithet"] or name_key(species) in known
    )
    return _Taxon(species, third) if is_epithet and re.fullmatch(_EPITHET, third) else None


def species_names(names: Sequence[str]) -> list[str]:
    """Each name without its authors and its ranks below species. Other names stay as they are."""
    known = {name_key(taxon.species) for name in names if (taxon := _parse(name))}
    shortened = [taxon.species if (taxon := _parse(name, known)) else name for name in names]
    return _spelled_alike(names, shortened)


def _spelled_alike(names: Sequence[str], renamed: Sequence[str]) -> list[str]:
    """A name that was really changed decides the spelling of all those that it now equals."""
    pairs = zip(names, renamed, strict=True)
    spelling = {name_key(new): new for old, new in pairs if name_key(old) != name_key(new)}
    return [spelling.get(name_key(new), old) for old, new in zip(names, renamed, strict=True)]


class Synonyms:
    """The table of --synonyms."""

    def __init__(self, path: PathLike, encoding: str | None = None) -> None:
        table = open_table(path, ("name", "accepted"), encoding)
        positions = [table.position(column, "--synonyms") for column in ("name", "accepted")]
        cells = table.read(positions)
        names, accepted = ((labels := cells[at].labels()).spread(labels.names, "").tolist() for at in positions)
        self.label, self._accepted = table.label, dict[str, str]()
        for row, (name, new) in enumerate(zip(names, accepted, strict=True)):
            if name and new and name_key(self._accepted.setdefault(name_key(name), new)) != name_key(new):
                raise InputError(
                    f"{cells[positions[0]].place(row)} has two accepted names, {self._accepted[name_key(name)]} and "
                    f"{new}. Keep one of the two rows."
                )
        self._add_without_authors(names)

    def _add_without_authors(self, names: list[str]) -> None:
        """Unless the same name by different authors means different species."""
        meanings = defaultdict(set)
        for name in names:
            if name_key(name) in self._accepted and (taxon := _parse(name)):
                meanings[name_key(taxon.without_authors)].add(self._accepted[name_key(name)])
        self._unauthored = {key: accepted.pop() for key, accepted in meanings.items() if len(accepted) == 1}

    def accepted(self, name: str) -> str:
        """At the end of any chain of synonyms. Authors are ignored if either the name or the table's lacks them."""
        seen = [name_key(name)]
        new = self._accepted.get(seen[0]) or self._unauthored.get(seen[0])
        if new is None and (taxon := _parse(name)):
            new = self._accepted.get(name_key(taxon.without_authors))
        while new is not None and name_key(new) != seen[-1]:
            if name_key(new) in seen:
                raise InputError(f"{self.label} makes {name} and {new} synonyms of each other. Accept only one.")
            seen.append(name_key(new))
            name, new = new, self._accepted.get(seen[-1])
        return name


def renamed(names: Sequence[str], synonyms: Synonyms | None, merge: bool) -> list[str]:
    """Synonyms apply before merging, so that a subspecies can become a species, and to what merging leaves."""

    def accepted(names: Sequence[str]) -> list[str]:
        return _spelled_alike(names, [synonyms.accepted(name) for name in names]) if synonyms else list(names)

    return species_names(accepted(species_names(accepted(names)))) if merge else accepted(names)


def tell_of_renaming(label: str, names: Sequence[str], new_names: Sequence[str]) -> None:
    if changes := [(old, new) for old, new in zip(names, new_names, strict=True) if old != new]:
        notices.note(
            f"{label}: {notices.counted(len(changes), 'name')} changed, such as '{changes[0][0]}' to "
            f"'{changes[0][1]}'. That leaves {len(set(new_names)):,} species.",
            "merged-names",
        )


def warn_of_unmerged(label: str, names: Sequence[str], chosen: Collection[str]) -> None:
    """Warn if --merge-names would join records, unless --species has `chosen` only others."""
    by_species = defaultdict(list)
    for name, species in zip(names, species_names(names), strict=True):
        by_species[species].append(name)
    keys = set(map(name_key, chosen))
    split = [
        (species, own)
        for species, own in by_species.items()
        if len(own) > 1 and (not keys or keys.intersection(map(name_key, [species, *own])))
    ]
    if split:
        species, own = max(split, key=lambda pair: len(pair[1]))
        more = f" The same goes for {len(split) - 1:,} other species." if len(split) > 1 else ""
        notices.warn(
            f"{label}: {species} has {len(own):,} names ({notices.listed(map(repr, own), _NAMES_SHOWN)}), and each is "
            f"taken as a species of its own.{more} Add --merge-names to join them.",
            "unmerged-names",
        )
