"""What the node and the bag reader do with a frame."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

import circledet

from .messages import depth_of, intrinsics_of, rgb_of, stamp_of
from .pairing import Frame

Value = TypeVar("Value")


def _setting(default: Value, meaning: str) -> Value:
    return field(default=default, metadata={"meaning": meaning})


@dataclass(frozen=True)
class Settings:
    """The node's parameters, and the bag reader's flags."""

    model: str = _setting("", "A model's file; by default the shipped one")
    track: bool = _setting(
        True, "Follow and count the fruit, as in a video; or else search each frame as a photo"
    )
    threshold: float = _setting(0.0, "The lowest score; 0 for the model's own")
    size: int = _setting(0, "The longer side at which the network sees a frame; 0 to let it choose")
    min_radius: float = _setting(0.0, "Leave out smaller fruit, in pixels")
    max_depth: float = _setting(0.0, "Leave out fruit beyond this, in metres; 0 for no limit")
    max_skew: float = _setting(0.02, "The most by which the stamps of colour and depth differ, in seconds")
    rectified: bool = _setting(False, "The images are rectified, so CameraInfo's P holds, and not K and D")
    check_frame_ids: bool = _setting(True, "Refuse depth that is in another frame than the colour")
    threads: int = _setting(0, "The most threads to use; 0 for one a core")


class Search:
    def __init__(self, settings: Settings, warn: Callable[[str], object]) -> None:
        for name in ("max_depth", "max_skew"):
            if not getattr(settings, name) >= 0:
                raise circledet.Error(f"{name} must not be negative, but is {getattr(settings, name)}")
        self.detector = circledet.Detector(settings.model or None, threads=settings.threads)
        self._settings = settings
        self._warn = warn
        self._options: dict[str, Any] = {
            "threshold": settings.threshold or None,
            "size": settings.size or None,
            "min_radius": settings.min_radius,
            "max_depth_mm": 1000 * settings.max_depth or None,
        }
        # So that a bad option is refused now, and not with every frame.
        self.detector.detect(np.zeros((32, 32, 3), np.uint8), **self._options)
        self._time = -math.inf
        self.stream = self._new_stream()

    def run(self, frame: Frame, expects_depth: bool) -> circledet.Result:
        """Raises circledet.Error for a bad colour image. Bad depth is warned of, and left out."""
        pixels = rgb_of(frame.image)
        time = stamp_of(frame.image) / 1e9 or frame.arrived  # Some drivers leave the stamp at 0.
        if self.stream and time < self._time - 1:
            self._warn("the stamps went back, so ids and counts start again")
            self.stream = self._new_stream()
        self._time = time

        def search(depth: circledet.Depth | None) -> circledet.Result:
            if self.stream:
                return self.stream.update(pixels, time, depth=depth)
            return self.detector.detect(pixels, depth=depth, **self._options)

        if not expects_depth:
            return search(None)
        try:
            return search(self._depth(frame))
        except circledet.Error as error:
            result = search(None)
            self._warn(f"a frame has no positions: {error}")
            return result

    def _new_stream(self) -> circledet.FruitStream | None:
        return circledet.FruitStream(self.detector, **self._options) if self._settings.track else None

    def _depth(self, frame: Frame) -> circledet.Depth:
        if frame.depth is None:
            raise circledet.Error("no depth came with a stamp within max_skew of it")
        if frame.info is None:
            raise circledet.Error("no CameraInfo has come")
        colour, depth = frame.image.header.frame_id, frame.depth.header.frame_id
        if self._settings.check_frame_ids and colour and depth and colour != depth:
            raise circledet.Error(
                f"the depth is in {depth} and the colour in {colour}; if it is aligned all the same, "
                "turn off check_frame_ids"
            )
        return circledet.Depth(depth_of(frame.depth), intrinsics_of(frame.info, self._settings.rectified))


def report_of(fruit: circledet.Fruit) -> dict[str, Any]:
    """In metres. Where the fruit is holds for this frame; what it is, for all its sightings."""
    record = fruit.track or fruit
    position = (fruit.track.last if fruit.track else fruit).position_mm
    x, y, z = [mm / 1000 for mm in position] if position else [None] * 3
    return {
        "x": x,
        "y": y,
        "z": z,
        "diameter": record.diameter_mm and record.diameter_mm / 1000,
        "visible": fruit.visible,
        "fit_confidence": fruit.fit_confidence,
        "u": fruit.x,
        "v": fruit.y,
        "radius": fruit.radius,
        "score": fruit.score,
        "ripeness": record.ripeness,
        "stage": record.stage,
        "class": record.class_name,
        "id": fruit.id,
        "counted": bool(fruit.track and fruit.track.counted),
    }
