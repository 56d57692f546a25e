#include "collector/ring_files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <cstdlib>

namespace reel::recorder {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view kPrefix = "reel-ring-";

fs::path homeOfRings() {
  const char* named = std::getenv("REEL_RING_DIR");
  return named != nullptr && *named != '\0' ? named : "/dev/shm";
}

}  // namespace

Result<std::unique_ptr<Mapping>> Mapping::map(Descriptor descriptor, std::uint32_t chunkCount) {
  void* address =
      mmap(nullptr, SharedMemory::bytesWith(chunkCount), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor.get(), 0);
  if (address == MAP_FAILED) return badInput("{}", lastError());
  return std::unique_ptr<Mapping>(new Mapping(std::move(descriptor), address, chunkCount));
}

Result<std::unique_ptr<Mapping>> Mapping::create(const fs::path& path, std::uint32_t chunkCount) {
  Descriptor file(path.empty() ? memfd_create("reel", MFD_CLOEXEC)
                               : ::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  // The program gives the rest its pages as it comes to need them.
  if (!file || ftruncate(file.get(), static_cast<off_t>(SharedMemory::bytesWith(chunkCount))) != 0 ||
      (!path.empty() && fallocate(file.get(), 0, 0, offsetof(SharedMemory, full)) != 0))
    return badInput("{}", lastError());
  auto mapping = map(std::move(file), chunkCount);
  if (mapping) (*mapping)->memory().encoding = format::kEncoding;
  return mapping;
}

Result<std::unique_ptr<Mapping>> Mapping::open(const fs::path& path) {
  Descriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) return badInput("{}", lastError());
  const std::uint64_t chunkCount = (status.st_size - SharedMemory::bytesWith(0)) / sizeof(Chunk);
  if (chunkCount > kMostChunks) return badInput("it has not the size of a ring");
  auto mapping = map(std::move(file), chunkCount);
  if (mapping && (*mapping)->memory().encoding != format::kEncoding) return badInput("another version of Reel made it");
  return mapping;
}

Mapping::~Mapping() { munmap(memory_, SharedMemory::bytesWith(chunkCount_)); }

RingFolder::RingFolder(fs::path path)
    : path_(std::move(path)), lock_(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) {
  struct stat status{};
  if (fstat(lock_.get(), &status) != 0 || status.st_uid != geteuid() || flock(lock_.get(), LOCK_EX | LOCK_NB) != 0)
    lock_ = Descriptor();
}

Result<RingFolder> RingFolder::create(const fs::path& dumps) {
  std::error_code ignored;
  // Without tmpfs the journal is on disk, and the rings are no files.
  for (const fs::path& home : {homeOfRings(), fs::temp_directory_path(ignored)}) {
    std::string name = home / fmt::format("{}XXXXXX", kPrefix);
    if (mkdtemp(name.data()) == nullptr) continue;
    RingFolder folder(name);
    if (!dumps.empty()) fs::create_symlink(dumps, folder.path_ / "dumps", ignored);
    return folder;
  }
  return badInput("cannot make a folder in {}: {}", homeOfRings().string(), lastError());
}

std::vector<RingFolder> RingFolder::orphans() {
  std::vector<RingFolder> folders;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(homeOfRings(), ignored)) {
    // One without a journal is being made just now.
    if (!entry.path().filename().string().starts_with(kPrefix) || !fs::exists(entry.path() / "journal", ignored))
      continue;
    if (RingFolder folder(entry.path()); folder.lock_) folders.push_back(std::move(folder));
  }
  return folders;
}

bool RingFolder::hasRoomFor(std::uint64_t bytes) const {
  struct statfs system{};
  return statfs(path_.c_str(), &system) == 0 && system.f_type == TMPFS_MAGIC &&
         system.f_bavail * system.f_bsize >= bytes;
}

fs::path RingFolder::dumps() const {
  std::error_code ignored;
  return fs::read_symlink(path_ / "dumps", ignored);
}

void RingFolder::remove() const {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace reel::recorder
