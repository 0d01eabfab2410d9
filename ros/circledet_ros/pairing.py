"""Gives each colour image the depth of its moment."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

from .messages import Message, stamp_of

PATIENCE = 0.5
"""The seconds for which an image waits for its depth."""


class Frame(NamedTuple):
    image: Message
    depth: Message | None
    info: Message | None
    arrived: float


class Pairing:
    """Unlike message_filters, it lets an image go on without depth, and needs no ROS.

    Times are those of arrival, in seconds on any one clock. Stamps decide only what belongs together.
    """

    def __init__(self, max_skew: float) -> None:
        self.expects_depth = False
        self._max_skew = max_skew * 1e9
        self._images: deque[tuple[Message, float]] = deque()
        self._depths: deque[tuple[Message, float]] = deque()
        self._info: Message | None = None

    def add(self, role: str, message: Message, now: float) -> None:
        """`role` is image, depth or camera_info."""
        if role == "camera_info":
            self._info = message
        else:
            (self._images if role == "image" else self._depths).append((message, now))

    def take(self, now: float) -> list[Frame]:
        """The frames that have nothing more to wait for, oldest first."""
        frames = []
        while self._images:
            image, arrived = self._images[0]
            skews = [(stamp_of(depth) - stamp_of(image), depth) for depth, _ in reversed(self._depths)]
            # Once depth has caught up with the image, none that is nearer to it can come.
            complete = self._info is not None and skews and skews[0][0] >= 0
            if self.expects_depth and not complete and now - arrived < PATIENCE:
                break
            near = [each for each in skews if abs(each[0]) <= self._max_skew]
            depth = min(near, key=lambda each: abs(each[0]))[1] if near else None
            frames.append(Frame(image, depth, self._info, arrived))
            self._images.popleft()
        while self._depths and now - self._depths[0][1] > 2 * PATIENCE:
            self._depths.popleft()
        return frames
