"""Frames with depth, and the positions that circledet-detect, which must be on PATH, gives for them."""

import json
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image
import pytest

import circledet


class Recording(NamedTuple):
    colours: list
    depths: list
    camera: dict
    lines: list

    def info(self):
        """The fields of a CameraInfo."""
        c = self.camera
        return {
            "height": c["height"],
            "width": c["width"],
            "distortion_model": "plumb_bob",
            "d": np.zeros(5),
            "k": np.array([c["fx"], 0, c["cx"], 0, c["fy"], c["cy"], 0, 0, 1.0]),
        }

    def expect_positions(self, frame, metres):
        """`metres` has a row of x, y, z and diameter for each fruit."""
        expected = [
            [*(each["position_mm"] or [None] * 3), each["diameter_mm"]]
            for each in self.lines[frame]["detections"]
        ]
        assert any(row[2] for row in expected)
        np.testing.assert_allclose(1000 * np.array(metres, float), np.array(expected, float), atol=0.06)


def record(folder):
    photos = sorted((folder / "color").iterdir())
    flags = ["--depth", folder / "depth", "--intrinsics", folder / "intrinsics.json"]
    printed = subprocess.check_output(["circledet-detect", *photos, *flags])
    return Recording(
        [circledet.read_image(photo) for photo in photos],
        [np.asarray(PIL.Image.open(folder / f"depth/{photo.stem}.png"), np.uint16) for photo in photos],
        json.loads((folder / "intrinsics.json").read_text()),
        [json.loads(line) for line in printed.splitlines()],
    )


@pytest.fixture(scope="session")
def apples():
    if "CIRCLEDET_SHARED" not in os.environ:
        pytest.skip("CIRCLEDET_SHARED is unset")
    return record(Path(os.environ["CIRCLEDET_SHARED"], "data/rgbd-apples"))


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    """A drawn scene, with a ball 0.6 m away on each fruit, before a wall."""
    folder = tmp_path_factory.mktemp("drawn")
    pixels = circledet.read_image(Path(__file__).parents[2] / "docs/scene.jpg")
    height, width, _ = pixels.shape
    v, u = np.mgrid[:height, :width]
    depth = np.full((height, width), 1500.0)
    for fruit in circledet.Detector().detect(pixels):
        bulge = fruit.radius**2 - (u - fruit.x) ** 2 - (v - fruit.y) ** 2
        depth[bulge > 0] = 600 - 600 / 900 * np.sqrt(bulge[bulge > 0])
    for name, image in (("color", pixels), ("depth", depth.astype(np.uint16))):
        (folder / name).mkdir()
        PIL.Image.fromarray(image).save(folder / name / "0.png")
    camera = {"fx": 900, "fy": 900, "cx": width / 2, "cy": height / 2, "width": width, "height": height}
    (folder / "intrinsics.json").write_text(json.dumps(camera))
    return record(folder)
