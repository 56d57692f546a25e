// What the fuzzers share. scripts/fuzz builds and runs them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" {
int LLVMFuzzerInitialize(int* argumentCount, char*** arguments);
int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t mostBytes, unsigned seed);
std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t mostBytes);
}
// NOLINTEND(readability-identifier-naming)

namespace reel::fuzz {

void writeFile(const std::filesystem::path& path, std::string_view bytes);

/// Opens the bytes as a dump, verifies it, and looks at a few moments. Any answer will do, and so will an error.
/// They stay in the working folder as input.reel, so that `reel` can open what crashed.
void examine(std::string_view dump);

}  // namespace reel::fuzz
