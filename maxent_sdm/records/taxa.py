"""Scientific names: which species a name belongs to, and the user's own synonyms."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from maxent_sdm import notices
from maxent_sdm.data.names import name_key
from maxent_sdm.errors import InputError
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.records import RecordTable, Role
from maxent_sdm.settings.options import PathLike
from maxent_sdm.tables.table import open_table

_UNCERTAIN = re.compile(
    r"×|\?|\S [xX] [^\W\d]|^[xX] [A-Z]|(?i:\bhybrid\b)"  # hybrids and doubts
    r"|(?i:^\S+ (\(\S+\) )?(spp?\d*|spec|indet)\b|(^| )(cfr?|aff|nr)([. ]|$))"
    r"|^(\S+ )?[^\W\d]+\.? ?/ ?[^\W\d]|^\S+ (\S+ )?or \S"  # a choice of two
    r"|^\S+ (sect|subsect|subg|subgen|ser|subser|section|subgenus)\b"  # a part of a genus
)
_EPITHET = r"[a-zë][a-zë-]+"
_BINOMIAL = re.compile(rf"(?P<genus>[A-Za-z][a-zë]+) (?:\([A-Za-z][a-z]+\) )?(?P<epithet>{_EPITHET}) (?P<rest>.*)")
_RANKED = re.compile(rf"(?:^| )(?:subsp|ssp|subspecies|var|variety|subvar|f|fo|forma)(?:\. ?| )(?!ex )({_EPITHET})\b")
_PARTICLES = "de|del|della|den|der|di|da|do|dos|du|la|le|van|von|ten|ter|ex|et|auct|hort|sensu"
_AUTHOR = re.compile(rf"[(\['‘\"&]|L$|[A-ZÀ-Ž][^\s\d]|({_PARTICLES})\b|d['’]|[^\W\d]+[.,]")
_YEAR = re.compile(r"\b(1[789]|20)\d\d[a-z]?\b")
_LATIN = re.compile(r"(a|ae|i|is|us|um|ns|es|[aeiy]x|ps|ys|or|os|ense|[ai]le|[fg]er)$")
_LABEL = re.compile(
    r"\d|\b(agg|aggr|complex|group)\b|^(North|South|East|West)(ern)?$|^(?!DC$)[A-Z]{2,3}$"
    r"|(?i:\b(clade|lineage|ecotype|morph|population|native|invasive|introduced|(fe)?male|adult|juvenile|breeding)\b)"
    r"|\b(s\. ?l(at)?\b|sl$|sens(u|\.) ?(lat|ampl)|auct\b|non )"  # a wider sense, or a name that was misapplied
)
"""What marks a group that must stay apart from the species."""
_GENUS = re.compile(r"([A-Z][a-zë]{2,})(?: (?=[(A-ZÀ-Ž]).*[.,)].*)?")
_ENGLISH = re.compile(
    r"\b(\w{3,}ed|(north|south|east|west)(ern)?|great(er)?|lesser|little|common|giant|pygmy|dwarf|american|european"
    r"|african|asian|black|white|red|blue|green|yellow|brown|gr[ae]y|golden|sea|tree|wood|water|rock|mountain"
    r"|pacific|atlantic|arctic|eurasian|asiatic|australian|indian|chinese|japanese|mexican|tiger|harbou?r|of|the)\b"
)
_DOMESTIC = re.compile(
    r"canis \w+ familiaris|felis \w+ catus|bos \w+ (taurus|indicus)|capra \w+ hircus|ovis \w+ aries|mustela \w+ furo"
    r"|equus \w+ (caballus|asinus)|(sus|gallus|anas|anser|cairina|meleagris|columba|oryctolagus) \w+ domestic(a|us)"
)
"""Forms that are named as subspecies. Not every "domesticus" is one: the house mouse and sparrow are wild."""


def is_uncertain(name: str) -> bool:
    """Whether it names a hybrid, an unidentified or doubtful species, or a choice of two."""
    words = name.replace("_", " ").split()
    return len(words) > 1 and bool(_UNCERTAIN.search(" ".join(words)))


def name_no_species(names: Sequence[str]) -> list[bool]:
    """Which names are uncertain, or a bare genus. Beside common names or codes, one word may well be a species."""
    binomials = [taxon.species for name in names if (taxon := _parse(name)) and _LATIN.search(taxon.species)]
    genera = {binomial.split()[0] for binomial in binomials}
    words = [_GENUS.fullmatch(name) for name in names]
    mostly_latin = len(binomials) > (len(names) - sum(map(bool, words))) / 2 and len(binomials) >= len(names) / 2
    return [
        is_uncertain(name) or bool(word and (mostly_latin or word[1] in genera))
        for name, word in zip(names, words, strict=True)
    ]


def is_domestic(name: str) -> bool:
    taxon = _parse(name)
    return "(domestic" in name.lower() or bool(taxon and _DOMESTIC.fullmatch(taxon.without_authors.lower()))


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
    text = " ".join(name.replace("_", " ").replace("(", " (").split())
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


def renamed(names: Sequence[str], synonyms: Synonyms | None, merge: bool, chosen: Sequence[str] = ()) -> list[str]:
    """Synonyms apply before merging, so that a subspecies can become a species, and to what merging leaves.

    A name that --species has `chosen` takes all the names of its taxon, so a chosen subspecies is not merged.
    """

    def accepted(names: Sequence[str]) -> list[str]:
        return _spelled_alike(names, [synonyms.accepted(name) for name in names]) if synonyms else list(names)

    names = accepted(names)
    if not merge:
        return names
    spelling = {name_key(name): name for name in names}
    asked = {_taxon_key(name): spelling.get(name_key(name), name) for name in chosen if _says_more(name)}
    merged = species_names(accepted(species_names(names)))
    if not asked:
        return merged
    pairs = zip(names, merged, strict=True)
    return [asked.get(_taxon_key(name)) or asked.get(name_key(species), species) for name, species in pairs]


def _taxon_key(name: str) -> str:
    return name_key(taxon.without_authors if (taxon := _parse(name)) else name)


def _says_more(name: str) -> bool:
    """Than a binomial: it has an author or a subspecies."""
    return (taxon := _parse(name)) is not None and name_key(taxon.species) != name_key(name)


def with_accepted_names(table: RecordTable, filters: Filters, encoding: str | None) -> RecordTable:
    """The table with its names merged, and its synonyms replaced, as the filters ask."""
    if not filters.merge_names and filters.synonyms is None:
        return table
    synonyms = None if filters.synonyms is None else Synonyms(filters.synonyms, encoding)
    subspecies = [taxon for name in filters.species if (taxon := _parse(name)) and taxon.below and filters.merge_names]
    for taxon in subspecies:
        if name_key(taxon.species) in map(_taxon_key, filters.species):
            raise InputError(
                f"--species names both {taxon.species} and its subspecies {taxon.below}, but a record can count for "
                "only one of them. Fit them in two runs, or add --no-merge-names to take each name as it is."
            )
    given = table.full_names if subspecies else table.species
    names = renamed(given.names, synonyms, filters.merge_names, filters.species)
    if table.role is Role.OCCURRENCES:
        _tell_of_renaming(table.label, given.names, names, synonyms)
    return replace(table, species=given.merged(names), given_names=table.species)


def _tell_of_renaming(label: str, given: Sequence[str], names: Sequence[str], synonyms: Synonyms | None) -> None:
    accepted = renamed(given, synonyms, merge=False)
    if merged := {new for old, new in zip(accepted, names, strict=True) if old != new}:
        into = next(iter(merged)) if len(merged) == 1 else f"{len(merged):,} species"
        count = notices.counted(sum(new in merged for new in names), "name")
        notices.decide(
            f"Took {count} as {into}, without authors or subspecies.", "--no-merge-names undoes this.", "merged-names"
        )
    if synonyms is not None and list(names) == renamed(given, None, merge=bool(merged)):
        notices.note(f"{synonyms.label} renames no species of {label}. Check its columns name and accepted.")
