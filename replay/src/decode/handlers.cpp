// The usual path of each instruction. These set the speed of every query. Whatever is rare goes to instructions.cpp.
#include <algorithm>
#include <array>
#include <cstring>
#include <unordered_map>
#include <utility>

#include "decode/machine.h"
#include "reel/format/arithmetic.h"

namespace reel::replay {

using format::kNoSlot;
using format::Op;
using format::Tag;

constexpr std::size_t kOpCount = static_cast<std::size_t>(Op::Return) + 1;

/// One handler's registers. perform() returns false, with nothing changed, if the action needs the slow path.
class Runner {
 public:
  template <Op... Ops>
  static bool run(const Action* action, std::uint64_t* slots, const char* next, Event* event, Step* step,
                  Machine& machine) {
    Runner self{action, slots, next, event, step, machine};
    if (!(self.perform<Ops>() && ...)) [[unlikely]]
      return Machine::leaveHandlers(self.action, self.slots, self.next, self.event, self.step, machine);
    return self.action->run(self.action, self.slots, self.next, self.event, self.step, machine);
  }

  static bool trace(const Action* action, std::uint64_t* slots, const char* next, Event* event, Step* step,
                    Machine& machine) {
    Runner self{action, slots, next, event, step, machine};
    std::vector<Act>& acts = machine.options_.acts->list;
    for (const Action* in = action; self.performAny(in->op, std::make_index_sequence<kOpCount>()); in = self.action) {
      if (in->op == Op::Conceal && !acts.empty() && acts.back().kind == Act::Kind::Set && acts.back().slot == in->to)
        acts.back().value = slots[in->to];
      if (!setsSlot(in->op) || in->to < 0) continue;
      acts.push_back({.slot = in->to,
                      .at = {machine.depth_, static_cast<std::uint32_t>(self.step - machine.out_.steps.begin()),
                             static_cast<std::uint32_t>(self.event - machine.firstEvent_)},
                      .value = slots[in->to]});
    }
    return Machine::leaveHandlers(self.action, self.slots, self.next, self.event, self.step, machine);
  }

  /// It compiles to one jump table.
  template <std::size_t... Index>
  [[gnu::always_inline]] bool performAny(Op op, std::index_sequence<Index...> /*all*/) {
    bool isDone = false;
    return ((op == static_cast<Op>(Index) && (isDone = perform<static_cast<Op>(Index)>(), true)) || ...) && isDone;
  }

  template <Op Operation>
  [[gnu::always_inline]] bool perform() {
    if constexpr (Operation >= Op::Jump) {
      return transfer<Operation>(*action);
    } else if constexpr (Operation == Op::Conceal) {
      conceal(*action);
    } else if constexpr (Operation >= Op::Load) {
      if (event == machine.eventLimit_) return false;
      access<Operation>(*action);
    } else if constexpr (Operation >= Op::Const) {
      if (Operation == Op::Global) return false;
      derive<Operation>(*action);
    } else if (!open<Operation>(*action)) {
      return false;
    }
    ++action;
    return true;
  }

  const Action* action;
  std::uint64_t* slots;
  const char* next;
  Event* event;
  Step* step;
  Machine& machine;

 private:
  [[nodiscard]] std::uint64_t operandB(const Action& in) const { return in.b == kNoSlot ? in.imm : slots[in.b]; }
  [[nodiscard]] std::uint64_t wordAt(format::Slot offset) const { return dataOf(next + offset, sizeof(std::uint64_t)); }
  void emit(EventKind kind, std::uint64_t address, std::uint64_t size, std::uint64_t data = 0) {
    *event++ = {address, size, data, machine.site_, kind, machine.depth_};
  }
  static std::uint64_t unknownFrom(std::uint64_t a, std::uint64_t b = 0) {
    return a == format::kRedacted || b == format::kRedacted ? format::kRedacted : kUndefined;
  }
  void conceal(const Action& in) {
    if (next[in.b] == 0) return;
    if (in.a != kNoSlot && isKnown(slots[in.a]) && event != machine.firstEvent_) event[-1].kind = EventKind::Nothing;
    slots[in.to] = format::kRedacted;
  }
  void writeAnywhere() { emit(EventKind::Unrecorded, 0, 0, static_cast<std::uint64_t>(Reach::Anything)); }
  void compare(std::uint64_t slot, std::uint64_t derived, std::uint64_t seen) {
    if (!isKnown(slot)) return;
    ++machine.out_.audited;
    if (derived != seen) emit(EventKind::Mismatch, derived, 0, seen);
  }

