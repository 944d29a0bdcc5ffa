"""What a record's source says against it, in the columns of GBIF, Darwin Core, iNaturalist, eBird and their like."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from maxent_sdm.arrays import Mask
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.records import Records
from maxent_sdm.tables import headers
from maxent_sdm.tables.table import Table

_COLUMNS = {
    "basis of record": "basisofrecord basisofrecordprocessed datadwcbasisofrecord basis recordtype basisofrec bssofrc",
    "fossil": "isfossil fossil",
    "establishment means": "establishmentmeans establishmentmeansprocessed establishm estblsm",
    "degree of establishment": "degreeofestablishment degreeofes",
    "captive": "captivecultivated wascaptive captive iscaptive cultivated iscultivated iscultivatedobservation "
    "occcultivatedescapee cultivatedescapee captivecu",
    "exotic code": "exoticcode exoticcategory",
    "quality grade": "qualitygrade qualitygr",
    "approved": "approved obsvalid",
    "verification": "identificationverificationstatus verificationstatus",
    "rank": "taxonrank taxonrankprocessed taxonrankmatched rank taxnrnk",
    "qualifier": "identificationqualifier",
    "category": "category",
}
"""Each purpose's column names, as `headers.key` writes them, the best first. Some are as a shapefile cuts them."""

_YES, _NO = r"^(true|t|yes|y|1|1 0)$", r"^(false|f|no|n|0|0 0)$"
_KEPT_BY_PEOPLE = r"(?<!not )(?<!non )\b(captiv|cultivat|cultivad|managed|escape|planted|zoo\b|d00[23]\b)"
_ABOVE_SPECIES = (
    r"^(super|sub|infra|parv|epi)? ?(domain|kingdom|phylum|division|class|order|family|tribe|genus|section|series)$"
    r"|^(genus ?)?hybrid$|^(species )?(complex|aggregate|group)$|^(supra|infra) ?generic"
)


@dataclass(frozen=True)
class Marks:
    """The cells that raise one flag."""

    patterns: Mapping[str, str]
    """By the column's purpose. They are sought in a cell's words, in lower case and without punctuation."""

    def columns(self, table: Table, filters: Filters) -> dict[str, int | None]:
        return {purpose: first_named(table, _COLUMNS[purpose]) for purpose in self.patterns}

    def rows(self, records: Records) -> Mask | None:
        """A column that holds a variable, such as "cultivated" land, says nothing against a record."""
        marked, variables = [], set(map(headers.key, records.environment.names))
        for purpose, pattern in self.patterns.items():
            column, labels = records.table.column(purpose), records.table.labels(purpose)
            if column is not None and labels is not None and headers.key(column.name) not in variables:
                words = (" ".join(re.findall(r"[^\W_]+|\?", name.lower())) for name in labels.names)
                marked.append(labels.spread((bool(re.search(pattern, each)) for each in words), False))
        return np.logical_or.reduce(marked) if marked else None


def first_named(table: Table, names: str) -> int | None:
    """Two such columns are no error, since the user did not ask for either."""
    return next(iter(table.equally_good(tuple((name,) for name in names.split()))), None)


FOSSIL = Marks({"basis of record": r"(?<!not )(?<!non )\b(sub)?fossil", "fossil": _YES})
CAPTIVE = Marks(
    {
        "basis of record": r"\bliving ?specimen|^living$",
        "establishment means": _KEPT_BY_PEOPLE,
        "degree of establishment": _KEPT_BY_PEOPLE,
        "captive": f"{_YES}|{_KEPT_BY_PEOPLE}",
        "exotic code": r"^(x|escapee)$",  # eBird's N and P are naturalised and provisional populations
    }
)
UNVERIFIED = Marks(
    {
        "quality grade": r"^(casual|needs id)$",
        "approved": _NO,
        "verification": r"^0$|\b(un|not |non )(verified|confirmed|validated|accepted|approved|reviewed)"
        r"|\b(rejected|incorrect|invalid|doubtful|dubious|casual|needs id|pending)\b"
        r"|\b(unverifiable|uncertain|douteux|invalide|not be conclusive)\b"
        r"|(requires|needs|awaiting|under) (verification|validation)|(verification|validation) (requ|needed)",
    }
)
NOT_A_SPECIES = Marks(
    {
        "rank": _ABOVE_SPECIES,
        "qualifier": r"\?|\b(cf|cfr|aff|nr|near|sp|spp|indet)\b(?! (nov|var|subsp|ssp)\b)",
        "category": r"^(spuh|slash|hybrid)$",
    }
)
