"""The files behind a virtual raster, which must all be local."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from maxent_sdm.errors import InputError
from maxent_sdm.layers import limits
from maxent_sdm.layers.gdal import blaming, open_dataset, unreadable

_SOURCE_TAGS = ("sourcefilename", "sourcedataset")
_REMOTE = re.compile(r"://|/vsi[a-z0-9_]+[/?]", re.IGNORECASE)
_NETCDF_VARIABLE = re.compile(r'NETCDF:"?(.+?)"?:[^:"]+', re.IGNORECASE)


def is_vrt(path: Path) -> bool:
    """By content, as GDAL decides."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b"<VRTDataset" in file.read(1024)


def vrt_sources(path: Path, depth: int = 0) -> list[Path]:
    """Every file that it draws on. Call this before GDAL opens it."""
    if depth > limits.DEEPEST_VRT:
        raise InputError(f"{path} refers to itself, or is nested over {limits.DEEPEST_VRT} deep. Save it as a GeoTIFF.")
    found: list[Path] = []
    for source, headerless in dict(_named_sources(path)).items():
        if not source.exists():
            raise InputError(f"{path} draws on {source}, which does not exist. Restore that file, or rebuild the VRT.")
        found.append(source)
        if is_vrt(source):
            found += vrt_sources(source, depth + 1)
        elif not headerless:
            with blaming(source):
                open_dataset(str(source)).close()
    return found


def _named_sources(path: Path) -> Iterator[tuple[Path, bool]]:
    """Each source, and whether it is plain bytes without a format of its own."""
    for parent in _parse(path).iter():
        for element in parent:
            tag, text = _tag(element), (element.text or "").strip()
            attributes = {name.lower(): value for name, value in element.attrib.items()}
            describes = tag in ("mdi", "description", "srs") and "DATASET" not in attributes.get("key", "").upper()
            if (_REMOTE.search(text) and not describes) or any(name in attributes for name in _SOURCE_TAGS):
                raise InputError(
                    f"{path} draws on {text[:200] or 'a source'}, which is not a plain local file, and sdm never uses "
                    "the network. Download the data, or save the VRT as a GeoTIFF with gdal_translate."
                )
            if tag in _SOURCE_TAGS:
                variable = _NETCDF_VARIABLE.fullmatch(text)
                folder = path.parent if attributes.get("relativetovrt", "0") != "0" else Path.cwd()
                yield folder / (variable[1] if variable else text), parent.get("subClass") == "VRTRawRasterBand"


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2].lower()


def _parse(path: Path) -> ElementTree.Element:
    if path.stat().st_size > limits.LARGEST_VRT_BYTES:
        raise InputError(f"{path} is over the limit of {limits.LARGEST_VRT_BYTES >> 20} MB. Save it as a GeoTIFF.")
    try:
        return ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise unreadable(path, str(error)) from error
