#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "reel/instrumenter/wrapper.h"

int main(int argc, char** argv) {
  const std::string name = std::filesystem::path(argv[0]).filename();
  if (name == "reel-wrap" && argc < 2) {
    fmt::print(stderr, "reel: give the compiler and its arguments, as in `reel wrap g++ -c main.cpp`\n");
    return 2;
  }
  if (name == "reel-wrap") return reel::instrumenter::runWrapped(argv[1], {argv + 2, argv + argc});
  const bool isCxx = name.find("++") != std::string::npos;
  const char* named = std::getenv(isCxx ? "REEL_CXX" : "REEL_CC");
  const char* usual = isCxx ? "c++" : "cc";
  return reel::instrumenter::runWrapped(named != nullptr && *named != '\0' ? named : usual, {argv + 1, argv + argc},
                                        isCxx);
}
