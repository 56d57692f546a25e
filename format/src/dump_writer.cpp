#include "reel/format/dump_writer.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "dump_framing.h"
#include "frame_file.h"

namespace reel::format {
namespace {

auto cannotWrite(const std::filesystem::path& path, int error) {
  return badInput("cannot write {}: {}", path.string(), std::generic_category().message(error));
}

}  // namespace

Result<std::unique_ptr<DumpWriter>> DumpWriter::create(const std::filesystem::path& path,
                                                       std::optional<std::uint64_t> mostBytes) {
  std::error_code ignored;
  const std::filesystem::path target = std::filesystem::weakly_canonical(path, ignored);
  const bool isDevice = std::filesystem::exists(path, ignored) && !std::filesystem::is_regular_file(path, ignored);
  if (isDevice && mostBytes) return badInput("cannot limit the size of {}: it is no regular file", path.string());
  if (!isDevice && !mostBytes)
    mostBytes = std::filesystem::space(std::filesystem::absolute(target, ignored).parent_path(), ignored).available / 2;
  std::string draft = isDevice ? "" : target.string() + ".XXXXXX";
  const int descriptor = isDevice ? ::open(path.c_str(), O_WRONLY | O_CLOEXEC) : ::mkostemp(draft.data(), O_CLOEXEC);
  if (descriptor < 0) return cannotWrite(path, errno);
  std::unique_ptr<DumpWriter> writer(new DumpWriter(target, draft, descriptor, mostBytes));
  return writer->status().transform([&] { return std::move(writer); });
}

DumpWriter::DumpWriter(std::filesystem::path path, std::string draft, int descriptor,
                       std::optional<std::uint64_t> mostBytes)
    : path_(std::move(path)),
      draft_(std::move(draft)),
      mostBytes_(mostBytes),
      file_(std::make_unique<FrameFile>(descriptor, mostBytes)) {}

DumpWriter::~DumpWriter() {
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

void DumpWriter::append(const Entry& entry) {
  thread_local std::string buffer;
  const std::string_view frame = encodeFrame(entry, entries_++, buffer);
  const std::scoped_lock lock(mutex_);
  if (!draft_.empty() && ::rename(std::exchange(draft_, {}).c_str(), path_.c_str()) != 0) error_ = errno;
  if (error_ == 0) file_->add(entry, frame);
}

void DumpWriter::noteDropped(std::uint32_t process, std::uint64_t lastStamp) {
  const std::scoped_lock lock(mutex_);
  file_->noteDropped(process, lastStamp);
}

Result<void> DumpWriter::status() const {
  const std::scoped_lock lock(mutex_);
  if (const int error = error_ != 0 ? error_ : file_->error()) return cannotWrite(path_, error);
  return {};
}

std::optional<std::uint64_t> DumpWriter::limitReached() const {
  const std::scoped_lock lock(mutex_);
  return file_->hasDropped() ? mostBytes_ : std::nullopt;
}

}  // namespace reel::format
