cmake_minimum_required(VERSION 3.25)
project(circledet VERSION 0.1.0 DESCRIPTION "Finds round things in photos" LANGUAGES C CXX)

include(CMakeDependentOption)
include(GNUInstallDirs)

option(CIRCLEDET_CORE "Build more than circledet::detect: data, evaluation, reports and the commands" ON)
cmake_dependent_option(CIRCLEDET_TRAIN "Build training, which needs LibTorch" ON CIRCLEDET_CORE OFF)
cmake_dependent_option(CIRCLEDET_MPI "Train across processes, if MPI is found" ON CIRCLEDET_TRAIN OFF)
cmake_dependent_option(CIRCLEDET_TESTS "Offer the targets tests and bench" ${PROJECT_IS_TOP_LEVEL} CIRCLEDET_CORE OFF)
option(CIRCLEDET_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

include(cmake/targets.cmake)

add_subdirectory(src)
if(CIRCLEDET_CORE)
  add_subdirectory(apps)
endif()
if(CIRCLEDET_TESTS)
  enable_testing()
  add_subdirectory(tests EXCLUDE_FROM_ALL)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
  add_subdirectory(examples EXCLUDE_FROM_ALL)
endif()

find_package(OpenCV REQUIRED COMPONENTS core)
include(cmake/install.cmake)
