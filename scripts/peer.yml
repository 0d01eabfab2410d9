# The peers of scripts/bench: Ultralytics, to export YOLO26n; OpenVINO and ONNX Runtime, to run it; and pycocotools.
# And GNU time, for peak memory.
name: circledet-peer
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python 3.12.*
  - pytorch >=2.10 cpu*
  - torchvision * cpu*
  - libgl
  - libglib
  - time
  - pip
  - pip:
      - ultralytics>=8.4
      - onnx
      - onnxruntime==1.24.*
      - openvino
      - nncf
      - pycocotools
