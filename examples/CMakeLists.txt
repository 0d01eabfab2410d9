# A project of its own, as yours would be. It uses an installed circledet or, if CIRCLEDET_GIT_URL is set,
# fetches and builds it.
cmake_minimum_required(VERSION 3.25)
project(circledet_examples CXX)

if(CIRCLEDET_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(circledet GIT_REPOSITORY ${CIRCLEDET_GIT_URL} GIT_TAG HEAD)
  FetchContent_MakeAvailable(circledet)
elseif(NOT TARGET circledet::detect)
  find_package(circledet 0.1 REQUIRED COMPONENTS detect)
endif()
find_package(OpenCV REQUIRED COMPONENTS imgcodecs)

add_executable(detect detect.cpp)
target_link_libraries(detect PRIVATE circledet::detect opencv_imgcodecs)

if(TARGET circledet::circledet)
  add_executable(locate locate.cpp)
  target_link_libraries(locate PRIVATE circledet::circledet)
endif()

if(TARGET circledet::train)
  add_executable(train_and_evaluate train_and_evaluate.cpp)
  target_link_libraries(train_and_evaluate PRIVATE circledet::train)
endif()
