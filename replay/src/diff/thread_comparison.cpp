// Two threads go side by side, item by item. Where their ways part, the one that is deeper in calls, or else earlier
// in the function's text, goes on alone until both are at the same place again.
#include "diff/thread_comparison.h"

#include <algorithm>
#include <utility>

namespace reel::replay {
namespace {

using Item = Trace::Item;
using Kind = Item::Kind;

class ThreadComparison {
 public:
  ThreadComparison(Runs& runs, Both<std::uint32_t> firstChunks, std::size_t most)
      : runs_(runs),
        taint_(runs.taint),
        program_(*runs.recordings[1]->engine().program),
        good_(*runs.recordings[0]->engine().index, runs.numbers[0], firstChunks[0]),
        bad_(*runs.recordings[1]->engine().index, runs.numbers[1], firstChunks[1]),
        most_(most),
        tries_(program_.siteCount()) {
    taint_.beginThread();
  }

  std::vector<Difference> run() {
    while (found_.size() < most_) {
      const Item& good = good_.item();
      const Item& bad = bad_.item();
      if (good.kind == bad.kind && !good.isOfWay()) {
        compareValues(good, bad);
      } else if (good.isOfWay() && bad.isOfWay()) {
        if (!areTogether() && !rejoin()) break;
        if (bad_.item().kind == Kind::End) break;
        pass(bad_.item());
      } else {
        skipOdd(good, bad);
        continue;
      }
      good_.next();
      bad_.next();
    }
    return std::move(found_);
  }

 private:
  /// A place may give values that prove to be none of the program's so many times, since each look is slow.
  static constexpr std::uint8_t kMostTries = 3;

  struct Frame {
    std::uint32_t site = kNoSite;  // in the bad run, of its step or else its entry
    bool hasStep = false;
    Both<Spot> steps;
  };

  [[nodiscard]] bool areTogether() const {
    return good_.item().value == bad_.item().value && good_.item().depth == bad_.item().depth;
  }

  Frame& frameAt(std::uint32_t depth) {
    if (depth >= frames_.size()) [[unlikely]]
      frames_.resize(depth + 1);
    return frames_[depth];
  }

  /// Both are at this item of the way.
  void pass(const Item& bad) {
    isOutOfStep_ = false;
    if (bad.kind == Kind::Leave) return;
    const auto site = static_cast<std::uint32_t>(bad.place);
    frameAt(bad.depth) = {
        site, bad.kind == Kind::Step, {Spot{good_.chunk(), good_.item().size}, Spot{bad_.chunk(), bad.size}}};
    bad.kind == Kind::Step ? taint_.step(bad.depth, site) : taint_.enter(bad.depth);
  }

  /// Libraries, and statements that were edited, may do more in one run than in the other.
  void skipOdd(const Item& good, const Item& bad) {
    isOutOfStep_ = true;
    const bool skipsBad = good.isOfWay() || (!bad.isOfWay() && bad.kind > good.kind);
    if (skipsBad) takeAlone(bad, taint_.explains(bad.depth));
    (skipsBad ? bad_ : good_).next();
  }

  [[gnu::always_inline]] void takeAlone(const Item& bad, bool isTainted) {
    if (bad.kind == Kind::Set) taint_.set(bad.depth, bad.size, bad.value, isTainted);
    if (!isTainted) return;
    if (bad.kind == Kind::Write || bad.kind == Kind::Made) taint_.spoil(Range::at(bad.place, bad.size));
    if (bad.kind == Kind::Read) taint_.spoilStep(bad.depth);
    if (bad.kind == Kind::Result && bad.depth != 0) taint_.spoilStep(bad.depth - 1);
  }

  [[nodiscard]] bool areAlike(std::uint64_t good, std::uint64_t bad) const {
    return good == bad || (runs_.addresses[0].has(good) && runs_.addresses[1].has(bad));
  }

  /// The first two words in which they differ, and not just as addresses do.
  [[nodiscard]] std::optional<Both<std::uint64_t>> differenceOf(const Item& good, const Item& bad) const {
    const Both<std::uint64_t> values{good.value, bad.value};
    const auto unless = [&](bool isSame) { return isSame ? std::nullopt : std::optional(values); };
    if (bad.kind == Kind::Notice) return unless(textOfNotice(good) == textOfNotice(bad));
    if (!bad.isOfMemory())
      return unless(areAlike(good.value, bad.value) || !isKnown(good.value) || !isKnown(bad.value));
    if (good.size != bad.size || bad.size < sizeof bad.value) return values;
    for (std::size_t offset = 0; offset < bad.size; offset += sizeof bad.value) {
      Both<std::uint64_t> words{};
      good.bytes().copy(reinterpret_cast<char*>(words.data()), sizeof bad.value, offset);
      bad.bytes().copy(reinterpret_cast<char*>(&words[1]), sizeof bad.value, offset);
      if (!areAlike(words[0], words[1])) return words;
    }
    return std::nullopt;
  }

