# A folder uses only those before it. docs/architecture.md gives each one's job.

find_package(OpenCV 4.5 REQUIRED COMPONENTS core imgproc)

foreach(folder base geometry model heads runtime detect harvest)
  add_subdirectory(${folder})
endforeach()
circledet_library(circledet_detect detect FOLDERS geometry detect harvest EXTENDS opencv_core)
target_sources(circledet_detect PRIVATE base/error.cpp)  # The one public call of base.

if(NOT CIRCLEDET_CORE)
  return()
endif()

foreach(folder io dataset eval report pipeline zoo export)
  add_subdirectory(${folder})
endforeach()
circledet_library(circledet circledet FOLDERS io video dataset eval report pipeline export
                  EXTENDS circledet::detect)

if(CIRCLEDET_TRAIN)
  add_subdirectory(train)
  circledet_library(circledet_train train FOLDERS train_run EXTENDS circledet::circledet)
endif()
