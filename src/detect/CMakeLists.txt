circledet_folder(detect USES heads runtime LINKS opencv_imgproc)

file(RELATIVE_PATH libdir_to_datadir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_DATADIR}/circledet)
set_source_files_properties(installed_files.cpp PROPERTIES COMPILE_DEFINITIONS
  "CIRCLEDET_LIBDIR=\"${CMAKE_INSTALL_FULL_LIBDIR}\";CIRCLEDET_LIBDIR_TO_DATADIR=\"${libdir_to_datadir}\"")
