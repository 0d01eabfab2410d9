"""The fruit of one image: as objects, as a table, and drawn."""

from __future__ import annotations

import io
import os
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._fruit import Fruit, fruit_of
from ._images import Image, photo_of

if TYPE_CHECKING:
    import pandas as pd

_NOTEBOOK_SIDE = 1280


class Result(Sequence[Fruit]):
    """A sequence of Fruit. It refers to the image, for overlay(), and keeps no copy of it."""

    def __init__(self, found: _native.ImageResult, image: Image, bgr: bool) -> None:
        self._found = found
        self._image = image
        self._bgr = bgr
        self.width: int = found.width
        self.height: int = found.height
        self.lacks_marker: bool = found.lacks_marker
        self.path: str | None = os.fspath(image) if isinstance(image, str | os.PathLike) else None

    @cached_property
    def _fruit(self) -> list[Fruit]:
        return [fruit_of(fields) for fields in self._found.fields()]

    def __len__(self) -> int:
        return len(self._found)

    def __iter__(self) -> Iterator[Fruit]:
        return iter(self._fruit)

    @overload
    def __getitem__(self, index: int) -> Fruit: ...
    @overload
    def __getitem__(self, index: slice) -> list[Fruit]: ...
    def __getitem__(self, index: int | slice) -> Fruit | list[Fruit]:
        return self._fruit[index]

    def __repr__(self) -> str:
        return f"<{len(self)} fruit in {self.path or 'an image'}, {self.width} x {self.height}>"

    def to_array(self) -> NDArray[np.void]:
        """A structured array with a row for each fruit. What was not measured is NaN, "" or, for `id`, 0."""

        def numbers(*names: str) -> dict[str, NDArray[Any]]:
            return {name: np.array([getattr(fruit, name) for fruit in self], float) for name in names}

        positions = np.array([fruit.position_mm or (np.nan,) * 3 for fruit in self]).reshape(-1, 3)
        columns = {
            **numbers("x", "y", "radius", "score"),
            "class_name": np.array([fruit.class_name for fruit in self], str),
            **numbers("ripeness"),
            "stage": np.array([fruit.stage or "" for fruit in self], str),
            **numbers("diameter_mm"),
            **dict(zip(("x_mm", "y_mm", "z_mm"), positions.T, strict=True)),
            **numbers("visible", "fit_confidence"),
            "id": np.array([fruit.id or 0 for fruit in self], int),
        }
        kind = np.dtype([(name, values.dtype) for name, values in columns.items()])
        return np.asarray(np.rec.fromarrays(list(columns.values()), kind))

    def to_frame(self) -> pd.DataFrame:
        """The same as a pandas DataFrame, after the column `image`."""
        import pandas as pd

        frame = pd.DataFrame(self.to_array())
        frame.insert(0, "image", self.path)
        frame["stage"] = pd.Categorical([fruit.stage for fruit in self], _native.stages, ordered=True)
        frame["id"] = pd.array([fruit.id for fruit in self], "Int64")
        return frame

    def overlay(self) -> NDArray[np.uint8]:
        """A copy of the image with the fruit drawn on it, in the channel order that was asked for."""
        return self._draw(photo_of(self._image, self._bgr).pixels, self._bgr)

    def _draw(self, pixels: NDArray[np.uint8], bgr: bool) -> NDArray[np.uint8]:
        return self._found.overlay(pixels, bgr, [_caption(*each) for each in enumerate(self._found.classes)])

    def _repr_jpeg_(self) -> bytes:
        import PIL.Image

        pixels = photo_of(self._image, self._bgr, lambda _: _NOTEBOOK_SIDE).pixels
        small = PIL.Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
        small.thumbnail((_NOTEBOOK_SIDE, _NOTEBOOK_SIDE))
        drawn = self._draw(np.asarray(small), self._bgr)
        file = io.BytesIO()
        PIL.Image.fromarray(drawn[..., ::-1] if self._bgr else drawn).save(file, "JPEG", quality=90)
        return file.getvalue()


def _caption(class_id: int, name: str) -> str:
    """The font has only ASCII."""
    plain = "".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    return plain if plain.isascii() and plain.isprintable() else f"class {class_id + 1}"
