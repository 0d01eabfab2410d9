"""Searching single images."""

from __future__ import annotations

import os
import weakref
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._depth import Depth, aligned
from ._images import Image, photo_of
from ._native import Error
from ._result import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Options(TypedDict, total=False):
    """The keyword arguments that say how an image is searched."""

    threshold: float | None
    """The lowest score to return; by default the model's own."""
    size: int | None
    """One pass with the longer side at this many pixels. By default the shipped model chooses its scales."""
    tile: bool
    """Search at full resolution, in overlapping tiles."""
    min_radius: float
    bgr: bool
    """Arrays are BGR, as OpenCV gives them, and not RGB."""
    ripeness: bool | None
    """Whether to measure it; by default, for a class named tomato."""
    stage_cuts: tuple[float, float]
    """The ripeness at which `turning` and `ripe` begin."""


class Detector:
    """A trained model, by default the shipped one for tomatoes. Threads may share it."""

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        threads: int = 0,
        engine: Literal["native", "onnxruntime"] | None = None,
    ) -> None:
        if engine is not None and engine not in _native.Engine.__members__:
            raise Error(f"engine must be 'native' or 'onnxruntime', but is {engine!r}")
        file = Path(__file__).with_name("tomato.onnx") if model is None else model
        self._native = _native.Detector.load(file, threads, _native.Engine[engine] if engine else None)
        _loaded.add(self)

    @property
    def classes(self) -> list[str]:
        return self._native.classes

    @property
    def threshold(self) -> float:
        """The score with the best F1 on the model's validation photos."""
        return self._native.threshold

    @property
    def engine(self) -> str:
        return self._native.engine.name

    def detect(
        self,
        image: Image,
        *,
        depth: Depth | None = None,
        max_depth_mm: float | None = None,
        marker_mm: float | None = None,
        mm_per_pixel: float | None = None,
        **options: Unpack[Options],
    ) -> Result:
        """Finds the fruit in a photo's file, an image of Pillow's or a uint8 RGB array, best first.

        Sizes come from one of `depth`, a printed marker of `marker_mm`, and a fixed rig's `mm_per_pixel`.
        """
        settings = _native.DetectOptions(**options)
        bgr = options.get("bgr", False)
        photo = photo_of(image, bgr, lambda size: self._native.resolution_for(size, settings))
        found = self._native.detect(photo.pixels, photo.size, settings, aligned(depth, photo), max_depth_mm)
        if marker_mm is not None or mm_per_pixel is not None:
            file = image if isinstance(image, str | os.PathLike) else ""
            found.measure_millimetres(
                photo.pixels, file, photo.focal_35mm, marker_mm, mm_per_pixel, bool(depth)
            )
        return Result(found, image, bgr)


_loaded: weakref.WeakSet[Detector] = weakref.WeakSet()


def _abandon_threads() -> None:
    """A forked process lacks its parent's threads. It works without them, and must not wait for their end."""
    for detector in _loaded:
        detector._native.abandon()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_threads)


def measure_ripeness(
    image: Image, circles: ArrayLike, *, bgr: bool = False, stage_cuts: tuple[float, float] | None = None
) -> Result:
    """The ripeness of tomatoes that something else found: rows of x, y and radius in the whole image."""
    rows = np.asarray(circles, float)
    if (rows.size > 0 and rows.shape[1:] != (3,)) or not np.isfinite(rows).all():
        raise Error("circles must be rows of three finite numbers: x, y and radius")
    found = _native.measure_ripeness(photo_of(image, bgr).pixels, rows.tolist(), bgr, stage_cuts)
    return Result(found, image, bgr)
