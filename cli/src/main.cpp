#include <CLI/CLI.hpp>

#include <cstdio>
#include <functional>

#include "commands.h"

namespace reel::cli {
namespace {

constexpr const char* kMoments =
    "FILE:LINE or FUNCTION, with #N or #last; @STEP; a time such as 12.5ms, or one of day; start, end or crash. "
    "Without it: the crash, or else the start";

class CommandLine {
 public:
  CommandLine() {
    app_.require_subcommand(1);
    app_.set_version_flag("--version", "Reel " REEL_VERSION);

    addRecord();
    CLI::App* wrap = add("wrap", "Run a compiler as reel-cc would, for a build system's launcher",
                         [this] { return runWrap(words_); });
    wrap->add_option("command", words_, "The compiler and its arguments")->required();

    CLI::App* view =
        addQuery("view", "Open a dump in the viewer", [this] { return runView(query_, screenshot_); }, false);
    addMoment(view);
    view->add_option("--screenshot", screenshot_, "Save the loaded window, and exit")->type_name("PNG");

    addLimit(addQuery("info", "Show the program, its end, threads, gaps and functions without hooks",
                      [this] { return runInfo(query_); }),
             "rows in each list");

    CLI::App* print = addQuery("print", "Show values at a moment", [this] { return runPrint(query_, frame_, words_); });
    addLimit(addThread(addMoment(print)), "scalars in each value");
    print->add_option("--frame", frame_, "The frame, from 0 for the innermost");
    print->add_option("expressions", words_, "C++ without calls or side effects; without any, all that is in scope");

    addLimit(addThread(addMoment(addQuery("stack", "Show the frames at a moment, innermost first",
                                          [this] { return runStack(query_); }))),
             "frames");
    addLimit(
        addMoment(addQuery("calls", "Show the tree of calls from a moment on", [this] { return runCalls(query_); })),
        "calls");
    addLimit(addQuery("verify", "Check that replay predicts each recorded read", [this] { return runVerify(query_); }),
             "lines with misses");
  }

  int run(int argc, char** argv) {
    // A compiler's arguments are none of our parser's business.
    const bool wraps = argc > 2 && argv[1] == std::string_view("wrap") && argv[2][0] != '-';
    try {
      if (!wraps) app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? kDone : kBadInput;
    }
    const Result<int> status = wraps ? runWrap({argv + 2, argv + argc}) : chosen_();
    if (status) return *status;
    fmt::print(stderr, "reel: {}\n", status.error().message);
    return static_cast<int>(status.error().kind);
  }

 private:
  using Command = std::function<Result<int>()>;

  CLI::App* add(const std::string& name, const std::string& description, Command command) {
    return app_.add_subcommand(name, description)->callback([this, command = std::move(command)] {
      chosen_ = command;
    });
  }

  void addRecord() {
    CLI::App* record = add("record", "Run a program that reel-cc or reel-c++ built, and record it",
                           [this] { return runRecord(recording_); });
    const auto addSize = [&](const std::string& name, auto& bytes, const std::string& description, std::uint64_t most) {
      const auto isInRange = [most](const std::string& text) {
        const std::uint64_t size = std::stoull(text);
        return size < recorder::kSmallestLimit ? "it must be 1M at least"
               : size > most                   ? fmt::format("it can be {}G at most", most >> 30)
                                               : "";
      };
      record->add_option(name, bytes, description)
          ->transform(CLI::AsSizeValue(false).description(""))
          ->check(isInRange)
          ->type_name("SIZE");
    };
    record->add_option("-o,--output", recording_.dump, "The dump; without it, PROGRAM.reel")->type_name("FILE");
    record->add_option("--from", recording_.from, "Keep nothing from before the first call of this function")
        ->type_name("FUNCTION");
    addSize("--max-size", recording_.mostBytes,
            "Past this size, such as 10G, keep the newest part; without it, half of the free disk", UINT64_MAX);
    addSize("--ring", recording_.ringBytes,
            "Keep so much of the latest records in memory, and write them when the program ends",
            recorder::kLargestRing);
    record->add_option("--off", recording_.off, "Leave hooks off in the functions or files that match")
        ->type_name("PATTERN")
        ->allow_extra_args(false);
    record->add_option("command", recording_.command, "The program and its arguments")->required();
    record->positionals_at_end();
  }

  CLI::App* addQuery(const std::string& name, const std::string& description, Command command, bool hasJson = true) {
    CLI::App* query = add(name, description, std::move(command));
    query->add_option("dump", query_.dump, "A file that `reel record` wrote")->required();
    query->add_option("--pid", query_.pid, "The process; without it, the first that crashed, or else the first");
    if (hasJson) query->add_flag("--json", query_.json, "Answer in JSON");
    return query;
  }

  CLI::App* addMoment(CLI::App* query) {
    query->add_option("--at", query_.at, kMoments)->type_name("WHERE");
    return query;
  }

  CLI::App* addThread(CLI::App* query) {
    query->add_option("--thread", query_.thread, "Another thread than the moment's, by its number in `reel info`");
    return query;
  }

  void addLimit(CLI::App* query, const std::string& what) {
    query->add_option("--limit", query_.limit, "The most " + what)
        ->capture_default_str()
        ->check(CLI::Range(1, INT32_MAX));
  }

  CLI::App app_{"Reel records a C or C++ program's run, and shows any variable at any moment of it.", "reel"};
  Command chosen_;
  Query query_;
  std::vector<std::string> words_;
  recorder::RecordOptions recording_;
  std::string screenshot_;
  std::size_t frame_ = 0;
};

}  // namespace
}  // namespace reel::cli

int main(int argc, char** argv) {
  try {
    return reel::cli::CommandLine().run(argc, argv);
  } catch (const std::exception& error) {  // no memory, or no room for the output
    static_cast<void>(std::fprintf(stderr, "reel: %s\n", error.what()));
    return reel::cli::kBadInput;
  }
}
