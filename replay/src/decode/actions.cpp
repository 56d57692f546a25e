#include "decode/actions.h"

#include <algorithm>
#include <utility>

namespace reel::replay {

using format::Instruction;
using format::Op;

namespace {

using Code = std::span<const Instruction>;

bool opensRecord(const Instruction& in) { return in.op == Op::Step || in.op == Op::Record; }

bool readsRecord(Op op) {
  return op == Op::Take || op == Op::Load || op == Op::LoadBlock || op == Op::StoreBlock || op == Op::Audit ||
         op == Op::Conceal || op == Op::Branch;
}

/// The `turn`-th instruction that can follow this one before a byte is taken; past the last, the code's size.
std::size_t successorOf(Code code, std::size_t index, std::size_t turn) {
  const Instruction& in = code[index];
  if (in.op == Op::Return || (opensRecord(in) && in.b != 0)) return code.size();
  if (in.op == Op::Dispatch) return std::cmp_less(turn, in.imm) ? index + 1 + turn : code.size();
  const bool jumps = in.op == Op::Jump || in.op == Op::Branch;
  if (turn == 0) return jumps ? in.imm : index + 1;
  return turn == 1 && in.op == Op::Branch ? index + 1 : code.size();
}

/// Whether any loop takes no byte.
bool hasEndlessLoop(Code code) {
  enum class Mark : std::uint8_t { New, OnPath, Done };
  std::vector<Mark> marks(code.size());
  std::vector<std::pair<std::size_t, std::size_t>> path;
  for (std::size_t first = 0; first < code.size(); ++first) {
    if (marks[first] == Mark::New) path.emplace_back(first, 0);
    while (!path.empty()) {
      const std::size_t index = path.back().first;
      const std::size_t next = successorOf(code, index, path.back().second++);
      marks[index] = next == code.size() ? Mark::Done : Mark::OnPath;
      if (next == code.size()) {
        path.pop_back();
      } else if (marks[next] == Mark::New) {
        path.emplace_back(next, 0);
      } else if (marks[next] == Mark::OnPath) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

std::vector<Action> actionsFor(Code code, std::uint32_t firstSite) {
  const bool isDamaged = hasEndlessLoop(code);
  std::vector<bool> isTarget(code.size());
  for (const Instruction& in : code) {
    if (in.op == Op::Jump || in.op == Op::Branch) isTarget[in.imm] = true;
  }
  const auto distance = [&](std::size_t from, std::size_t to) {
    constexpr int kMostHops = 4;
    for (int hops = 0; hops < kMostHops && code[to].op == Op::Jump; ++hops) to = code[to].imm;
    return static_cast<std::int64_t>(to - from);
  };

  std::vector<Action> actions(code.size());
  format::Slot recordBytes = 0;  // that are sure to be behind the decoder
  for (std::size_t i = 0, table = 0; i < code.size(); ++i) {
    Action& action = actions[i] = {code[i]};
    if (isTarget[i] || i <= table || action.op == Op::Check) recordBytes = 0;
    if (opensRecord(action)) recordBytes = action.b;
    if (readsRecord(action.op)) action.b = static_cast<format::Slot>(action.b - recordBytes);
    if (action.op == Op::Step) action.imm += firstSite;
    if (action.op == Op::Dispatch) table = std::max<std::size_t>(table, i + action.imm);
    if (action.op == Op::Jump || action.op == Op::Branch) action.imm = distance(i, action.imm);
    if (action.op == Op::Branch) {
      const std::int64_t onward = distance(i, i + 1);
      action.to = static_cast<format::Slot>(std::in_range<format::Slot>(onward) ? onward : 1);
    }
    action.run = isDamaged ? endlessLoopHandler() : handlerFor(code.subspan(i));
  }
  return actions;
}

}  // namespace reel::replay
