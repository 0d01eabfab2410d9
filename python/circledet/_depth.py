"""Depth images and the cameras that took them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._images import Photo, opened
from ._native import Error


@dataclass(frozen=True)
class Intrinsics:
    """The colour camera, as OpenCV and ROS calibrate it."""

    fx: float
    fy: float
    cx: float
    cy: float
    width: int = 0
    """Of the images that it was calibrated for; 0 if not known."""
    height: int = 0
    distortion: Sequence[float] = ()
    """A pinhole's k1, k2, p1, p2, k3, k4, k5 and k6, or a fisheye's k1 to k4."""
    fisheye: bool = False
    skew: float = 0


@dataclass(frozen=True)
class Depth:
    """A 16-bit PNG or an array of z, aligned to the colour image. 0 and NaN mean no reading."""

    image: str | os.PathLike[str] | ArrayLike
    camera: Intrinsics
    mm_per_unit: float | None = None
    """By default integers are millimetres, and floats metres."""


def aligned(depth: Depth | None, photo: Photo) -> _native.DepthImage | None:
    if depth is None:
        return None
    if photo.turned:
        raise Error("the photo's EXIF orientation turns or mirrors it, so it may not line up with its depth")
    if isinstance(depth.image, str | os.PathLike):
        with opened(depth.image) as file:
            if not file.mode.startswith(("I", "F")):
                raise Error("depth must be a 16-bit image with one channel, not a picture of one")
            values = np.asarray(file)
    else:
        values = np.asarray(depth.image)
    if values.itemsize < 2 or values.dtype.kind not in "uif":
        raise Error(f"depth must be numbers of 16 bits or more, but is {values.dtype}")
    usual_unit = 1000 if values.dtype.kind == "f" else 1
    return _native.DepthImage(
        np.ascontiguousarray(values, np.uint16 if values.dtype == np.uint16 else np.float32),
        usual_unit if depth.mm_per_unit is None else depth.mm_per_unit,
        photo.size,
        **vars(depth.camera) | {"distortion": np.ravel(depth.camera.distortion).tolist()},
    )
