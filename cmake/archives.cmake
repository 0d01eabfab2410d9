# cpack's two archives. Each is an installed tree with the libraries that it needs, so it runs where it is unpacked.
# The second also has training, whose LibTorch is most of its size.

set(CPACK_GENERATOR TGZ)
set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
set(CPACK_COMPONENT_INCLUDE_TOPLEVEL_DIRECTORY ON)
set(platform ${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_FILE_NAME circledet-${platform})
set(CPACK_ARCHIVE_COMMANDS_FILE_NAME circledet-${platform})
set(CPACK_ARCHIVE_WITH_TRAINING_FILE_NAME circledet-train-${platform})
set(CPACK_COMPONENTS_ALL commands)
if(CIRCLEDET_TRAIN)
  list(APPEND CPACK_COMPONENTS_ALL with_training)
endif()

# What is loaded by name as the need arises, and so is on no link line.
find_package(LibArchive REQUIRED)
find_library(AVDEVICE_LIBRARY avdevice REQUIRED)
set(loaded_later ${ONNXRUNTIME_LIBRARY} ${LibArchive_LIBRARIES} ${AVDEVICE_LIBRARY})

configure_file(cmake/bundle.cmake.in bundle.cmake @ONLY)
foreach(archive IN LISTS CPACK_COMPONENTS_ALL)
  install(SCRIPT ${PROJECT_BINARY_DIR}/bundle.cmake COMPONENT ${archive} EXCLUDE_FROM_ALL)
endforeach()
include(CPack)
