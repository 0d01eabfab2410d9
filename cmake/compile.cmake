set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# The settings that all of the project's own code is compiled with.
function(circledet_compile target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                                             VISIBILITY_INLINES_HIDDEN ON)
  # Designated initialisers leave fields at their defaults on purpose.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wno-missing-field-initializers -ffunction-sections
                                           $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>
                                           $<$<BOOL:${CIRCLEDET_WERROR}>:-Werror>)
  # A program starts sooner if it loads only the libraries that it calls.
  target_link_options(${target} PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--as-needed>)
endfunction()
