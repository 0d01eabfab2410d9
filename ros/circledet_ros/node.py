"""The ROS 2 node. The executor only takes messages in, and a thread of its own searches the newest frame."""

from __future__ import annotations

import contextlib
import dataclasses
import sys
import threading
import time
from functools import partial
from typing import Any

import rclpy
from geometry_msgs.msg import PoseArray
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from std_msgs.msg import UInt32

import circledet

from .messages import Message
from .outputs import cloud_of, overlay_of, poses_of
from .pairing import PATIENCE, Frame, Pairing
from .search import Search, Settings, report_of

_INPUTS = {"image": Image, "depth": Image, "camera_info": CameraInfo}


class FruitNode(Node):  # type: ignore[misc]
    def __init__(self, **node_options: Any) -> None:
        super().__init__("circledet", **node_options)
        settings = Settings(**{each.name: self._declare(each) for each in dataclasses.fields(Settings)})
        self._search = Search(settings, self._warn)
        self.declare_parameter(
            "classes",
            self._search.detector.classes,
            ParameterDescriptor(description="The names that class_id indexes", read_only=True),
            ignore_override=True,
        )
        self._fruit = self.create_publisher(PointCloud2, "~/fruit", 10)
        self._poses = self.create_publisher(PoseArray, "~/poses", 10)
        self._count = self.create_publisher(UInt32, "~/count", 10)
        self._overlay = self.create_publisher(Image, "~/overlay", 1)

        self._pairing = Pairing(settings.max_skew)
        self._news = threading.Condition()  # Guards the pairing.
        self._stopping = False
        self._inputs: dict[str, tuple[object, Any]] = {}
        self.create_timer(0.2, self._follow_publishers)
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def destroy_node(self) -> None:
        with self._news:
            self._stopping = True
            self._news.notify()
        self._worker.join()
        super().destroy_node()

    def _declare(self, setting: dataclasses.Field[Any]) -> Any:
        # Any type is let in, since YAML takes the 1 of `max_depth:=1` for an integer.
        about = ParameterDescriptor(
            description=setting.metadata["meaning"], read_only=True, dynamic_typing=True
        )
        value = self.declare_parameter(setting.name, setting.default, about).value
        kind = type(setting.default)
        if type(value) is not kind and (kind, type(value)) != (float, int):
            raise circledet.Error(f"{setting.name} must be of type {kind.__name__}, but is {value!r}")
        return value

    def _warn(self, message: str) -> None:
        self.get_logger().warning(message, throttle_duration_sec=5)

    def _follow_publishers(self) -> None:
        """Subscribes as each topic is published. No one choice would do: a reliable subscriber gets nothing
        from a best-effort camera, and a best-effort one loses many of a reliable camera's large frames.
        """
        for role, plain in _INPUTS.items():
            offers = self.get_publishers_info_by_topic(self.resolve_topic_name(role))
            if role == "depth":
                self._pairing.expects_depth = bool(offers)
            if not offers:
                continue
            kind = CompressedImage if offers[0].topic_type.endswith("/CompressedImage") else plain
            reliable = all(each.qos_profile.reliability == ReliabilityPolicy.RELIABLE for each in offers)
            latched = all(each.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in offers)
            before, subscription = self._inputs.get(role, (None, None))
            if before == (kind, reliable, latched):
                continue
            if subscription is not None:
                self.destroy_subscription(subscription)
            qos = QoSProfile(
                depth=5,
                reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
                durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
            )
            subscription = self.create_subscription(kind, role, partial(self._receive, role), qos)
            self._inputs[role] = ((kind, reliable, latched), subscription)

    def _receive(self, role: str, message: Message) -> None:
        with self._news:
            self._pairing.add(role, message, time.monotonic())
            self._news.notify()

    def _newest_frame(self) -> Frame | None:
        with self._news:
            while not self._stopping:
                if frames := self._pairing.take(time.monotonic()):
                    return frames[-1]
                self._news.wait(PATIENCE / 5)
        return None

    def _work(self) -> None:
        while frame := self._newest_frame():
            try:
                self._publish(frame)
            except Exception as error:  # The next frame may be sound.
                if self.context.ok():
                    self.get_logger().error(f"a frame was passed over: {error}", throttle_duration_sec=5)

    def _publish(self, frame: Frame) -> None:
        result = self._search.run(frame, self._pairing.expects_depth or frame.depth is not None)
        reports = [report_of(fruit) for fruit in result]
        header = frame.image.header
        self._fruit.publish(cloud_of(reports, self._search.detector.classes, header))
        self._poses.publish(poses_of(reports, header))
        if self._search.stream:
            self._count.publish(UInt32(data=sum(self._search.stream.counts().values())))
        if self._overlay.get_subscription_count() > 0:
            self._overlay.publish(overlay_of(result, header))


def main() -> None:
    rclpy.init()
    try:
        node = FruitNode()
    except circledet.Error as error:
        sys.exit(f"circledet-node: {error}")
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)
    node.destroy_node()
    rclpy.try_shutdown()


if __name__ == "__main__":
    main()
