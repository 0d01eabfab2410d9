# The build tree has the layout of an installed one, so the library finds its files in the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
set(circledet_datadir ${CMAKE_INSTALL_DATADIR}/circledet)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${circledet_datadir})
foreach(folder configs data)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/${circledet_datadir}/${folder} SYMBOLIC)
endforeach()
configure_file(cmake/version.hpp.in include/circledet/version.hpp)

include(cmake/compile.cmake)

# A library that users link as circledet::NAME. It is shared, so that its own dependencies stay private.
function(circledet_library target name)
  add_library(${target} SHARED ${ARGN})
  add_library(circledet::${name} ALIAS ${target})
  circledet_compile(${target})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} VERSION ${PROJECT_VERSION}
                                             SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
endfunction()
