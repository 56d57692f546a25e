find_package(benchmark REQUIRED)

reel_program(reel-bench-questions questions.cpp)
target_include_directories(reel-bench-questions PRIVATE ${PROJECT_SOURCE_DIR}/replay/src)
target_link_libraries(reel-bench-questions PRIVATE reel::replay)

reel_program(reel-bench-chunks chunks.cpp)
target_include_directories(reel-bench-chunks PRIVATE ${PROJECT_SOURCE_DIR}/replay/src)
target_link_libraries(reel-bench-chunks PRIVATE reel::replay benchmark::benchmark)

find_package(Qt6 REQUIRED COMPONENTS Test)
reel_program(reel-bench-viewer viewer.cpp)
target_link_libraries(reel-bench-viewer PRIVATE reel::viewer_widgets Qt6::Test)
