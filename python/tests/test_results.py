import io
import pickle

import numpy as np
import pandas as pd
import PIL.Image

import circledet


def test_a_table_has_a_row_for_each_fruit(detector, scene):
    result = detector.detect(scene)
    rows = result.to_array()
    assert rows["radius"].tolist() == [fruit.radius for fruit in result]
    assert rows["stage"].tolist() == [fruit.stage for fruit in result]
    assert np.isnan(rows["z_mm"]).all()
    assert pickle.loads(pickle.dumps(list(result))) == list(result)


def test_frames_join_also_with_a_photo_of_no_fruit(detector, scene):
    results = [detector.detect(scene), detector.detect(np.zeros((64, 64, 3), np.uint8))]
    table = pd.concat(result.to_frame() for result in results)
    assert len(results[1]) == 0
    assert table["image"].tolist() == [str(scene)] * len(results[0])
    assert table["x"].dtype == float
    stages = [fruit.stage for fruit in results[0]]
    counts = table["stage"].value_counts(sort=False)
    assert list(counts.items()) == [(stage, stages.count(stage)) for stage in ("green", "turning", "ripe")]


def test_the_overlay_is_the_commands_and_leaves_the_image_alone(detector, scene, tmp_path, command):
    command(scene, "--out", tmp_path)
    theirs = circledet.read_image(tmp_path / "overlays/scene.jpg.overlay.jpg").astype(float)
    pixels = circledet.read_image(scene).copy()
    ours = detector.detect(pixels).overlay()
    drawn = (ours != pixels).any(axis=2)
    assert np.array_equal(pixels, circledet.read_image(scene))
    # The command's is a JPEG.
    assert np.abs(ours - theirs)[drawn].mean() < np.abs(pixels - theirs)[drawn].mean() / 3
    assert np.array_equal(detector.detect(pixels[..., ::-1], bgr=True).overlay(), ours[..., ::-1])
    assert detector.detect(pixels[..., 0]).overlay().shape == pixels.shape


def test_a_notebook_gets_a_picture_of_a_fit_size(detector, scene):
    large = PIL.Image.open(scene).resize((2560, 1920))
    assert PIL.Image.open(io.BytesIO(detector.detect(large)._repr_jpeg_())).size == (1280, 960)
