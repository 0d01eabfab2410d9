"""The package in one process with others that hold the same libraries."""

import itertools
import subprocess
import sys
from pathlib import Path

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


def test_leaves_a_shared_openmp_as_it_was():
    """PyTorch loads its OpenMP for all to use, as this does with the wheel's own."""
    (openmp,) = Path(circledet.__file__).parents[1].glob("circledet.libs/libgomp*")
    program = """
import ctypes, os, sys
openmp = ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
before = openmp.omp_get_dynamic(), dict(os.environ)
import circledet
assert (openmp.omp_get_dynamic(), dict(os.environ)) == before
"""
    subprocess.run([sys.executable, "-c", program, openmp], check=True)


@pytest.mark.parametrize("engine", ["native", "onnxruntime"])
def test_a_forked_process_uses_its_parents_detector_and_ends(scene, engine):
    program = """
import circledet, os, signal, sys
detector = circledet.Detector(threads=2, engine=sys.argv[2])
expected = detector.detect(sys.argv[1]).overlay()
if os.fork() == 0:
    signal.alarm(60)
    sys.exit(any((detector.detect(sys.argv[1]).overlay() != expected).any() for _ in range(5)))
sys.exit(os.wait()[1] != 0)
"""
    subprocess.run([sys.executable, "-c", program, scene, engine], check=True)
