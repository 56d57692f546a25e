#include "reel/replay/verify.h"

#include <algorithm>
#include <map>

#include "engine.h"

namespace reel::replay {
namespace {

class Verifier {
 public:
  explicit Verifier(Engine& engine) : engine_(engine), shadow_(engine.memory->newShadow()) {}

  void run(const Segment& segment, const DecodedChunk* chunk) {
    shadow_.begin(segment);
    if (chunk == nullptr) return;
    if (&segment == &engine_.index->segments()[engine_.index->timeline().segmentsOf(segment.chunk).front()])
      verdict_.derived += chunk->audited;
    for (const Event& event : eventsOf(segment, *chunk)) {
      if (event.kind == EventKind::Read) predict(segment, event);
      if (event.kind == EventKind::Mismatch) {
        miss(event, true,
             [&] { return fmt::format("replay derived {:#x}, and the program had {:#x}", event.address, event.data); });
      }
      shadow_.apply(event);
    }
  }

  Verdict finish() {
    std::map<std::pair<const Source*, std::uint32_t>, Miss> lines;
    for (auto& [site, tally] : tallies_) {
      const Location location = engine_.program->locationOf(site);
      Miss& line = lines[{location.source, location.line}];
      if (line.example.empty() || (line.wrong == 0 && tally.wrong != 0))
        line = {location, line.wrong, line.marked, engine_.index->momentAt(tally.first), tally.example};
      line.wrong += tally.wrong;
      line.marked += tally.marked;
    }
    for (auto& [key, line] : lines) verdict_.misses.push_back(std::move(line));
    std::ranges::sort(verdict_.misses, std::greater(),
                      [](const Miss& line) { return std::tuple(line.wrong, line.marked, line.first); });
    return std::move(verdict_);
  }

 private:
  struct Tally {
    std::uint64_t wrong = 0;
    std::uint64_t marked = 0;
    Tick first = 0;
    std::string example;
  };

  void predict(const Segment& segment, const Event& read) {
    ++verdict_.reads;
    Certainty doubt = Certainty::Exact;
    std::uint64_t unset = 0;
    for (std::uint64_t i = 0; i < read.size; ++i) {
      const std::uint64_t address = read.address + i;
      const Byte predicted = shadow_.at(address);
      if (predicted.mark.certainty == Certainty::Uninitialised) {
        ++unset;
      } else if (predicted.mark.certainty != Certainty::Exact) {
        doubt = std::max(doubt, predicted.mark.certainty);
      } else if (predicted.value != read.bytes()[i]) {
        if (engine_.memory->racesAhead(segment, Range::at(address, 1)) == 0) {
          miss(read, true, [&] {
            return fmt::format("replay has {:#04x} at {:#x}, and the program read {:#04x}", predicted.value, address,
                               read.bytes()[i]);
          });
          return;
        }
        doubt = std::max(doubt, Certainty::Racy);
      }
    }
    // The padding of a struct that is copied has no value to predict.
    if (unset == read.size || (unset != 0 && read.size <= sizeof(std::uint64_t)))
      doubt = std::max(doubt, Certainty::Uninitialised);
    if (doubt == Certainty::Exact) {
      ++verdict_.exact;
    } else {
      miss(read, false, [&] { return std::string(nameOf(doubt)); });
    }
  }

  template <class Describe>
  void miss(const Event& event, bool isWrong, Describe describe) {
    Tally& tally = tallies_[event.site];
    if (tally.wrong == 0 && (isWrong || tally.marked == 0)) {
      tally.first = shadow_.now();
      tally.example = describe();
    }
    ++(isWrong ? tally.wrong : tally.marked);
    ++(isWrong ? verdict_.wrong : verdict_.marked);
  }

  Engine& engine_;
  ShadowMemory shadow_;
  Verdict verdict_;
  std::unordered_map<std::uint32_t, Tally> tallies_;
};

}  // namespace

Verdict verify(const Recording& recording) {
  Verifier verifier(recording.engine());
  recording.engine().index->forEachSegment(
      [&](const Segment& segment, const DecodedChunk* chunk) { verifier.run(segment, chunk); });
  return verifier.finish();
}

}  // namespace reel::replay
