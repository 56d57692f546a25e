#include "wrapper/link.h"

#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>

#include <cstdio>

#include "reel/format/wrapped_symbols.h"

namespace reel::instrumenter {

namespace fs = std::filesystem;

namespace {

/// A program has the runtime inside it, and exports it. A shared library uses the program's, or else loads its own.
Words runtimeFor(const CommandLine& line, const fs::path& folder) {
  if (line.has("-shared")) {
    return {"-Wl,--push-state,--as-needed",
            folder / "libreel_runtime.so",
            "-Wl,--pop-state",
            "-Xlinker",
            "-rpath",
            "-Xlinker",
            folder};
  }
  const bool isStatic = line.has("-static") || line.has("--static") || line.has("-static-pie");
  return Words{"-Wl,--push-state,--whole-archive", folder / "libreel_runtime.a"} +
         (isStatic ? Words{} : Words{folder / "libreel_dynamic.a"}) +
         Words{"-Wl,--pop-state", "-Wl,--export-dynamic-symbol=__reel_*"};
}

/// The calls of some of libstdc++'s functions go through the runtime's stand-ins. A static libstdc++ comes after them,
/// and calls those functions too.
Words libstdcxxStandIns(const CommandLine& line, const fs::path& folder, bool hasLibstdcxx) {
  std::string wraps = "-Wl";
  for (const std::string_view symbol : format::kWrappedSymbols) wraps += fmt::format(",--wrap={}", symbol);
  if (!hasLibstdcxx) return {wraps, folder / "libreel_libstdcxx.a"};
  return Words{wraps + ",--wrap=__gxx_personality_v0", "-Wl,--push-state,--whole-archive",
               folder / "libreel_libstdcxx.a", "-Wl,--pop-state"} +
         (line.has("-lstdc++") ? Words{"-lstdc++"} : Words{});
}

Words librariesFor(const CommandLine& line, bool isCxxDriver) {
  const fs::path folder = runtimeFolder();
  const bool hasLibstdcxx =
      line.has("-lstdc++") || (isCxxDriver && !line.has("-nostdlib++") && !line.has("-stdlib=libc++") &&
                               !line.has("-nostdlib") && !line.has("-nodefaultlibs"));
  // A shared library may count on its host for libstdc++.
  const bool isBare = !hasLibstdcxx && !isCxxDriver && !line.has("-shared");
  return libstdcxxStandIns(line, folder, hasLibstdcxx) + runtimeFor(line, folder) +
         (isBare ? Words{folder / "libreel_without_libstdcxx.a"} : Words{});
}

/// Takes the options that strip out of the words, and returns objcopy's for the same; empty if there are none.
std::string takeStripping(Words& words) {
  std::string stripping;
  const auto strips = [&](llvm::StringRef option) {
    const bool isAll = option == "-s" || option == "--strip-all";
    if (!isAll && option != "-S" && option != "--strip-debug") return false;
    if (isAll || stripping.empty()) stripping = isAll ? "--strip-all" : "--strip-debug";
    return true;
  };
  Words kept;
  for (const std::string& word : words) {
    if (!kept.empty() && kept.back() == "-Xlinker" && strips(word)) {
      kept.pop_back();
    } else if (word.starts_with("-Wl,")) {
      std::vector<std::string_view> options;
      llvm::copy_if(llvm::split(llvm::StringRef(word).drop_front(4), ','), std::back_inserter(options),
                    std::not_fn(strips));
      if (!options.empty()) kept.push_back(fmt::format("-Wl,{}", fmt::join(options, ",")));
    } else if (word != "-s" || !strips(word)) {
      kept.push_back(word);
    }
  }
  words = std::move(kept);
  return stripping;
}

}  // namespace

fs::path runtimeFolder() {
  return (fs::read_symlink("/proc/self/exe").parent_path() / REEL_RUNTIME_FOLDER).lexically_normal();
}

int linkWithRuntime(const RealCompiler& compiler, const CommandLine& line, Words words, bool isCxxDriver) {
  if (line.has("-r")) return compiler.run(words);
  const std::string output = line.output().empty() ? "a.out" : line.output();
  const auto objcopy = RealCompiler::find("objcopy", "");
  const std::string stripping = objcopy ? takeStripping(words) : "";
  // The user's own option comes later, and wins.
  const int status = compiler.run(Words{"-Wl,--build-id"} + words + librariesFor(line, isCxxDriver));
  if (status != 0 || stripping.empty() || !fs::is_regular_file(output)) return status;
  const int kept = (*objcopy)->run({"--only-keep-debug", "--", output, output + ".debug"});
  return kept != 0 ? kept : (*objcopy)->run({stripping, "--", output});
}

}  // namespace reel::instrumenter
