"""The package in one process with others that hold the same libraries."""

import itertools
import subprocess
import sys

import pytest

import circledet

USES = {
    "circledet": "assert len(circledet.Detector(engine='onnxruntime').detect(sys.argv[1])) > 0",
    "cv2": "assert cv2.resize(cv2.imread(sys.argv[1]), (9, 9)).shape == (9, 9, 3)",
    "onnxruntime": "assert onnxruntime.InferenceSession(sys.argv[2]).get_inputs()",
}


@pytest.mark.parametrize("order", list(itertools.permutations(USES)))
def test_works_in_any_order_of_imports(scene, disc_model, order):
    lines = ["import sys"]
    lines += [f"import {name}" for name in order] + [USES[name] for name in order]
    subprocess.run([sys.executable, "-c", "\n".join(lines), scene, disc_model], check=True)


def test_the_extension_exports_only_its_entry_point():
    listing = subprocess.check_output(["nm", "-D", "--defined-only", circledet._native.__file__], text=True)
    assert [line.split()[-1] for line in listing.splitlines()] == ["PyInit__native"]
