"""Results as the standard messages of ROS 2."""

from __future__ import annotations

import array
from typing import Any, get_args

import numpy as np
from geometry_msgs.msg import Point, Pose, PoseArray
from sensor_msgs.msg import Image, PointCloud2, PointField
from std_msgs.msg import Header

import circledet

_FLOATS = ["x", "y", "z", "diameter", "visible", "fit_confidence", "u", "v", "radius", "score", "ripeness"]
_INTEGERS = ["stage", "class_id", "id", "counted"]
_POINT = np.dtype([(name, "<f4") for name in _FLOATS] + [(name, "<i4") for name in _INTEGERS])
_STAGES = {None: -1} | {name: number for number, name in enumerate(get_args(circledet.Stage))}


def cloud_of(reports: list[dict[str, Any]], classes: list[str], header: Header) -> PointCloud2:
    """A point for each fruit, with NaN for what was not measured."""
    rows = [
        (
            *map(each.get, _FLOATS),
            _STAGES[each["stage"]],
            classes.index(each["class"]),
            each["id"] or 0,
            each["counted"],
        )
        for each in reports
    ]
    points = np.array(rows, _POINT)
    kinds = [(name, PointField.FLOAT32) for name in _FLOATS] + [
        (name, PointField.INT32) for name in _INTEGERS
    ]
    return PointCloud2(
        header=header,
        height=1,
        width=len(points),
        fields=[
            PointField(name=name, offset=4 * i, datatype=kind, count=1)
            for i, (name, kind) in enumerate(kinds)
        ],
        point_step=points.itemsize,
        row_step=points.nbytes,
        data=array.array("B", points.tobytes()),
        is_dense=False,
    )


def poses_of(reports: list[dict[str, Any]], header: Header) -> PoseArray:
    """The fruit that has a position."""
    places = [Point(x=each["x"], y=each["y"], z=each["z"]) for each in reports if each["z"] is not None]
    return PoseArray(header=header, poses=[Pose(position=place) for place in places])


def overlay_of(result: circledet.Result, header: Header) -> Image:
    return Image(
        header=header,
        height=result.height,
        width=result.width,
        encoding="rgb8",
        step=3 * result.width,
        data=array.array("B", result.overlay().tobytes()),
    )
