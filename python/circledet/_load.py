"""Loads the extension without disturbing the rest of the process.

As it loads, OpenCV lets OpenMP start fewer threads than were asked for. If PyTorch is imported already, that
is PyTorch's OpenMP, whose linear algebra then fails on a busy machine.
"""

import importlib
import os

_SWITCH = "OPENCV_FOR_OPENMP_DYNAMIC_DISABLE"
_was_set = _SWITCH in os.environ
os.environ.setdefault(_SWITCH, "1")
try:
    importlib.import_module("._native", __package__)
finally:
    if not _was_set:
        del os.environ[_SWITCH]
