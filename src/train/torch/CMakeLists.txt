# The only code that includes LibTorch. It needs no other library, so that it also builds alone: see
# tests/train/torch.

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Torch 2.5 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(circledet_torch STATIC ${sources})
circledet_compile(circledet_torch)
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../..)
target_include_directories(circledet_torch PUBLIC ${root}/src ${root}/include)
target_link_libraries(circledet_torch PRIVATE ${TORCH_LIBRARIES} OpenMP::OpenMP_CXX)
if(TARGET folder::heads)
  target_link_libraries(circledet_torch PRIVATE folder::heads)
endif()
# Unoptimised, these loops would make a debug build too slow to train with.
set_source_files_properties(loops.cpp winograd_tiles.cpp
                            PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math;-ffp-contract=fast")
