"""What the columns of each source of records mean. Another source is one more entry of `SOURCES`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from maxent_sdm.tables.table import Table

FOSSIL, CAPTIVE, UNVERIFIED = "fossil", "captive", "unverified"
NOT_A_SPECIES, REJECTED, OBSCURED = "not-a-species", "rejected", "obscured"
OUTSIDE_RANGE = "outside-range"
"""No flag: the record is fitted, but the Red List would not count it in the species' range."""
REINSTATED = "reinstated"
"""No flag: it overrules REJECTED."""


@dataclass(frozen=True)
class Field:
    """A column that says something about a record."""

    names: str
    """As `headers.key` writes them, the best first."""
    marks: Mapping[str, str] = field(default_factory=dict)
    """For each mark, a pattern that is sought in a cell's words, in lower case and without punctuation."""
    metres: float = 0
    """For a column that says how far off the place may be, the length of its unit."""
    power: float = 1
    """Its numbers are first raised to this, which is a half for an area."""
    typical_metres: Mapping[str, float] = field(default_factory=dict)
    """For a column of classes of places, by a cell's `headers.key`: how far off such a place usually is."""
    is_last_resort: bool = False
    """Whether its distance counts only in the rows where no earlier field has given one."""


@dataclass(frozen=True)
class Source:
    name: str
    fields: Mapping[str, Field]
    """By purpose, which no two sources share."""
    known_by: tuple[str, ...] = ()
    """Where its names are everyday words, a table must have a column of each of these groups of names."""


_YES, _NO = r"^(true|t|yes|y|1|1 0)$", r"^(false|f|no|n|0|0 0)$"
_UNDENIED = r"(?<!not )(?<!non )\b"
_FOSSIL_WORD = rf"{_UNDENIED}(sub)?fossil"
_KEPT_BY_PEOPLE = rf"{_UNDENIED}(captiv|cultivat|cultivad|managed|escape|planted|domestic|zoo\b|d00[23]\b)"
_NOT_NATIVE = (
    rf"\bnon ?(native|indigenous)|\be00[35]\b|(?<!re ){_UNDENIED}"
    r"(introduced(?! ?assisted)|vagrant|casual|alien|exotic|naturali[sz]ed|invasive)"
)
_ABOVE_SPECIES = (
    r"^(super|sub|infra|parv|epi)? ?(domain|kingdom|phylum|division|class|order|family|tribe|genus|section|series)$"
    r"|^(genus ?)?hybrid$|^(species )?(complex|aggregate|group)$|^(supra|infra) ?generic"
)
_FOUND_WRONG = r"\b(rejected|incorrect|invalide?|erroneous|not accepted)\b"
_NOT_CHECKED = (
    r"^0$|\b(un|not |non )(verified|confirmed|validated|approved|reviewed)|\bunaccepted"
    r"|\b(doubtful|dubious|casual|needs id|pending|unverifiable|uncertain|douteux|not be conclusive)\b"
    r"|(requires|needs|awaiting|under) (verification|validation)|(verification|validation) (requ|needed)"
)
_BY_LITTLE = r"(?<!\d )\b(\d{1,3} ?m|1 ?000 ?m|1 ?km|0 \d+ ?km|0 0+1)\b"  # 28,000 m has become "28 000 m"
_PLACE_HIDDEN = (
    rf"^(?!.*{_BY_LITTLE})(?=.*(coordinat|locat|localit|geo|position|latitude|degree|km\b))"
    rf".*{_UNDENIED}(uncertainty increased|obscured|generali[sz]ed|fuzz|blurred|rounded|randomi[sz]ed)"
)
_PREHISTORIC = (
    r"\b(pleisto|plio|mio|oligo|eo|pala?eo)cene|\b(neo|pala?eo)gene|\b(tertiary|cretaceous|jurassic|triassic|permian"
    r"|carboniferous|pennsylvanian|mississippian|devonian|silurian|ordovician|cambrian)"
)
_OUTLIER_COLUMNS = "manuallymarkedoutlier algorithmmarkedoutlier importmarkedoutlier"
_ARGOS_METRES = {"3": 250, "2": 500, "1": 1500, "0": 4000, "a": 6000, "b": 10_000}
"""Argos gives limits for 3, 2 and 1. The others are round figures for the errors of tags on wild animals."""

