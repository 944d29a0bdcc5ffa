"""The meta.xml of a Darwin Core archive, which names its files, their dialect and their columns."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from xml.etree import ElementTree

from maxent_sdm.errors import InputError
from maxent_sdm.tables import limits
from maxent_sdm.tables.source import Declared, Source

_FIX = "Download the archive again, or unpack it and give the table itself."


def described_table(descriptor: PurePosixPath, files: Mapping[PurePosixPath, Source]) -> Source:
    """The occurrences: the core, or the extension of a core of events or taxa."""
    label, text = files[descriptor].label, files[descriptor].start(limits.DESCRIPTOR_BYTES + 1)
    if len(text) > limits.DESCRIPTOR_BYTES or b"<!ENTITY" in text:
        raise InputError(f"{label} is past the limit of {limits.DESCRIPTOR_BYTES:,} bytes, or has entities. {_FIX}")

    def source(element: ElementTree.Element) -> Source:
        locations = [(each.text or "").strip() for each in element.iterfind("{*}files/{*}location")]
        if len(locations) != 1:
            raise InputError(f"{label} names {len(locations)} files for its records, and one is needed. {_FIX}")
        if descriptor.parent / locations[0] not in files:
            raise InputError(f"{label} names the file '{locations[0]}', which is not in the archive. {_FIX}")
        return replace(files[descriptor.parent / locations[0]], declared=_declared(element))

    try:
        root = ElementTree.fromstring(text.lstrip())
        core = root.find("{*}core")
        if core is None:
            raise InputError(f"{label} names no core file. {_FIX}")
        extensions = [each for each in root.iterfind("{*}extension") if _holds_occurrences(each)]
        if _holds_occurrences(core) or not extensions:
            return source(core)
        return replace(source(extensions[0]), events=source(core))
    except InputError:
        raise
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{label} cannot be understood ({error}). {_FIX}") from error


def _holds_occurrences(element: ElementTree.Element) -> bool:
    return _term(element.get("rowType", "")).lower() == "occurrence"


def _term(address: str) -> str:
    return re.split("[/#:]", address)[-1]


def _declared(element: ElementTree.Element) -> Declared:
    fields = [(_term(each.get("term", "")), each) for each in element.iterfind("{*}field")]
    keys = [*element.iterfind("{*}id"), *element.iterfind("{*}coreid")]
    delimiter = element.get("fieldsTerminatedBy", ",").replace("\\t", "\t").encode()
    names = {int(each.attrib["index"]): term for term, each in fields if "index" in each.attrib}
    if len(delimiter) != 1 or not all(0 <= index < limits.COLUMNS for index in names):
        raise ValueError("its separator or a column number is not valid")
    return Declared(
        delimiter=b"\t" if delimiter == b" " else delimiter,  # XML turns a literal tab in an attribute into a space
        quoted=element.get("fieldsEnclosedBy", '"') == '"',
        header_lines=int(element.get("ignoreHeaderLines") or 0),
        encoding=element.get("encoding", "utf-8"),
        names=names,
        defaults={term: each.attrib["default"] for term, each in fields if each.get("default")},
        key=int(keys[0].attrib["index"]) if keys and "index" in keys[0].attrib else None,
    )
