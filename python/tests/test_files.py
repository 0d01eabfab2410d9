import cv2
import numpy as np
import PIL.Image
import pytest

import circledet


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_turns_a_photo_as_the_command_does(
    detector, scene, tmp_path, command, assert_same, orientation, name
):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    PIL.Image.open(scene).crop((0, 0, 501, 333)).save(tmp_path / name, exif=exif)
    assert_same(detector.detect(tmp_path / name, size=200), command(tmp_path / name, "--size", 200)[0])


@pytest.mark.parametrize(
    ("mode", "name"), [("P", "a.png"), ("RGBA", "a.png"), ("L", "a.jpg"), ("RGB", "é.webp")]
)
def test_reads_each_kind_of_pixel_as_the_command_does(
    detector, scene, tmp_path, command, assert_same, mode, name
):
    PIL.Image.open(scene).convert(mode).save(tmp_path / name)
    assert_same(
        detector.detect(tmp_path / name, threshold=0.02), command(tmp_path / name, "--threshold", 0.02)[0]
    )


def test_deep_photos_are_scaled_or_refused_and_never_searched_black(scene, tmp_path):
    bgr = cv2.imread(str(scene)).astype(np.uint16)
    cv2.imwrite(str(tmp_path / "grey12.png"), bgr[..., 2] << 4)
    cv2.imwrite(str(tmp_path / "colour16.png"), bgr << 8)
    assert np.array_equal(circledet.read_image(tmp_path / "grey12.png")[..., 0], bgr[..., 2])
    assert np.array_equal(circledet.read_image(tmp_path / "colour16.png"), bgr[..., ::-1])
    for name in ("colour12.png", "colour12.tif"):
        cv2.imwrite(str(tmp_path / name), bgr << 4)
        with pytest.raises(circledet.Error, match="16-bit colour"):
            circledet.read_image(tmp_path / name)


def test_names_a_file_that_cannot_be_read_and_the_cause(detector, scene, tmp_path):
    (tmp_path / "cut.jpg").write_bytes(scene.read_bytes()[:9000])
    (tmp_path / "text.jpg").write_text("not a photo")
    PIL.Image.open(scene).save(tmp_path / "pages.tif", save_all=True, append_images=[PIL.Image.open(scene)])
    causes = {
        "cut.jpg": "truncated",
        "text.jpg": "not an image",
        "pages.tif": "several",
        "lost.jpg": "No such",
    }
    for name, cause in causes.items():
        with pytest.raises(circledet.Error, match=f"{name}: .*{cause}"):
            detector.detect(tmp_path / name)
