find_package(pugixml REQUIRED)
circledet_folder(dataset USES io LINKS pugixml::pugixml SOURCES *.cpp formats/*.cpp tools/*.cpp EXCLUDE tools/frames.cpp)
# The one tool that reads video.
circledet_folder(frames USES dataset video SOURCES tools/frames.cpp)
