circledet_folder(video USES io LINKS ${CMAKE_DL_LIBS})

# FFmpeg brings some eighty libraries, which a run on photos should not wait for. So the code that calls it is a
# module beside the libraries, and is loaded at the first video.
find_package(PkgConfig REQUIRED)
pkg_check_modules(FFmpeg REQUIRED IMPORTED_TARGET libavformat>=62 libavcodec libavutil libswscale)
file(GLOB sources CONFIGURE_DEPENDS ffmpeg/*.cpp)
add_library(circledet_ffmpeg MODULE ${sources})
circledet_compile(circledet_ffmpeg)
target_link_libraries(circledet_ffmpeg PRIVATE folder::io PkgConfig::FFmpeg ${CMAKE_DL_LIBS})
target_link_options(circledet_ffmpeg PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL,--gc-sections>)
set_target_properties(circledet_ffmpeg PROPERTIES OUTPUT_NAME circledet_ffmpeg-${PROJECT_VERSION})
install(TARGETS circledet_ffmpeg DESTINATION ${CMAKE_INSTALL_LIBDIR})

add_dependencies(circledet_video_folder circledet_ffmpeg)
target_compile_definitions(circledet_video_folder PRIVATE CIRCLEDET_FFMPEG_MODULE="$<TARGET_FILE_NAME:circledet_ffmpeg>")
