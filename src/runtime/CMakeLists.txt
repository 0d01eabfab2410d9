find_package(hwy 1.0.3 REQUIRED)
circledet_folder(runtime USES model LINKS hwy::hwy SOURCES *.cpp native/*.cpp)
# Where a CPU fuses a product and a sum, as Arm's do, some weights would round the other way, and circles move.
target_compile_options(circledet_runtime_folder PRIVATE -ffp-contract=off)
# Unoptimised, these would make a debug build too slow to detect with.
set_source_files_properties(native/kernels.cpp PROPERTIES COMPILE_OPTIONS -O3)

# ONNX Runtime's own CMake files name a folder that some of its packages lack.
if(CIRCLEDET_CORE)
  set(need REQUIRED)
endif()
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_cxx_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session ${need})
find_library(ONNXRUNTIME_LIBRARY onnxruntime ${need})
if(NOT (CIRCLEDET_ONNXRUNTIME AND ONNXRUNTIME_INCLUDE_DIR AND ONNXRUNTIME_LIBRARY))
  message(STATUS "circledet: without ONNX Runtime, so only calibrated models will run")
  target_sources(circledet_runtime_folder PRIVATE onnxruntime/absent.cpp)
  return()
endif()

target_sources(circledet_runtime_folder PRIVATE onnxruntime/onnxruntime.cpp)
target_include_directories(circledet_runtime_folder SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
if(NOT CIRCLEDET_CORE)
  target_sources(circledet_runtime_folder PRIVATE onnxruntime/linked.cpp)
  target_link_libraries(circledet_runtime_folder PUBLIC ${ONNXRUNTIME_LIBRARY})
  return()
endif()

# Beside the commands it is loaded when a model needs it: by its name, or else from where it was found here.
target_sources(circledet_runtime_folder PRIVATE onnxruntime/loaded.cpp)
target_link_libraries(circledet_runtime_folder PUBLIC ${CMAKE_DL_LIBS})
set_source_files_properties(onnxruntime/loaded.cpp PROPERTIES
                            COMPILE_DEFINITIONS CIRCLEDET_ONNXRUNTIME_FILE="${ONNXRUNTIME_LIBRARY}")
