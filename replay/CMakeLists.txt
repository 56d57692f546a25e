reel_library(replay
  src/branches.cpp
  src/calls.cpp
  src/captures.cpp
  src/check/check.cpp
  src/check/monitor.cpp
  src/check/occurrences.cpp
  src/check/rule.cpp
  src/decode/actions.cpp
  src/decode/cxx_records.cpp
  src/decode/decoder.cpp
  src/decode/handlers.cpp
  src/decode/hidden_objects.cpp
  src/decode/instructions.cpp
  src/decode/process_entries.cpp
  src/decode/program.cpp
  src/decode/tagged_records.cpp
  src/diff/comparison.cpp
  src/diff/counterparts.cpp
  src/diff/figures.cpp
  src/diff/taint.cpp
  src/diff/trace.cpp
  src/diff/wording.cpp
  src/exceptions.cpp
  src/hit_log.cpp
  src/hits.cpp
  src/index/blocks.cpp
  src/index/chunk_summary.cpp
  src/index/footprints.cpp
  src/index/index.cpp
  src/index/index_file.cpp
  src/index/packed_ranges.cpp
  src/index/timeline.cpp
  src/memory/escape_tracker.cpp
  src/memory/escapes.cpp
  src/memory/memory.cpp
  src/memory/memory_cursor.cpp
  src/memory/shadow_memory.cpp
  src/memory/snapshot.cpp
  src/named_events.cpp
  src/output.cpp
  src/overview.cpp
  src/profile.cpp
  src/range_set.cpp
  src/recording.cpp
  src/similar_names.cpp
  src/state.cpp
  src/stepping.cpp
  src/thread_stack.cpp
  src/trail/accesses.cpp
  src/trail/call_story.cpp
  src/trail/history.cpp
  src/trail/inputs.cpp
  src/trail/local.cpp
  src/trail/scene.cpp
  src/trail/walker.cpp
  src/trail/why.cpp
  src/tuning.cpp
  src/values/children.cpp
  src/values/classes.cpp
  src/values/contents.cpp
  src/values/expression.cpp
  src/values/library_operators.cpp
  src/values/names.cpp
  src/values/operators.cpp
  src/values/printer.cpp
  src/values/type_symbols.cpp
  src/values/types.cpp
  src/values/view.cpp
  src/verify.cpp
  src/where.cpp)
# Their state is in general registers, and packing it into vectors costs more than it saves.
set_source_files_properties(src/decode/handlers.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-tree-vectorize"
  SKIP_PRECOMPILE_HEADERS ON)
target_compile_options(reel_replay PRIVATE $<$<CONFIG:Release>:-O2>)
target_include_directories(reel_replay PRIVATE src)
target_link_libraries(reel_replay PUBLIC reel::format PRIVATE Threads::Threads)
reel_precompile(reel_replay <deque> <list> <set> <thread>)
