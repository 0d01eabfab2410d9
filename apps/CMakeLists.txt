find_package(CLI11 2.4 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(indicators REQUIRED)

add_library(circledet_cli STATIC command.cpp progress_bar.cpp)
circledet_compile(circledet_cli)
target_link_libraries(circledet_cli PUBLIC circledet::circledet CLI11::CLI11 fmt::fmt
                      PRIVATE indicators::indicators)
# Reading the arguments takes no time worth optimising, and compiling its parser does.
target_compile_options(circledet_cli PUBLIC -O1)

add_custom_target(commands)
function(circledet_command name)
  add_executable(circledet-${name} ${name}.cpp ${ARGN})
  circledet_compile(circledet-${name})
  target_link_libraries(circledet-${name} PRIVATE circledet_cli)
  add_dependencies(commands circledet-${name})
endfunction()

circledet_command(data)
circledet_command(detect standard_input.cpp)
circledet_command(eval)
circledet_command(export)

if(CIRCLEDET_TRAIN)
  add_library(circledet_mpi_cluster STATIC mpi_cluster.cpp)
  circledet_compile(circledet_mpi_cluster)
  target_include_directories(circledet_mpi_cluster PUBLIC .)
  target_link_libraries(circledet_mpi_cluster PUBLIC circledet::train PRIVATE fmt::fmt)
  if(CIRCLEDET_MPI)
    target_link_libraries(circledet_mpi_cluster PRIVATE MPI::MPI_C)
    target_compile_definitions(circledet_mpi_cluster PRIVATE CIRCLEDET_WITH_MPI OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  endif()

  circledet_command(train)
  target_link_libraries(circledet-train PRIVATE circledet_mpi_cluster)
endif()
