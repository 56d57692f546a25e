#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "reel/format/dump_reader.h"
#include "reel/replay/state.h"

namespace reel::test {

/// A file of the repository.
std::filesystem::path projectFile(const std::string& path);

/// A folder in which programs are built and recorded. It goes with the object.
class Workshop {
 public:
  Workshop();
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;
  ~Workshop();

  [[nodiscard]] std::filesystem::path operator/(const std::string& name) const { return folder_ / name; }
  void write(const std::string& name, std::string_view bytes) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  /// Runs it in the folder, with Reel's programs on the path, and returns what it printed.
  std::string shell(const std::string& command) const;
  /// Builds the text as main.c, and records it as run.reel.
  [[nodiscard]] std::unique_ptr<replay::Recording> record(std::string_view source) const;
  [[nodiscard]] std::unique_ptr<replay::Recording> open(const std::string& dump) const;
  /// Copies a dump. `edit` may change each chunk, and says whether to keep it.
  void copyDump(const std::string& from, const std::string& to,
                const std::function<bool(format::ChunkEntry&)>& edit) const;

 private:
  std::filesystem::path folder_;
};

replay::Moment momentOf(const replay::Recording& recording, std::string_view where);
/// What `reel print` shows, or "error: " and the message.
std::string shown(const replay::Recording& recording, replay::Moment moment, std::string_view expression);

}  // namespace reel::test
