# A folder uses only those before it: geometry, detect, harvest, data, eval, report, pipeline, network, train.

find_package(Threads REQUIRED)
find_package(OpenCV 4.5 REQUIRED COMPONENTS core imgproc)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json 3.11 REQUIRED)
# ONNX Runtime's own CMake files name a folder that some of its packages lack.
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_cxx_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session REQUIRED)
find_library(ONNXRUNTIME_LIBRARY onnxruntime REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS geometry/*.cpp detect/*.cpp harvest/*.cpp)
circledet_library(circledet_detect detect ${sources})
target_include_directories(circledet_detect SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
target_link_libraries(circledet_detect PUBLIC opencv_core
                      PRIVATE opencv_imgproc Eigen3::Eigen ${ONNXRUNTIME_LIBRARY} nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
file(RELATIVE_PATH libdir_to_datadir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_DATADIR}/circledet)
set_source_files_properties(detect/installed_files.cpp PROPERTIES
                            COMPILE_DEFINITIONS CIRCLEDET_LIBDIR_TO_DATADIR="${libdir_to_datadir}")

if(NOT CIRCLEDET_CORE)
  return()
endif()

find_package(OpenCV 4.5 REQUIRED COMPONENTS imgcodecs videoio)
find_package(absl REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(ONNX REQUIRED)
find_package(pugixml REQUIRED)
find_package(utf8_range REQUIRED)
find_package(yaml-cpp 0.8 REQUIRED)

# circledet::circledet is two files. Video brings FFmpeg's hundred libraries, whose loading takes longer than many
# an evaluation, so all that can do without it is in the first.
file(GLOB video_sources CONFIGURE_DEPENDS data/video.cpp data/frames.cpp pipeline/*.cpp)
file(GLOB sources CONFIGURE_DEPENDS data/*.cpp data/formats/*.cpp eval/*.cpp report/*.cpp network/*.cpp)
list(REMOVE_ITEM sources ${video_sources})
circledet_library(circledet_stills stills ${sources})
target_link_libraries(circledet_stills PUBLIC circledet::detect
                      PRIVATE opencv_imgproc opencv_imgcodecs absl::strings fmt::fmt nlohmann_json::nlohmann_json
                              ONNX::onnx_proto protobuf::libprotobuf pugixml::pugixml utf8_range::utf8_validity
                              yaml-cpp::yaml-cpp Threads::Threads)

circledet_library(circledet circledet ${video_sources})
target_link_libraries(circledet PUBLIC circledet::stills
                      PRIVATE opencv_imgproc opencv_imgcodecs opencv_videoio fmt::fmt nlohmann_json::nlohmann_json
                              Threads::Threads)

if(NOT CIRCLEDET_TRAIN)
  return()
endif()

add_subdirectory(train/torch)
file(GLOB sources CONFIGURE_DEPENDS train/*.cpp)
circledet_library(circledet_train train ${sources})
target_link_libraries(circledet_train PUBLIC circledet::circledet
                      PRIVATE circledet_torch opencv_imgproc fmt::fmt nlohmann_json::nlohmann_json)
