"""What is known of the public sources of layers and polygons. A new source, or a new way to name files, is one entry.

Patterns match from the start of a name, in any case. Their named groups say what the name holds.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Source:
    name: str
    signs: str
    """Matches the names of its files."""
    variables: tuple[str, ...] = ()
    """With the group `bio` (a number), or `kind` and `month`, or `variable`. The first that matches holds."""
    scenarios: tuple[str, ...] = ()
    """With `pathway` and `period`, or `rcp` and `decade`, or `past`, or `century`; and any climate `model`."""
    folders: str = ""
    """As one of `scenarios`, where only the folder's name tells the source and the period."""
    built_on: str = ""
    """The source whose present climate it shares."""
    rain_is_total: bool = True
    """Whether bio12 is a sum over the year, and so at least bio13."""

    @property
    def present(self) -> str:
        """The source of the present climate that its other periods are to be set against."""
        return self.built_on or self.name


_MODEL, _PATHWAY, _PERIOD = r"(?P<model>[a-z][a-z\d-]*)", r"(?P<pathway>ssp\d{3}|rcp\d\d)", r"(?P<period>\d{4}.\d{4})"
_BIO, _MONTH = r"(?P<bio>\d{1,2})(?![\da-z])", r"(?P<month>0?[1-9]|1[0-2])(?![\da-z])"
_KIND = r"(?P<kind>tasmin|tasmax|tas|tmin|tmax|tmean|tavg|temp|prec|pr)"
_TWO_LETTERS = r"[a-z]{2}(?:lgm|mid|26|45|60|85)"  # WorldClim 1: cc85bi5012 is bio12 in 2050, by CCSM4 under RCP 8.5

SOURCES = (
    Source(
        "WorldClim",
        signs=rf"(?:[a-z]{{3}}_|tile_\d+_)?wc2[._]|{_TWO_LETTERS}(?:bi|pr|tn|tx)\d+$|lig_30s_",
        variables=(
            rf"[a-z]{{2}}(?:(?:26|45|60|85)bi[57]0|(?:lgm|mid)bi){_BIO}$",
            rf"[a-z]{{2}}(?:26|45|60|85)(?P<kind>pr|tn|tx)[57]0{_MONTH}$",
            rf"[a-z]{{2}}(?:lgm|mid)(?P<kind>pr|tn|tx){_MONTH}$",
            rf"wc2_{_BIO}$",  # a band
            rf".*(?<![a-z])bioc_.*\d{{4}}[-.]\d{{4}}_{_BIO}$",
            rf".*(?<![a-z])bio_(?:2[._-]5m|5m|10m|30s)_(?=[01]?\d(?!\d)){_BIO}",  # version 2.0: the cell size is first
            rf"(?:wc2\.\d_[\d.]+[ms]_|lig_30s_)?{_KIND}[ _.-]?{_MONTH}$",
        ),
        scenarios=(
            rf"wc2\.\d_[\d.]+[ms]_[a-z]+_{_MODEL}_{_PATHWAY}_{_PERIOD}(_|$)",
            r"(?P<model>[a-z]{2})(?P<rcp>26|45|60|85)(?:bi|pr|tn|tx)(?P<decade>[57]0)\d{1,2}$",
            r"(?P<model>[a-z]{2})(?P<past>lgm|mid)(?:bi|pr|tn|tx)\d{1,2}$",
            r"(?P<past>lig)_30s_",
        ),
    ),
    Source(
        "CHELSA",
        signs="chelsa_",
        variables=(
            rf"chelsa_bio10_{_BIO}",  # in version 1, bio10 is the product and the variable follows
            rf"chelsa_bio_mon_.*\.nc_{_BIO}_\d{{4}}-\d{{4}}",
            rf"chelsa_{_KIND}_mon_.*\.nc_{_MONTH}_\d{{4}}-\d{{4}}",
            rf"chelsa_(?:.*_)?{_KIND}(?:10)?_{_MONTH}",
            r"chelsa_trace21k_(?P<variable>.+)_[-.]?\d+_v",
            r"chelsa_(?:.*_ssp\d{3}_)?(?P<variable>[a-z].*?)_\d{4}[-_.]\d{4}",
        ),
        scenarios=(
            rf"chelsa_\w+?_{_PERIOD}_{_MODEL}_{_PATHWAY}(_|$)",
            rf"chelsa_[a-z]+_mon_{_MODEL}_{_PATHWAY}_r\d.*_{_PERIOD}(_|$)",  # version 1
            rf"chelsa_{_MODEL}_(?:r\d\w+_w5e5_)?{_PATHWAY}_\w+?_{_PERIOD}(_|$)",
            rf"chelsa_(?P<past>lgm|pmip)_(?:{_MODEL}_)?(?:bio|prec|t)",
            r"chelsa_(?P<model>trace21k)_.+_(?P<century>-?\d+)_v",
        ),
    ),
    Source(
        "PaleoClim",
        signs="paleoclim",
        folders=r"(?:chelsa_)?(?P<past>lh|mh|eh|yds|ba|hs1|lgm|lig|mis19|mpwp|m2)_v\d",
        built_on="CHELSA",
    ),
    Source(
        "ENVIREM",
        signs=r"(?:current|holo|lgm)_.*\darc(?:min|sec)_",
        variables=(r".*?(?:current|holo|lgm)_.*\darc(?:min|sec)_(?P<variable>.+)",),
        scenarios=(r"(?P<past>holo|lgm)_(?P<model>.+)_[\d-]+arc(?:min|sec)_",),
        built_on="WorldClim",
    ),
    Source("MERRAclim", signs=r"x?(?:2[._]5|5|10)m_(?:mean|min|max)_[089]0s_bio", rain_is_total=False),
    Source("Bio-ORACLE", signs=r"\w+_(?:baseline|ssp\d{3})_\d{4}_\d{4}_(?P<level>depth(?:surf|mean|min|max))"),
)

