#include "reel/viewer/feeds.h"

#include <chrono>

#include "reel/replay/calls.h"
#include "reel/replay/check.h"
#include "reel/replay/exceptions.h"
#include "reel/replay/history.h"
#include "reel/replay/hit_log.h"
#include "reel/replay/named_events.h"
#include "reel/replay/output.h"
#include "reel/replay/why.h"

namespace reel::viewer {
namespace {

using replay::Certainty;
using replay::Moment;

constexpr std::size_t kFirstRows = 2000;
constexpr std::size_t kCallsPerBatch = 40;
constexpr std::size_t kScalarsPerCell = 8;

QString stepText(Moment moment) { return QString("@%1").arg(moment.step); }

Row rowAt(const replay::Recording& recording, Moment moment, std::uint32_t thread, const QStringList& more) {
  const std::uint64_t timeNs = recording.timeNsOf(moment);
  return {.cells = QStringList{stepText(moment), toQString(replay::formatTime(timeNs)), QString::number(thread)} + more,
          .moment = moment,
          .timeNs = timeNs};
}

QString placeOf(const Inquiry& inquiry, const replay::Location& location) {
  return location.source != nullptr ? toQString(inquiry.recording.placeOf(location)) : QString();
}

/// A search begins again for each batch, and passes over the rows that have been taken. Each batch is as long as all
/// before it, so that costs twice the search at most. One whose rows come slowly ends sooner.
class Batcher {
 public:
  Batcher(const Inquiry& inquiry, std::size_t taken) : inquiry_(inquiry), taken_(taken) {}

  /// Returns whether the search is to go on.
  template <class Make>
  bool add(Make make) {
    inquiry_.check();
    if (seen_++ < taken_) return resumed_ = Clock::now(), true;
    batch.rows.push_back(make());
    const bool isSlow =
        Clock::now() - resumed_ > std::max<Clock::duration>(resumed_ - start_, std::chrono::milliseconds(100));
    return batch.isLast = batch.rows.size() < std::max(taken_, kFirstRows) && !isSlow;
  }
  [[nodiscard]] std::size_t most() const { return taken_ + std::max(taken_, kFirstRows); }

  Batch finish(const replay::Undecided& undecided, const char* what) {
    if (undecided.count != 0)
      batch.remark = QString("no value at %L1 %2; at %3, %4")
                         .arg(undecided.count)
                         .arg(what, stepText(undecided.first), toQString(undecided.reason));
    return std::move(batch);
  }

  Batch batch;

