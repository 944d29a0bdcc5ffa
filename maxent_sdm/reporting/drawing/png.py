"""A figure's pixels as a PNG file with a palette. ISA-L compresses them five times as fast as Pillow does."""

import struct

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray
from PIL import Image

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_BITS, _WITH_PALETTE, _IN_METRES = 8, 3, 1
_METRES_PER_INCH = 0.0254


def png_file(pixels: NDArray[np.uint32], dpi: int) -> bytes:
    """`pixels` has one number for each pixel's four channels."""
    indices, palette = _indexed(pixels)
    (height, width), per_metre = pixels.shape, round(dpi / _METRES_PER_INCH)
    rows = np.zeros((height, 1 + width), np.uint8)  # each starts with its filter, which is none
    rows[:, 1:] = indices
    chunks = {
        b"IHDR": struct.pack(">2I2B3x", width, height, _BITS, _WITH_PALETTE),
        b"PLTE": palette[:, None].view(np.uint8)[:, :3].tobytes(),
        b"pHYs": struct.pack(">2IB", per_metre, per_metre, _IN_METRES),
        b"IDAT": isal_zlib.compress(rows.data, 0),
        b"IEND": b"",
    }
    return _SIGNATURE + b"".join(
        len(data).to_bytes(4) + kind + data + isal_zlib.crc32(kind + data).to_bytes(4) for kind, data in chunks.items()
    )


def _indexed(pixels: NDArray[np.uint32]) -> tuple[NDArray[np.uint8], NDArray[np.uint32]]:
    """Each pixel's place among the 256 commonest colours, which hold every ink and colour scale, and those colours.

    Most pixels repeat the one before, so only the first of each run is matched to a colour.
    """
    flat = pixels.ravel()
    starts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
    colours, counts = np.unique(pixels[1::3, 1::3], return_counts=True)
    colours = colours[np.argsort(-counts, kind="stable")]
    # Pillow matches a pixel by the top six bits of each channel, so each such class stands for its commonest colour.
    commonest = colours[np.sort(np.unique(colours & 0xFCFCFCFC, return_index=True)[1])[:256]]
    classes, runs = Image.new("P", (1, 1)), Image.frombytes("RGB", (len(starts), 1), flat[starts].data, "raw", "RGBX")
    classes.putpalette((commonest & 0xFCFCFCFC).tobytes(), "RGBX")
    matched = np.asarray(runs.quantize(palette=classes, dither=Image.Dither.NONE))
    return matched.repeat(np.diff(starts, append=flat.size)).reshape(pixels.shape), commonest