  template <Op Operation>
  [[gnu::always_inline]] bool open(const Action& in) {
    if (next + in.b > machine.pause_ || (Operation == Op::Step && step >= machine.stepLimit_)) return false;
    if (Operation == Op::Step) {
      machine.site_ = in.imm;
      *step++ = {machine.site_, static_cast<std::uint32_t>(event - machine.firstEvent_), machine.depth_};
    }
    next += in.b;
    return true;
  }

  template <Op Operation>
  [[gnu::always_inline]] void derive(const Action& in) {
    if constexpr (Operation == Op::Const) {
      slots[in.to] = in.imm;
    } else if constexpr (Operation == Op::Move) {
      slots[in.to] = isKnown(slots[in.a]) ? format::convert(slots[in.a], in.width) : unknownFrom(slots[in.a]);
    } else if constexpr (Operation == Op::Take) {
      slots[in.to] = format::convert(wordAt(in.b), in.width);
    } else if constexpr (Operation == Op::Poison) {
      slots[in.to] = format::kPoison;
    } else if constexpr (Operation == Op::Pass) {
      machine.passed_[in.to] = operandB(in);
    } else if constexpr (Operation == Op::Passed) {
      slots[in.to] = machine.passed_[in.imm];
    } else {
      const std::uint64_t a = slots[in.a];
      const std::uint64_t b = Operation == Op::Index ? slots[in.b] : operandB(in);
      const format::Computed result =
          Operation == Op::Index ? format::Computed{a + b * in.imm} : format::compute(Operation, in.width, a, b);
      slots[in.to] = result.bits;
      if (result.undefined || !isKnown(a) || !isKnown(b)) [[unlikely]]
        slots[in.to] = unknownFrom(a, b);
    }
  }

  template <Op Operation>
  [[gnu::always_inline]] void access(const Action& in) {
    const std::uint64_t a = slots[in.a];
    if constexpr (Operation == Op::Load) {
      const std::uint64_t bits = slots[in.to] = format::convert(wordAt(in.b), in.width);
      if (isKnown(a)) [[likely]]
        emit(EventKind::Read, a + in.imm, in.size, bits);
    } else if constexpr (Operation == Op::Audit) {
      compare(a, a & in.width.mask, wordAt(in.b) & in.width.mask);
    } else if constexpr (Operation == Op::Locate) {
      if (!isKnown(slots[in.to])) emit(EventKind::Declare, a, operandB(in));
      slots[in.to] = a;
    } else if (!isKnown(a) || (Operation >= Op::Clobber && !isKnown(operandB(in)))) [[unlikely]] {
      if (Operation != Op::LoadBlock && Operation != Op::Release) writeAnywhere();
    } else if constexpr (Operation == Op::Store) {
      emit(isKnown(slots[in.b])               ? EventKind::Write
           : slots[in.b] == format::kRedacted ? EventKind::Redact
                                              : EventKind::Undefine,
           a + in.imm, in.size, slots[in.b]);
    } else if constexpr (Operation <= Op::StoreBlock) {
      emit(Operation == Op::LoadBlock ? EventKind::Read : EventKind::Write, a + in.imm, in.to,
           dataOf(next + in.b, in.to));
    } else {
      emit(Operation == Op::Clobber   ? EventKind::Clobber
           : Operation == Op::Declare ? EventKind::Declare
                                      : EventKind::Release,
           a, operandB(in));
    }
  }

  template <Op Operation>
  [[gnu::always_inline]] bool transfer(const Action& in) {
    if constexpr (Operation == Op::Jump) {
      action += in.imm;
    } else if constexpr (Operation == Op::Branch) {
      const auto outcome = static_cast<unsigned char>(next[in.b]);
      if (outcome > 1) return false;
      if (in.a != kNoSlot) [[unlikely]] {
        if (event == machine.eventLimit_) return false;
        compare(slots[in.a], slots[in.a] != 0 ? 1 : 0, outcome);
      }
      if (outcome == 0) return action += in.imm, true;
      asm("");  // a branch is predicted, where a conditional move would make the next jump wait
      action += in.to;
    } else if constexpr (Operation == Op::Dispatch) {
      const std::uint64_t target = wordAt(0) & in.width.mask;
      if (next == machine.end_ || target >= static_cast<std::uint64_t>(in.imm)) return false;
      action += 1 + target;
    } else if constexpr (Operation == Op::Check) {
      if (next == machine.end_) return false;
      ++action;
    } else {
      return next < machine.callLimit_ && (Operation == Op::Call ? call(in) : giveBack());
    }
    return true;
  }