  void compareValues(const Item& good, const Item& bad) {
    if (good.value == bad.value && (bad.size <= sizeof bad.value || !bad.isOfMemory())) [[likely]]
      return takeAlone(bad, false);
    // The end of a chunk divides a long block, at another place in each run.
    if (bad.isOfMemory() && good.size != bad.size &&
        (good.bytes().starts_with(bad.bytes()) || bad.bytes().starts_with(good.bytes())))
      isOutOfStep_ = true;
    const auto words = differenceOf(good, bad);
    // A pointer that follows from a difference may lead to another object, or stand for a container that has one.
    if (!words)
      return takeAlone(bad, hasTaint_ && (bad.kind == Kind::Set ? !found_.empty() : bad.kind == Kind::Write) &&
                                taint_.explains(bad.depth));
    const auto [one, other] = *words;
    const bool isExplained = taint_.explains(bad.depth) ||
                             (bad.kind == Kind::Read && taint_.has(Range::at(bad.place, bad.size))) ||
                             (one > UINT16_MAX && taint_.has(one, other));
    const bool mayBeOthers = bad.isOfMemory() && (isOutOfStep_ || (bad.kind != Kind::Write && good.size != bad.size));
    const bool isTainted = isExplained || (!mayBeOthers && bad.kind != Kind::Made && reportValues(good, bad));
    if (isTainted) taint_.spoil(one, other);
    hasTaint_ = hasTaint_ || isTainted;
    takeAlone(bad, isTainted);
  }

  /// Before its first step, a frame's values and way are its caller's doing, if it has one. Null outside all frames.
  const Frame* steppingFrame(std::uint32_t depth) {
    const Frame& own = frameAt(depth);
    return own.site == kNoSite ? nullptr : !own.hasStep && frames_[depth - 1].hasStep ? &frames_[depth - 1] : &own;
  }

  [[nodiscard]] Difference differenceAt(Difference::Kind kind, Both<Spot> steps) const {
    const auto momentOf = [&](int side) {
      return runs_.recordings[side]->engine().index->timeline().momentOf(steps[side].chunk, steps[side].step);
    };
    return {.kind = kind, .good = {momentOf(0)}, .bad = {momentOf(1)}};
  }

  /// Returns whether they count as a difference, be it at a place that has had its report.
  bool reportValues(const Item& good, const Item& bad) {
    constexpr std::uint8_t kReported = UINT8_MAX;
    const std::uint32_t own = frameAt(bad.depth).site;
    const Frame* frame = steppingFrame(bad.depth);
    if (frame == nullptr) return !bad.isOfMemory();
    std::uint8_t& tries = tries_[frame->site];
    if (tries == kReported || (tries >= kMostTries && bad.isOfMemory())) return tries == kReported;
    Difference difference = differenceAt(Difference::Kind::Value, frame->steps);
    if (tries >= 2 * kMostTries || !describeValues(*runs_.recordings[1], *difference.bad.moment,
                                                   program_.functionOfSite(own), {good, bad}, difference))
      return tries += tries < 2 * kMostTries ? 1 : 0, false;
    tries = kReported;
    found_.push_back(std::move(difference));
    taint_.spoilStep(bad.depth);
    return true;
  }

  void reportWays(std::uint32_t depth) {
    const Frame* frame = steppingFrame(depth);
    const bool isExplained = !found_.empty() && taint_.explains(depth);
    if (isExplained || (frame != nullptr && std::exchange(tries_[frame->site], UINT8_MAX) == UINT8_MAX)) return;
    Difference& difference = found_.emplace_back(differenceAt(
        Difference::Kind::Flow, frame != nullptr ? frame->steps : Both<Spot>{Spot{good_.chunk()}, Spot{bad_.chunk()}}));
    difference.subject = "the way";
    difference.good.text = describeWay(*runs_.recordings[0], good_.item());
    difference.bad.text = describeWay(*runs_.recordings[1], bad_.item());
  }

  /// False if one ends first.
  bool rejoin() {
    const auto hasEnded = [](const Trace& trace) { return trace.item().kind == Kind::End; };
    if ((hasEnded(good_) && good_.endsInGap()) || (hasEnded(bad_) && bad_.endsInGap())) return false;
    const auto depthOf = [&](const Trace& trace) {
      return hasEnded(trace) ? UINT32_MAX : trace.item().depth - (trace.item().kind == Kind::Enter ? 1U : 0U);
    };
    const std::uint32_t depth = std::min(depthOf(good_), depthOf(bad_));
    reportWays(depth);
    while (!areTogether() && !hasEnded(good_) && !hasEnded(bad_) && found_.size() < most_) {
      const Item& good = good_.item();
      const Item& bad = bad_.item();
      if (good.depth != bad.depth ? good.depth > bad.depth : good.value < bad.value) {
        for (good_.next(); !good_.item().isOfWay(); good_.next()) {
          if (good_.item().kind == Kind::Set && good_.item().depth <= depth)
            taint_.spoilSlot(good_.item().depth, good_.item().size);
        }
      } else {
        for (bad_.next(); !bad_.item().isOfWay(); bad_.next()) takeAlone(bad_.item(), true);
      }
    }
    for (const std::uint32_t frame : {depth, depth - std::min(depth, 1U)}) taint_.spoilStep(frame);
    return areTogether();
  }

  Runs& runs_;
  Taint& taint_;
  const Program& program_;
  Trace good_;
  Trace bad_;
  std::size_t most_;
  std::vector<std::uint8_t> tries_;  // by site
  std::vector<Frame> frames_;        // by depth
  bool isOutOfStep_ = false;         // within this step
  bool hasTaint_ = false;
  std::vector<Difference> found_;
};

}  // namespace

std::vector<Difference> compareThreads(Runs& runs, Both<std::uint32_t> firstChunks, std::size_t most) {
  return ThreadComparison(runs, firstChunks, most).run();
}

}  // namespace reel::replay
