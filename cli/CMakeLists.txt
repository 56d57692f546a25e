find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

reel_program(reel
  src/calls.cpp
  src/check.cpp
  src/control.cpp
  src/dap/breakpoints.cpp
  src/dap/channel.cpp
  src/dap/inspection.cpp
  src/dap/moves.cpp
  src/dap/session.cpp
  src/dap/sources.cpp
  src/dap/stops.cpp
  src/diff.cpp
  src/events.cpp
  src/exceptions.cpp
  src/export.cpp
  src/history.cpp
  src/hits.cpp
  src/info.cpp
  src/launch.cpp
  src/main.cpp
  src/manual.cpp
  src/moves.cpp
  src/open.cpp
  src/output.cpp
  src/pack.cpp
  src/print.cpp
  src/profile.cpp
  src/program_output.cpp
  src/record.cpp
  src/sensors.cpp
  src/stack.cpp
  src/tune.cpp
  src/verify.cpp
  src/why.cpp)
target_compile_definitions(reel PRIVATE REEL_VERSION="${PROJECT_VERSION}")
target_include_directories(reel PRIVATE src)
target_link_libraries(reel PRIVATE reel::recorder reel::replay CLI11::CLI11 nlohmann_json::nlohmann_json)
reel_optimise_lightly(reel)
reel_precompile(reel <nlohmann/json.hpp>)