  /// Where the function of C that the call names is entered at once.
  [[gnu::always_inline]] bool call(const Action& in) {
    Buffer<Machine::Frame>& frames = machine.frames_;
    Machine::Frame& caller = frames.back();
    const CallSite& site = caller.function->calls[in.imm];
    const Function* callee = site.named;
    const auto word = static_cast<std::uint32_t>(wordAt(0));
    if (callee == nullptr || (word != callee->entryWord && static_cast<Tag>(word) != Tag::Called)) return false;
    const std::uint32_t base = caller.baseOfCallee(*callee);
    if (frames.isFull() || machine.out_.entries.isFull() || base + callee->frameSlots >= machine.slots_.size())
      return false;
    caller.beginCall(site, site.callee);
    caller.next = action + 1;
    caller.hasEntered = true;
    frames.add({.function = callee, .base = base});
    machine.out_.entries.add({callee->entryCounter, static_cast<std::uint32_t>(step - machine.out_.steps.begin()),
                              static_cast<std::uint32_t>(event - machine.firstEvent_), ++machine.depth_});
    machine.site_ = callee->firstSite;
    slots = &machine.slots_[base];
    action = callee->actions.data();
    return true;
  }

  /// Where the caller called this function, and goes on at once.
  [[gnu::always_inline]] bool giveBack() {
    Buffer<Machine::Frame>& frames = machine.frames_;
    if (static_cast<Tag>(*next) != Tag::Resume || frames.size() < 2) return false;
    const Machine::Frame& caller = frames.end()[-2];
    if (caller.call == nullptr || caller.callee.name != frames.back().function->name || caller.isInDoubt) return false;
    frames.removeLast();
    machine.site_ = caller.function->firstSite + caller.site;
    machine.out_.shallowestFrame = std::min(machine.out_.shallowestFrame, --machine.depth_);
    slots = &machine.slots_[caller.base];
    action = caller.next;
    return true;
  }
};

namespace {

constexpr std::size_t kLongestRun = 2;

/// Most of any function is these. A jump to the next handler costs more than most handlers, so a pair of them has one.
constexpr std::array kCommon{Op::Step, Op::Record, Op::Const, Op::Move,  Op::Take, Op::Poison,
                             Op::Pass, Op::Passed, Op::Add,   Op::Index, Op::Load, Op::Store};
constexpr std::array kEnds{Op::Jump, Op::Branch, Op::Call, Op::Return};

/// The ops of a run, each in a byte and counted from 1.
template <class... Ops>
constexpr std::uint32_t keyOf(Ops... ops) {
  std::uint32_t key = 0;
  ((key = key << 8 | (static_cast<std::uint32_t>(ops) + 1)), ...);
  return key;
}

class Handlers {
 public:
  Handlers() {
    [this]<std::size_t... Index>(std::index_sequence<Index...>) {
      (add<static_cast<Op>(Index)>(), ...);
    }(std::make_index_sequence<kOpCount>());
    forEach<kCommon>([this]<Op First> { addAfter<First>(); });
  }

  [[nodiscard]] Action::Handler find(std::uint32_t key) const {
    const auto found = byKey_.find(key);
    return found != byKey_.end() ? found->second : nullptr;
  }

 private:
  template <auto List, class Visit>
  static void forEach(Visit visit) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      (visit.template operator()<List[Index]>(), ...);
    }(std::make_index_sequence<List.size()>());
  }
  template <Op... Ops>
  void add() {
    byKey_[keyOf(Ops...)] = &Runner::run<Ops...>;
  }
  template <Op... Ops>
  void addAfter() {
    const auto addLast = [this]<Op Last> { this->add<Ops..., Last>(); };
    forEach<kCommon>(addLast);
    forEach<kEnds>(addLast);
  }

  std::unordered_map<std::uint32_t, Action::Handler> byKey_;
};

}  // namespace

Action::Handler handlerFor(std::span<const format::Instruction> run) {
  static const Handlers kHandlers;
  Action::Handler longest = nullptr;
  std::uint32_t key = 0;
  for (const format::Instruction& in : run.first(std::min(run.size(), kLongestRun))) {
    const Action::Handler handler = kHandlers.find(key = key << 8 | keyOf(in.op));
    if (handler == nullptr) break;
    longest = handler;
  }
  return longest;
}

Action::Handler tracingHandler() { return &Runner::trace; }

Action::Handler endlessLoopHandler() {
  return [](const Action*, std::uint64_t*, const char*, Event*, Step*, Machine&) -> bool {
    throw Machine::Damaged("a loop has no record");
  };
}

}  // namespace reel::replay
