# ONNX Runtime's own CMake files name a folder that some of its packages lack.
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_cxx_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session REQUIRED)
find_library(ONNXRUNTIME_LIBRARY onnxruntime REQUIRED)
circledet_folder(runtime USES model LINKS ${ONNXRUNTIME_LIBRARY} SOURCES *.cpp onnxruntime/*.cpp)
target_include_directories(circledet_runtime_folder SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
