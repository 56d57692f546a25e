# find_package(Reel) gives
# - reel_instrument(TARGET...), which builds those targets with hooks, and
# - Reel::header, for a target without hooks that includes reel.h.
if(CMAKE_VERSION VERSION_LESS 3.21)
  message(FATAL_ERROR "reel_instrument() needs CMake 3.21.")
endif()
get_filename_component(Reel_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." REALPATH)
set_property(GLOBAL PROPERTY REEL_WRAPPER "${Reel_PREFIX}/bin/reel-wrap")

if(NOT TARGET Reel::header)
  add_library(Reel::header INTERFACE IMPORTED)
  set_target_properties(Reel::header PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${Reel_PREFIX}/lib/reel/include")
endif()

# A launcher that is there already, such as ccache, runs under the wrapper.
function(_reel_launch target step)
  get_property(wrapper GLOBAL PROPERTY REEL_WRAPPER)
  foreach(language C CXX)
    get_property(launcher TARGET ${target} PROPERTY ${language}_${step}_LAUNCHER)
    list(REMOVE_ITEM launcher "${wrapper}")
    set_property(TARGET ${target} PROPERTY ${language}_${step}_LAUNCHER "${wrapper}" ${launcher})
  endforeach()
endfunction()

function(_reel_link_all folder)
  get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$")
      _reel_launch(${target} LINKER)
    endif()
  endforeach()
  get_property(folders DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(inner IN LISTS folders)
    _reel_link_all("${inner}")
  endforeach()
endfunction()

function(reel_instrument)
  foreach(target IN LISTS ARGN)
    _reel_launch(${target} COMPILER)
    _reel_launch(${target} LINKER)
    # Whatever links such a library needs the runtime too.
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
      cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _reel_link_all "${CMAKE_SOURCE_DIR}")
    endif()
  endforeach()
endfunction()
