"""Finds round things in photos, greenhouse tomatoes first.

for fruit in circledet.Detector().detect("photo.jpg"):
    print(fruit.x, fruit.y, fruit.radius, fruit.score, fruit.stage)
"""

from . import _load, _native  # noqa: F401  _load must come first.
from ._depth import Depth, Intrinsics
from ._detector import Detector, Options, measure_ripeness
from ._fruit import Fruit, Sighting, Stage, Track
from ._images import Image, read_image
from ._native import Error
from ._result import Result
from ._stream import FruitStream

__version__: str = _native.version
__all__ = [
    "Depth",
    "Detector",
    "Error",
    "Fruit",
    "FruitStream",
    "Image",
    "Intrinsics",
    "Options",
    "Result",
    "Sighting",
    "Stage",
    "Track",
    "measure_ripeness",
    "read_image",
]
