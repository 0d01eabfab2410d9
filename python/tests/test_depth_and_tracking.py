import json
import subprocess

import numpy as np
import PIL.Image
import pytest

import circledet


@pytest.fixture
def apples(real):
    folder = real / "rgbd-apples"
    stated = json.loads((folder / "intrinsics.json").read_text())
    camera = circledet.Intrinsics(*(stated[key] for key in ("fx", "fy", "cx", "cy", "width", "height")))
    return folder / "color/121804.jpg", circledet.Depth(folder / "depth/121804.png", camera)


def test_locates_fruit_where_the_command_does(detector, apples, command, assert_same):
    photo, depth = apples
    flags = ["--depth", depth.image.parent, "--intrinsics", photo.parents[1] / "intrinsics.json"]
    located = detector.detect(photo, depth=depth)
    assert_same(located, command(photo, *flags)[0])
    limit = round(np.nanmedian(located.to_array()["z_mm"]))
    near = detector.detect(photo, depth=depth, max_depth_mm=limit)
    assert_same(near, command(photo, *flags, "--max-depth", limit)[0])
    assert len(near) < len(located)


def test_float_depth_is_in_metres(detector, apples):
    photo, depth = apples
    metres = circledet.Depth(np.asarray(PIL.Image.open(depth.image)) / 1000, depth.camera)
    expected, found = (detector.detect(photo, depth=each).to_array()["z_mm"] for each in (depth, metres))
    assert np.nanmedian(np.abs(found - expected)) < 0.1


def test_refuses_depth_that_does_not_fit(detector, scene):
    width, height = PIL.Image.open(scene).size
    camera = circledet.Intrinsics(600, 600, width / 2, height / 2)
    wall = np.full((height, width), 800, np.uint16)
    thin_prism = circledet.Intrinsics(600, 600, width / 2, height / 2, distortion=[0.1] * 12)
    for depth, cause in [
        (circledet.Depth(wall[::2, ::2], camera), "and the photo"),
        (circledet.Depth(wall.astype(float), camera), "median"),
        (circledet.Depth(wall.astype(np.uint8), camera), "16 bits"),
        (circledet.Depth(scene, camera), "not a picture of one"),
        (circledet.Depth(wall, thin_prism), "8 terms"),
    ]:
        with pytest.raises(circledet.Error, match=cause):
            detector.detect(scene, depth=depth)


def test_a_stream_gives_the_commands_ids_and_counts(scene, tmp_path, command, assert_same):
    pixels = circledet.read_image(scene)
    frames = [pixels[:, 12 * i : 12 * i + 400] for i in range(12)]
    encode = f"ffmpeg -f rawvideo -pix_fmt rgb24 -s 400x{len(pixels)} -r 10 -i - -c:v png row.mov"
    subprocess.run(
        encode.split(), input=np.stack(frames).tobytes(), cwd=tmp_path, capture_output=True, check=True
    )
    lines = command(tmp_path / "row.mov", "--track")

    stream = circledet.FruitStream()
    ended = []
    for i, (frame, line) in enumerate(zip(frames, lines, strict=True)):
        with pytest.raises(circledet.Error):
            stream.update(frame[..., :2], i / 10)
        result = stream.update(frame, i / 10)
        assert_same(result, line)
        assert [fruit.track.first.frame for fruit in result] == [
            each["track"]["first_frame"] for each in line["detections"]
        ]
        assert (stream.counts(), stream.stage_counts()) == (line["counts"], line["stage_counts"])
        ended += stream.ended()
    counted = ended + [track for track in stream.tracks() if track.counted]
    assert len(counted) == lines[-1]["counts"]["tomato"] > 0
