find_package(OpenCV REQUIRED COMPONENTS imgproc imgcodecs videoio)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_custom_target(bench)
foreach(name frame inputs counting framing)
  add_executable(bench-${name} ${name}.cpp)
  circledet_compile(bench-${name})
  target_link_libraries(bench-${name} PRIVATE circledet::circledet opencv_imgproc opencv_imgcodecs opencv_videoio
                                              fmt::fmt nlohmann_json::nlohmann_json)
  set_target_properties(bench-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(bench bench-${name})
endforeach()
