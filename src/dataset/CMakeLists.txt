find_package(pugixml REQUIRED)
circledet_folder(dataset USES io video LINKS pugixml::pugixml ${CMAKE_DL_LIBS} SOURCES *.cpp formats/*.cpp tools/*.cpp)

# zip.cpp loads libarchive when it is needed, by the name that all releases since 3.1 have.
find_package(LibArchive 3.4 REQUIRED)
target_include_directories(circledet_dataset_folder SYSTEM PRIVATE ${LibArchive_INCLUDE_DIRS})
set_source_files_properties(zip.cpp PROPERTIES COMPILE_DEFINITIONS
  CIRCLEDET_LIBARCHIVE="libarchive$<IF:$<PLATFORM_ID:Darwin>,.13.dylib,.so.13>")
