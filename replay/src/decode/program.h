#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "decode/actions.h"
#include "decode/process_entries.h"
#include "range_set.h"
#include "reel/format/module_table.h"
#include "reel/format/records.h"

namespace reel::replay {

using format::Reach;

struct Callee {
  std::uint32_t name = 0;        // of the hooked function that it should enter; 0 if it is unrecorded code
  Reach reach = Reach::Nothing;  // if that function is not entered
};

struct Module {
  std::shared_ptr<const format::ModuleTable> table;
  const format::ModuleEntry* entry = nullptr;
  std::vector<const Source*> sources;
  std::vector<std::uint64_t> addresses;  // per global; 0 where it is unknown or thread-local
};

struct Function;

struct CallSite {
  const format::Call* table = nullptr;
  const Function* named = nullptr;  // the function of C that it is expected to enter
  Callee callee;
  std::uint32_t site = 0;
};

struct Function {
  const format::Function* table = nullptr;
  const Module* module = nullptr;
  std::uint32_t name = 0;
  /// Sites are numbered through the program from here. The number after a function's last counts its entries.
  std::uint32_t firstSite = 0;
  std::uint32_t entryCounter = 0;
  std::uint32_t entryWord = 0;  // its id above Tag::Enter
  // The decoder's copies of what it needs at each call.
  std::uint32_t frameSlots = 0;
  std::uint32_t temporarySlots = 0;
  bool hasObjects = false;
  std::vector<Action> actions;  // with the addresses of globals filled in
  std::vector<CallSite> calls;

  /// The site is numbered through the program.
  [[nodiscard]] bool has(std::uint32_t site) const { return site >= firstSite && site < entryCounter; }
  [[nodiscard]] Location locationOf(std::uint32_t site) const {
    return {module->sources[table->sites[site].file], table->sites[site].line, table->name};
  }
};

/// Memory that is there without any record of its birth.
struct StaticRange {
  Range range;
  bool isConstant = false;
  bool isExternal = false;
  bool isExported = false;  // any image can name it
  std::string_view bytes;   // of constants in the image's file
};

/// The module tables of one process, linked as the process was. It does not change once it is built.
class Program {
 public:
  [[nodiscard]] static Result<std::unique_ptr<Program>> link(const ProcessEntries& entries);

  [[nodiscard]] const std::deque<Module>& modules() const { return modules_; }
  [[nodiscard]] const std::deque<Function>& functions() const { return functions_; }
  [[nodiscard]] const std::map<std::pair<std::string_view, std::string_view>, Source>& sources() const {
    return sources_;
  }
  [[nodiscard]] const Function* functionWithId(std::uint32_t id) const {
    return id < byId_.size() ? byId_[id] : nullptr;
  }
  [[nodiscard]] std::uint32_t siteCount() const { return siteCount_; }
  [[nodiscard]] const Function& functionOfSite(std::uint32_t site) const;
  [[nodiscard]] const format::Site& site(std::uint32_t site) const;
  [[nodiscard]] Location locationOf(std::uint32_t site) const;

  [[nodiscard]] Callee calleeAt(std::uint64_t address) const;
  /// For code of which nothing is known, such as the caller of a thread's outermost frame.
  [[nodiscard]] Reach unknownReach() const { return widened(hasMain_ ? Reach::Foreign : Reach::Linked); }
  /// Unrecorded code may call C functions of the project that have no hooks, and those do not tell.
  [[nodiscard]] Reach widened(Reach reach) const { return hasCodeWithoutHooks_ ? Reach::Anything : reach; }
  /// Whether hooks were switched on while the process ran.
  [[nodiscard]] bool switchesOn() const { return switchesOn_; }
  /// 0 if no symbol has the name.
  [[nodiscard]] std::uint64_t functionAddress(std::string_view name) const;
  /// Empty if no function with a symbol starts there.
  [[nodiscard]] std::string_view functionNameAt(std::uint64_t address) const;

  /// The symbol of the vtable that holds the address, or of the type that it stands for; or else empty.
  [[nodiscard]] std::string_view typeSymbolAt(std::uint64_t address) const;
  [[nodiscard]] const RangeSet& stacks() const { return stacks_; }
  /// What another process, a device or a library was given to write, at any time of the run.
  [[nodiscard]] const RangeSet& shared() const { return shared_; }

  [[nodiscard]] const format::AddressEntry* threadLocal(const Module& module, std::uint32_t global,
                                                        std::uint32_t thread) const;
  [[nodiscard]] std::vector<Range> threadLocalsOf(std::uint32_t thread) const;
  /// 0 if it is unknown.
  [[nodiscard]] std::uint64_t errnoOf(std::uint32_t thread) const;

  /// In order of address. Variables do not overlap each other, nor do constants.
  [[nodiscard]] const std::vector<StaticRange>& variables() const { return variables_; }
  [[nodiscard]] const std::vector<StaticRange>& constants() const { return constants_; }

 private:
  Program() = default;
  [[nodiscard]] Result<void> addModule(const format::ModuleEntry& entry, const ProcessEntries& entries);
  [[nodiscard]] Result<void> addImage(const format::ImageEntry& image);
  void addAddress(const format::AddressEntry& address);
  void findVariables();
  void linkFunction(Function& function, const std::unordered_map<std::string_view, const Function*>& own);
  [[nodiscard]] Callee calleeNamed(const std::string& name, bool isInternal) const;

  std::deque<Module> modules_;
  std::deque<Function> functions_;
  std::vector<const Function*> byId_;
  std::uint32_t siteCount_ = 0;
  std::map<std::uint64_t, std::shared_ptr<const format::ModuleTable>> tables_;
  std::map<std::uint32_t, Module*> modulesById_;
  std::map<std::pair<std::string_view, std::string_view>, Source> sources_;
  std::unordered_map<std::string_view, std::uint32_t> names_;
  std::unordered_map<std::string_view, const Function*> externalNames_;
  std::unordered_map<std::string_view, std::uint64_t> symbolAddresses_;
  std::unordered_map<std::uint64_t, std::string_view> symbolNames_;
  std::map<std::uint64_t, const format::ImageEntry::Symbol*> typeSymbols_;
  RangeSet stacks_;
  RangeSet shared_;
  std::unordered_set<std::uint64_t> exported_;
  std::unordered_set<std::uint64_t> described_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, const format::AddressEntry*>
      threadLocals_;  // by thread, module and index
  std::vector<StaticRange> variables_;
  std::vector<StaticRange> constants_;
  std::deque<std::string> constantBytes_;
  bool hasCodeWithoutHooks_ = false;
  bool switchesOn_ = false;
  bool hasMain_ = false;
};

}  // namespace reel::replay
