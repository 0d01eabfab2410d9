"""Following fruit through the frames of one camera."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from . import _native
from ._depth import Depth, aligned
from ._detector import Detector, Options
from ._fruit import Track, track_of
from ._images import Image, photo_of
from ._result import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack


class FruitStream:
    """Detects, locates and tracks as `circledet-detect --track` does in a video."""

    def __init__(
        self,
        detector: Detector | None = None,
        *,
        max_depth_mm: float | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._detector = detector or Detector()
        self._native = _native.FruitStream(
            self._detector._native, _native.DetectOptions(**options), max_depth_mm
        )
        self._bgr = options.get("bgr", False)
        self._turn = threading.Lock()  # update() lets go of the interpreter's.

    def update(self, frame: Image, time: float | None = None, *, depth: Depth | None = None) -> Result:
        """Takes the next frame. Give `time`, in seconds, for every frame or for none.

        A frame or a depth that is refused leaves the stream as it was.
        """
        photo = photo_of(frame, self._bgr)
        with self._turn:
            return Result(self._native.update(photo.pixels, time, aligned(depth, photo)), frame, self._bgr)

    def counts(self) -> dict[str, int]:
        """The distinct fruit so far, by class."""
        with self._turn:
            return self._native.counts()

    def stage_counts(self) -> dict[str, int]:
        """The same by stage, of the fruit that have one."""
        with self._turn:
            return self._native.stage_counts()

    def tracks(self) -> list[Track]:
        """The fruit that may still be seen again. Some are not counted, or not yet."""
        with self._turn:
            return [track_of(fields) for fields in self._native.records()]

    def ended(self) -> list[Track]:
        """The counted fruit that the last frame ended, which the stream then forgets."""
        with self._turn:
            return [track_of(fields) for fields in self._native.ended()]
