find_package(OpenCV 4.5 REQUIRED COMPONENTS imgcodecs)
find_package(yaml-cpp 0.8 REQUIRED)
circledet_folder(io USES detect LINKS opencv_imgcodecs yaml-cpp::yaml-cpp)

add_subdirectory(video)
