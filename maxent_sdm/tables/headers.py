"""What a column's name says about its contents."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

Ranks = tuple[tuple[str, ...], ...]
"""Names as `key` writes them. Those of one rank are equally good, and an earlier rank wins."""


def _ranks(*ranks: str) -> Ranks:
    return tuple(tuple(rank.split()) for rank in ranks)


SPECIES = _ranks(
    "species",
    "especie especies espece especes specie",
    "scientificname speciesname sciname latinname binomial binomialname",
    "taxonspeciesname",
    "taxon taxonname acceptedscientificname acceptedname sp spp spname genusspecies "
    "nombrecientifico nomecientifico nomscientifique nomescientifico nomlatin artname wissenschaftlichername "
    "individualtaxoncanonicalname scrubbedspeciesbinomial",
    "speciescode spcode speciesid spid taxa commonname vernacularname",
)
PRESENCE = _ranks(
    "occurrencestatus",
    "presence present presenceabsence presentabsent presabs pa pres occurrence occ detected detection occupied "
    "occupancy presencia presenca prab occurence ispresent speciespresent speciespresence speciesobserved",
    "observationcount individualcount count abundance individuals",
    "nindividuals numberofindividuals organismquantity",
    "status observed seen found pb response",
)
UNCERTAINTY = _ranks(
    "coordinateuncertaintyinmeters coordinateuncertaintyinmetres positionalaccuracy",
    "coordinateuncertainty coordinateuncertaintym uncertainty uncertaintym accuracy accuracym",
    "coorduncertaintym coordinateuncertaintyinmetresparsed publicpositionalaccuracy",
)
PUBLIC_UNCERTAINTY = _ranks("publicpositionalaccuracy")
GENUS = _ranks("genus genero gattung", "genusname")
YEAR = _ranks("year yr ano annee jahr", "yearparsed")
DATE = _ranks(
    "eventdate observedon observationdate",
    "date dateobserved collectiondate surveydate fecha",
    "obsdt earliestdatecollected eventdateparsed startdate dateyear idigbioeventdate",
    "datum",
)
ZONE = _ranks("utmzone zoneutm mgazone", "zone zona huso")

_LONGITUDE_ABROAD = "laengengrad langengrad longitudine долгота 经度 経度"
_AXES = {
    ("x", True): f"lon long lng longitude longitud longtitude lond dcmllng {_LONGITUDE_ABROAD}",
    ("y", True): "lat latitude latitud lattitude latd dcmlltt breitengrad latitudine широта 纬度 緯度",
    ("x", False): "x easting eastings east utme rechtswert coordsx1",
    ("y", False): "y northing northings north utmn hochwert coordsx2",
}
_QUALIFIER = "decimal|dec|dd|dms|degrees?|deg|wgs(?:19)?84|gps|coordinates?|coords?|point|site|geo|utm|dwc|location"
_QUALIFIERS = {False: _QUALIFIER, True: f"{_QUALIFIER}|x|y"}  # as in LONGITUDE_X
_UNIT = "processed|in|m|meters|metres|e|n|epsg\\d+"
_AXIS_NAMES = {
    axis: re.compile(f"(?:{_QUALIFIERS[axis[1]]})*(?:{words.replace(' ', '|')})(?:{_QUALIFIERS[axis[1]]})*")
    for axis, words in _AXES.items()
}
_IDENTIFIER = re.compile(
    r"(site|plot|point|pt|record|rec|row|cell|sample|station|object|gbif|occurrence|obs|survey|loc|location|u|uu|o|f)?"
    r"id\d?|(row|record|site|plot|point|cell|sample|station)(s|names?|number|num|no|nr|index)?|index|idx|no|nr"
    r"|unnamed\d+|field1|ogcfid|origfid|systemindex"
)


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """Equal for names that differ only in case, accents, spacing, punctuation or Darwin Core's prefix."""
    text = unicodedata.normalize("NFKD", name).casefold().removeprefix("dwc:").removeprefix("dwc.")
    return "".join(letter for letter in text if letter.isalnum())


def words(name: str) -> list[str]:
    """In lower case and without accents. "dateCollected" and "DATE_COLLECTED" both have two."""
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", plain)]


@lru_cache(maxsize=4096)
def axis_of(name: str) -> tuple[str, bool] | None:
    """For a coordinate's name: "x" or "y", and whether it is named as longitude or latitude."""
    if len(name) > 60:
        return None
    # Units count only as words of their own, so that "lone" and "max" are not coordinates.
    bare = key(re.sub(f"(?i)(?<=[\\W_])({_UNIT})(?![^\\W_])", "", name.replace("º", "°")))
    return next((axis for axis, pattern in _AXIS_NAMES.items() if pattern.fullmatch(bare)), None)


def is_identifier(name: str) -> bool:
    return not key(name) or bool(
        _IDENTIFIER.fullmatch(key(name)) or re.search(r"^\.\.\.\d+$|(?i:[\W_]id)$|[a-z]I[Dd]$", name)
    )


def is_among(name: str, ranks: Ranks) -> bool:
    return any(key(name) in rank for rank in ranks)


def roles(names: Iterable[str]) -> set[str]:
    """Which of "x", "y" and "species" these names offer."""
    found = set()
    for name in names:
        if len(name) <= 60:
            if axis := axis_of(name):
                found.add(axis[0])
            elif is_among(name, SPECIES):
                found.add("species")
    return found
