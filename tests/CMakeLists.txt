find_package(GTest REQUIRED)
find_package(OpenCV REQUIRED COMPONENTS imgproc imgcodecs videoio)

add_library(circledet_test_support STATIC support.cpp support_commands.cpp)
circledet_compile(circledet_test_support)
target_include_directories(circledet_test_support PUBLIC .)
target_compile_definitions(circledet_test_support PRIVATE CIRCLEDET_BIN="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                                                          CIRCLEDET_STORED="${CMAKE_CURRENT_SOURCE_DIR}/stored")
# The public calls come from the libraries that users link, and the private ones from the folders.
target_link_libraries(circledet_test_support PUBLIC circledet::circledet folder::export folder::pipeline
                      GTest::gmock_main opencv_videoio)
# The tests' own code does little, and compiles several times as fast unoptimised.
target_compile_options(circledet_test_support PUBLIC -O0)

# One program for each folder, which mirrors a folder of src/.
add_custom_target(tests)
function(circledet_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_tests ${sources})
  circledet_compile(${folder}_tests)
  target_link_libraries(${folder}_tests PRIVATE circledet_test_support ${ARGN})
  set_target_properties(${folder}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(${folder}_tests commands)
  add_dependencies(tests ${folder}_tests)
  add_test(NAME ${folder} COMMAND ${folder}_tests)
endfunction()

foreach(folder base geometry model heads runtime detect harvest io dataset eval report pipeline zoo export)
  circledet_tests(${folder})
endforeach()

find_program(FFMPEG_PROGRAM ffmpeg REQUIRED)
target_compile_definitions(io_tests PRIVATE CIRCLEDET_FFMPEG="${FFMPEG_PROGRAM}")
set_source_files_properties(pipeline/tracking_test.cpp PROPERTIES COMPILE_DEFINITIONS CIRCLEDET_FFMPEG="${FFMPEG_PROGRAM}")
target_compile_definitions(report_tests PRIVATE CIRCLEDET_FFMPEG="${FFMPEG_PROGRAM}")
find_package(OpenCV REQUIRED COMPONENTS calib3d)
target_link_libraries(harvest_tests PRIVATE opencv_calib3d)
find_package(OpenCV REQUIRED COMPONENTS objdetect)
target_link_libraries(report_tests PRIVATE opencv_objdetect)

find_package(ONNX REQUIRED)
target_link_libraries(export_tests PRIVATE ONNX::onnx)
find_package(LibArchive REQUIRED)
target_link_libraries(dataset_tests PRIVATE LibArchive::LibArchive)

if(NOT CIRCLEDET_TRAIN)
  return()
endif()

circledet_tests(train circledet::train folder::train_run)
add_subdirectory(train/torch)
add_dependencies(tests torch_tests)

if(CIRCLEDET_MPI)
  add_executable(gradient_over_mpi train/gradient_over_mpi.cpp)
  circledet_compile(gradient_over_mpi)
  target_link_libraries(gradient_over_mpi PRIVATE circledet_mpi_cluster folder::train_run)
  set_target_properties(gradient_over_mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(train_tests gradient_over_mpi)
  target_compile_definitions(train_tests PRIVATE CIRCLEDET_MPIEXEC="${MPIEXEC_EXECUTABLE}"
                                                 CIRCLEDET_GRADIENT_OVER_MPI="$<TARGET_FILE:gradient_over_mpi>")
endif()
