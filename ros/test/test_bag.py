import io
import json
import subprocess

import numpy as np
import PIL.Image
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

COLOUR, DEPTH, INFO = "/camera/color/image_raw", "/camera/aligned/image_raw", "/camera/color/camera_info"
START = 1_700_000_000 * 10**9
PERIOD = 33_000_000


class Bag:
    """Writes a bag of ROS 1, or of ROS 2 in SQLite or MCAP."""

    def __init__(self, folder, kind="mcap"):
        self.old = kind == "ros1"
        self.path = folder / ("row.bag" if self.old else "row")
        self.store = get_typestore(Stores.ROS1_NOETIC if self.old else Stores.ROS2_JAZZY)
        plugin = rosbag2.StoragePlugin.MCAP if kind == "mcap" else rosbag2.StoragePlugin.SQLITE3
        self.writer = (
            rosbag1.Writer(self.path)
            if self.old
            else rosbag2.Writer(self.path, version=9, storage_plugin=plugin)
        )
        self.writer.open()
        self.connections = {}

    def write(self, topic, name, number, skew=0, late=0, frame_id="optical", **fields):
        stamp = START + PERIOD * number + skew
        time = self.store.types["builtin_interfaces/msg/Time"](*divmod(stamp, 10**9))
        header = self.store.types["std_msgs/msg/Header"](*[number] * self.old, time, frame_id)
        kind = f"sensor_msgs/msg/{name}"
        if topic not in self.connections:
            self.connections[topic] = self.writer.add_connection(topic, kind, typestore=self.store)
        serialise = self.store.serialize_ros1 if self.old else self.store.serialize_cdr
        self.writer.write(
            self.connections[topic], stamp + late, serialise(self.store.types[kind](header, **fields), kind)
        )

    def image(self, topic, number, pixels, encoding, padding=0, **when):
        height, width = pixels.shape[:2]
        rows = np.pad(np.frombuffer(pixels.tobytes(), np.uint8).reshape(height, -1), ((0, 0), (0, padding)))
        layout = {
            "height": height,
            "width": width,
            "step": rows.shape[1],
            "is_bigendian": int(pixels.dtype.byteorder == ">"),
        }
        self.write(topic, "Image", number, encoding=encoding, data=rows.ravel(), **layout, **when)

    def compressed(self, topic, number, pixels, kind, lead=b""):
        file = io.BytesIO()
        PIL.Image.fromarray(pixels).save(file, "PNG", compress_level=1)
        self.write(
            topic,
            "CompressedImage",
            number,
            format=kind,
            data=np.frombuffer(lead + file.getvalue(), np.uint8),
        )

    def info(self, recording, topic=INFO, **changes):
        fields = (
            recording.info() | {"r": np.zeros(9), "p": np.zeros(12), "binning_x": 0, "binning_y": 0} | changes
        )
        fields = {key.upper() if self.old and len(key) == 1 else key: value for key, value in fields.items()}
        self.write(
            topic,
            "CameraInfo",
            0,
            roi=self.store.types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False),
            **fields,
        )

    def search(self, *flags):
        self.writer.close()
        return search(self.path, *flags)


