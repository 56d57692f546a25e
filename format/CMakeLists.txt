find_package(CapnProto REQUIRED)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

set(CAPNPC_SRC_PREFIX ${CMAKE_CURRENT_SOURCE_DIR}/schema)
set(CAPNPC_OUTPUT_DIR ${CMAKE_CURRENT_BINARY_DIR}/schema)
file(MAKE_DIRECTORY ${CAPNPC_OUTPUT_DIR})
capnp_generate_cpp(schema_sources schema_headers schema/module.capnp schema/dump.capnp)
# This header has a comparison that Cap'n Proto lacks.
set_source_files_properties(${schema_sources} PROPERTIES
  COMPILE_OPTIONS "-include;${CMAKE_CURRENT_SOURCE_DIR}/src/capnp_values.h")

# The headers that need no library, for the runtime.
add_library(reel_records INTERFACE)
add_library(reel::records ALIAS reel_records)
target_include_directories(reel_records INTERFACE include)

reel_library(format
  ${schema_sources}
  src/dump_framing.cpp
  src/dump_reader.cpp
  src/dump_writer.cpp
  src/elf_file.cpp
  src/frame_file.cpp
  src/mapped_file.cpp
  src/module_table.cpp
  src/module_validation.cpp
  src/packed.cpp
  src/record_packing.cpp
  src/symbols.cpp
  src/table_section.cpp)
target_include_directories(reel_format SYSTEM PRIVATE ${CAPNPC_OUTPUT_DIR})
target_link_libraries(reel_format
  PUBLIC fmt::fmt
  PRIVATE CapnProto::capnp PkgConfig::libelf PkgConfig::lz4 PkgConfig::xxhash)
