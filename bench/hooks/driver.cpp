// Times a round of each kernel's loop. This file has no hooks.
#include <benchmark/benchmark.h>

#include <array>
#include <string>

#include "kernels.h"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  for (const auto& [language, kernels] : {std::pair{"C/", c_kernels}, {"C++/", cxx_kernels}}) {
    for (const Kernel* kernel = kernels; kernel != kernels + KERNEL_COUNT; ++kernel) {
      benchmark::RegisterBenchmark((std::string(language) + kernel->name).c_str(), [kernel](benchmark::State& state) {
        std::array<int, 4096> cells{};
        while (state.KeepRunningBatch(cells.size())) benchmark::DoNotOptimize(kernel->run(cells.data(), cells.size()));
      })->MinTime(0.2);
    }
  }
  benchmark::RunSpecifiedBenchmarks();
}