_OWN_FOLDERS = (
    rf"{_MODEL}_{_PATHWAY}_{_PERIOD}$",
    rf"(?:{_MODEL}_)?(?P<past>lgm|lig|mid.?holocene|last.?glacial.?maximum|last.?interglacial)$",
)
_PAST = {  # the period, its year, and what the sources call it
    "late-holocene": (-300, "lh"),
    "mid-holocene": (-4_000, "mh mid holo midholocene"),
    "early-holocene": (-8_000, "eh"),
    "younger-dryas": (-10_300, "yds"),
    "bolling-allerod": (-11_800, "ba"),
    "heinrich-stadial-1": (-13_900, "hs1"),
    "lgm": (-19_000, "lgm pmip lastglacialmaximum"),
    "lig": (-128_000, "lig lastinterglacial"),
    "mis19": (-785_000, "mis19"),
    "mid-pliocene": (-3_205_000, "mpwp"),
    "m2": (-3_300_000, "m2"),
}
_KINDS = {"tmin": "tasmin tn", "tmax": "tasmax tx", "tavg": "tas tmean temp", "prec": "pr"}
_NUMBERED_BANDS = {"bioc": ("bio", 19), "tmin": ("tmin", 12), "tmax": ("tmax", 12), "prec": ("prec", 12)}

PROTECTED_PLANET_IDS = ("WDPAID", "WDPA_PID", "SITE_PID")
"""A file of polygons with one of these columns is from Protected Planet."""
REPORTED_KM2 = "REP_AREA"
"""A site that has only a point counts as a circle of this area."""
NOT_PROTECTED = {"STATUS": ("proposed", "not reported"), "DESIG_ENG": ("unesco-mab biosphere reserve",)}
"""By column, the sites that Protected Planet leaves out of its own figures."""


class Period(NamedTuple):
    """The other time that a file's name shows."""

    group: str
    """Such as ssp585_2081-2100, lgm, mid-holocene or lig."""
    climate_model: str
    """Empty if the name does not say."""
    year: float
    """The middle of the period. Years before the common era are negative."""
    is_past: bool = False


def source_of(path: Path) -> Source | None:
    """By the name of the file, or else of its folder."""
    by_name = (source for source in SOURCES if _match(source.signs, path.stem))
    by_folder = (source for source in SOURCES if _in_folders(source.folders, path))
    return next(by_name, None) or next(by_folder, None)


def period_of(path: Path) -> Period | None:
    """The future or past that a raster holds, by its own name or that of its folder."""
    stem = path.name.removesuffix(".gz").rpartition(".")[0]
    matches = [_match(pattern, stem) for source in SOURCES for pattern in source.scenarios]
    matches += [_in_folders(source.folders, path) for source in SOURCES]
    matches += [_match(pattern, path.parent.name) for pattern in _OWN_FOLDERS]
    found = next(filter(None, matches), None)
    return _period(found.groupdict("")) if found else None


def _period(parts: dict[str, str]) -> Period:
    model = parts.get("model", "")
    if "past" in parts:
        word = re.sub(r"[\W_]", "", parts["past"].lower())
        name = next(name for name, (_, words) in _PAST.items() if word in words.split())
        return Period(name, model, _PAST[name][0], is_past=True)
    if "century" in parts:
        year = 100 * int(parts["century"])
        return Period(f"{-year}BCE" if year < 0 else f"{year}CE", model, year, is_past=year < 2000)
    if "rcp" in parts:
        return Period(f"rcp{parts['rcp']}_20{parts['decade']}", model, 2000 + int(parts["decade"]))
    first, last = parts["period"][:4], parts["period"][5:]
    return Period(f"{parts['pathway'].lower()}_{first}-{last}", model, (int(first) + int(last)) / 2)


def variable_in(name: str) -> str | None:
    """What a source's name for a layer stands for, whatever the period: such as bio12, tmin7 (July's) or gdd5."""
    matches = (_match(pattern, name) for source in SOURCES for pattern in source.variables)
    if (found := next(filter(None, matches), None)) is None:
        return None
    if "bio" in found.groupdict():
        return f"bio{int(found['bio'])}"
    if "month" not in found.groupdict():
        return found["variable"].lower()
    kind = found["kind"].lower()
    usual = next((usual for usual, others in _KINDS.items() if kind in others.split()), kind)
    return f"{usual}{int(found['month'])}"


def variable_of_band(path: Path, description: str, band: int, bands: int) -> str:
    """What a band of one of WorldClim's futures holds, where only a number says so. Otherwise it is empty."""
    found = _match(r"wc2\.\d_[\d.]+[ms]_(bioc|tmin|tmax|prec)_.*ssp\d", path.name)
    if found is None:
        return ""
    variable, whole = _NUMBERED_BANDS[found[1].lower()]
    if numbered := _match(r"(?:wc2|wc2\..*\d{4})_(\d{1,2})$", description):
        return f"{variable}{int(numbered[1])}"
    return f"{variable}{band}" if bands == whole and not description else ""


def level_of(path: Path) -> str:
    """The depth that a file's name states, or nothing."""
    matches = (_match(source.signs, path.stem) for source in SOURCES)
    return next((found.groupdict().get("level", "").lower() for found in matches if found), "")


def _in_folders(pattern: str, path: Path) -> re.Match[str] | None:
    """A download may unpack into one more folder, named for the cell size."""
    if not pattern:
        return None
    return _match(pattern, path.parent.name) or _match(pattern, path.parent.parent.name)


def _match(pattern: str, name: str) -> re.Match[str] | None:
    return re.match(pattern, name.strip(), re.IGNORECASE)
