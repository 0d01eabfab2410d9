cmake_minimum_required(VERSION 3.25)
project(circledet VERSION 0.1.0 DESCRIPTION "Finds round things in photos" LANGUAGES C CXX)

include(CMakeDependentOption)
include(GNUInstallDirs)

option(CIRCLEDET_CORE "Build more than circledet::detect: data, evaluation, reports and the commands" ON)
cmake_dependent_option(CIRCLEDET_TRAIN "Build training, which needs LibTorch" ON CIRCLEDET_CORE OFF)
cmake_dependent_option(CIRCLEDET_MPI "Train across processes, if MPI is found" ON CIRCLEDET_TRAIN OFF)
cmake_dependent_option(CIRCLEDET_TESTS "Build the tests and the benchmark" ${PROJECT_IS_TOP_LEVEL} CIRCLEDET_CORE OFF)
option(CIRCLEDET_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

include(cmake/targets.cmake)

add_subdirectory(src)
if(CIRCLEDET_CORE)
  add_subdirectory(apps)
endif()
