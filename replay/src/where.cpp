// The notation for moments.
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ctime>

#include "engine.h"
#include "reel/replay/hits.h"
#include "reel/replay/navigation.h"
#include "similar_names.h"

namespace reel::replay {
namespace {

std::optional<std::uint64_t> numberIn(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// Without a zone it is local time.
std::optional<double> timeOfDayNsIn(const std::string& text, std::uint64_t startOfDayNs) {
  std::tm parts{.tm_isdst = -1};
  const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (rest == nullptr) return std::nullopt;
  double fraction = 0;
  if (*rest == '.') rest = std::from_chars(rest, text.data() + text.size(), fraction, std::chars_format::fixed).ptr;
  const bool hasZone = *rest != '\0';
  if (hasZone && ((rest = strptime(rest, "%z", &parts)) == nullptr || *rest != '\0')) return std::nullopt;
  const long offset = parts.tm_gmtoff;
  const std::time_t seconds = hasZone ? timegm(&parts) - offset : std::mktime(&parts);
  constexpr std::uint64_t kSecondNs = 1'000'000'000;
  const std::time_t whole = seconds - static_cast<std::time_t>(startOfDayNs / kSecondNs);
  return (static_cast<double>(whole) + fraction) * kSecondNs - static_cast<double>(startOfDayNs % kSecondNs);
}

Result<const Source*> findSource(const Recording& recording, std::string_view name) {
  const std::string tail = std::filesystem::path(name).lexically_normal();
  std::vector<const Source*> found;
  std::vector<std::string_view> names;
  for (const Source* source : recording.sources()) {
    if (source->path == tail || source->path.ends_with("/" + tail)) found.push_back(source);
    names.push_back(source->path.substr(source->path.rfind('/') + 1));
  }
  if (found.empty())
    return noAnswer("the recording has no file '{}'{}", name, suggestion(name.substr(name.rfind('/') + 1), names));
  if (found.size() == 1) return found.front();
  names.clear();
  for (const Source* source : found) names.push_back(source->path);
  return noAnswer("'{}' could be any of {}", name, fmt::join(names, ", "));
}

Result<Hits> hitsOfLine(const Recording& recording, std::string_view file, std::uint64_t line) {
  const auto source = findSource(recording, file);
  if (!source) return failure(source);
  Hits hits = Hits::ofLine(recording, **source, std::min<std::uint64_t>(line, UINT32_MAX));
  if (hits.count() != 0) return hits;
  auto counts = hitCounts(recording, **source);
  const bool isWhole = recording.summary().isWhole();
  const char* cause = line > UINT32_MAX || !counts.contains(line) ? "has no statement that was recorded"
                      : isWhole                                   ? "never ran"
                                                                  : "has no hit in what was recorded";
  std::erase_if(counts, [](const auto& entry) { return entry.second == 0; });
  std::vector<std::uint32_t> nearest;
  const auto after = counts.lower_bound(std::min<std::uint64_t>(line, UINT32_MAX));
  if (after != counts.begin()) nearest.push_back(std::prev(after)->first);
  if (after != counts.end()) nearest.push_back(after->first);
  if (nearest.empty()) return noAnswer("{}:{} {}", file, line, cause);
  return noAnswer("{}:{} {}; the nearest that ran: line {}", file, line, cause, fmt::join(nearest, " and line "));
}

Result<Hits> hitsOfFunction(const Recording& recording, std::string_view name) {
  Hits hits = Hits::ofFunction(recording, name);
  if (hits.count() != 0) return hits;
  const std::vector<std::string_view> names = recording.functionNames();
  if (std::ranges::any_of(names, [&](std::string_view known) { return isNamedBy(known, name); }))
    return noAnswer("no call of '{}' was recorded", name);
  return noAnswer("the recording has no function '{}'{}", name, suggestion(name, names));
}

Result<Moment> resolveHit(const Recording& recording, std::string_view where) {
  const std::size_t hash = where.rfind('#');
  const bool hasOrdinal = hash != std::string_view::npos && where.find(':', hash) == std::string_view::npos;
  const std::string_view place = hasOrdinal ? where.substr(0, hash) : where;
  const std::string_view ordinal = hasOrdinal ? where.substr(hash + 1) : "1";
  const auto number = numberIn(ordinal);
  if (ordinal != "last" && number.value_or(0) == 0)
    return badInput("'#{}' is neither #last nor a hit from #1 on", ordinal);

  const auto hits = hitsOf(recording, place);
  if (!hits && hits.error().kind == Error::Kind::BadInput)
    return badInput("'{}' is no moment: give FILE:LINE, FUNCTION, @STEP, a time such as 12.5ms, start, end or crash",
                    where);
  if (!hits) return failure(hits);
  if (number > hits->count())
    return noAnswer("{} has only {} hit{}", place, hits->count(), hits->count() == 1 ? "" : "s");
  return hits->at(number.value_or(hits->count()) - 1);
}

}  // namespace

Result<Hits> hitsOf(const Recording& recording, std::string_view place) {
  const std::size_t colon = place.rfind(':');
  const auto line = colon != std::string_view::npos ? numberIn(place.substr(colon + 1)) : std::nullopt;
  if (!line && (place.empty() ||
                (place.find("::") == std::string_view::npos && !place.starts_with("operator") &&
                 place.find_first_of(":./ ") != std::string_view::npos) ||
                std::isdigit(static_cast<unsigned char>(place.front())) != 0)) {
    return badInput("'{}' is neither FILE:LINE nor FUNCTION", place);
  }
  return line ? hitsOfLine(recording, place.substr(0, colon), *line) : hitsOfFunction(recording, place);
}

Result<Hits> lineNamed(const Recording& recording, std::string_view place) {
  const std::size_t colon = place.rfind(':');
  const auto line = colon != std::string_view::npos ? numberIn(place.substr(colon + 1)) : std::nullopt;
  if (!line || *line > UINT32_MAX) return badInput("'{}' is not FILE:LINE", place);
  return findSource(recording, place.substr(0, colon)).and_then([&](const Source* source) {
    Hits hits = Hits::ofLine(recording, *source, *line);
    return hits.counters().empty() ? hitsOf(recording, place) : std::move(hits);
  });
}

std::optional<double> durationNsIn(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  const std::string_view unit = text.substr(std::min(text.find_first_not_of(' ', end - text.begin()), text.size()));
  const std::map<std::string_view, double> units{{"ns", 1},  {"us", 1e3},   {"µs", 1e3},  {"ms", 1e6},
                                                 {"s", 1e9}, {"min", 60e9}, {"h", 3600e9}};
  return error == std::errc() && std::isfinite(number) && units.contains(unit) ? std::optional(number * units.at(unit))
                                                                               : std::nullopt;
}

Moment defaultMoment(const Recording& recording) {
  return recording.summary().endsOfNote() ? recording.end() : Moment{0};
}

Result<Moment> resolveMoment(const Recording& recording, std::string_view where) {
  const Summary& summary = recording.summary();
  if (where == "start") return Moment{0};
  if (where == "end") return recording.end();
  if (where == "crash") {
    if (!summary.endsOfNote()) return noAnswer("the program did not crash; its end: {}", summary.ending());
    return recording.end();
  }
  if (where.starts_with('@')) {
    const auto step = numberIn(where.substr(1));
    if (!step) return badInput("'{}' is no step: give a number after @", where);
    if (*step > summary.steps) return noAnswer("there is no step {}: the recording ends at @{}", where, summary.steps);
    return Moment{*step};
  }
  auto timeNs = durationNsIn(where);
  if (!timeNs) timeNs = timeOfDayNsIn(std::string(where), summary.startOfDayNs);
  if (!timeNs) return resolveHit(recording, where);
  if (*timeNs < 0 || std::round(*timeNs) > static_cast<double>(summary.durationNs)) {
    return noAnswer("{} is outside the recording, which lasts {}", where, formatTime(summary.durationNs));
  }
  return recording.momentAtTime(std::llround(*timeNs));
}

}  // namespace reel::replay
