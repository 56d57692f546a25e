find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(Qt6 REQUIRED COMPONENTS Test)
find_package(Python3 3.11 REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(bin ${PROJECT_BINARY_DIR}/bin)

add_library(reel_test_support STATIC unit/support.cpp)
reel_warnings(reel_test_support)
target_compile_definitions(reel_test_support PRIVATE REEL_BIN="${bin}" REEL_ROOT="${PROJECT_SOURCE_DIR}")
target_link_libraries(reel_test_support PUBLIC reel::replay GTest::gmock rapidcheck)

reel_program(unit_tests
  unit/arithmetic_test.cpp
  unit/damage_test.cpp
  unit/dump_writer_test.cpp
  unit/expression_test.cpp
  unit/index_test.cpp
  unit/lost_update_test.cpp
  unit/monitor_test.cpp
  unit/navigation_test.cpp
  unit/packing_test.cpp
  unit/questions_test.cpp
  unit/range_set_test.cpp
  unit/secrets_test.cpp)
target_include_directories(unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/replay/src)
target_link_libraries(unit_tests PRIVATE reel_test_support GTest::gtest_main)
reel_precompile(unit_tests <gmock/gmock.h>)
add_test(NAME unit COMMAND unit_tests)
set_tests_properties(unit PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)

reel_program(viewer_tests unit/viewer_hunts_test.cpp unit/viewer_test.cpp unit/window_driver.cpp)
target_include_directories(viewer_tests PRIVATE ${PROJECT_SOURCE_DIR}/viewer/src)
reel_precompile(viewer_tests <gmock/gmock.h> <QAbstractItemView> <QTest>)
target_link_libraries(viewer_tests PRIVATE reel_test_support reel::viewer_widgets Qt6::Test)
add_test(NAME viewer COMMAND xvfb-run --auto-servernum "--server-args=-screen 0 1920x1080x24" $<TARGET_FILE:viewer_tests>)

reel_program(duktape_tests unit/duktape_test.cpp unit/gdb_test.cpp)
target_include_directories(duktape_tests PRIVATE ${PROJECT_SOURCE_DIR}/replay/src)
target_link_libraries(duktape_tests PRIVATE reel_test_support nlohmann_json::nlohmann_json GTest::gtest_main)
add_test(NAME duktape COMMAND duktape_tests --gtest_filter=Duktape.*)
add_test(NAME gdb COMMAND duktape_tests --gtest_filter=Gdb.*)

reel_optimise_lightly(duktape_tests reel_test_support unit_tests viewer_tests)

add_subdirectory(fuzz)

function(reel_python_test name)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT REEL_BIN=${bin})
endfunction()

add_test(NAME dap COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/dap/run ${bin} ${CMAKE_CURRENT_BINARY_DIR}/dap)

reel_python_test(cases run_cases.py --half)
reel_python_test(csmith csmith.py --programs 4)
foreach(name budget build_systems check commands configuration control cxx diff exports faults flight_recorder hunts install keeping processes questions released symbols threads wrapper)
  reel_python_test(${name} -m unittest test_${name})
endforeach()
