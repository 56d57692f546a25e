#pragma once

#include "collector/dump_folder.h"

namespace reel::recorder {

/// Saves the rings that earlier runs with the same folder have left, so that restarts do not fill tmpfs with them.
void recoverInto(DumpFolder& folder, const RecordOptions& options);

}  // namespace reel::recorder
