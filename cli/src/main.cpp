#include <CLI/CLI.hpp>

#include <cstdio>
#include <functional>

#include "commands.h"
#include "manual.h"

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

    addRecording();
    CLI::App* wrap = add("wrap", "Run a compiler as reel-cc would, for a build system's launcher",
                         [this] { return runWrap(words_); });
    wrap->add_option("command", words_, "The compiler and its arguments")->required();

    CLI::App* view = addQuery("view", "Open a dump in the viewer", [this] { return runView(query_, view_); }, false);
    addMoment(view)->get_option("dump")->required(false);
    addScreenshot(view);
    view->add_option("--rules", view_.rules, "List the violations of these rules")->type_name("FILE");

    add("dap", "Serve an editor by the Debug Adapter Protocol, on standard input and output", runDap);

    addLimit(addQuery("info", "Show the program, its end, threads, gaps and functions without hooks",
                      [this] { return runInfo(query_); }),
             "rows in each list");

    CLI::App* print = addQuery("print", "Show values at a moment", [this] { return runPrint(query_, words_); });
    addLimit(addFrame(print), "scalars in each value");
    print->add_option("expressions", words_, "C++ without calls or side effects; without any, all that is in scope");

    addLimit(addThread(addMoment(addQuery("stack", "Show the frames at a moment, innermost first",
                                          [this] { return runStack(query_); }))),
             "frames");
    addLists();
    addTrails();
    addMoves();
    addReports();
    addChecks();
    addLimit(addQuery("verify", "Check that replay predicts each recorded read", [this] { return runVerify(query_); }),
             "lines with misses");
    CLI::App* events =
        addQuery("events", "List the named events of reel.h", [this] { return runEvents(query_, text_); });
    addLimit(events, "events");
    events->add_option("pattern", text_, "The names to list, or else all");
    addLimit(addQuery("sensors", "Show CPU and memory over time", [this] { return runSensors(query_); }),
             "samples, of the latest");
    addManual();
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

  void addRecording() {
    CLI::App* record = add("record", "Run a program that reel-cc or reel-c++ built, and record it",
                           [this] { return runRecord(recording_); });
    addRecordOptions(*record, recording_);
    record->add_option("command", recording_.command, "The program and its arguments")->required();
    record->positionals_at_end();

    add("collect", "Record a program that has REEL_RECORD, which starts this itself",
        [this] { return runCollect(text_); })
        ->group("")
        ->add_option("program", text_)
        ->required();
    add("recover", "Save the rings whose collectors have died", [this] { return runRecover(text_); })
        ->add_option("--dir", text_, "The folder for the dumps; without it, each recording's own, or else this one")
        ->type_name("DIR");

    using recorder::Order;
    CLI::App* control = add("ctl", "Control a process that is being recorded",
                            [this] { return runControl(pid_, order_, text_, query_.json); });
    const std::map<std::string, Order> orders{
        {"status", Order::Status}, {"dump", Order::Dump}, {"on", Order::On}, {"off", Order::Off}};
    control->add_option("pid", pid_, "The process, or its `reel record`")->required();
    control
        ->add_option_function<std::string>(
            "order", [this, orders](const std::string& word) { order_ = orders.at(word); }, "What to do")
        ->required()
        ->check(CLI::IsMember(orders));
    control->add_option("pattern", text_, "The functions or files to switch, or else all; for a dump, its reason");
    addJson(control);

    CLI::App* pack = add("pack", "Join a stripped program's dump and its tables in one file",
                         [this] { return runPack(query_, text_); });
    addDump(pack)
        ->add_option("-o,--output", text_, "The new file; without it, the dump is replaced")
        ->type_name("FILE");

    CLI::App* tune = addQuery("tune", "Print a table for reel.toml that leaves the hottest functions without hooks",
                              [this] { return runTune(query_, budget_, words_); });
    addBudget(*tune, budget_, "The share of CPU time for the hooks that stay; without it, 5%");
    tune->add_option("--keep", words_, "Keep the hooks of the functions or files that match")
        ->type_name("PATTERN")
        ->allow_extra_args(false);
  }

  void addLists() {
    CLI::App* hits = addQuery("hits", "List the hits of a line or function, as a log statement there would have",
                              [this] { return runHits(query_, text_, words_); });
    hits->add_option("place", text_, "FILE:LINE or FUNCTION")->required();
    hits->add_option("--if", query_.condition, "Only the hits at which this holds")->type_name("EXPR");
    hits->add_option("--print", words_, "Show this at each")->type_name("EXPR")->allow_extra_args(false);
    addRows(addSpan(hits))->add_option("--thread", query_.thread, "Only this thread's");

    CLI::App* calls = addQuery("calls", "Show the tree of calls, with arguments, results and durations",
                               [this] { return runCalls(query_, filter_); });
    addLimit(addSpan(calls, "--from,--at"), "calls on a page");
    calls->add_option("--depth", filter_.levels, "The most levels of the tree")->check(CLI::Range(1, INT32_MAX));
    calls->add_option("--function", filter_.function, "Only the calls of these, in all threads")->type_name("PATTERN");
    calls->add_option("--slower-than", filter_.slowerThan, "Only longer calls, in all threads")->type_name("TIME");
    calls->add_option("--thread", query_.thread, "Only this thread's");

    addRows(addSpan(addQuery("exceptions", "List the throws, each with its type, message and catch",
                             [this] { return runExceptions(query_, text_); })))
        ->add_option("--type", text_, "Only those of these types")
        ->type_name("PATTERN");
    addRows(addSpan(addQuery("output", "List the lines of stdout and stderr, each with the moment that wrote it",
                             [this] { return runOutput(query_, text_); })))
        ->add_option("text", text_, "Only the lines that have this");
  }

  void addTrails() {
    CLI::App* history = addQuery("history", "List the writes to an object, whoever made them",
                                 [this] { return runHistory(query_, text_); });
    addRows(addSpan(addFrame(history)))
        ->add_option("expression", text_, "The object, as it is named at the moment")
        ->required();
    history->add_option("--if", query_.condition, "Only the writes for which this holds, of $old and $new")
        ->type_name("EXPR");

    CLI::App* why = addQuery("why", "Follow a value back to where it came from, or a line to its conditions",
                             [this] { return runWhy(query_, text_, limits_); });
    addFrame(why)->add_option("expression", text_, "The object; without it, the line");
    why->add_option("--limit", limits_.origins, "The most rows")->capture_default_str()->check(CLI::Range(1, 100'000));
    why->add_option("--depth", limits_.depth, "The most levels")->capture_default_str()->check(CLI::Range(1, 1000));
  }

  void addMoves() {
    using replay::Stride;
    const std::map<std::string, Stride> strides{{"into", Stride::Into}, {"over", Stride::Over}, {"out", Stride::Out}};
    CLI::App* step = addQuery("step", "Show the moment of a thread's next line",
                              [this] { return runStep(query_, stride_, isBackward_); });
    addThread(addMoment(step))->add_flag("--back", isBackward_, "Go backwards");
    step->add_option_function<std::string>(
            "stride", [this, strides](const std::string& word) { stride_ = strides.at(word); }, "Without it, over")
        ->check(CLI::IsMember(strides));

    CLI::App* next = addQuery("next", "Show the moment of the next hit, write or read",
                              [this] { return runNext(query_, target_, isBackward_); });
    addFrame(next)->add_flag("--back", isBackward_, "Go backwards");
    CLI::App* what = next->add_option_group("what")->require_option(1);
    what->add_option("--hit", target_.hit, "FILE:LINE or FUNCTION")->type_name("PLACE");
    what->add_option("--write", target_.write, "An object")->type_name("EXPR");
    what->add_option("--read", target_.read, "An object")->type_name("EXPR");
  }

  void addReports() {
    addRows(addSpan(addQuery("profile", "Show the calls and times of each function",
                             [this] { return runProfile(query_, sorted_); })))
        ->add_option("--sort", sorted_, "By calls, total, self, least, mean or greatest")
        ->capture_default_str();
    CLI::App* output = addQuery(
        "export", "Print coverage, a trace or a graph of calls, for other tools",
        [this] { return runExport(query_, text_, part_); }, false);
    addSpan(output, "--from", "--until")
        ->add_option("--to", text_, "The format")
        ->required()
        ->check(CLI::IsMember({"lcov", "perfetto", "dot"}));
    output->add_option("--by", part_, "What a node of the graph is")
        ->capture_default_str()
        ->check(CLI::IsMember({"folder", "file", "class"}));
  }

  void addChecks() {
    CLI::App* diff = add("diff", "Show where two runs part, in their way or in a value", [this] {
      return opensViewer_ ? runView(query_, view_) : runDiff(query_, view_.goodDump, differences_);
    });
    diff->add_option("good", view_.goodDump, "The dump of the run that is right")->required();
    addJson(addDump(diff, "bad"));
    addLimit(diff, "frames in a stack");
    diff->add_option("--count", differences_, "The most differences")
        ->capture_default_str()
        ->check(CLI::Range(1, 1000));
    addScreenshot(diff)->needs(diff->add_flag("--view", opensViewer_, "Open both runs in the viewer, side by side"));

    addRows(addQuery("check", "List the violations of rules over calls, returns, throws and events",
                     [this] { return runCheck(query_, text_); }))
        ->add_option("rules", text_, "A file of rules")
        ->required();
  }

  void addManual() {
    app_.footer("Examples:\n" + examplesOf(""));
    for (CLI::App* command : app_.get_subcommands(nullptr))
      command->footer("Examples:\n" + examplesOf(command->get_name()));
    add("manual", "Print the man page", [this] {
      return printManual(app_.get_description(), described()), kDone;
    })->group("");
    add("complete", "Print the words that a shell completes",
        [this] { return printCompletions(described(), text_), kDone; })
        ->group("")
        ->add_option("command", text_);
  }

  std::vector<CommandHelp> described() {
    std::vector<CommandHelp> commands;
    for (CLI::App* command : app_.get_subcommands([](CLI::App* one) { return !one->get_group().empty(); })) {
      CommandHelp& help = commands.emplace_back(command->get_name(), command->get_description());
      std::vector<CLI::Option*> options = command->get_options();
      for (CLI::App* group : command->get_subcommands(nullptr)) options.append_range(group->get_options());
      for (const CLI::Option* option : options) {
        if (option->check_lname("help")) continue;
        const std::string type =
            option->get_positional() || option->get_expected_max() == 0 ? "" : " " + option->get_type_name();
        help.options.push_back({{},
                                option->get_name(option->get_positional(), true) + type.substr(0, type.find(':')),
                                option->get_description()});
        for (const std::string& name : option->get_lnames()) help.options.back().names.push_back("--" + name);
      }
    }
    return commands;
  }

  CLI::Option* addScreenshot(CLI::App* command) {
    return command->add_option("--screenshot", view_.screenshot, "Save the loaded window, and exit")->type_name("PNG");
  }

  void addJson(CLI::App* command) { command->add_flag("--json", query_.json, "Answer in JSON"); }

  CLI::App* addDump(CLI::App* command, const std::string& name = "dump") {
    command->add_option(name, query_.dump, "A file that `reel record` wrote")->required();
    command->add_option("--symbols", query_.symbols, "A stripped program's debug file, or a folder that has it")
        ->type_name("PATH")
        ->allow_extra_args(false);
    return command;
  }

  CLI::App* addQuery(const std::string& name, const std::string& description, Command command, bool hasJson = true) {
    CLI::App* query = addDump(add(name, description, std::move(command)));
    query->add_option("--pid", query_.pid, "The process; without it, the first that crashed, or else the first");
    if (hasJson) addJson(query);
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

  CLI::App* addFrame(CLI::App* query) {
    addThread(addMoment(query))->add_option("--frame", query_.frame, "The frame, from 0 for the innermost");
    return query;
  }

  CLI::App* addSpan(CLI::App* query, const std::string& first = "--from", const std::string& last = "--to") {
    query->add_option(first, query_.from, "The first moment")->type_name("WHERE");
    query->add_option(last, query_.to, "The last moment")->type_name("WHERE");
    return query;
  }

  CLI::App* addRows(CLI::App* query) {
    query->add_option("--limit", query_.rows, "The most rows; without it, all")->check(CLI::Range(1, INT32_MAX));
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
  std::string text_;
  std::string sorted_ = "self";
  std::string part_ = "folder";
  std::uint32_t pid_ = 0;
  recorder::Order order_{};
  double budget_ = 0.05;
  CallFilter filter_;
  Target target_;
  ViewOptions view_;
  bool opensViewer_ = false;
  std::size_t differences_ = 5;
  replay::TrailLimits limits_;
  replay::Stride stride_ = replay::Stride::Over;
  bool isBackward_ = false;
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
