# The only code that includes LibTorch. It also builds alone, with no other library: see tests/train/torch.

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

# Our own CPU kernels need Highway, whose 1.2 first rounds to bf16. Built alone, it may do with LibTorch's.
if(TARGET folder::heads)
  set(required REQUIRED)
endif()
find_package(hwy 1.2 CONFIG ${required})
target_compile_definitions(circledet_torch PUBLIC CIRCLEDET_CPU_KERNELS=$<BOOL:${hwy_FOUND}>)
if(hwy_FOUND)
  target_link_libraries(circledet_torch PUBLIC hwy::hwy)
  # Unoptimised, these loops would make a debug build too slow to train with. The targets left out add nothing to them.
  set_source_files_properties(loops.cpp winograd_tiles.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=fast"
                              COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL)")
else()
  set_source_files_properties(loops.cpp winograd_tiles.cpp cpu_kernels.cpp winograd.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
