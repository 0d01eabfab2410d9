# Everything that circledet needs to build, from conda-forge. The scripts install it into .deps/.
name: circledet
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake >=3.25
  - ninja
  - ccache
  - pkg-config
  - libtorch >=2.10,<2.11 cpu*
  - openmpi >=5,<6
  - libopencv >=4.13,<5 headless*
  - ffmpeg >=8 lgpl*
  - libheif >=1.19 lgpl*
  - onnxruntime-cpp >=1.24,<2 *cpu
  - onnx >=1.21,<2
  - libhwy >=1.2,<2
  - eigen >=3.4
  - nlohmann_json >=3.11,<4
  - fmt >=10
  - libabseil
  - libprotobuf
  - pugixml >=1.14,<2
  - libarchive >=3.7,<4 lgpl*
  - libutf8proc >=2.9,<3
  - yaml-cpp >=0.8,<1
  - cli11 >=2.4,<3
  - indicators >=2.3,<3
  - gtest >=1.14,<2
  - python >=3.10
  - nanobind >=2.9,<3
