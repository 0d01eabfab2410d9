"""pip's build of the package: scikit-build-core's, with the C++ libraries fetched before and packed in after.

OpenCV's and Highway's C++ libraries are not on PyPI. They come from conda-forge, with a compiler, if one of
its clients is on PATH. Otherwise, or with CIRCLEDET_SYSTEM_LIBRARIES=1, the system's are used.
"""

from __future__ import annotations

import importlib.util
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import (  # noqa: F401  The hooks that stay as they are.
    build_sdist,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_wheel,
)

# A process has one C++ library, and Python's is the system's. So all of this is built by GCC 12, whose
# library Debian 12 and Ubuntu 22.04 have.
TOOLS = [
    "gxx=12",
    f"sysroot_linux-{'64' if platform.machine() == 'x86_64' else platform.machine()}=2.28",
    "libhwy=1.1",
    "fmt=10",
    "eigen>=3.4",
    "nlohmann_json>=3.11,<4",
    # OpenCV links these. The reference ones are the smallest, and start no threads.
    "liblapack=*=*netlib",
    "libcblas=*=*netlib",
    "libzlib",
]
# Each without its dependencies, which are for parts that are not used: video, windows, Python.
ALONE = {"opencv": "libopencv=4.10.0=headless*_0", "onnxruntime": "onnxruntime-cpp=1.24=*cpu"}
PACKED = "libopencv_core.so;libhwy.so;libfmt.so;liblapack.so.3;libgfortran.so.5;libgomp.so.1"


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    work = Path("build/wheel").absolute()
    shutil.rmtree(work, ignore_errors=True)
    try:
        client = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
        if os.environ.get("CIRCLEDET_SYSTEM_LIBRARIES") == "1" or client is None:
            print("Using the system's libraries; docs/python.md lists them. With micromamba none is needed.")
            defines, search_path = {}, os.environ.get("LD_LIBRARY_PATH", "")
        else:
            defines = fetch_libraries(client, work) | onnxruntime_library(work)
            search_path = f"{work}/tools/lib:{work}/opencv/lib:{work}"
        settings = {f"cmake.define.{key}": str(value) for key, value in defines.items()}
        settings |= {"build-dir": str(work / "cmake"), **(config_settings or {})}
        bare = work / build.build_wheel(str(work), settings, metadata_directory)
        # It copies in each library that a plain Linux lacks, under a name that no other package uses.
        repair = [sys.executable, "-m", "auditwheel", "repair", "--strip", "-z9", "-w", work / "whole", bare]
        subprocess.run(list(map(str, repair)), check=True, env=os.environ | {"LD_LIBRARY_PATH": search_path})
        (wheel,) = (work / "whole").iterdir()
        shutil.copy(wheel, wheel_directory)
        return wheel.name
    finally:
        shutil.rmtree(work, ignore_errors=True)


def fetch_libraries(client: str, work: Path) -> dict[str, str | Path]:
    """Returns the CMake variables that name them."""
    create = [client, "create", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"]
    subprocess.run([*create, work / "tools", *TOOLS], check=True)
    for name, package in ALONE.items():
        subprocess.run([*create, work / name, "--no-deps", package], check=True)
    for name in ("tools", "opencv"):
        variables = [f"-DPREFIX={work / name}", f"-DFILES={PACKED}", f"-DOUT={work}/notices"]
        subprocess.run(["cmake", *variables, "-P", "cmake/notices.cmake"], check=True)
    return {
        "CMAKE_C_COMPILER": work / "tools/bin/cc",
        "CMAKE_CXX_COMPILER": work / "tools/bin/c++",
        "CMAKE_PREFIX_PATH": f"{work}/tools;{work}/opencv",
        "CIRCLEDET_NOTICES": work / "notices",
    }


def onnxruntime_library(work: Path) -> dict[str, str | Path]:
    """Joins the library in ONNX Runtime's own wheel, a build requirement, to conda-forge's headers."""
    package = importlib.util.find_spec("onnxruntime")
    if package is None or package.origin is None:
        return {"CIRCLEDET_ONNXRUNTIME": "OFF"}
    installed = Path(package.origin).parent
    (library,) = installed.glob("capi/libonnxruntime.so.1.*")
    linked = work / "libonnxruntime.so.1"  # The name that the loader seeks.
    shutil.copy(library, linked)
    (work / "notices/onnxruntime").mkdir()
    for notice in ("LICENSE", "ThirdPartyNotices.txt"):
        shutil.copy(installed / notice, work / "notices/onnxruntime")
    (header,) = (work / "onnxruntime/include").rglob("onnxruntime_cxx_api.h")
    return {"ONNXRUNTIME_LIBRARY": linked, "ONNXRUNTIME_INCLUDE_DIR": header.parent}
