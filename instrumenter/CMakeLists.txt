find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
# Linked statically, since loading the shared libraries takes as long as Clang needs for a small file.
set(clang_libraries Tooling Frontend Driver Options Parse Serialization Sema APINotes Edit AnalysisLifetimeSafety Analysis ASTMatchers AST Lex Basic Support)
list(TRANSFORM clang_libraries REPLACE ".+" "${LLVM_LIBRARY_DIR}/libclang\\0.a")
llvm_map_components_to_libnames(llvm_libraries frontenddriver frontendhlsl frontendopenmp option windowsdriver)
find_package(tomlplusplus REQUIRED)

reel_library(instrumenter
  src/configuration.cpp
  src/effects/effect_table.cpp
  src/effects/effect_text.cpp
  src/rewrite/embeds.cpp
  src/rewrite/emitter.cpp
  src/rewrite/emitter_flow.cpp
  src/rewrite/hook_text.cpp
  src/rewrite/quoting.cpp
  src/rewrite/source_files.cpp
  src/wrapper/command_line.cpp
  src/wrapper/compile.cpp
  src/wrapper/link.cpp
  src/wrapper/own_copies.cpp
  src/wrapper/real_compiler.cpp
  src/wrapper/toolchain.cpp
  src/wrapper/wrapper.cpp)

# The files that see Clang's tree share one precompiled header.
add_library(reel_rewrite OBJECT
  src/rewrite/assignments.cpp
  src/rewrite/builtins.cpp
  src/rewrite/calls.cpp
  src/rewrite/conditions.cpp
  src/rewrite/cxx/access_hooks.cpp
  src/rewrite/cxx/call_hooks.cpp
  src/rewrite/cxx/callees.cpp
  src/rewrite/cxx/declarations.cpp
  src/rewrite/cxx/described.cpp
  src/rewrite/cxx/dropped.cpp
  src/rewrite/cxx/frame.cpp
  src/rewrite/cxx/globals.cpp
  src/rewrite/cxx/hidden.cpp
  src/rewrite/cxx/insertions.cpp
  src/rewrite/cxx/steps.cpp
  src/rewrite/cxx/survey.cpp
  src/rewrite/cxx/tail_calls.cpp
  src/rewrite/cxx/unit_rewriter.cpp
  src/rewrite/declarations.cpp
  src/rewrite/expressions.cpp
  src/rewrite/facts.cpp
  src/rewrite/flows.cpp
  src/rewrite/locals.cpp
  src/rewrite/parse.cpp
  src/rewrite/places.cpp
  src/rewrite/rewrite.cpp
  src/rewrite/secrets.cpp
  src/rewrite/sequencing.cpp
  src/rewrite/source_text.cpp
  src/rewrite/statements.cpp
  src/rewrite/tail_calls.cpp
  src/rewrite/temporaries.cpp
  src/rewrite/twins.cpp
  src/rewrite/type_table.cpp
  src/rewrite/unit.cpp
  src/rewrite/unit_functions.cpp
  src/rewrite/words.cpp)
reel_warnings(reel_rewrite)
target_precompile_headers(reel_rewrite PRIVATE <clang/AST/ASTContext.h> <clang/AST/Attr.h> <clang/AST/ExprCXX.h> <clang/AST/StmtCXX.h> <fmt/format.h>)
# The real compiler takes nearly all of a wrapped build's time.
reel_optimise_lightly(reel_rewrite)
target_compile_options(reel_rewrite PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-nonnull>)  # it reports Clang's lazy pointers falsely

foreach(target reel_instrumenter reel_rewrite)
  target_include_directories(${target} PRIVATE include src)
  target_include_directories(${target} SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
  target_link_libraries(${target} PUBLIC reel::format)
endforeach()
target_link_libraries(reel_rewrite PRIVATE ${clang_libraries} ${llvm_libraries})
target_link_libraries(reel_instrumenter PRIVATE reel_rewrite tomlplusplus::tomlplusplus Threads::Threads)
target_compile_definitions(reel_instrumenter PRIVATE REEL_RUNTIME_FOLDER="../${REEL_RUNTIME_FOLDER}")
reel_embed(reel_instrumenter hooks ${PROJECT_SOURCE_DIR}/format/include/reel/format/hooks.h)
reel_embed(reel_instrumenter cxx_hooks ${PROJECT_SOURCE_DIR}/format/include/reel/format/cxx_hooks.h)
reel_embed(reel_instrumenter cxx_prelude ${CMAKE_CURRENT_SOURCE_DIR}/src/rewrite/cxx/prelude.txt)
reel_embed(reel_instrumenter libc_effects ${CMAKE_CURRENT_SOURCE_DIR}/src/effects/libc_effects.toml)
reel_embed(reel_rewrite gcc_prelude ${CMAKE_CURRENT_SOURCE_DIR}/src/rewrite/gcc_prelude.txt)

reel_program(reel-cc src/wrapper/main.cpp)
target_link_libraries(reel-cc PRIVATE reel::instrumenter)
target_link_options(reel-cc PRIVATE -no-pie LINKER:--as-needed,--gc-sections)
# The one program goes by the name that it is called by.
foreach(name reel-c++ reel-wrap)
  add_custom_command(TARGET reel-cc POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink reel-cc $<TARGET_FILE_DIR:reel-cc>/${name})
endforeach()
