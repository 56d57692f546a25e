#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "reel/format/result.h"

namespace reel::instrumenter {

using Words = std::vector<std::string>;
Words operator+(Words first, const Words& second);

/// Where a run's standard streams go; an empty path leaves a stream as it is.
struct Streams {
  std::string input;
  std::string output;
  std::string errors;
};

bool isCache(const std::filesystem::path& program);

/// Runs the user's compiler, and owns a folder for the files in between.
class RealCompiler {
 public:
  /// `command` is a name or path, with any arguments of its own. `cache` runs it, unless that is empty.
  [[nodiscard]] static Result<std::unique_ptr<RealCompiler>> find(const std::string& command, const std::string& cache);
  RealCompiler(const RealCompiler&) = delete;
  RealCompiler& operator=(const RealCompiler&) = delete;
  ~RealCompiler();

  /// Returns its exit status. May be called from several threads.
  [[nodiscard]] int run(const Words& arguments, const Streams& streams = {}) const;
  [[nodiscard]] bool isCached() const { return isCache(command_.front()); }
  [[nodiscard]] std::string scratchFile(std::string_view name) const { return (scratch_ / name).string(); }

 private:
  RealCompiler(Words command, std::filesystem::path scratch)
      : command_(std::move(command)), scratch_(std::move(scratch)) {}

  Words command_;
  std::filesystem::path scratch_;
};

std::string readFile(const std::string& path);
[[nodiscard]] bool writeFile(const std::string& path, std::string_view bytes);

}  // namespace reel::instrumenter
