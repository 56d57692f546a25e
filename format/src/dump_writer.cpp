#include "reel/format/dump_writer.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "dump_framing.h"

namespace reel::format {
namespace {

auto cannotWrite(const std::filesystem::path& path, int error) {
  return badInput("cannot write {}: {}", path.string(), std::generic_category().message(error));
}

}  // namespace

Result<std::unique_ptr<DumpWriter>> DumpWriter::create(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::filesystem::path target = std::filesystem::weakly_canonical(path, ignored);
  const bool isDevice = std::filesystem::exists(path, ignored) && !std::filesystem::is_regular_file(path, ignored);
  std::string draft = isDevice ? "" : target.string() + ".XXXXXX";
  const int descriptor = isDevice ? ::open(path.c_str(), O_WRONLY | O_CLOEXEC) : ::mkostemp(draft.data(), O_CLOEXEC);
  if (descriptor < 0) return cannotWrite(path, errno);
  std::unique_ptr<DumpWriter> writer(new DumpWriter(target, draft, descriptor));
  const FileHeader header;
  writer->write({reinterpret_cast<const char*>(&header), sizeof header});
  return writer->status().map([&] { return std::move(writer); });
}

DumpWriter::DumpWriter(std::filesystem::path path, std::string draft, int descriptor)
    : path_(std::move(path)), draft_(std::move(draft)), descriptor_(descriptor) {}

DumpWriter::~DumpWriter() {
  ::close(descriptor_);
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

void DumpWriter::append(const Entry& entry) {
  thread_local std::string buffer;
  const std::string_view frame = encodeFrame(entry, buffer);
  const std::scoped_lock lock(mutex_);
  if (!draft_.empty() && ::rename(std::exchange(draft_, {}).c_str(), path_.c_str()) != 0) error_ = errno;
  write(frame);
}

void DumpWriter::write(std::string_view bytes) {
  while (error_ == 0 && !bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno != EINTR) {
      error_ = errno;
    }
  }
}

Result<void> DumpWriter::status() const {
  const std::scoped_lock lock(mutex_);
  if (error_ != 0) return cannotWrite(path_, error_);
  return {};
}

}  // namespace reel::format
