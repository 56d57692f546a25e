#include "reel/format/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace reel::format {

Result<MappedFile> MappedFile::open(const std::filesystem::path& path) {
  std::error_code error;
  MappedFile file;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (!error && size != 0) {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    void* start = descriptor < 0 ? MAP_FAILED : ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (start == MAP_FAILED) error.assign(errno, std::generic_category());
    if (descriptor >= 0) ::close(descriptor);
    if (!error) file.bytes_ = {static_cast<const char*>(start), size};
  }
  if (error) return badInput("cannot read {}: {}", path.string(), error.message());
  return file;
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

void MappedFile::release(std::string_view part) const {
  const std::size_t skew = (part.data() - bytes_.data()) % ::getpagesize();
  ::madvise(const_cast<char*>(part.data()) - skew, part.size() + skew, MADV_DONTNEED);
}

}  // namespace reel::format
