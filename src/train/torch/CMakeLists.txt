# The only code that includes LibTorch. It needs no other library.

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Torch 2.5 REQUIRED)

add_library(circledet_torch OBJECT cpu_kernels.cpp forward.cpp learner.cpp loops.cpp winograd.cpp
                                   winograd_tiles.cpp)
circledet_compile(circledet_torch)
set_target_properties(circledet_torch PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(circledet_torch PRIVATE ${TORCH_LIBRARIES} OpenMP::OpenMP_CXX)
# Unoptimised, these loops would make a debug build too slow to train with.
set_source_files_properties(loops.cpp winograd_tiles.cpp
                            PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math;-ffp-contract=fast")
