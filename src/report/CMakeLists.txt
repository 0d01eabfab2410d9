circledet_folder(report USES eval)

# The pages' style and script are compiled in.
foreach(name page.css review.css review.html review.js)
  string(MAKE_C_IDENTIFIER ${name} variable)
  file(READ web/${name} ${variable})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS web/${name})
endforeach()
configure_file(web_files.hpp.in ${PROJECT_BINARY_DIR}/generated/report/web_files.hpp @ONLY)
target_include_directories(circledet_report_folder SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/generated)
