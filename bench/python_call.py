"""Times Detector.detect on a frame of 512 x 512, from Python and from C++ in turns.

usage: python bench/python_call.py PHOTO [THREADS]     with the wheel installed, after scripts/build bench
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import PIL.Image

import circledet

ROOT = Path(__file__).parents[1]
ROUNDS = 3


def main() -> None:
    threads = int(sys.argv[2]) if len(sys.argv) > 2 else 1
    frame = PIL.Image.open(sys.argv[1]).convert("RGB").resize((512, 512))
    bgr = np.asarray(frame)[..., ::-1].copy()
    detector = circledet.Detector(threads=threads)

    def from_python() -> float:
        start = time.perf_counter()
        list(detector.detect(bgr, bgr=True))
        return 1000 * (time.perf_counter() - start)

    cpp, python = [], []
    with tempfile.NamedTemporaryFile(suffix=".png") as file:
        frame.save(file.name)
        spread = [
            ROOT / "build/bench/bench-frame",
            "spread",
            file.name,
            ROOT / "data/tomato.onnx",
            threads,
            0,
        ]
        for _ in range(ROUNDS):
            cpp.append(float(subprocess.check_output(list(map(str, spread))).split()[0]))
            python.append(statistics.median(from_python() for _ in range(1500)))
    fruit = len(detector.detect(bgr, bgr=True))
    base, ours = min(cpp), min(python)
    print(f"{fruit} fruit: C++ {base:.2f} ms, Python {ours:.2f} ms, {ours / base - 1:+.1%}")


if __name__ == "__main__":
    main()