def search(path, *flags):
    done = subprocess.run(["circledet-bag", path, *flags], capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done.returncode, [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def positions(line):
    return [[fruit[key] for key in ("x", "y", "z", "diameter")] for fruit in line["fruit"]]


def has_positions(line):
    return any(fruit["z"] for fruit in line["fruit"])


@pytest.mark.parametrize("kind", ["ros1", "sqlite", "mcap"])
def test_gives_the_commands_positions(apples, tmp_path, kind):
    bag = Bag(tmp_path, kind)
    bag.info(apples)
    for frame in range(2):
        bag.image(COLOUR, frame, apples.colours[frame], "rgb8")
        bag.image(DEPTH, frame, apples.depths[frame], "16UC1")
    status, lines, errors = bag.search("--no-track")
    assert (status, errors) == (0, "")
    assert [(line["stamp_ns"], line["frame_id"]) for line in lines] == [
        (START, "optical"),
        (START + PERIOD, "optical"),
    ]
    for frame, line in enumerate(lines):
        apples.expect_positions(frame, positions(line))


def test_every_encoding_gives_the_same(drawn, tmp_path):
    rgb, depth = drawn.colours[0], drawn.depths[0]
    bag = Bag(tmp_path)
    bag.info(drawn)
    bag.image(COLOUR, 0, rgb[..., ::-1], "bgr8", padding=5)
    bag.image(DEPTH, 0, depth.astype(">u2"), "16UC1", padding=3)
    bag.image(COLOUR, 1, np.dstack([rgb[..., ::-1], rgb[..., 0]]), "bgra8")
    bag.image(DEPTH, 1, (depth / 1000).astype(np.float32), "32FC1")
    bag.compressed(COLOUR + "/compressed", 0, rgb, "rgb8; png compressed bgr8")
    bag.compressed(DEPTH + "/compressedDepth", 0, depth, "16UC1; compressedDepth png", bytes(12))
    _, raw, _ = bag.search("--no-track", "--image", COLOUR, "--depth", DEPTH)
    _, packed, _ = search(
        bag.path, "--no-track", "--image", COLOUR + "/compressed", "--depth", DEPTH + "/compressedDepth"
    )
    assert (len(raw), len(packed)) == (2, 1)
    for line in raw + packed:
        drawn.expect_positions(0, positions(line))


def test_an_image_gets_the_nearest_depth_or_goes_without(drawn, tmp_path):
    bag = Bag(tmp_path)
    bag.info(drawn)
    bag.image(DEPTH, 0, drawn.depths[0] + 300, "16UC1", skew=-15_000_000)
    for number in range(4):
        bag.image(COLOUR, number, drawn.colours[0], "rgb8")
    for number in (0, 2):
        bag.image(DEPTH, number, drawn.depths[0], "16UC1", skew=3_000_000, late=200_000_000)
    status, lines, errors = bag.search("--no-track")
    assert [has_positions(line) for line in lines] == [True, False, True, False]
    drawn.expect_positions(0, positions(lines[0]))
    assert status == 1
    assert "frame 1: a frame has no positions" in errors


def test_counts_fruit_in_a_bag_of_colour_alone(drawn, tmp_path):
    bag = Bag(tmp_path, "ros1")
    for number in range(6):
        bag.image(COLOUR, number, np.roll(drawn.colours[0], number, axis=1), "rgb8")
    status, lines, _ = bag.search()
    assert status == 0
    assert lines[-1]["counts"]["tomato"] == pytest.approx(len(drawn.lines[0]["detections"]), abs=1)


@pytest.mark.parametrize(
    ("frame_id", "changes", "cause"),
    [
        ("depth_optical", {}, "the depth is in depth_optical"),
        ("optical", {"binning_x": 2}, "binning"),
        ("optical", {"k": np.zeros(9)}, "focal lengths"),
        ("optical", {"distortion_model": "fov", "d": np.ones(1)}, "'fov' is not known"),
    ],
)
def test_gives_no_position_rather_than_a_wrong_one(drawn, tmp_path, frame_id, changes, cause):
    bag = Bag(tmp_path)
    bag.info(drawn, **changes)
    bag.image(COLOUR, 0, drawn.colours[0], "rgb8")
    bag.image(DEPTH, 0, drawn.depths[0], "16UC1", frame_id=frame_id)
    status, (line,), errors = bag.search()
    assert status == 1
    assert line["fruit"] and not has_positions(line)
    assert cause in errors


def test_names_the_topics_to_choose_from_and_a_damaged_bag(drawn, tmp_path):
    bag = Bag(tmp_path, "ros1")
    for topic in ("/left", "/right"):
        bag.image(topic, 0, drawn.colours[0], "rgb8")
    assert "choose with --image among /left, /right" in bag.search()[2]
    assert "the bag has /left, /right" in search(bag.path, "--image", "/middle")[2]
    bag.path.write_bytes(bag.path.read_bytes()[:9000])
    status, lines, errors = search(bag.path)
    assert (status, lines) == (1, [])
    assert str(bag.path) in errors
