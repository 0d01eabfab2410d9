# The tests that need only circledet::detect, for a build without CIRCLEDET_CORE. scripts/check-arm runs them.
find_package(GTest REQUIRED)
find_package(OpenCV REQUIRED COMPONENTS imgcodecs calib3d)

set(shared detect/block_means detect/ripeness detect/scales geometry/geometry harvest/depth harvest/tracker
           heads/decode runtime/kernels runtime/team)
list(TRANSFORM shared REPLACE "(.+)" "../\\1_test.cpp")
add_executable(alone_tests ../support.cpp ${shared})
add_executable(same_circles_tests same_circles_test.cpp)
target_link_libraries(alone_tests PRIVATE opencv_calib3d)
target_link_libraries(same_circles_tests PRIVATE opencv_imgcodecs)

foreach(program alone_tests same_circles_tests)
  circledet_compile(${program})
  target_include_directories(${program} PRIVATE ..)
  target_compile_definitions(${program} PRIVATE CIRCLEDET_STORED="${PROJECT_SOURCE_DIR}/tests/stored")
  target_compile_options(${program} PRIVATE -O0)
  target_link_libraries(${program} PRIVATE circledet::detect folder::harvest GTest::gmock_main)
endforeach()
