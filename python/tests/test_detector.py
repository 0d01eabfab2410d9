import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import PIL.Image
import pytest

import circledet


def test_finds_the_commands_fruit_in_real_photos(detector, real, command, assert_same):
    sets = ["makeml", "laboro", "tomatod", "plantfactory", "photo-12mp"]
    photos = [photo for name in sets for photo in sorted((real / name).rglob("*.jpg"))[:3]]
    for photo, line in zip(photos, command(*photos), strict=True):
        assert_same(detector.detect(photo), line)


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, []),
        ({"size": 320}, ["--size", 320]),
        ({"threshold": 0.05}, ["--threshold", 0.05]),
        ({"size": 320, "min_radius": 19}, ["--size", 320, "--min-radius", 19]),
        ({"tile": True, "size": 256}, ["--tile", "--size", 256]),
    ],
)
def test_options_do_what_the_commands_flags_do(detector, scene, command, assert_same, options, flags):
    assert_same(detector.detect(scene, **options), command(scene, *flags)[0])


def test_runs_a_users_own_model(disc_model, tmp_path, command, assert_same):
    pixels = np.full((96, 128, 3), (70, 100, 70), np.uint8)
    cv2.circle(pixels, (40, 40), 12, (220, 30, 30), -1)
    cv2.circle(pixels, (90, 60), 15, (30, 40, 220), -1)
    PIL.Image.fromarray(pixels).save(tmp_path / "discs.png")
    detector = circledet.Detector(disc_model)
    result = detector.detect(pixels)
    assert detector.engine == "onnxruntime"
    assert [fruit.class_name for fruit in sorted(result, key=lambda fruit: fruit.x)] == ["red", "blue"]
    assert_same(result, command(tmp_path / "discs.png", "--model", disc_model)[0])


def test_every_form_of_one_image_gives_the_same(detector, scene):
    expected = list(detector.detect(scene))
    rgb = circledet.read_image(scene)
    bgr = cv2.imread(str(scene))
    assert expected
    assert list(detector.detect(rgb)) == expected
    assert list(detector.detect(PIL.Image.open(scene))) == expected
    assert list(detector.detect(bgr, bgr=True)) == expected
    assert list(detector.detect(bgr[..., ::-1])) == expected
    assert list(detector.detect(np.asfortranarray(rgb))) == expected
    assert list(detector.detect(np.pad(rgb, ((3, 3), (5, 5), (0, 0)))[3:-3, 5:-5])) == expected
    assert list(detector.detect(cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA))) == expected
    assert list(detector.detect(str(scene), bgr=True)) == expected


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (None, "expected a path or a uint8 image"),
        (np.zeros((40, 40, 3), np.float32), "float32"),
        (np.zeros((3, 40, 40), np.uint8), "shape"),
        (np.zeros((1, 40, 40, 3), np.uint8), "shape"),
        (np.zeros((40, 40, 2), np.uint8), "1, 3 or 4 channels"),
        (np.zeros((0, 40, 3), np.uint8), "empty"),
    ],
)
def test_refuses_what_is_no_image(detector, image, cause):
    with pytest.raises(circledet.Error, match=cause):
        detector.detect(image)


def test_refuses_bad_options_and_models(detector, scene):
    with pytest.raises(circledet.Error, match="threshold must be from 0 to 1"):
        detector.detect(scene, threshold=50)
    with pytest.raises(TypeError, match="treshold"):
        detector.detect(scene, treshold=0.5)
    with pytest.raises(circledet.Error, match=re.escape(str(scene))):
        circledet.Detector(scene)
    with pytest.raises(circledet.Error, match="engine"):
        circledet.Detector(engine="tensorrt")


def test_measures_the_ripeness_of_circles_from_elsewhere(detector, scene):
    found = detector.detect(scene)
    measured = circledet.measure_ripeness(scene, [(fruit.x, fruit.y, fruit.radius) for fruit in found])
    assert [fruit.ripeness for fruit in measured] == pytest.approx([fruit.ripeness for fruit in found])
    assert len({fruit.stage for fruit in found}) > 1
    assert {fruit.stage for fruit in detector.detect(scene, stage_cuts=(0, 0))} == {"ripe"}
    assert {fruit.stage for fruit in detector.detect(scene, ripeness=False)} == {None}
    assert not circledet.measure_ripeness(scene, [])
    with pytest.raises(circledet.Error, match="three finite numbers"):
        circledet.measure_ripeness(scene, [(1, 2, np.nan)])


def test_threads_that_share_a_detector_get_their_own_results(detector, scene):
    rgb = circledet.read_image(scene)
    crops = [rgb[i * 9 :, i * 7 :] for i in range(8)]
    with ThreadPoolExecutor(4) as pool:
        together = [list(result) for result in pool.map(detector.detect, crops)]
    assert together == [list(detector.detect(crop)) for crop in crops]


def test_other_threads_run_during_a_search(detector, scene):
    pixels = np.tile(circledet.read_image(scene), (3, 3, 1))
    searching = []
    seen = []
    go = threading.Event()
    other = threading.Thread(target=lambda: go.wait() and seen.extend(searching))
    other.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # So the lock changes hands only where it is let go.
    try:
        searching.append(True)
        go.set()
        for _ in range(50):
            if not seen:
                detector.detect(pixels)
        searching.clear()
    finally:
        sys.setswitchinterval(interval)
    other.join()
    assert seen
