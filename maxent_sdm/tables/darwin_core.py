"""What a Darwin Core archive's meta.xml says: which file holds the occurrences, and how to read it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from xml.etree import ElementTree

from maxent_sdm.errors import InputError
from maxent_sdm.settings.choices import is_encoding
from maxent_sdm.tables import limits
from maxent_sdm.tables.source import Declared, Source

_ARCHIVE_FIX = "Download the archive again, or unpack it and give the table itself."


def darwin_core_table(descriptor: PurePosixPath, files: Mapping[PurePosixPath, Source]) -> Source:
    """The occurrences that meta.xml describes: the core, or the extension of a core of events or taxa."""
    label, text = files[descriptor].label, files[descriptor].start(limits.DESCRIPTOR_BYTES + 1)
    if len(text) > limits.DESCRIPTOR_BYTES or b"<!ENTITY" in text:
        raise InputError(
            f"{label} is past the limit of {limits.DESCRIPTOR_BYTES:,} bytes, or has entities. {_ARCHIVE_FIX}"
        )

    def sources(element: ElementTree.Element, events: Source | None) -> list[Source]:
        locations = [(location.text or "").strip() for location in element.iterfind("{*}files/{*}location")]
        if not locations:
            raise InputError(f"{label} names no file for its records. {_ARCHIVE_FIX}")
        stated, parts = element.get("encoding", "utf-8"), []
        is_telling = is_encoding(stated) and not stated.lower().startswith("utf")  # UTF-8 is often stated by habit
        for location in dict.fromkeys(locations):
            if (file := files.get(descriptor.parent / location)) is None:
                raise InputError(f"{label} names the file '{location}', which is not in the archive. {_ARCHIVE_FIX}")
            encoding = file.encoding or (stated if is_telling else None)
            parts.append(replace(file, declared=_declared(element), encoding=encoding, events=events))
        return parts

    def source(*elements: ElementTree.Element, events: Source | None = None) -> Source:
        first, *more = (part for element in elements for part in sources(element, events))
        return replace(first, more=more)

    try:
        root = ElementTree.fromstring(text.lstrip())
        core = root.find("{*}core")
        extensions = [table for table in root.iterfind("{*}extension") if _holds_occurrences(table)]
        if core is None and extensions:  # iDigBio lists its corrected records, and then the raw ones
            return source(extensions[0])
        if core is None:
            raise InputError(f"{label} names no core file. {_ARCHIVE_FIX}")
        if _holds_occurrences(core) or not extensions:
            return source(core)
        return source(*extensions, events=source(core))
    except InputError:
        raise
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{label} cannot be understood ({error}). {_ARCHIVE_FIX}") from error


def _holds_occurrences(element: ElementTree.Element) -> bool:
    return _term(element.get("rowType", "")).lower() == "occurrence"


def _term(address: str) -> str:
    return re.split("[/#:]", address)[-1]


def _declared(element: ElementTree.Element) -> Declared:
    fields = [(_term(field.get("term", "")), field) for field in element.iterfind("{*}field")]
    keys = [child for child in element if child.tag.rpartition("}")[2].lower() in ("id", "coreid")]
    delimiter = element.get("fieldsTerminatedBy", ",").replace("\\t", "\t")
    names = {int(field.attrib["index"]): term for term, field in fields if "index" in field.attrib}
    # A provider's own term, such as iDigBio's eventDate, gives way to Darwin Core's of the same name.
    standard = {term for term, field in fields if "tdwg.org" in field.get("term", "")}
    for term, field in fields:
        if term in standard and "tdwg.org" not in field.get("term", "") and "index" in field.attrib:
            del names[int(field.attrib["index"])]
    if len(delimiter) != 1 or delimiter in '"\r\n' or not all(0 <= index < limits.COLUMNS for index in names):
        raise ValueError("its separator or a column number is not valid")
    return Declared(
        delimiter="\t" if delimiter == " " else delimiter,  # XML turns a literal tab in an attribute into a space
        quoted=element.get("fieldsEnclosedBy", '"') == '"',
        header_lines=int(element.get("ignoreHeaderLines") or 0),
        names=names,
        defaults={term: field.attrib["default"] for term, field in fields if field.get("default")},
        key=int(keys[0].get("index", 0)) if keys else 0,
    )
