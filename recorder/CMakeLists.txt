# The runtime is a guest in programs that may not link libstdc++, and is optimised in every kind of build.
function(reel_runtime_objects name)
  add_library(${name} OBJECT ${ARGN})
  reel_warnings(${name})
  target_include_directories(${name} PRIVATE . include)
  target_link_libraries(${name} PRIVATE reel::records)
  target_compile_options(${name} PRIVATE -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-sanitize=all -U_FORTIFY_SOURCE)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
endfunction()

reel_runtime_objects(reel_runtime_objects
  runtime/chunk_pool.cpp
  runtime/connection.cpp
  runtime/cxx_frames.cpp
  runtime/cxx_objects.cpp
  runtime/dumps.cpp
  runtime/effects.cpp
  runtime/events.cpp
  runtime/hidden_objects.cpp
  runtime/images.cpp
  runtime/keyframe.cpp
  runtime/launcher.cpp
  runtime/layout.cpp
  runtime/modules.cpp
  runtime/open_calls.cpp
  runtime/ordering.cpp
  runtime/ring.cpp
  runtime/scanf.cpp
  runtime/secrets.cpp
  runtime/signals.cpp
  runtime/slow_paths.cpp
  runtime/switching.cpp
  runtime/thread.cpp
  runtime/writer.cpp)
target_compile_definitions(reel_runtime_objects PRIVATE REEL_PROGRAM_FOLDER="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
configure_file(include/reel.h ${PROJECT_BINARY_DIR}/${REEL_RUNTIME_FOLDER}/include/reel.h COPYONLY)
# These find libc's own functions with dlsym, so a static program goes without them.
reel_runtime_objects(reel_dynamic_objects runtime/clone.cpp runtime/longjmp.cpp runtime/output.cpp)
# Exceptions pass through these.
reel_runtime_objects(reel_libstdcxx_objects libstdcxx/allocation.cpp libstdcxx/exceptions.cpp libstdcxx/nodes.cpp libstdcxx/threads.cpp
  libstdcxx/throws.cpp)
target_compile_options(reel_libstdcxx_objects PRIVATE -fexceptions)
reel_runtime_objects(reel_absent_objects libstdcxx/absent.cpp)

add_library(reel_runtime STATIC $<TARGET_OBJECTS:reel_runtime_objects>)
add_library(reel_dynamic STATIC $<TARGET_OBJECTS:reel_dynamic_objects>)
add_library(reel_without_libstdcxx STATIC $<TARGET_OBJECTS:reel_absent_objects>)
add_library(reel_libstdcxx STATIC $<TARGET_OBJECTS:reel_libstdcxx_objects>)
add_library(reel_runtime_shared SHARED $<TARGET_OBJECTS:reel_runtime_objects>)
# Linked as C, so that a use of libstdc++ fails here and not in a user's build. It stays when a plug-in is unloaded.
set_target_properties(reel_runtime_shared PROPERTIES OUTPUT_NAME reel_runtime LINKER_LANGUAGE C)
target_link_options(reel_runtime_shared PRIVATE LINKER:-z,defs LINKER:-z,nodelete LINKER:--as-needed)
set_target_properties(reel_runtime reel_dynamic reel_libstdcxx reel_without_libstdcxx reel_runtime_shared PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${REEL_RUNTIME_FOLDER}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${REEL_RUNTIME_FOLDER})

reel_library(recorder
  collector/control.cpp
  collector/cut.cpp
  collector/dump_folder.cpp
  collector/flight_recorder.cpp
  collector/journal.cpp
  collector/launch.cpp
  collector/notes.cpp
  collector/process_collector.cpp
  collector/recover.cpp
  collector/remote_memory.cpp
  collector/ring_files.cpp
  collector/sensors.cpp
  collector/session.cpp
  collector/snapshot.cpp
  collector/switchboard.cpp
  collector/table_store.cpp)
target_include_directories(reel_recorder PRIVATE .)
target_link_libraries(reel_recorder PUBLIC reel::format PRIVATE Threads::Threads)
reel_precompile(reel_recorder <thread>)
