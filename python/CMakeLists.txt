# The extension of the Python package. pip builds it by way of pyproject.toml.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

list(GET Python_INCLUDE_DIRS 0 python_headers)
# Debian's pyconfig.h includes another from beside its folder, where only Debian's own compiler looks.
add_compile_options(-idirafter${python_headers}/..)

# These belong to circledet::circledet, but need no more than circledet::detect does.
set(borrowed io/bit_depth.cpp pipeline/millimetres.cpp report/annotate.cpp report/free_space.cpp report/overlay.cpp
             report/palette.cpp)
list(TRANSFORM borrowed PREPEND ${PROJECT_SOURCE_DIR}/src/)

nanobind_add_module(circledet_python NB_DOMAIN circledet NB_SUPPRESS_WARNINGS NOMINSIZE native/fields.cpp
                    native/module.cpp native/read_image.cpp ${borrowed})
circledet_compile(circledet_python)
target_link_libraries(circledet_python PRIVATE folder::harvest)
target_link_options(circledet_python PRIVATE
                    $<$<PLATFORM_ID:Linux>:LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map>)
set(package ${CMAKE_CURRENT_BINARY_DIR}/circledet)
set_target_properties(circledet_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
                                                  INSTALL_RPATH_USE_LINK_PATH ON)
nanobind_add_stub(circledet_python_stub MODULE _native OUTPUT ${package}/_native.pyi PYTHON_PATH ${package}
                  DEPENDS circledet_python)

if(SKBUILD)
  install(TARGETS circledet_python DESTINATION circledet COMPONENT python)
  install(FILES ${package}/_native.pyi ${PROJECT_SOURCE_DIR}/data/tomato.onnx ${PROJECT_SOURCE_DIR}/data/MODEL_CARD.md
          DESTINATION circledet COMPONENT python)
  if(CIRCLEDET_NOTICES)
    install(DIRECTORY ${CIRCLEDET_NOTICES}/ DESTINATION circledet/licences COMPONENT python)
  endif()
endif()
