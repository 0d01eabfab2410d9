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

add_custom_target(circledet_layers)

# circledet_folder(NAME [USES folder...] [LINKS library...] [SOURCES pattern...] [EXCLUDE pattern...])
# Makes the static library folder::NAME of this folder's sources. The target circledet_layers links each folder
# with nothing but what it names here, so it fails if one calls a folder below it.
function(circledet_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINKS;SOURCES;EXCLUDE")
  if(NOT arg_SOURCES)
    set(arg_SOURCES *.cpp)
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  if(arg_EXCLUDE)
    file(GLOB excluded CONFIGURE_DEPENDS ${arg_EXCLUDE})
    list(REMOVE_ITEM sources ${excluded})
  endif()
  foreach(used IN LISTS arg_USES)
    if(NOT TARGET folder::${used})
      message(FATAL_ERROR "The folder ${name} uses ${used}, which is not above it")
    endif()
  endforeach()
  list(TRANSFORM arg_USES PREPEND folder::)

  set(target circledet_${name}_folder)
  add_library(${target} STATIC ${sources})
  add_library(folder::${name} ALIAS ${target})
  circledet_compile(${target})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include
                                              ${PROJECT_BINARY_DIR}/include)
  target_link_libraries(${target} PUBLIC ${arg_USES} ${arg_LINKS})

  add_library(${target}_alone MODULE EXCLUDE_FROM_ALL $<TARGET_OBJECTS:${target}>)
  target_link_libraries(${target}_alone PRIVATE ${target})
  target_link_options(${target}_alone PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--no-undefined,--as-needed>)
  set_target_properties(${target}_alone PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(circledet_layers ${target}_alone)
endfunction()

# circledet_library(TARGET NAME FOLDERS folder... [EXTENDS library])
# A library that users link as circledet::NAME. It is shared, so that its own dependencies stay private. It exports
# the public calls of its folders, and takes from the folders above only the private code that those need.
function(circledet_library target name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "EXTENDS" "FOLDERS")
  add_library(${target} SHARED)
  add_library(circledet::${name} ALIAS ${target})
  circledet_compile(${target})
  target_link_libraries(${target} PUBLIC ${arg_EXTENDS})
  foreach(folder IN LISTS arg_FOLDERS)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:folder::${folder}>)
    target_link_libraries(${target} PRIVATE folder::${folder})
  endforeach()
  target_link_options(${target} PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL,--gc-sections>)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} VERSION ${PROJECT_VERSION}
                                             SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()
