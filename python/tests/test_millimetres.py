import cv2
import numpy as np
import PIL.Image
import pytest

import circledet


@pytest.mark.parametrize("zoom", [1, 6])
def test_a_marker_gives_the_commands_sizes(detector, scene, tmp_path, command, zoom):
    """The marker is OpenCV's own, 60 pixels for 30 mm. The larger photo is searched at a reduced size."""
    pixels = circledet.read_image(scene).copy()
    marker = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50).generateImageMarker(39, 60)
    pixels[200:290, 280:370] = np.pad(marker, 15, constant_values=255)[..., None]
    photo = tmp_path / "plant.jpg"
    PIL.Image.fromarray(cv2.resize(pixels, None, fx=zoom, fy=zoom)).save(photo, quality=95)

    result = detector.detect(photo, marker_mm=30, size=640)
    (line,) = command(photo, "--marker", 30, "--size", 640)
    sizes = [fruit.diameter_mm for fruit in result]
    assert sizes == pytest.approx([each["diameter_mm"] for each in line["detections"]], rel=0.005)
    known = [fruit for fruit in result if fruit.diameter_mm]
    assert known and not result.lacks_marker
    assert [fruit.diameter_mm for fruit in known] == pytest.approx([f.radius / zoom for f in known], rel=0.05)


def test_a_photo_without_the_marker_has_no_sizes_and_says_so(detector, scene):
    result = detector.detect(scene, marker_mm=30)
    assert result.lacks_marker
    assert {fruit.diameter_mm for fruit in result} == {None}


def test_a_fixed_rig_scales_the_diameter(detector, scene):
    rows = detector.detect(scene, mm_per_pixel=0.25).to_array()
    assert len(rows) > 0
    assert rows["diameter_mm"] == pytest.approx(rows["radius"] / 2)
    with pytest.raises(circledet.Error, match="only one"):
        detector.detect(scene, mm_per_pixel=0.25, marker_mm=30)
