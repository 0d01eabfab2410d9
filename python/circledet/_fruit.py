"""What is known of one fruit. Pixels are those of the image as a viewer shows it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

Stage = Literal["green", "turning", "ripe"]


@dataclass(slots=True)
class Sighting:
    """One frame's sight of a tracked fruit."""

    frame: int
    time: float | None
    x: float
    y: float
    radius: float
    score: float
    position_mm: tuple[float, float, float] | None = None
    """Smoothed up to this frame. None if the frame gave the fruit no position."""


@dataclass(slots=True, kw_only=True)
class _Measured:
    x: float
    y: float
    radius: float
    class_name: str
    ripeness: float | None = None
    """From 0, green, to 1, red."""
    stage: Stage | None = None
    diameter_mm: float | None = None
    position_mm: tuple[float, float, float] | None = None
    """The centre: x right, y down, z forward from the camera."""
    visible: float | None = None
    """The share of the fruit that nothing hides."""
    fit_confidence: float | None = None


@dataclass(slots=True, kw_only=True)
class Track(_Measured):
    """What all the sightings of one fruit say together."""

    id: int
    counted: bool
    sightings: int
    first: Sighting
    last: Sighting
    best: Sighting


@dataclass(slots=True, kw_only=True)
class Fruit(_Measured):
    """One fruit in one image. What was not measured is None."""

    score: float
    class_scores: dict[str, float] | None = None
    box: tuple[float, float, float, float] | None = None
    id: int | None = None
    track: Track | None = None


def track_of(fields: dict[str, Any]) -> Track:
    for view in ("first", "last", "best"):
        fields[view] = Sighting(**fields[view])
    return Track(**fields)


def fruit_of(fields: dict[str, Any]) -> Fruit:
    if "track" in fields:
        fields["track"] = track_of(fields["track"])
    return Fruit(**fields)
