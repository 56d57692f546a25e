#pragma once

#include "reel/viewer/cursor.h"

namespace reel::viewer {

VariableRow rowOf(const replay::Recording& recording, const replay::State& state, const replay::NamedValue& value);

Snapshot snapshotOf(const replay::Recording& recording, const replay::State& state, std::size_t frame,
                    const QStringList& watches);

QString toolTipOf(const VariableRow& row);

}  // namespace reel::viewer
