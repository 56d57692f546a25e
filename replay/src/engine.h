#pragma once

#include <memory>

#include "decode/program.h"
#include "index/index.h"
#include "memory/memory.h"
#include "values/types.h"

namespace reel::replay {

class Loop;

/// Owns the layers of an open recording. Each uses only those before it.
class Engine {
 public:
  std::unique_ptr<format::DumpReader> dump;
  ProcessEntries entries;
  std::unique_ptr<Program> program;
  std::unique_ptr<Index> index;
  std::unique_ptr<Memory> memory;
  std::unique_ptr<Types> types;
  std::vector<std::shared_ptr<const Loop>> longLoops;  // whose rounds have been counted
};

}  // namespace reel::replay
