#include "collector/dump_folder.h"

#include <fmt/chrono.h>
#include <fnmatch.h>

#include <algorithm>
#include <numeric>

#include "reel/format/descriptor.h"

namespace reel::recorder {

namespace fs = std::filesystem;

namespace {

/// PROGRAM-20270102T134510Z-PID-N.reel, and the draft that a killed collector has left.
constexpr const char* kNames =
    "*-[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]T[0-9][0-9][0-9][0-9][0-9][0-9]Z-+([0-9])-+([0-9]).reel?(.part)";

}  // namespace

Result<void> DumpFolder::prepare() const {
  std::error_code error;
  if (fs::create_directories(path_, error)) fs::permissions(path_, fs::perms::owner_all, error);
  if (error || access(path_.c_str(), W_OK) != 0)
    return badInput("cannot write to {}: {}", path_.string(), error ? error.message() : lastError());
  return {};
}

std::vector<DumpFolder::Kept> DumpFolder::dumps() const {
  std::vector<Kept> kept;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, error)) {
    if (fnmatch(kNames, entry.path().filename().c_str(), FNM_EXTMATCH) != 0) continue;
    if (const std::uint64_t size = entry.file_size(error); !error)
      kept.push_back({entry.last_write_time(error), entry.path(), size});
  }
  std::ranges::sort(kept, {}, &Kept::time);
  return kept;
}

void DumpFolder::rotate(std::uint64_t mostBytes, std::size_t mostDumps) const {
  const std::vector<Kept> kept = dumps();
  std::uint64_t total =
      std::transform_reduce(kept.begin(), kept.end(), std::uint64_t{0}, std::plus(), std::mem_fn(&Kept::size));
  for (std::size_t i = 0; i + 1 < kept.size() && (total > mostBytes || kept.size() - i > mostDumps); ++i) {
    std::error_code ignored;
    fs::remove(kept[i].path, ignored);
    fs::remove(kept[i].path.string() + ".index", ignored);
    total -= kept[i].size;
  }
}

Result<fs::path> DumpFolder::add(const std::string& program, std::uint32_t pid,
                                 const std::function<void(format::DumpWriter&)>& fill) {
  const std::scoped_lock lock(mutex_);
  if (const auto prepared = prepare(); !prepared) return failure(prepared);
  std::error_code error;
  const std::string stem = fmt::format("{}-{:%Y%m%dT%H%M%S}Z-{}", fs::path(program).filename().string().substr(0, 64),
                                       fmt::gmtime(std::time(nullptr)), pid);
  fs::path path;
  for (unsigned number = 1; fs::exists(path = path_ / fmt::format("{}-{}.reel", stem, number), error);) ++number;
  const fs::path draft = path.string() + ".part";

  std::uint64_t quota = fs::space(path_, error).available;
  for (const Kept& old : dumps()) quota += old.size;
  quota = mostBytes_.value_or(quota / 2);
  const auto dump =
      format::DumpWriter::create(draft, std::min(quota, std::max(fs::space(path_, error).available, kSmallestLimit)));
  if (!dump) return failure(dump);
  fill(**dump);
  fs::rename(draft, path, error);
  if (error) return badInput("cannot write {}: {}", path.string(), error.message());
  if (mostDumps_ != 0) rotate(quota, mostDumps_);
  if (const auto written = (*dump)->status(); !written)
    return badInput("{}; {} has what fitted", written.error().message, path.string());
  return path;
}

}  // namespace reel::recorder
