# Also a project of its own, for a machine that has LibTorch and nothing else:
#   cmake -S tests/train/torch -B build-torch -DCMAKE_PREFIX_PATH=LIBTORCH
#   cmake --build build-torch && build-torch/torch_tests cuda
cmake_minimum_required(VERSION 3.25)
set(root ${CMAKE_CURRENT_LIST_DIR}/../../..)

if(NOT TARGET circledet_torch)
  project(circledet_torch_tests CXX)
  set(CMAKE_BUILD_TYPE Release)
  include(${root}/cmake/compile.cmake)
  add_subdirectory(${root}/src/train/torch torch)
endif()

find_package(Torch REQUIRED)
add_executable(torch_tests torch_tests.cpp anchor_tests.cpp ${root}/src/model/network.cpp ${root}/src/heads/hard_examples.cpp
                           ${root}/src/geometry/shapes.cpp)
circledet_compile(torch_tests)
target_compile_options(torch_tests PRIVATE -O0)
target_link_libraries(torch_tests PRIVATE circledet_torch ${TORCH_LIBRARIES})
set_target_properties(torch_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME torch COMMAND torch_tests)
