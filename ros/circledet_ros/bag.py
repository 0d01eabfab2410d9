"""Searches every frame in a ROS 1 or ROS 2 bag, and prints a line of JSON for each. It needs no ROS."""

from __future__ import annotations

import argparse
import dataclasses
import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from circledet import Error

from .messages import is_depth, stamp_of
from .pairing import Frame, Pairing
from .search import Search, Settings, report_of

_IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_INFO = "sensor_msgs/msg/CameraInfo"


def choose_topics(bag: AnyReader, named: dict[str, str | None]) -> dict[str, str]:
    """The topic of each role. One that is not named must be the only one that fits. "" names none."""
    found: dict[str, dict[str, str]] = {role: {} for role in named}  # From topic to frame.
    for topic, about in bag.topics.items():
        if about.msgtype not in (*_IMAGES, _INFO):
            continue
        for _, _, data in bag.messages(about.connections):
            message = bag.deserialize(data, about.msgtype)
            role = "camera_info" if about.msgtype == _INFO else "depth" if is_depth(message) else "image"
            found[role][topic] = message.header.frame_id
            break

    def choose(role: str, likely: list[str]) -> str:
        flag = "--" + role.replace("_", "-")
        topic = named[role]
        if topic and topic not in found[role]:
            raise Error(f"{flag} cannot be {topic}; the bag has {', '.join(found[role]) or 'none'}")
        fitting = likely or list(found[role])
        if topic is None and len(fitting) > 1:
            raise Error(f"choose with {flag} among {', '.join(fitting)}")
        return "".join(fitting) if topic is None else topic

    image = choose("image", [])
    if not image:
        raise Error("the bag has no colour images")
    depth = choose(
        "depth", [topic for topic, frame in found["depth"].items() if frame == found["image"][image]]
    )
    beside = [topic for topic in found["camera_info"] if image.startswith(topic.rpartition("/")[0] + "/")]
    return {"image": image, "depth": depth, "camera_info": choose("camera_info", beside) if depth else ""}


def frames_of(bag: AnyReader, topics: dict[str, str], max_skew: float) -> Iterator[Frame]:
    roles = {topic: role for role, topic in topics.items()}
    pairing = Pairing(max_skew)
    pairing.expects_depth = bool(topics["depth"])
    for connection, recorded, data in bag.messages([each for each in bag.connections if each.topic in roles]):
        pairing.add(roles[connection.topic], bag.deserialize(data, connection.msgtype), recorded / 1e9)
        yield from pairing.take(recorded / 1e9)
    yield from pairing.take(math.inf)


def search_bag(path: Path, named: dict[str, str | None], settings: Settings) -> bool:
    """Returns whether every frame was searched, with its depth if the bag has that."""
    problems = 0
    place = ""

    def warn(message: str) -> None:
        nonlocal problems
        problems += 1
        print(f"circledet-bag: {place}: {message}", file=sys.stderr)

    search = Search(settings, warn)
    # Bags from before Iron do not hold their types, and these have not changed since.
    with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as bag:
        topics = choose_topics(bag, named)
        for number, frame in enumerate(frames_of(bag, topics, settings.max_skew)):
            place = f"{path}, frame {number}"
            try:
                result = search.run(frame, bool(topics["depth"]))
            except Error as error:
                warn(str(error))
                continue
            line = {
                "frame": number,
                "stamp_ns": stamp_of(frame.image),
                "frame_id": frame.image.header.frame_id,
            }
            line["fruit"] = [report_of(fruit) for fruit in result]
            if search.stream:
                line |= {"counts": search.stream.counts(), "stage_counts": search.stream.stage_counts()}
            print(json.dumps(line))
    return problems == 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="circledet-bag", description=__doc__)
    parser.add_argument("bag", type=Path, help="A .bag or .mcap file, or the folder of a ROS 2 bag")
    parser.add_argument("--image", metavar="TOPIC", help="Needed only if the bag has several")
    parser.add_argument("--depth", metavar="TOPIC", help="The same; '' for none")
    parser.add_argument("--camera-info", metavar="TOPIC", help="The colour camera's")
    for setting in dataclasses.fields(Settings):
        flag, meaning = "--" + setting.name.replace("_", "-"), setting.metadata["meaning"]
        if isinstance(setting.default, bool):
            parser.add_argument(
                flag, action=argparse.BooleanOptionalAction, default=setting.default, help=meaning
            )
        else:
            parser.add_argument(flag, type=type(setting.default), default=setting.default, help=meaning)
    arguments = vars(parser.parse_args())
    path = arguments.pop("bag")
    named = {role: arguments.pop(role) for role in ("image", "depth", "camera_info")}
    try:
        sys.exit(0 if search_bag(path, named, Settings(**arguments)) else 1)
    except Exception as error:  # A damaged bag raises those of rosbags, SQLite, zstd, lz4 or struct.
        sys.exit(f"circledet-bag: {path}: {error}")


if __name__ == "__main__":
    main()
