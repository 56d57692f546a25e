#include "reel/replay/history.h"

#include "state_parts.h"
#include "trail/accesses.h"
#include "trail/local.h"
#include "values/contents.h"
#include "values/expression.h"
#include "values/operators.h"
#include "values/printer.h"

namespace reel::replay {
namespace {

using Found = Walker::Found;

bool isScalar(const Type& type) { return type.isInteger() || type.isFloat() || type.isPointer(); }

Moment momentOf(Engine& engine, Walker& walker, const Access& access) {
  const Found owner = walker.ownerOf(access.chunk, access.index);
  return owner.kind != Found::Kind::Lost ? walker.momentOf(owner.spot) : engine.index->momentAt(access.instant.tick);
}

class Historian {
 public:
  using Visit = std::function<bool(const Write&)>;

  Historian(State::Parts& state, const Value& object, const HistoryOptions& options, const Visit& visit)
      : state_(state),
        engine_(state.view.engine()),
        index_(*engine_.index),
        walker_(engine_),
        object_(object),
        options_(options),
        visit_(visit),
        extras_{{{"$old", View::without(*object.type, {Certainty::Uninitialised})}, {"$new", {}}}},
        names_(engine_, nullptr, state.thread, extras_) {
    object_.mark = {};
    extras_[1].value = extras_[0].value;
    if (!options.condition.empty()) condition_.emplace(*engine_.types, names_, options.condition);
  }

  void ofLocal(const ThreadStack::Item& frame) {
    const Activation activation{frame.state.function, frame.depth};
    const Local local(walker_, activation, object_);
    const Found entry = walker_.before(frame.spot, activation, {});
    Spot first = entry.kind == Found::Kind::Entry ? entry.spot : frame.spot;
    if (entry.kind != Found::Kind::Entry) {  // it was entered before the recording
      for (auto earlier = local.lastWrite(first); earlier.second; earlier = local.lastWrite(first))
        first = earlier.first.spot;
    }
    const Moment start = walker_.momentOf(first);
    if (start.step >= index_.timeline().stepCount()) return;
    const format::Function& table = *activation.function->table;
    FrameState now = frame.state;
    ThreadStack stack(engine_, start, state_.thread);
    if (const ThreadStack::Item* top = stack.frame(0); top != nullptr && top->state.function == now.function)
      now.slots = top->state.slots;
    if (entry.kind == Found::Kind::Entry && object_.variable < table.variables.data() + table.parameterCount) {
      const Location head{activation.function->module->sources[table.file], table.line, table.name};
      if (!offer({start, state_.thread, head}, local.valueIn(engine_, now), index_.instantAt(start))) return;
    }
    local.forEachWrite(walker_.spotOf(start), [&](const Local::Write& write) {
      now.slots[write.deed.act.slot] = write.deed.act.value;
      return offer(
          {walker_.momentOf(write.step), state_.thread, engine_.program->locationOf(walker_.stepAt(write.step).site)},
          local.valueIn(engine_, now), write.deed.instant);
    });
    flush();
  }

  void ofMemory() {
    const RangeSet own({Range::at(*object_.address, 1)});
    const auto edge = lastAccess(index_, own, kLives, state_.view.instant().tick);
    // For an object whose life is over, that life is the one of interest.
    const bool isOver = edge && (edge->event().kind == EventKind::Free || edge->event().kind == EventKind::Release);
    const auto birth = isOver ? lastAccess(index_, own, kLives, edge->instant.tick) : edge;
    Instant from = birth ? birth->after() : Instant{0, 1, 1};
    if (options_.from.step != 0) {
      const Instant asked = index_.instantAt({std::min(options_.from.step, index_.timeline().stepCount())});
      if (asked.tick > from.tick) from = asked;
      extras_[1].value = snapshotAt(from);
    }
    for (bool goesOn = true; std::exchange(goesOn, false);) {
      const RangeSet bytes = bytesOfObject(engine_, from, object_);
      forEachAccess(index_, bytes, kWrites | kLives, from.tick, [&](const Access& access) {
        if (givesNewContent(access.event().kind)) return !own.overlaps(access.event().range());
        if (!take(access, bytes)) return false;
        // A container may have moved to other bytes by the end of the step.
        from = access.after();
        goesOn = hasContents(*object_.type) && bytesOfObject(engine_, from, object_).ranges() != bytes.ranges();
        return !goesOn;
      });
    }
    flush();
  }

 private:
  struct Pending {
    Write write;
    Value value;
    Instant instant;
  };

  Value snapshotAt(Instant instant) {
    Value value = object_;
    if (!isScalar(*object_.type)) return View::without(*object_.type, {Certainty::NotRecorded});
    value.bytes =
        View(engine_, instant)
            .bytesOf(object_, 0, value.bitWidth != 0 ? (value.bitOffset + value.bitWidth + 7) / 8 : value.type->size);
    value.address.reset();
    return value;
  }

  bool take(const Access& access, const RangeSet& bytes) {
    const Event& event = access.event();
    Value value = object_;
    if (isScalar(*object_.type)) {
      const Range range = bytes.ranges().front();
      if (range.within(event.range()) == range && event.byteAt(range.begin)) {
        value.address.reset();
        for (std::uint64_t at = range.begin; at < range.end; ++at)
          value.bytes.push_back({event.byteAt(at).value_or(0)});
      } else {
        value = snapshotAt(access.after());
      }
      View view(engine_, access.after());
      const Number old = view.numberOf(extras_[1].value);
      const bool mayBeNoWrite = object_.bitWidth != 0 || event.site == kNoSite ||
                                (event.kind != EventKind::Write && event.kind != EventKind::Fill);
      const Number now = view.numberOf(value);
      if (mayBeNoWrite && hasValue(worse(old.mark, now.mark).certainty) && old.integer == now.integer) return true;
    } else if (changesNothing(engine_, access, bytes)) {
      return true;
    }
    return offer({momentOf(engine_, walker_, access), index_.segments()[access.instant.segment].thread,
                  engine_.program->locationOf(event.site)},
                 value, access.after());
  }

