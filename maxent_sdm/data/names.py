"""Users' names: when two are the same, and how one becomes a folder."""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable

_LONGEST_FOLDER_BYTES = 100
_TAKEN = re.compile(
    r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|effort|.*\.(csv|toml|json|html|tif)", re.IGNORECASE
)  # Windows devices, and the names of our own outputs


def name_key(name: str) -> str:
    """Equal for names that differ only in case, spacing or underscores."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").casefold().split())


def place_key(name: str) -> str:
    """Equal for names like "Korea (Republic of)" and "republic_of_korea", and whatever their accents."""
    letters = "".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    words = re.findall(r"[^\W_]+", letters.casefold().replace(".", ""))
    if len(words) > 1:  # alone, ST and AND are the codes of countries
        words = ["saint" if word == "st" else word for word in words if word not in ("the", "of", "and")]
    return " ".join(sorted(words))


def folder_names(names: Iterable[str]) -> dict[str, str]:
    """A safe folder name for each name, unique even on a file system that ignores case.

    Names that would collide all get a suffix made from their own text, so the order of the names does not matter.
    """
    plain = {name: _plain_folder(name) for name in names}
    uses = Counter(folder.casefold() for folder in plain.values())
    return {
        name: folder if uses[folder.casefold()] == 1 else f"{folder}_{zlib.crc32(name.encode('utf-8', 'replace')):08x}"
        for name, folder in plain.items()
    }


def _plain_folder(name: str) -> str:
    name = unicodedata.normalize("NFC", name)
    kept = "".join(letter for letter in name if unicodedata.category(letter).startswith("M"))
    folder = re.sub(rf"[^\w{kept}.-]+|\.{{2,}}", "_", name)
    folder = folder.encode()[:_LONGEST_FOLDER_BYTES].decode(errors="ignore").strip("._-") or "unnamed"
    return folder.replace(".", "_") + "_" if _TAKEN.fullmatch(folder) else folder
