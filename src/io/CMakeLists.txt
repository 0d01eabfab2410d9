find_package(OpenCV 4.5 REQUIRED COMPONENTS imgcodecs)
find_package(JPEG REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(libheif REQUIRED)
find_package(pugixml REQUIRED)
find_package(yaml-cpp 0.8 REQUIRED)
circledet_folder(io USES detect LINKS opencv_imgcodecs JPEG::JPEG TIFF::TIFF heif pugixml::pugixml yaml-cpp::yaml-cpp)

add_subdirectory(video)