  bool offer(const Write& write, const Value& value, Instant instant) {
    if (pending_ && pending_->write.moment != write.moment && !flush()) return false;
    pending_ = {write, value, instant};
    return !isScalar(*object_.type) || flush();
  }

  bool flush() {
    if (!pending_) return true;
    auto [write, value, instant] = *std::exchange(pending_, std::nullopt);
    const bool isInMemory = value.address.has_value();
    extras_[0].value = isInMemory ? View::without(*value.type, {Certainty::NotRecorded}) : extras_[1].value;
    extras_[1].value = value;
    if (write.moment > options_.to) return false;
    if (write.moment < options_.from) return true;
    View view(engine_, instant);
    if (condition_) {
      const Number truth = truthOf(view, condition_->evaluate(view, names_));
      if (!hasValue(truth.mark.certainty) || truth.integer == 0) return true;
    }
    write.value = show(view, value, options_.scalars);
    if (const Number number = isScalar(*value.type) && !value.type->isPointer()
                                  ? view.numberOf(value)
                                  : Number{.mark = {Certainty::NotRecorded}};
        hasValue(number.mark.certainty))
      write.number = static_cast<double>(number.real);
    return visit_(write);
  }

  State::Parts& state_;
  Engine& engine_;
  Index& index_;
  Walker walker_;
  Value object_;
  const HistoryOptions& options_;
  const Visit& visit_;
  std::array<NamedValue, 2> extras_;
  Names names_;
  std::optional<Expression> condition_;
  std::optional<Pending> pending_;
};

std::optional<Moment> nextUseOfLocal(State::Parts& state, const ThreadStack::Item& frame, const Value& object, Use use,
                                     Direction direction) {
  Walker walker(state.view.engine());
  const Activation activation{frame.state.function, frame.depth};
  const Local local(walker, activation, object);
  std::optional<Moment> moment;
  if (direction == Direction::Backward) {
    const Found found =
        use == Use::Read ? walker.before(frame.spot, activation, local.readers()) : local.lastWrite(frame.spot).first;
    const format::Function& table = *activation.function->table;
    const bool isArgument = use == Use::Write && object.variable < table.variables.data() + table.parameterCount;
    if (found.kind == Found::Kind::Step) moment = walker.momentOf(found.spot);
    const Found caller =
        found.kind == Found::Kind::Entry && isArgument ? walker.latestAt(found.spot, frame.depth - 1) : Found();
    if (caller.kind == Found::Kind::Step) moment = walker.momentOf(caller.spot);
  } else if (walker.momentOf(frame.spot).step >= state.view.engine().index->timeline().stepCount()) {
    return std::nullopt;
  } else if (use == Use::Read) {
    if (const auto spot = walker.after(frame.spot, activation, local.readers())) moment = walker.momentOf(*spot);
  } else {
    local.forEachWrite(walker.spotOf(walker.momentOf(frame.spot)), [&](const Local::Write& write) {
      if (walker.momentOf(write.step) > state.moment) moment = walker.momentOf(write.step);
      return !moment;
    });
  }
  return moment;
}

std::optional<Moment> nextUseInMemory(State::Parts& state, const Value& object, Use use, Direction direction) {
  Engine& engine = state.view.engine();
  Walker walker(engine);
  const RangeSet bytes = bytesOfObject(engine, state.view.instant(), object);
  const unsigned touches = kLives | (use == Use::Read ? kReads : kWrites);
  std::optional<Moment> moment;
  // Returns whether to go on.
  const auto consider = [&](const Access& access) {
    if (givesNewContent(access.event().kind))
      return !RangeSet({Range::at(*object.address, 1)}).overlaps(access.event().range());
    const Moment found = momentOf(engine, walker, access);
    if (direction == Direction::Forward ? found > state.moment : found < state.moment) moment = found;
    return !moment;
  };
  if (direction == Direction::Forward) {
    forEachAccess(*engine.index, bytes, touches, state.view.instant().tick,
                  [&](const Access& access) { return changesNothing(engine, access, bytes) || consider(access); });
  } else {
    for (auto access = lastChange(engine, bytes, state.view.instant().tick, touches); access && consider(*access);)
      access = lastChange(engine, bytes, access->instant.tick, touches);
  }
  return moment;
}

}  // namespace

Result<void> history(const State& state, std::size_t frame, const Value& object, const HistoryOptions& options,
                     const std::function<bool(const Write&)>& visit) {
  if (const auto checked = checkIsObject(object); !checked) return checked;
  try {
    Historian historian(state.parts(), object, options, visit);
    object.address ? historian.ofMemory() : historian.ofLocal(*state.parts().stack.frame(frame));
  } catch (const ExpressionError& error) {
    return noAnswer("{}: {}", options.condition, error.what());
  }
  return {};
}

Result<Moment> nextUse(const State& state, std::size_t frame, const Value& object, Use use, Direction direction) {
  if (const auto checked = checkIsObject(object); !checked) return failure(checked);
  const auto moment = object.address
                          ? nextUseInMemory(state.parts(), object, use, direction)
                          : nextUseOfLocal(state.parts(), *state.parts().stack.frame(frame), object, use, direction);
  if (moment) return *moment;
  return noAnswer("no {} step in its life {} it", direction == Direction::Forward ? "later" : "earlier",
                  use == Use::Read ? "reads" : "writes");
}

}  // namespace reel::replay
