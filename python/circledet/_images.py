"""Files, Pillow's images and arrays as pixels, by the rules that the commands read photos by."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._native import Error

if TYPE_CHECKING:
    import PIL.Image
    import PIL.ImageFile

Image: TypeAlias = "str | os.PathLike[str] | PIL.Image.Image | ArrayLike"
Size: TypeAlias = tuple[int, int]

# Tags of EXIF.
_ORIENTATION = 0x0112
_CAPTURE = 0x8769
_FOCAL_35MM = 0xA405
_SIDEWAYS = (5, 6, 7, 8)


class Photo(NamedTuple):
    pixels: NDArray[Any]
    size: Size
    """The width and height of the whole photo, which the pixels may be a reduced copy of."""
    turned: bool = False
    """Whether EXIF turned or mirrored it."""
    focal_35mm: float | None = None


def read_image(file: str | os.PathLike[str]) -> NDArray[np.uint8]:
    """Reads a photo as RGB, turned as a viewer shows it."""
    return photo_of(file).pixels


def photo_of(image: Image, bgr: bool = False, longer_side: Callable[[Size], int] | None = None) -> Photo:
    """An array stays as it is. All else gets the order of `bgr`, and a JPEG may shrink to `longer_side`."""
    if isinstance(image, str | os.PathLike):
        with opened(image) as file:
            photo = _decode(file, longer_side)
    elif hasattr(image, "getexif"):
        photo = _upright(image)  # type: ignore[arg-type]
    else:
        pixels = np.ascontiguousarray(image)
        if pixels.dtype != np.uint8 or pixels.ndim < 2:
            raise Error(f"expected a path or a uint8 image, but got {pixels.dtype} of shape {pixels.shape}")
        return Photo(pixels, (pixels.shape[1], pixels.shape[0]))
    return photo._replace(pixels=np.ascontiguousarray(photo.pixels[..., ::-1])) if bgr else photo


@contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[PIL.ImageFile.ImageFile]:
    """Whatever goes wrong with the file becomes an Error that names it."""
    import PIL.Image

    try:
        with PIL.Image.open(path) as file:
            yield file
    except PIL.UnidentifiedImageError as error:
        raise Error(
            f"{os.fspath(path)}: not an image that Pillow reads; for HEIC, install pillow-heif and call "
            "pillow_heif.register_heif_opener()"
        ) from error
    except (OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError, Error) as error:
        raise Error(f"{os.fspath(path)}: {getattr(error, 'strerror', None) or error}") from error


def _decode(file: PIL.ImageFile.ImageFile, longer_side: Callable[[Size], int] | None) -> Photo:
    # The further pictures of a phone's photo are previews and gain maps.
    if file.format not in ("MPO", "HEIF") and getattr(file, "n_frames", 1) > 1:
        raise Error("the file has several pages or frames; save each as a photo")
    deep_colour = file.mode.startswith("RGB") and any(";16" in str(tile[3]) for tile in file.tile)
    size = None
    if longer_side is not None and file.format in ("JPEG", "MPO"):
        size = file.size[::-1] if file.getexif().get(_ORIENTATION) in _SIDEWAYS else file.size
        enough = longer_side(size)
        file.draft(None, (enough, 1) if file.width >= file.height else (1, enough))
    photo = _upright(file)
    if deep_colour and file.format != "BMP" and photo.pixels.max() < 64:
        raise Error("Pillow drops the low half of 16-bit colour, which this photo needs; save it with 8 bits")
    return photo._replace(size=size or photo.size)


def _upright(image: PIL.Image.Image) -> Photo:
    import PIL.ImageOps

    turned = image.getexif().get(_ORIENTATION) in range(2, 9)
    focal = image.getexif().get_ifd(_CAPTURE).get(_FOCAL_35MM)
    if turned:
        image = PIL.ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image)
        pixels = _native.from_deep_grey(values.astype(np.uint16 if values.itemsize == 2 else np.float32))
    else:
        pixels = np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    return Photo(pixels, image.size, turned, focal if isinstance(focal, int) and focal > 0 else None)
