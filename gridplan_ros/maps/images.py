"""A map's image as 8-bit greys and a mask of its transparent pixels."""

import warnings
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, TiffImagePlugin

from gridplan_ros.errors import MapError
from gridplan_ros.maps.cells import MAX_CELLS, check_size

WHITE = OPAQUE = 255
TIFF_WHITE_IS_ZERO = 0


class Picture(NamedTuple):
    """Pixels by [row, column], with the top row first."""

    grey: NDArray[np.uint8]
    transparent: NDArray[np.bool_] | None  # where it is not fully opaque


def read_image(file: Path) -> Picture:
    """An image of any format and mode that Pillow opens, or a MapError that says why not."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # our limit is higher
            image = Image.open(file)
        with image:
            check_size(*image.size)
            is_deep = image.mode == "F" or image.mode.startswith("I")
            picture = Picture(_deep_greys(image), None) if is_deep else _from_8_bits(image)
            if image.format == "PNG" and image.mode != "P" and "transparency" in image.info:
                return Picture(picture.grey, _in_transparent_colour(file))
            return picture
    except MapError:
        raise
    except Image.DecompressionBombError:
        raise MapError(f"the image {file} is too large: the limit is {MAX_CELLS:,} cells") from None
    except (OSError, ValueError, SyntaxError) as error:
        reason = getattr(error, "strerror", None) or error
        raise MapError(f"the image {file} cannot be read: {reason}") from None


def _from_8_bits(image: Image.Image) -> Picture:
    if image.mode == "LAB":
        raise ValueError("its colours are CIELAB; save it as greyscale or RGB")
    if not image.has_transparency_data:
        return Picture(np.asarray(image.convert("L")), None)
    grey, alpha = image.convert("RGBA").convert("LA").split()
    return Picture(np.asarray(grey), np.asarray(alpha) < OPAQUE)


def _deep_greys(image: Image.Image) -> NDArray[np.uint8]:
    """Greys of more than 8 bits, which Pillow's own conversion would clip."""
    values = np.asarray(image)
    tags = dict(image.tag_v2) if isinstance(image, TiffImagePlugin.TiffImageFile) else {}
    if image.mode == "F":
        if not (values.min() >= 0 and values.max() <= 1):
            raise ValueError(
                f"its floating-point pixels run from {values.min():g} to {values.max():g}, "
                "where black is 0 and white is 1"
            )
        grey = np.rint(values * WHITE).astype(np.uint8)
    elif image.mode == "I" and image.format not in ("PNG", "PPM"):  # those two hold 16 bits
        raise ValueError("its pixels are signed or 32-bit integers; save it with 8 or 16 bits")
    else:
        bits = tags.get(TiffImagePlugin.BITSPERSAMPLE, (16,))[0]
        greys = np.arange(2**bits) * WHITE // (2**bits - 1)
        grey = greys.astype(np.uint8)[values]
    if tags.get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == TIFF_WHITE_IS_ZERO:
        grey = WHITE - grey
    return np.asarray(grey)


def _in_transparent_colour(file: Path) -> NDArray[np.bool_]:
    """Where a PNG has the one colour that it names as transparent.

    Pillow scales the pixels to 8 bits, and that colour only at some depths and in some releases.
    PyPNG gives both as the file has them.
    """
    import png

    try:
        width, height, rows, about = png.Reader(bytes=file.read_bytes()).read()
        samples = np.array(list(rows)).reshape(height, width, about["planes"])
    except (png.Error, zlib.error) as error:
        raise ValueError(*error.args) from None
    if "transparent" not in about:
        raise ValueError("it names its transparent colour after its pixels")
    colour = np.array(about["transparent"]) % 2 ** about["bitdepth"]  # PNG ignores higher bits
    return np.asarray((samples == colour).all(axis=2))
