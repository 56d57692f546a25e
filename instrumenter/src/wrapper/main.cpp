#include <cstdlib>

#include "reel/instrumenter/wrapper.h"

int main(int argc, char** argv) {
  const char* named = std::getenv("REEL_CC");
  return reel::instrumenter::runWrapped(named != nullptr && *named != '\0' ? named : "cc", {argv + 1, argv + argc});
}
