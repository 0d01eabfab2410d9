find_package(ONNX REQUIRED)
circledet_folder(model USES base LINKS ONNX::onnx_proto protobuf::libprotobuf)
