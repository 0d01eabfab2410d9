"""sensor_msgs as circledet takes them. A message may be rclpy's, or rosbags' of ROS 1 or ROS 2."""

from __future__ import annotations

import io
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from circledet import Error, Intrinsics

Message = Any

# The channels in a pixel, and the places of red, green and blue among them.
_COLOUR = {
    "rgb8": (3, [0, 1, 2]),
    "rgba8": (4, [0, 1, 2]),
    "bgr8": (3, [2, 1, 0]),
    "bgra8": (4, [2, 1, 0]),
    "8UC3": (3, [2, 1, 0]),
    "mono8": (1, [0, 0, 0]),
}
_DEPTH = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_DEPTH_HEADER_BYTES = 12  # What compressed_depth_image_transport puts before its PNG.


def stamp_of(message: Message) -> int:
    """In nanoseconds."""
    return int(message.header.stamp.sec) * 10**9 + int(message.header.stamp.nanosec)


def is_depth(image: Message) -> bool:
    return (image.format.split(";")[0] if hasattr(image, "format") else image.encoding) in _DEPTH


def rgb_of(image: Message) -> NDArray[np.uint8]:
    """Of an Image or a CompressedImage."""
    if is_depth(image):
        raise Error("the colour topic holds depth")
    if hasattr(image, "format"):
        return np.asarray(_decoded(bytes(image.data)).convert("RGB"))
    if image.encoding not in _COLOUR:
        raise Error(
            f"colour must be one of {', '.join(_COLOUR)}, but is {image.encoding}; image_proc converts it"
        )
    channels, places = _COLOUR[image.encoding]
    pixels = _pixels(image, np.dtype(np.uint8), channels)
    return pixels if image.encoding == "rgb8" else np.dstack([pixels[..., place] for place in places])


def depth_of(image: Message) -> NDArray[Any]:
    """Integers are millimetres and floats metres, in ROS as in circledet."""
    if hasattr(image, "format"):
        if not image.format.startswith(("16UC1", "mono16")) or "rvl" in image.format:
            raise Error(f"compressed depth must be a PNG of 16UC1, but is '{image.format}'")
        start = _DEPTH_HEADER_BYTES if "compressedDepth" in image.format else 0
        return np.asarray(_decoded(bytes(image.data)[start:]))
    if image.encoding not in _DEPTH:
        raise Error(f"depth must be one of {', '.join(_DEPTH)}, but is {image.encoding}")
    kind = np.dtype((">" if image.is_bigendian else "<") + _DEPTH[image.encoding])
    return _pixels(image, kind, 1)[..., 0]


def intrinsics_of(info: Message, rectified: bool) -> Intrinsics:
    """Of a CameraInfo."""
    d, k, p = (info.d, info.k, info.p) if hasattr(info, "k") else (info.D, info.K, info.P)
    whole = (info.roi.width, info.roi.height) in ((0, 0), (info.width, info.height))
    if not whole or max(info.binning_x, info.binning_y) > 1:
        raise Error("the CameraInfo has binning or a region of interest; publish one for the image as it is")
    if rectified:
        return Intrinsics(p[0], p[5], p[2], p[6], info.width, info.height, skew=p[1])
    fisheye = info.distortion_model == "equidistant"
    if any(d) and not fisheye and info.distortion_model not in ("plumb_bob", "rational_polynomial"):
        raise Error(f"the distortion model '{info.distortion_model}' is not known")
    return Intrinsics(k[0], k[4], k[2], k[5], info.width, info.height, list(d), fisheye, k[1])


def _pixels(image: Message, kind: np.dtype[Any], channels: int) -> NDArray[Any]:
    data = np.frombuffer(image.data, np.uint8)
    row = image.width * channels * kind.itemsize
    if image.step < row or data.size != image.height * image.step:
        raise Error(
            f"{data.size} bytes in rows of {image.step} are no {image.encoding} image of "
            f"{image.width} x {image.height}"
        )
    rows = np.ascontiguousarray(data.reshape(image.height, image.step)[:, :row])
    return rows.view(kind).reshape(image.height, image.width, channels)


def _decoded(data: bytes) -> PIL.Image.Image:
    try:
        picture = PIL.Image.open(io.BytesIO(data))
        picture.load()
    except (OSError, SyntaxError, PIL.Image.DecompressionBombError) as error:
        raise Error("the compressed image is not a whole JPEG or PNG") from error
    return picture