SOURCES = (
    Source(
        "Darwin Core, as in GBIF, OBIS, ALA, iDigBio and VertNet",
        {
            "basis of record": Field(
                "basisofrecord basisofrecordprocessed datadwcbasisofrecord basis",
                {FOSSIL: _FOSSIL_WORD, CAPTIVE: r"\bliving ?specimen|^living$"},
            ),
            "geological period": Field("earliestperiodorlowestsystem", {FOSSIL: _PREHISTORIC}),
            "geological epoch": Field("earliestepochorlowestseries", {FOSSIL: _PREHISTORIC}),
            "cultivar": Field("cultivarepithet", {CAPTIVE: r"[^\W\d]"}),
            "establishment means": Field(
                "establishmentmeans establishmentmeansprocessed", {CAPTIVE: _KEPT_BY_PEOPLE, OUTSIDE_RANGE: _NOT_NATIVE}
            ),
            "degree of establishment": Field(
                "degreeofestablishment",
                {
                    CAPTIVE: rf"{_KEPT_BY_PEOPLE}|\b(released|failing|casual|d00[456])\b",
                    OUTSIDE_RANGE: r"^(reproducing|established|coloni[sz]ing)|invasive|\bd0(0[789]|1[01])\b",
                },
            ),
            "verification": Field(
                "identificationverificationstatus verificationstatus",
                {UNVERIFIED: _NOT_CHECKED, REJECTED: _FOUND_WRONG},
            ),
            "verification of the place": Field("georeferenceverificationstatus", {REJECTED: _FOUND_WRONG}),
            # GBIF has mended or blanked what its other issues report, or sdm tests for it.
            "GBIF's issues": Field(
                "issue",
                {NOT_A_SPECIES: "taxon match aggregate", UNVERIFIED: "with occurrence status|status unparsable"},
            ),
            "rank": Field("taxonrank taxonrankprocessed taxonrankmatched rank", {NOT_A_SPECIES: _ABOVE_SPECIES}),
            "qualifier": Field(
                "identificationqualifier",
                {NOT_A_SPECIES: r"\?|\b(cf|cfr|aff|nr|near|sp|spp|indet)\b(?! (nov|var|subsp|ssp)\b)"},
            ),
            "subspecies": Field("infraspecificepithet"),
            "withheld": Field("informationwithheld", {OBSCURED: _PLACE_HIDDEN}),
            "generalised": Field("datageneralizations datageneralisations", {OBSCURED: _PLACE_HIDDEN}),
            "country code": Field(
                "countrycode idigbioisocountrycode isocountrycode iso2 iso3 isoa2 isoa3 countryiso iso"
            ),
            "country": Field("country placecountryname countryname countryparsed countryprocessed pais pays"),
            "datum": Field("geodeticdatum horizontaldatum geodatum spatialref datum"),
            "step in degrees": Field("coordinateprecision"),
            "absence": Field("absence"),
            "optional count": Field("individualcount organismquantity"),
        },
    ),
    Source(
        "iNaturalist",
        {
            "captive": Field(
                "captivecultivated wascaptive captive iscaptive cultivated iscultivated iscultivatedobservation "
                "occcultivatedescapee cultivatedescapee",
                {CAPTIVE: f"{_YES}|{_KEPT_BY_PEOPLE}"},
            ),
            "quality grade": Field("qualitygrade", {UNVERIFIED: r"^(casual|needs id)$"}),
            "obscured": Field("coordinatesobscured obscured", {OBSCURED: _YES}),
            "geoprivacy": Field("geoprivacy", {OBSCURED: "^obscured"}),
            "taxon geoprivacy": Field("taxongeoprivacy", {OBSCURED: "^obscured"}),
            "private x": Field("privatelongitude"),
            "private y": Field("privatelatitude"),
        },
    ),
    Source("iNaturalist's open data", {"taxon number": Field("taxonid")}, known_by=("observationuuid",)),
    Source(
        "eBird",
        {
            "exotic code": Field(
                "exoticcode exoticcategory",
                {CAPTIVE: r"^(x|escapee)$", OUTSIDE_RANGE: r"^(n|p|naturali[sz]ed|provisional)$"},
            ),
            "approved": Field("approved obsvalid", {UNVERIFIED: _NO}),
            "category": Field("category", {NOT_A_SPECIES: r"^(spuh|slash|hybrid)$", CAPTIVE: r"^domestic$"}),
            "distance travelled": Field("effortdistancekm", metres=1000),
            "area searched": Field("effortareaha", metres=56.4, power=0.5),  # the radius of a hectare
            "count or X": Field("observationcount"),
        },
    ),
    Source(
        "eBird's checklists",
        # One for a whole state, county, town or postcode is put at its middle.
        {"locality type": Field("localitytype", typical_metres={"s": 150_000, "c": 20_000, "t": 5000, "pc": 5000})},
        known_by=("samplingeventidentifier checklistid localityid observationdate",),
    ),
    Source(
        "The Red List",
        {
            # 3 is possibly extant, 4 possibly extinct, 5 extinct, and 6 uncertain.
            "Red List presence": Field(
                "presence",
                {REJECTED: r"^[45]( 0)?$|extinct", UNVERIFIED: r"^[36]( 0)?$", OUTSIDE_RANGE: r"^[36]( 0)?$"},
            ),
            # 3 is introduced, 4 vagrant, and 5 uncertain. Reintroduced and assisted populations count.
            "Red List origin": Field("origin", {OUTSIDE_RANGE: rf"^[345]( 0)?$|{_NOT_NATIVE}"}),
            "Red List season": Field("seasonal seasonality", {OUTSIDE_RANGE: r"^4( 0)?$|passage"}),
            "Red List generalisation": Field("generalisd generalised", {OBSCURED: _YES}),
            "source's year": Field("eventyear"),  # a column named year is that of the map
        },
        known_by=("presence", "origin", "seasonal legend idno compiler sciname binomial declong"),
    ),
    Source(
        "Movebank",
        {
            "visible": Field("visible", {REJECTED: _NO}),
            "marked by hand": Field("manuallymarkedoutlier", {REJECTED: _YES}),
            "marked by a filter": Field("algorithmmarkedoutlier", {REJECTED: _YES}),
            "marked on import": Field("importmarkedoutlier", {REJECTED: _YES}),
            "marked as valid": Field("manuallymarkedvalid", {REINSTATED: _YES}),
            "animal": Field("individuallocalidentifier"),  # blank while the tag was on no animal
            "manipulation": Field("manipulationtype", {CAPTIVE: r"^(confined|domesticated)$"}),
            "kind of fix": Field("gpsfixtype gnssfixtype", {REJECTED: r"^[01]( 0)?$"}),
            "tag's kind of fix": Field("gpsfixtyperaw gnssfixtyperaw", {REJECTED: r"\bno ?fix"}),
            "checksum": Field("lotekcrcstatus lotcrcstatus", {REJECTED: "^e$"}),
            "location error": Field("locationerrornumerical eobshorizontalaccuracyestimate", metres=1),
            "error radius": Field("argoserrorradius sigfoxcomputedlocationradius", metres=1),
            "Argos class": Field("argoslc", {REJECTED: "^z$"}, typical_metres=_ARGOS_METRES, is_last_resort=True),
            "sensor": Field("sensortype", typical_metres={"solargeolocator": 150_000}, is_last_resort=True),
        },
        known_by=(f"locationlong individuallocalidentifier taglocalidentifier sensortype {_OUTLIER_COLUMNS}",),
    ),
    Source(
        "Movebank's tags",
        {"source's date": Field("timestamp")},  # other columns date the capture, or the transmission
        known_by=("individuallocalidentifier taglocalidentifier",),
    ),
    Source(
        "Museums' and labs' own tables",
        {
            "record type": Field("recordtype", {FOSSIL: _FOSSIL_WORD, CAPTIVE: r"\bliving ?specimen"}),
            "fossil": Field("isfossil fossil", {FOSSIL: _YES}),
            "native status": Field("nativestatus origin", {OUTSIDE_RANGE: _NOT_NATIVE}),
        },
    ),
)

FIELDS = {purpose: meaning for source in SOURCES for purpose, meaning in source.fields.items()}


def find_columns(table: Table, *purposes: str) -> dict[str, int | None]:
    """The table's columns for these purposes. Two for one purpose are no error, since the user asked for neither."""
    found = {}
    for source in SOURCES:
        if all(_first_named(table, names) is not None for names in source.known_by):
            for purpose in source.fields.keys() & set(purposes):
                found[purpose] = _first_named(table, FIELDS[purpose].names)
    return {purpose: found.get(purpose) for purpose in purposes}


def _first_named(table: Table, names: str) -> int | None:
    return next(iter(table.equally_good(tuple((name,) for name in names.split()))), None)