 private:
  using Clock = std::chrono::steady_clock;
  const Inquiry& inquiry_;
  std::size_t taken_;
  std::size_t seen_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point resumed_ = start_;
};

std::vector<std::string> toStd(const QStringList& texts) {
  std::vector<std::string> all;
  for (const QString& text : texts) all.push_back(text.toStdString());
  return all;
}

Row rowOf(const Inquiry& inquiry, const replay::Origin& origin) {
  constexpr std::array kPrefixes{"", "index ", "under the condition", "in the call"};
  QString what = kPrefixes[static_cast<std::size_t>(origin.role)] + toQString(origin.name);
  if (!origin.value.empty()) what += " = " + toQString(origin.value);
  QStringList notes{toQString(origin.location.text())};
  if (!origin.note.empty()) notes << "[" + toQString(origin.note) + "]";
  if (origin.isCutOff) notes << "[and more]";
  Row row{{what.isEmpty() ? "this line" : what, origin.moment ? stepText(*origin.moment) : "",
           placeOf(inquiry, origin.location), notes.join("  ").trimmed()},
          origin.moment};
  for (const replay::Origin& input : origin.inputs) row.children.push_back(rowOf(inquiry, input));
  return row;
}

Row rowOf(const Inquiry& inquiry, const replay::LoggedHit& hit) {
  Row row = rowAt(inquiry.recording, hit.moment, hit.thread, {});
  for (const replay::Shown& value : hit.values) row.cells << toQString(value.text);
  row.isDoubtful = hit.certainty != Certainty::Exact;
  return row;
}

Feed callsIn(replay::CallOptions options) {
  options.most = kCallsPerBatch;
  // Where each batch begins, by the count of the rows before it.
  return [options, starts = std::make_shared<std::map<std::size_t, Moment>>()](const Inquiry& inquiry,
                                                                               std::size_t count) -> Result<Batch> {
    replay::CallOptions next = options;
    if (count != 0) next.from = starts->at(count);
    const auto page = replay::listCalls(inquiry.recording, next);
    if (!page) return failure(page);
    Batch batch{.isLast = !page->next || *page->next == next.from};
    for (const replay::CallNode& call : page->calls) {
      if (!batch.isLast && call.moment == page->next) break;  // the next batch has it
      batch.rows.push_back({.cells = {toQString(call.text), call.hasReturned ? toQString(call.result) : "(no return)",
                                      toQString(replay::formatDuration(call.durationNs)), stepText(call.moment)},
                            .moment = call.moment,
                            .end = call.end});
      if (call.hasCalls)
        batch.rows.back().feed = callsIn({.from = call.moment,
                                          .to = {call.end.step - 1},
                                          .thread = call.thread,
                                          .levels = 1,
                                          .inside = call.nesting});
    }
    if (page->next) (*starts)[count + batch.rows.size()] = *page->next;
    return batch;
  };
}

}  // namespace

QStringList momentHeads() { return {"Step", "Time", "Thread"}; }

Feed historyFeed(const Subject& subject, const QString& condition) {
  return [=](const Inquiry& inquiry, std::size_t count) -> Result<Batch> {
    const auto found = inquiry.find(subject);
    if (!found) return failure(found);
    Batcher batcher(inquiry, count);
    const auto done = replay::history(
        found->first, subject.frame, found->second, {condition.toStdString()}, [&](const replay::Write& write) {
          return batcher.add([&] {
            Row row = rowAt(inquiry.recording, write.moment, write.thread,
                            {write.location.source != nullptr ? placeOf(inquiry, write.location) : "(initial)",
                             toQString(write.value.text)});
            row.number = write.number;
            row.isDoubtful = write.value.certainty != Certainty::Exact;
            return row;
          });
        });
    return done.transform([&] { return std::move(batcher.batch); });
  };
}

Feed originFeed(const Subject& subject) {
  return [=](const Inquiry& inquiry, std::size_t /*count*/) {
    const auto origin =
        subject.expression.isEmpty()
            ? replay::State::at(inquiry.recording, subject.moment, subject.thread)
                  .and_then([&](const replay::State& state) { return replay::whyHere(state, subject.frame); })
            : inquiry.find(subject).and_then([&](const auto& found) {
                return replay::whyValue(found.first, subject.frame, {subject.expression.toStdString(), found.second});
              });
    return origin.transform([&](const replay::Origin& root) { return Batch{{rowOf(inquiry, root)}}; });
  };
}

Feed hitFeed(const QString& place, const QString& condition, const QStringList& expressions) {
  return [=](const Inquiry& inquiry, std::size_t count) {
    Batcher batcher(inquiry, count);
    return replay::hitsOf(inquiry.recording, place.toStdString())
        .and_then([&](const replay::Hits& hits) {
          return replay::logHits(
              inquiry.recording, hits, {condition.toStdString(), toStd(expressions)},
              [&](const replay::LoggedHit& hit) { return batcher.add([&] { return rowOf(inquiry, hit); }); });
        })
        .transform([&](const replay::Undecided& undecided) { return batcher.finish(undecided, "hits"); });
  };
}

RowModel::Pages hitPages(const replay::Hits& hits, const QStringList& expressions) {
  return [=](const Inquiry& inquiry, std::uint64_t first, std::uint64_t count) {
    Rows rows;
    const auto done = replay::logHits(
        inquiry.recording, hits, {.expressions = toStd(expressions), .from = hits.at(first)},
        [&](const replay::LoggedHit& hit) { return rows.push_back(rowOf(inquiry, hit)), rows.size() < count; });
    if (!done) rows.push_back({.cells = {"", "", "", toQString(done.error().message)}, .isDoubtful = true});
    return rows;
  };
}

Feed callFeed(Moment from, std::uint32_t thread, const QString& pattern) {
  if (!pattern.isEmpty()) return callsIn({.from = from, .function = pattern.toStdString()});
  if (thread != 0) return callsIn({.from = from, .thread = thread, .levels = 1});
  return [](const Inquiry& inquiry, std::size_t count) {
    const auto& threads = inquiry.recording.summary().threads;
    Batch batch;
    for (const replay::ThreadSummary& one : std::span(threads).subspan(count))
      batch.rows.push_back({.cells = {QString("Thread %1: %2").arg(one.number).arg(toQString(one.name))},
                            .feed = callsIn({.thread = one.number, .levels = 1})});
    return Result<Batch>(std::move(batch));
  };
}

Feed exceptionFeed() {
  return [](const Inquiry& inquiry, std::size_t count) {
    Batcher batcher(inquiry, count);
    const auto all = replay::listExceptions(inquiry.recording, {.most = batcher.most()});
    for (const replay::Exception& thrown : all) {
      const auto& caught = thrown.caught;
      const QString end =
          !caught ? "never"
                  : (caught->isInLibrary ? "by library code under " : "") + placeOf(inquiry, caught->location);
      if (!batcher.add([&] {
            return rowAt(inquiry.recording, thrown.moment, thrown.thread,
                         {placeOf(inquiry, thrown.location), end, toQString(thrown.type), toQString(thrown.message)});
          }))
        break;
    }
    return std::move(batcher.batch);
  };
}

Feed outputFeed(const QString& wanted) {
  return [text = wanted.toStdString()](const Inquiry& inquiry, std::size_t count) {
    Batcher batcher(inquiry, count);
    replay::forEachOutputLine(inquiry.recording, {}, [&](const replay::OutputLine& line) {
      return line.text.find(text) == std::string::npos || batcher.add([&] {
        Row row = rowAt(inquiry.recording, line.moment, line.thread,
                        {placeOf(inquiry, line.location), line.isRedacted ? "<redacted>" : toQString(line.text)});
        row.isDoubtful = line.isError;
        return row;
      });
    });
    return std::move(batcher.batch);
  };
}

Feed eventFeed() {
  return [](const Inquiry& inquiry, std::size_t count) {
    Batcher batcher(inquiry, count);
    for (const replay::NamedEvent& event : replay::namedEvents(inquiry.recording, "*", batcher.most())) {
      if (!batcher.add([&] {
            return rowAt(inquiry.recording, event.moment, event.thread,
                         {toQString(event.name), toQString(event.value)});
          }))
        break;
    }
    return std::move(batcher.batch);
  };
}

Feed violationFeed(const std::filesystem::path& rules) {
  return [=](const Inquiry& inquiry, std::size_t count) {
    const auto rowOf = [&](const replay::Violation::Event& event, const std::string& text) {
      return rowAt(inquiry.recording, event.moment, event.thread,
                   {placeOf(inquiry, inquiry.recording.locationOf(event.moment)), toQString(text)});
    };
    Batcher batcher(inquiry, count);
    return replay::check(inquiry.recording, rules,
                         [&](const replay::Violation& violation) {
                           return batcher.add([&] {
                             Row row = rowOf(violation.event, violation.title());
                             for (const auto& cause : violation.causes)
                               row.children.push_back(rowOf(cause, "after " + cause.text));
                             row.children.push_back(rowOf(violation.event, "by " + violation.event.text));
                             return row;
                           });
                         })
        .transform([&](const replay::Undecided& undecided) { return batcher.finish(undecided, "events"); });
  };
}

RowModel::Pages loopPages(const replay::Loop& loop, const QStringList& variables) {
  return [=](const Inquiry& inquiry, std::uint64_t first, std::uint64_t count) {
    Rows rows;
    for (const Moment moment : loop.rounds(first, count)) {
      Row& row = rows.emplace_back(Row{{QString("%L1").arg(first + rows.size() + 1), stepText(moment)}, moment});
      const auto state = replay::State::at(inquiry.recording, moment);
      for (const QString& name : variables) {
        const auto value = state->evaluate(name.toStdString());
        row.cells << (value ? toQString(state->show(*value, kScalarsPerCell).text) : "");
      }
    }
    return rows;
  };
}

}  // namespace reel::viewer
