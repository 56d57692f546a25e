// Times each thing that is done to a chunk, on a sample of each dump that is named.
#include <benchmark/benchmark.h>

#include <cstdio>
#include <deque>
#include <filesystem>

#include "engine.h"

using namespace reel;
using namespace reel::replay;

namespace {

struct Sample {
  struct Chunk {
    const format::ChunkEntry* entry = nullptr;
    std::string records;
    DecodedChunk decoded;
  };

  explicit Sample(std::unique_ptr<Recording> opened) : recording(std::move(opened)) {
    constexpr std::size_t kMostChunks = 32;
    const std::vector<StoredChunk>& all = recording->engine().entries.chunks;
    for (std::size_t i = 0; i < all.size(); i += all.size() / kMostChunks + 1) {
      Chunk& chunk = chunks.emplace_back(all[i].entry);
      if (!format::unpack(chunk.entry->records, chunk.records) || !decode(program(), *chunk.entry, chunk.decoded))
        chunks.pop_back();
    }
  }
  [[nodiscard]] const Program& program() const { return *recording->engine().program; }

  std::unique_ptr<Recording> recording;
  std::deque<Chunk> chunks;
};

/// `work` returns the size of what it packs, or 0.
template <class Work>
void add(const std::string& name, const Sample& sample, const Work& work) {
  benchmark::RegisterBenchmark(name.c_str(),
                               [&sample, work](benchmark::State& state) {
                                 double bytes = 0;
                                 double packed = 0;
                                 double steps = 0;
                                 while (state.KeepRunning()) {
                                   for (const Sample::Chunk& chunk : sample.chunks) {
                                     packed += work(chunk);
                                     bytes += chunk.records.size();
                                     steps += chunk.decoded.steps.size();
                                   }
                                 }
                                 state.counters["bytes"] = {bytes, benchmark::Counter::kIsRate};
                                 state.counters["steps"] = {steps, benchmark::Counter::kIsRate};
                                 if (packed != 0) state.counters["shrinks"] = bytes / packed;
                               })
      ->Unit(benchmark::kMillisecond)
      ->MinTime(0.2);
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  std::deque<Sample> samples;
  std::string buffer;
  DecodedChunk decoded;
  for (const std::filesystem::path dump : std::span(argv + 1, argv + argc)) {
    auto recording = Recording::open(dump);
    if (!recording) return std::fprintf(stderr, "%s\n", recording.error().message.c_str()), 2;
    const Sample& sample = samples.emplace_back(std::move(*recording));
    const std::string name = dump.stem().string();
    using Chunk = const Sample::Chunk&;
    add(name + "/pack", sample, [&](Chunk chunk) { return format::packRecords(chunk.records, buffer).lz4.size(); });
    add(name + "/pack with liblz4", sample,
        [&](Chunk chunk) { return format::pack(chunk.records, buffer).lz4.size(); });
    add(name + "/unpack", sample,
        [&](Chunk chunk) { return std::ignore = format::unpack(chunk.entry->records, buffer), 0; });
    add(name + "/unpack and decode", sample,
        [&](Chunk chunk) { return std::ignore = decode(sample.program(), *chunk.entry, decoded), 0; });
    add(name + "/summarise", sample, [summariser = std::make_shared<Summariser>(sample.program())](Chunk chunk) {
      return benchmark::DoNotOptimize(summariser->summarise(chunk.decoded)), 0;
    });
  }
  benchmark::RunSpecifiedBenchmarks();
}
