#include "dap/sources.h"

#include <algorithm>
#include <ranges>

#include "reel/format/mapped_file.h"

namespace reel::cli::dap {
namespace {

auto withoutEncoding(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0) |
         std::views::filter([](char letter) { return letter != '\r'; });
}

bool holds(const std::filesystem::path& path, const replay::Source& source) {
  const auto file = format::MappedFile::open(path);
  return file && std::ranges::equal(withoutEncoding(file->bytes()), withoutEncoding(source.text));
}

}  // namespace

Json Sources::describe(const replay::Source& source) {
  const auto [known, isNew] = paths_.try_emplace(&source);
  if (isNew && holds(source.path, source)) known->second = std::filesystem::absolute(source.path);
  Json described{{"name", recording_.shortNameOf(source)}};
  if (known->second.empty()) {
    described["sourceReference"] = std::ranges::find(all_, &source) - all_.begin() + 1;
  } else {
    described["path"] = known->second;
  }
  return described;
}

Result<const replay::Source*> Sources::find(const Json& described) {
  if (const std::size_t number = described.value("sourceReference", 0U); number != 0 && number <= all_.size())
    return all_[number - 1];
  const std::filesystem::path path = described.value("path", "");
  auto named = all_ | std::views::filter([&](const replay::Source* source) {
                 return std::filesystem::path(source->path).filename() == path.filename();
               }) |
               std::ranges::to<std::vector>();
  if (named.empty()) return noAnswer("the recording has no file '{}'", printable(path.filename().string()));
  std::ranges::stable_partition(named, [&](const replay::Source* source) { return source->path == path.native(); });
  const auto same = std::ranges::find_if(named, [&](const replay::Source* source) { return holds(path, *source); });
  if (same == named.end()) return noAnswer("'{}' differs from the file that was recorded", printable(path.string()));
  paths_[*same] = path;
  return *same;
}

}  // namespace reel::cli::dap
