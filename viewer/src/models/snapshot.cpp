#include "models/snapshot.h"

namespace reel::viewer {

using replay::Certainty;

namespace {

constexpr std::size_t kScalarsPerRow = 16;
constexpr std::size_t kScalarsPerPointee = 4;
constexpr std::size_t kMostFrames = 200;

std::string doubtOf(const replay::Recording& recording, const replay::Shown& shown) {
  const replay::Location since = shown.since ? recording.locationOf(*shown.since) : replay::Location();
  const std::string where = fmt::format("{} at {}", since.function, recording.placeOf(since));
  switch (shown.certainty) {
    case Certainty::Exact: return {};
    case Certainty::Stale:
      return fmt::format("Last seen in {}. Code without hooks could have changed it since. Double-click to go there.",
                         where);
    case Certainty::BeforeRecording: return "It was last written before the part of the run that the dump has.";
    case Certainty::Racy: return "Another thread writes it, and nothing orders that with this moment.";
    case Certainty::Undefined: return "It follows from a signed overflow, a bad shift or an uninitialised operand.";
    case Certainty::Redacted: return "It is secret, or follows from a secret, and was never recorded.";
    case Certainty::Uninitialised: return "Nothing has been written to it yet.";
    case Certainty::OutOfScope: return "The variable that was here has ended.";
    case Certainty::FreedOrReused:
    case Certainty::Freed: return fmt::format("Freed by {}. Double-click to go there.", where);
    default: return "No recorded code has written or read it.";
  }
}

}  // namespace

VariableRow rowOf(const replay::Recording& recording, const replay::State& state, const replay::NamedValue& value) {
  replay::Shown shown = state.show(value.value, kScalarsPerRow);
  if (const auto target = state.pointee(value.value); target && shown.certainty == Certainty::Exact) {
    const replay::Shown pointee = state.show(*target, kScalarsPerPointee);
    shown.text += " → " + pointee.text;
    // A dangling pointer is worth a warning, and a member that has no value yet is not.
    if (pointee.certainty >= Certainty::OutOfScope) shown = {shown.text, shown.type, pointee.certainty, pointee.since};
  }
  return {value.name.empty() ? "(anonymous)" : toQString(value.name),
          toQString(shown.text),
          toQString(shown.type),
          toQString(value.name),
          toQString(doubtOf(recording, shown)),
          shown.since,
          value.value,
          state.childCount(value.value)};
}

QString toolTipOf(const VariableRow& row) {
  return plainToolTip(QString("%1 %2 = %3\n%4").arg(row.type, row.name, row.text, row.doubt).trimmed());
}

Snapshot snapshotOf(const replay::Recording& recording, const replay::State& state, std::size_t frame,
                    const QStringList& watches) {
  Snapshot snapshot{.moment = state.moment(),
                    .timeNs = recording.timeNsOf(state.moment()),
                    .thread = state.thread(),
                    .frame = frame,
                    .isCrash = state.moment() == recording.end() && recording.summary().signal() != 0,
                    .depth = state.depth(),
                    .globalCount = state.globals(frame).size()};
  const std::vector<replay::Frame> frames = state.frames(kMostFrames);
  for (std::size_t i = 0; i < frames.size(); ++i) {
    snapshot.frames.push_back({toQString(state.callText(i)), toQString(recording.placeOf(frames[i].location))});
  }
  if (frame < frames.size()) snapshot.location = frames[frame].location;
  for (const replay::NamedValue& local : state.locals(frame)) snapshot.locals.push_back(rowOf(recording, state, local));
  for (const QString& expression : watches) {
    const auto value = state.evaluate(expression.toStdString(), frame);
    const QString error = value ? "" : toQString(value.error().message);
    snapshot.watches.push_back(value ? rowOf(recording, state, {expression.toStdString(), *value})
                                     : VariableRow{.name = expression, .text = error, .doubt = error});
  }
  return snapshot;
}

}  // namespace reel::viewer
