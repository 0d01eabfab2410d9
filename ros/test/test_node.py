import array
import contextlib
import dataclasses
import signal
import subprocess
import threading
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import rclpy
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField
from std_msgs.msg import Header, UInt32

from circledet_ros.node import FruitNode
from circledet_ros.search import Settings

OUTPUTS = {"fruit": PointCloud2, "poses": PoseArray, "overlay": Image, "count": UInt32}


@pytest.fixture(scope="module", autouse=True)
def ros():
    links = subprocess.check_output(["ip", "-brief", "link", "show", "up"], text=True).splitlines()
    assert [link.split()[0] for link in links] == ["lo"], (
        "scripts/check-ros gives these tests a network of their own"
    )
    rclpy.init()
    yield
    rclpy.shutdown()


def header_of(number):
    return Header(stamp=Time(sec=1_700_000_000, nanosec=33_333_333 * number), frame_id="camera_optical")


def image_of(number, pixels, encoding):
    height, width = pixels.shape[:2]
    data = array.array("B", pixels.tobytes())
    return Image(
        header=header_of(number),
        height=height,
        width=width,
        encoding=encoding,
        step=len(data) // height,
        data=data,
    )


def points_of(cloud):
    kinds = {PointField.FLOAT32: "<f4", PointField.INT32: "<i4"}
    layout = {field.name: (kinds[field.datatype], field.offset) for field in cloud.fields}
    return np.frombuffer(cloud.data, np.dtype(layout))


class Camera:
    """Publishes frames, and keeps what the node answers."""

    def __init__(self, recording, qos=5, with_depth=True):
        self.recording = recording
        self.node = rclpy.create_node("camera")
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        inputs = {"image": Image} | ({"depth": Image, "camera_info": CameraInfo} if with_depth else {})
        self.topics = {name: self.node.create_publisher(kind, name, qos) for name, kind in inputs.items()}
        self.heard = {name: [] for name in OUTPUTS}
        for name, kind in OUTPUTS.items():
            self.node.create_subscription(kind, f"circledet/{name}", self.heard[name].append, 10)

    def wait(self, done):
        deadline = time.monotonic() + 60
        while not done():
            assert time.monotonic() < deadline, "the node did not answer"
            self.executor.spin_once(0.02)

    def connect(self):
        self.wait(lambda: all(topic.get_subscription_count() for topic in self.topics.values()))
        self.wait(lambda: all(each.get_publisher_count() for each in self.node.subscriptions))

    def send(self, number, frame=0, depth=None):
        self.topics["image"].publish(image_of(number, self.recording.colours[frame], "rgb8"))
        if "depth" in self.topics:
            self.topics["camera_info"].publish(CameraInfo(header=header_of(number), **self.recording.info()))
            pixels = self.recording.depths[frame] if depth is None else depth
            self.topics["depth"].publish(image_of(number, pixels, "16UC1"))

    def answer(self, number, topic="fruit"):
        def matching():
            return [each for each in self.heard[topic] if each.header == header_of(number)]

        self.wait(matching)
        return matching()[-1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.executor.shutdown()
        self.node.destroy_node()


@contextlib.contextmanager
def running(camera, **parameters):
    """The node, in this process."""
    node = FruitNode(parameter_overrides=[Parameter(name, value=value) for name, value in parameters.items()])
    camera.executor.add_node(node)
    try:
        camera.connect()
        yield node
    finally:
        camera.executor.remove_node(node)
        node.destroy_node()


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """On a busy machine, depth may take long to come."""
    monkeypatch.setattr("circledet_ros.pairing.PATIENCE", 30)


def test_publishes_the_commands_positions_in_metres_with_the_images_header(apples):
    with Camera(apples) as camera, running(camera, track=False):
        for frame in range(2):
            camera.send(frame, frame)
            points = points_of(camera.answer(frame))
            apples.expect_positions(frame, points[["x", "y", "z", "diameter"]].tolist())
            poses = [(p.position.x, p.position.y, p.position.z) for p in camera.answer(frame, "poses").poses]
            np.testing.assert_allclose(
                poses, points[["x", "y", "z"]][np.isfinite(points["z"])].tolist(), 1e-6
            )
            overlay = camera.answer(frame, "overlay")
            changed = np.frombuffer(overlay.data, np.uint8).reshape(1080, 1920, 3) != apples.colours[frame]
            assert 0 < changed.mean() < 0.5


def test_ids_hold_and_counts_rise_across_a_bad_depth_frame(drawn):
    with Camera(drawn) as camera, running(camera, max_depth=1):
        clouds = []
        for number in range(5):
            camera.send(number, depth=drawn.depths[0][::2, ::2] if number == 2 else None)
            clouds.append(points_of(camera.answer(number)))
        camera.wait(lambda: len(camera.heard["count"]) == 5)
    assert np.isnan(clouds[2]["z"]).all()
    assert np.nanmedian(clouds[4]["z"]) == pytest.approx(0.6, abs=0.02)
    assert sorted(clouds[4]["id"]) == sorted(clouds[0]["id"])
    assert camera.heard["count"][-1].data == clouds[4]["counted"].sum() > 0


def test_goes_on_to_the_newest_frame_and_past_a_bad_one(drawn):
    with Camera(drawn, with_depth=False) as camera, running(camera) as node:
        searched = []
        go_on = threading.Event()
        run = node._search.run

        def slowly(frame, expects_depth):
            searched.append(frame.image.header)
            go_on.wait(60)
            return run(frame, expects_depth)

        node._search.run = slowly
        camera.topics["image"].publish(image_of(0, drawn.colours[0], "yuv422"))
        camera.wait(lambda: searched)
        for number in (1, 2, 3):
            camera.send(number)
        camera.wait(lambda: len(node._pairing._images) == 3)
        go_on.set()
        assert len(points_of(camera.answer(3))) > 0
    assert searched == [header_of(0), header_of(3)]


def test_the_installed_program_hears_a_best_effort_camera_and_ends_cleanly(drawn):
    small = drawn._replace(colours=[np.ascontiguousarray(drawn.colours[0][::3, ::3])])
    program = subprocess.Popen(
        ["circledet-node", "--ros-args", "-p", "size:=256"], stderr=subprocess.PIPE, text=True
    )
    try:
        with Camera(small, qos_profile_sensor_data, with_depth=False) as camera:
            camera.node.create_timer(0.1, lambda: camera.send(0))
            assert len(points_of(camera.answer(0))) > 0
    finally:
        program.send_signal(signal.SIGINT)
        _, errors = program.communicate(timeout=60)
    assert program.returncode == 0, errors
    assert "Traceback" not in errors


@pytest.mark.parametrize("setting", ["model:=lost.onnx", "size:=big", "max_depth:=-1", "threshold:=50"])
def test_a_bad_parameter_is_named_at_the_start(setting):
    done = subprocess.run(
        ["circledet-node", "--ros-args", "-p", setting], capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 1
    assert any(word in done.stderr.splitlines()[-1] for word in setting.split(":="))


def test_the_launch_file_names_only_what_the_node_has():
    node = ElementTree.parse(Path(__file__).parents[1] / "launch/circledet.launch.xml").find("node")
    assert {each.get("name") for each in node.iter("param")} < {
        each.name for each in dataclasses.fields(Settings)
    }
    assert {each.get("from") for each in node.iter("remap")} == {"image", "depth", "camera_info"}
    assert node.get("exec") == "circledet-node"
