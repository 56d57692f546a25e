#include "reel/replay/state.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "state_parts.h"
#include "values/children.h"
#include "values/contents.h"
#include "values/expression.h"
#include "values/printer.h"

namespace reel::replay {

Result<State> State::at(const Recording& recording, Moment moment, std::uint32_t thread) {
  const auto& threads = recording.summary().threads;
  if (thread != 0 && std::ranges::count(threads, thread, &ThreadSummary::number) == 0) {
    return noAnswer("there is no thread {}; `reel info` lists the {} that there are", thread, threads.size());
  }
  if (moment > recording.end()) return noAnswer("there is no step @{}", moment.step);
  Engine& engine = recording.engine();
  const std::uint32_t chosen = thread != 0 ? thread : recording.threadOf(moment);
  ThreadStack stack(engine, moment, chosen);
  // After main has returned there is no frame to show, so the end is the last step.
  if (stack.depth() == 0 && thread == 0 && moment == recording.end() && moment.step != 0 &&
      !recording.summary().endsOfNote()) {
    return at(recording, {moment.step - 1});
  }
  return State(
      std::make_unique<Parts>(moment, chosen, std::move(stack), View(engine, engine.index->instantAt(moment))));
}

State::State(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
State::State(State&&) noexcept = default;
State& State::operator=(State&&) noexcept = default;
State::~State() = default;

Moment State::moment() const { return parts_->moment; }
std::uint32_t State::thread() const { return parts_->thread; }
std::size_t State::depth() const { return parts_->stack.depth(); }

std::vector<Frame> State::frames(std::size_t most) const {
  std::vector<Frame> frames;
  for (const ThreadStack::Item* item = nullptr;
       frames.size() < most && (item = parts_->stack.frame(frames.size())) != nullptr;) {
    frames.push_back({item->state.function->locationOf(item->state.site), item->isSignalHandler});
  }
  return frames;
}

std::string State::unrecordedCallee() const {
  const ThreadStack::Item* item = parts_->stack.frame(0);
  if (item == nullptr || !parts_->stack.isInCall()) return {};
  const format::Function& function = *item->state.function->table;
  const auto call = std::ranges::find(function.calls, item->state.site, &format::Call::site);
  return call != function.calls.end() && item->state.function->calls[call - function.calls.begin()].callee.name == 0
             ? call->callee
             : "";
}

std::vector<NamedValue> State::arguments(std::size_t frame) const { return parts_->namesIn(frame).arguments(); }
std::vector<NamedValue> State::locals(std::size_t frame) const { return parts_->namesIn(frame).locals(); }
std::vector<NamedValue> State::globals(std::size_t frame) const { return parts_->namesIn(frame).globals(); }

Result<Value> State::evaluate(std::string_view expression, std::size_t frame) const {
  return replay::evaluate(parts_->view, parts_->namesIn(frame), expression);
}

Shown State::show(const Value& value, std::size_t most) const { return replay::show(parts_->view, value, most); }

std::optional<Value> State::pointee(const Value& value) const {
  if (!value.type->isPointer() || value.type->target->isText || childCount(value) == 0) return std::nullopt;
  return parts_->view.dereference(value);
}

Result<std::pair<std::uint64_t, std::uint64_t>> State::placeOf(const Value& value) const {
  View& view = parts_->view;
  const auto contents = contentsOf(view, value);
  const bool isText = contents && contents->form == Contents::Form::Text;
  const bool isVector = contents && value.type->templateName == "std::vector" && contents->count != 0;
  const Value object = isText                    ? view.dereference(contents->inner)
                       : isVector                ? contents->element(0)
                       : value.type->isPointer() ? view.dereference(value)
                                                 : value;
  if (!hasValue(object.mark.certainty)) return noAnswer("the way to it is {}", nameOf(object.mark.certainty));
  if (!object.address) return noAnswer("it has no address: the program never took one");
  return std::pair(*object.address, object.size() * (isText || isVector ? contents->count : 1));
}

std::vector<Byte> State::bytesAt(std::uint64_t address, std::uint64_t size) const {
  return parts_->view.bytesOf({.address = address}, 0, size);
}

std::uint64_t State::childCount(const Value& value) const { return childCountOf(parts_->view, value); }
NamedValue State::child(const Value& value, std::uint64_t index) const { return childOf(parts_->view, value, index); }

std::string State::callText(std::size_t frame) const {
  const ThreadStack::Item* item = parts_->stack.frame(frame);
  std::vector<std::string> parts;
  for (const NamedValue& argument : arguments(frame))
    parts.push_back(argument.name + "=" + show(argument.value, kScalarsPerArgument).text);
  return item != nullptr ? fmt::format("{}({})", item->state.function->table->name, fmt::join(parts, ", ")) : "";
}

}  // namespace reel::replay
