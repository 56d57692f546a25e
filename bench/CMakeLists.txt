reel_program(reel-bench-moments moments.cpp)
target_link_libraries(reel-bench-moments PRIVATE reel::replay)
