# What all of Reel's targets have in common.

function(reel_warnings target)
  # Aggregates here give their members defaults, so that an initialiser may leave them out.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Werror -Wno-missing-field-initializers)
endfunction()

# For code whose speed hardly shows: it builds in about half the time.
function(reel_optimise_lightly)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endforeach()
endfunction()

# Parsing the standard's headers would otherwise take a third of the build.
function(reel_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <expected> <filesystem> <functional> <map> <memory> <unordered_map>
    <vector> <fmt/format.h> ${ARGN})
endfunction()

# reel_library(NAME SOURCES...) makes reel_NAME, alias reel::NAME, with its public headers in include/.
function(reel_library name)
  add_library(reel_${name} STATIC ${ARGN})
  add_library(reel::${name} ALIAS reel_${name})
  target_include_directories(reel_${name} PUBLIC include)
  reel_warnings(reel_${name})
endfunction()

function(reel_program name)
  add_executable(${name} ${ARGN})
  reel_warnings(${name})
endfunction()

# Lets TARGET say `#include "NAME.inc"` for the text of FILE, as a string literal.
function(reel_embed target name file)
  file(READ ${file} text)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/embedded)
  file(CONFIGURE OUTPUT ${folder}/${name}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
