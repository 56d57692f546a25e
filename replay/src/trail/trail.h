#pragma once

#include <deque>
#include <functional>
#include <set>

#include "reel/replay/why.h"
#include "trail/accesses.h"
#include "trail/scene.h"

namespace reel::replay {

inline constexpr std::size_t kScalarsPerValue = 8;
inline constexpr std::uint64_t kMostComparedBytes = 256;

/// Builds a tree of origins, breadth first. why.cpp finds the write that an object has its value from, and inputs.cpp
/// goes from a write to the objects and calls that fed it.
class Trail {
 public:
  using Node = std::size_t;
  using Role = Origin::Role;

  Trail(Engine& engine, TrailLimits limits) : engine_(engine), walker_(engine), limits_(limits) {}

  Origin ofValue(const Lead& lead);
  Origin ofLine(const ThreadStack::Item& frame);

 private:
  using SharedScene = std::shared_ptr<Scene>;
  struct Entry {
    Origin origin;
    Node parent = 0;
    std::size_t depth = 0;
    std::function<void(Node)> explain;
    std::uint32_t site = kNoSite;  // of its write
    std::size_t inputs = 0;
  };
  /// The piece of a larger value that the trail is about.
  struct Piece {
    const Type* type = nullptr;
    std::uint64_t offset = 0;
    std::string text;  // as it is shown
  };
  /// Where the inputs of a term go, and what is wanted of it.
  struct Quest {
    Node node = 0;
    SharedScene scene;
    Instant until;  // when the value was used
    Role role = Role::Value;
    std::optional<Piece> piece;
  };

  // why.cpp
  Origin finish();
  /// `explain` fills it in when its turn comes, and adds its inputs.
  void add(Node parent, Origin origin, std::function<void(Node)> explain);
  void addLead(Node parent, Role role, const Lead& lead);
  Origin& at(Node node) { return entries_[node].origin; }
  void place(Node node, const Scene& scene);
  /// Returns false, and says so, if the tree has that write already.
  bool isNew(Node node, Spot write, const std::string& what);
  /// Whether the tree has shown enough of a line that updates an object over and over, and then says so.
  bool isRepetition(Node node);
  void explain(Node node, const Lead& lead);
  void explainLocal(Node node, const Lead& lead);
  void explainMemory(Node node, const Lead& lead);
  bool explainMembers(Node node, const Lead& lead);
  Access throughBirth(const Access& write, const RangeSet& bytes);
  void addCause(Node node, const Scene& scene, bool withCallers);
  std::string textOf(const Value& value, Instant instant);

  // inputs.cpp
  void followWrite(Node node, const SharedScene& scene, const Lead& lead, Instant written);
  bool followAssignments(const Quest& quest, const Lead& lead);
  void followLibraryWrite(const Quest& quest, const Lead& lead);
  bool followCopy(const Quest& quest, const Lead& lead, Term call);
  bool followMove(const Quest& quest, const Lead& lead);
  void followArgument(Node node, const Scene& callee, const Lead& lead, const format::Variable& parameter,
                      std::optional<Piece> piece);
  void gather(const Quest& quest, Term term);
  void gatherAll(Quest quest, std::span<const Term> terms);
  void gatherObject(const Quest& quest, Term term);
  void gatherElement(const Quest& quest, Term term);
  void gatherCall(const Quest& quest, Term term);
  void gatherResult(const Quest& quest, const StepTrace::Call& call);
  Lead pieceOf(Lead whole, const std::optional<Piece>& piece);
  bool areEqual(const Lead& a, const Lead& b);

  Engine& engine_;
  Walker walker_;
  TrailLimits limits_;
  std::deque<Entry> entries_;
  std::set<std::pair<Spot, std::string>> seen_;
};

}  // namespace reel::replay
