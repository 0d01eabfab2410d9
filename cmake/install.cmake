include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/circledet)
set(headers api depth detector error finding fruit_stream geometry marker ripeness stage steady_size tracker)
if(CIRCLEDET_CORE)
  list(APPEND headers calibration dataset dataset_tools evaluate export image large metrics pipeline quantise video)
endif()
if(CIRCLEDET_TRAIN)
  list(APPEND headers train)
endif()
list(TRANSFORM headers REPLACE "(.+)" "include/circledet/\\1.hpp")
install(FILES ${headers} ${PROJECT_BINARY_DIR}/include/circledet/version.hpp
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/circledet)

foreach(library circledet_detect circledet circledet_train)
  if(TARGET ${library})
    set_target_properties(${library} PROPERTIES INSTALL_RPATH "$ORIGIN")
    install(TARGETS ${library} EXPORT circledet INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endif()
endforeach()

file(RELATIVE_PATH bindir_to_libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
foreach(command data detect eval export train)
  if(TARGET circledet-${command})
    set_target_properties(circledet-${command} PROPERTIES INSTALL_RPATH "$ORIGIN/${bindir_to_libdir}")
    install(TARGETS circledet-${command})
  endif()
endforeach()

install(DIRECTORY configs data DESTINATION ${circledet_datadir})
install(FILES LICENSE README.md CHANGELOG.md environment.yml DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

install(EXPORT circledet NAMESPACE circledet:: FILE circledetTargets.cmake DESTINATION ${package_dir})
configure_package_config_file(cmake/circledetConfig.cmake.in circledetConfig.cmake INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(circledetConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/circledetConfig.cmake ${PROJECT_BINARY_DIR}/circledetConfigVersion.cmake
        DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME circledet-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  include(CPack)
endif()
