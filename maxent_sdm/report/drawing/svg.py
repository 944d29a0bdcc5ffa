"""matplotlib's SVG, made small, and cut into a picture for each panel."""

import base64
import io
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

_SVG, _XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
_HREF, _PNG = f"{{{_XLINK}}}href", "data:image/png;base64,"
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
ElementTree.register_namespace("xlink", _XLINK)


class Drawing:
    """A figure whose panels are groups with ids."""

    def __init__(self, figure: Figure, panel_ids: Sequence[str]) -> None:
        stream = io.StringIO()
        figure.savefig(stream, format="svg", metadata=_NO_METADATA)
        self._root = ElementTree.fromstring(stream.getvalue().encode(errors="replace"))
        self._root.set("xmlns", _SVG)
        self._panels: dict[str, Element] = {}
        definitions = Element("defs")
        for element in list(self._root.iter()):
            _make_small(element)
            if element.tag == "g" and (name := element.attrib.pop("id", "")) in panel_ids:
                self._panels[name] = element
            for own in element.findall(f"{{{_SVG}}}defs"):  # panels share their markers, so each needs them all
                definitions.extend(own)
                element.remove(own)
        self._root.insert(0, definitions)

    def whole(self) -> str:
        return ElementTree.tostring(self._root, "unicode")

    def address_of(self, panel_id: str, left: int, top: int, width: int, height: int) -> str:
        """A data: address of one panel. Unlike base64, escaping adds little to the images inside."""
        frame = {"width": f"{width}pt", "height": f"{height}pt", "viewBox": f"{left} {top} {width} {height}"}
        picture = Element("svg", frame, xmlns=_SVG)
        paper = Element("rect", x=str(left), y=str(top), width=str(width), height=str(height), fill="white")
        picture.extend([self._root[0], paper, self._panels[panel_id]])
        text = ElementTree.tostring(picture, "unicode").encode("ascii", "xmlcharrefreplace").decode()
        for character in "%#\"'<>&\n":
            text = text.replace(character, f"%{ord(character):02X}")
        return f"data:image/svg+xml,{text}"


def _make_small(element: Element) -> None:
    element.tag, element.tail = element.tag.rpartition("}")[2], None
    if element.tag not in ("text", "style"):
        element.text = None
    if path := element.get("d"):
        words = (word[: word.index(".") + 3] if "." in word else word for word in path.split())
        element.set("d", " ".join(words))
    if element.get(_HREF, "").startswith(_PNG):
        element.set(_HREF, _PNG + _with_palette(element.attrib[_HREF].removeprefix(_PNG)))


def _with_palette(encoded: str) -> str:
    """The same PNG image at one byte a cell or less, in place of four."""
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(encoded))).convert("RGBA")).view(np.uint32)[..., 0]
    colours = np.unique(pixels)
    if len(colours) > 256:
        return encoded
    image, stream = Image.fromarray(np.searchsorted(colours, pixels).astype(np.uint8)), io.BytesIO()
    image.putpalette(colours.tobytes(), "RGBA")
    image.save(stream, "png")
    return base64.b64encode(stream.getvalue()).decode()
