include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/circledet)
# From a library and from a command. An archive keeps its dependencies in the folder circledet.
file(RELATIVE_PATH bindir_to_libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(circledet_rpath "$ORIGIN:$ORIGIN/circledet:$ORIGIN/${bindir_to_libdir}:$ORIGIN/${bindir_to_libdir}/circledet")

set(headers api depth detector error finding fruit_stream geometry marker ripeness stage steady_size tracker)
if(CIRCLEDET_CORE)
  list(APPEND headers calibration dataset dataset_tools evaluate export image large metrics pipeline quantise video)
endif()
list(TRANSFORM headers REPLACE "(.+)" "include/circledet/\\1.hpp")
install(FILES ${headers} ${PROJECT_BINARY_DIR}/include/circledet/version.hpp
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/circledet)

foreach(target circledet_detect circledet circledet_train circledet_ffmpeg circledet-data circledet-detect circledet-eval
               circledet-export circledet-train)
  if(TARGET ${target})
    set_target_properties(${target} PROPERTIES INSTALL_RPATH "${circledet_rpath}")
  endif()
endforeach()

install(TARGETS circledet_detect EXPORT circledet INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(CIRCLEDET_CORE)
  install(TARGETS circledet EXPORT circledet INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(TARGETS circledet-data circledet-detect circledet-eval circledet-export)
endif()
# A component of its own, which the smaller archive leaves out.
if(CIRCLEDET_TRAIN)
  install(TARGETS circledet_train EXPORT circledet_train COMPONENT train
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(TARGETS circledet-train COMPONENT train)
  install(FILES include/circledet/train.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/circledet COMPONENT train)
  install(EXPORT circledet_train NAMESPACE circledet:: FILE circledetTrainTargets.cmake DESTINATION ${package_dir}
          COMPONENT train)
endif()

install(DIRECTORY configs data DESTINATION ${circledet_datadir})
install(FILES LICENSE README.md CHANGELOG.md environment.yml DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

install(EXPORT circledet NAMESPACE circledet:: FILE circledetTargets.cmake DESTINATION ${package_dir})
configure_package_config_file(cmake/circledetConfig.cmake.in circledetConfig.cmake INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(circledetConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/circledetConfig.cmake ${PROJECT_BINARY_DIR}/circledetConfigVersion.cmake
        DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL AND CIRCLEDET_CORE)
  include(cmake/archives.cmake)
endif()
