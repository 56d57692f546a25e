find_package(benchmark REQUIRED)

reel_program(reel-bench-moments moments.cpp)
target_link_libraries(reel-bench-moments PRIVATE reel::replay)

reel_program(reel-bench-chunks chunks.cpp)
target_include_directories(reel-bench-chunks PRIVATE ${PROJECT_SOURCE_DIR}/replay/src)
target_link_libraries(reel-bench-chunks PRIVATE reel::replay benchmark::benchmark)
