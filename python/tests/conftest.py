"""The tests hold the installed package to the lines of circledet-detect, which must be on PATH."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import circledet

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def detector():
    return circledet.Detector()


@pytest.fixture(scope="session")
def scene():
    return ROOT / "docs/scene.jpg"


@pytest.fixture(scope="session")
def disc_model():
    """Trained by an earlier release, on red and blue discs. It has no ranges, so ONNX Runtime runs it."""
    return ROOT / "tests/stored/v1/model.onnx"


@pytest.fixture(scope="session")
def real():
    if "CIRCLEDET_SHARED" not in os.environ:
        pytest.skip("CIRCLEDET_SHARED is unset")
    return Path(os.environ["CIRCLEDET_SHARED"], "data")


@pytest.fixture(scope="session")
def command():
    def run(*arguments):
        done = subprocess.run(["circledet-detect", *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run


@pytest.fixture(scope="session")
def assert_same():
    """The command rounds what it prints."""
    places = {"x": 2, "y": 2, "radius": 2, "score": 4, "class_scores": 4, "ripeness": 3}
    places |= {"position_mm": 1, "diameter_mm": 1, "visible": 2, "fit_confidence": 2}

    def check(result, line):
        assert (result.width, result.height) == (line["width"], line["height"])
        assert len(result) == len(line["detections"]) > 0
        for fruit, expected in zip(result, line["detections"], strict=True):
            assert (fruit.class_name, fruit.stage, fruit.id) == tuple(
                map(expected.get, ["class", "stage", "id"])
            )
            for name, digits in places.items():
                assert getattr(fruit, name) == pytest.approx(expected.get(name), abs=10**-digits), name

    return check
