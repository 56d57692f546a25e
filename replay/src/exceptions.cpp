#include "reel/replay/exceptions.h"

#include <cxxabi.h>

#include <map>

#include "notices.h"
#include "similar_names.h"
#include "trail/terms.h"
#include "values/expression.h"
#include "values/printer.h"

namespace reel::replay {
namespace {

constexpr std::size_t kScalarsPerObject = 16;

std::string objectText(Engine& engine, const PlacedNotice& notice, std::string type, std::uint64_t address) {
  // A table has no name for a function or a namespace without one, of which the demangled text has brackets.
  if (const std::size_t bracket = type.rfind(")::"); bracket != std::string::npos) type.erase(0, bracket + 3);
  View view(engine, {static_cast<std::uint32_t>(&notice.segment - engine.index->segments().data()), notice.tick(),
                     notice.tick()});
  const Type* named = engine.types->named(
      type.ends_with("::basic_string<char, std::char_traits<char>, std::allocator<char> >") ? "std::string" : type,
      nullptr);
  const auto object = named != nullptr ? Value{.type = named, .address = address}
                                       : evaluate(view, Names(engine, nullptr, notice.segment.thread),
                                                  fmt::format("*({}*){}", type, address));
  return object ? show(view, *object, kScalarsPerObject).text : "";
}

/// A handler with hooks begins with a step of its own.
Exception::Catch catchAt(const Recording& recording, const PlacedNotice& notice) {
  Engine& engine = recording.engine();
  const auto chunk = engine.index->decoded(notice.segment.chunk);
  const Moment next = engine.index->timeline().momentOf(
      notice.segment.chunk,
      std::ranges::upper_bound(chunk->steps, notice.index, {}, &Step::event) - chunk->steps.begin());
  if (next < recording.end()) {
    const std::uint32_t site = engine.index->stepAt(next).site;
    const Function& function = engine.program->functionOfSite(site);
    if (const auto root = Term::ofSite(function, site - function.firstSite); root && root->kind() == TermKind::Catch)
      return {next, engine.program->locationOf(site)};
  }
  return {notice.moment(engine), engine.program->locationOf(notice.event.site), true};
}

}  // namespace

std::string typeOfException(const Notice& notice) {
  const std::string symbol(notice.name.substr(notice.name.starts_with('*') ? 1 : 0));
  const std::unique_ptr<char, decltype(&std::free)> text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                         std::free);
  return text ? text.get() : symbol;
}

std::vector<Exception> listExceptions(const Recording& recording, const ExceptionOptions& options) {
  using Kind = Notice::Kind;
  Engine& engine = recording.engine();
  std::vector<Exception> exceptions;
  std::map<std::uint64_t, std::size_t> flying;  // by their headers
  bool isFull = false;
  forEachNotice(*engine.index, kExceptionNotices, options.from, [&](const PlacedNotice& notice) {
    format::ExceptionValue value;
    const std::string_view message =
        notice.value.substr(notice.value.copy(reinterpret_cast<char*>(&value), sizeof value));
    if (const auto thrown = flying.extract(value.header); thrown && notice.kind == Kind::Catch)
      exceptions[thrown.mapped()].caught = catchAt(recording, notice);
    if (notice.kind != Kind::Catch && !isFull) {
      Exception found{notice.moment(engine), notice.segment.thread, engine.program->locationOf(notice.event.site),
                      typeOfException(notice)};
      isFull = found.moment > options.to;
      if (isFull || !matchesName(options.type, found.type)) return !isFull || !flying.empty();
      found.message = message.empty()           ? objectText(engine, notice, found.type, value.object)
                      : message == "<redacted>" ? std::string(message)
                                                : fmt::format("{:?}", message);
      found.isRethrown = notice.kind == Kind::Rethrow;
      flying[value.header] = exceptions.size();
      exceptions.push_back(std::move(found));
      isFull = exceptions.size() >= options.most;
    }
    return !isFull || !flying.empty();
  });
  return exceptions;
}

}  // namespace reel::replay
