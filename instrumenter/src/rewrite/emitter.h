#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "reel/format/module_table.h"
#include "reel/format/records.h"

namespace reel::instrumenter {

/// Where replay finds a value. An opaque one it cannot work out: it has to be recorded before replay can use it.
struct Operand {
  enum class Kind : std::uint8_t { Opaque, Constant, InSlot };
  Kind kind = Kind::Opaque;
  format::Slot slot = format::kNoSlot;
  std::uint64_t bits = 0;

  static Operand constant(std::uint64_t bits) { return {Kind::Constant, format::kNoSlot, bits}; }
  static Operand inSlot(format::Slot slot) { return {Kind::InSlot, slot}; }
  [[nodiscard]] bool isOpaque() const { return kind == Kind::Opaque; }
  [[nodiscard]] bool isConstant() const { return kind == Kind::Constant; }
  /// Replay forgets temporaries where a chunk may end.
  [[nodiscard]] bool isTemporary() const { return kind == Kind::InSlot && slot < 0; }
};

/// How a value that fits a slot is recorded.
struct Shape {
  format::Scalar scalar = format::Scalar::U64;
  bool isFloat = false;
};

struct Address {
  Operand base;
  std::int64_t offset = 0;
};

struct Position {
  std::uint32_t file = 0;
  std::uint32_t line = 0;
};

enum class Label : std::uint32_t {};

/// What has to happen round a call, as C statements.
struct CallText {
  std::string before;
  std::string call;
  std::string after;
  std::optional<std::string> ifUnrecorded;  // where only the run can tell whether the callee has hooks
  std::string tailCall;                     // leaves the function with the call, where the stack is deep
  bool isAlwaysTailCall = false;
  bool neverReturns = false;
  std::optional<std::string> twiceResult;  // the result of a function that can return twice
  std::string passedResult;                // its words, each after a comma, if replay takes them from the callee
  std::size_t passedWords = 0;
};

/// Writes one function's hooks as C text, and beside each the instructions that read it back: the one description of
/// a site. It knows nothing of Clang.
///
/// Hooks fill the open record at fixed offsets from a local cursor. The cursor is published, behind a compiler barrier,
/// before whatever can fault and after each write, so that a crash leaves exactly the steps that were complete.
class Emitter {
 public:
  struct Options {
    bool guarded = false;  // a branch goes round each hook, since the function has no plain twin
    bool audit = false;
    bool optimises = false;
    std::string_view own;  // attributes for the variables that hooks declare
  };
  /// The first `variableSlots` slots of the frame belong to variables.
  Emitter(format::Function& function, Options options, format::Slot variableSlots);

  // The program's own text.
  template <class... Args>
  void put(fmt::format_string<Args...> text, Args&&... args) {
    fmt::format_to(std::back_inserter(text_), text, std::forward<Args>(args)...);
  }
  std::string newName();
  /// Declares a C variable that holds `value`, and returns its name.
  std::string temporary(std::string_view value, std::string_view type = "__auto_type");
  /// Returns the statements that `work` wrote, in place of keeping them.
  template <class Work>
  std::string collect(Work work) {
    std::string outer = std::exchange(text_, {});
    work();
    return std::exchange(text_, std::move(outer));
  }
  /// Statements that run only while hooks are on.
  void hook(std::string_view statements);

  // Sites.
  void setPosition(Position position) { position_ = position; }
  void setScope(std::int32_t variable, unsigned objects);
  /// Returns its site.
  std::uint32_t step();
  /// Lets a chunk end here, if it is full.
  void check();
  /// The same, if much may have been written since the last check.
  void checkIfDue();

  // Derived values.
  Operand compute(format::Op op, format::Scalar type, Operand a, Operand b);
  Operand convert(Operand value, format::Scalar type);
  Operand index(Operand base, Operand index, std::int64_t scale);
  Operand global(std::uint32_t index);
  Operand copy(Operand value);
  Operand resolve(Address address);
  /// kNoSlot for an opaque value.
  format::Slot slotOf(Operand value);
  format::Slot newTemporary();
  void move(format::Slot to, Operand value);

  // Recorded values. `text` is a C expression without effects.
  Operand record(std::string_view text, Shape shape);
  /// In an audit build, records what replay derives, for comparison.
  void audit(Operand derived, std::string_view text, Shape shape);
  void audit(Address derived, std::string_view text);
  /// A frame slot gets a value, in the program and in replay.
  void assign(format::Slot slot, Operand value, std::string_view text, Shape shape);
  void poison(format::Slot slot);
  /// The same, where the program sets the slot before a chunk can end.
  void forgetInReplay(format::Slot slot);
  /// Moves a value to a frame slot, where it outlives the end of a chunk.
  Operand spill(Operand value, std::string_view text, Shape shape);
  static std::string slotText(format::Slot slot);

  /// Temporaries and spills are used as on a stack.
  struct Mark {
    format::Slot temporaries = 0;
    format::Slot frame = 0;
  };
  [[nodiscard]] Mark mark() const { return used_; }
  void release(Mark mark) { used_ = mark; }

  // Memory.
  /// The open record gets a byte at least, so that replay can tell whether the program came past.
  void needByte();
  /// The same, before text that may fault.
  void mayFault();
  /// Publishes the records before the open one.
  void catchUp();
  Operand load(Address address, std::string_view value, Shape shape);
  void store(Address address, Operand value, Shape shape);
  /// The same two, where the memory may be secret. `pointer` is C for its address.
  Operand loadUnlessSecret(Address address, std::string_view pointer, std::string_view value, Shape shape);
  void storeUnlessSecret(Address address, std::string_view pointer, Operand value, std::string_view text, Shape shape);
  Operand redacted() { return Operand::inSlot(slotOf(Operand::constant(format::kRedacted))); }
  /// Records bytes of memory as they are now, and returns their offset in the record.
  format::Slot recordBlock(std::string_view pointer, unsigned size);
  /// Writes bytes of the open record to memory. While hooks are off, `otherwise` runs in its place.
  void copyFromRecord(std::string_view pointer, format::Slot offset, unsigned size, std::string_view otherwise);
  void accessBlock(format::Op op, Address address, format::Slot offset, unsigned size);
  /// Clobber, Declare or Release.
  void range(format::Op op, Operand address, Operand size);
  /// Tells where the object of a frame slot is. One that had no place yet begins its life.
  void locate(format::Slot slot, std::string_view address, Operand size, std::string_view sizeText);
  static constexpr unsigned kLargestInlineBlock = 128;

  // Control.
  void flush();
  Label newLabel();
  void bind(Label label);
  [[nodiscard]] bool isBound(Label label) const;
  void jump(Label label);
  /// Returns a C expression that tests `condition` and records the outcome.
  std::string branch(std::string_view condition, Operand derived, Label ifTrue, Label ifFalse);
  /// Goes to the target whose arrive() runs next.
  void dispatch(const std::vector<Label>& targets);
  void arrive(std::size_t target, std::size_t targetCount);
  /// Earlier instructions stay as they are, since their results have more users.
  void fence() { fence_ = function_.code.size(); }
  [[nodiscard]] bool isReachable() const { return reachable_; }
  void assumeReachable() { reachable_ = true; }

  // Words that replay takes from the other side of a call.
  void pass(std::size_t word, Operand value);
  Operand passed(std::size_t word);
  Operand undefined();
  /// A C expression for the bits that a slot would hold.
  static std::string wordText(std::string_view text, Shape shape);

  // Calls. Afterwards the caller's next record is open.
  void call(format::Call call, const CallText& text);
  void runtimeCall(const CallText& text) { call({}, text); }
  /// Declares what tells replay that the cleanup function of the next variable has run.
  void guardCleanup();
  /// Comes before each of the calls that the compiler makes as the scope is left.
  void beginCleanups();
  void cleanupCall(format::Call call);

  // The function as a whole.
  void enter();
  /// The same, where replay has the arguments. `words` is their text, each after a comma.
  void enterWith(std::string_view words, std::size_t count);
  void leave(Operand result);
  /// Ends the instructions. Returns the declarations and statements that go before all other text, in which
  /// `whenOff` runs if the function's hooks are off.
  std::string finish(std::uint32_t functionIndex, std::string_view whenOff);

 private:
  struct LabelState {
    std::int64_t instruction = -1;
    unsigned bytesSinceCheck = 0;
    bool isUsed = false;
  };
  static constexpr std::size_t kClosed = SIZE_MAX;

  Operand define(format::Instruction instruction);

  static format::Instruction withOperand(format::Instruction instruction, Operand b);
  format::Instruction* lastDefinition(Operand value);
  void discard(Operand value);
  void open();
  format::Slot reserve(unsigned bytes);
  format::Slot write(std::string_view text, Shape shape);
  format::Slot askIfSecret(std::string_view pointer, Shape shape);
  /// Returns the statements that pass the record.
  std::string close();
  void use(Label label);
  std::uint32_t addSite(format::SiteKind kind);
  [[nodiscard]] std::uint32_t siteWord(std::size_t site) const;
  void addCall(format::Call call);
  [[nodiscard]] std::string guard(std::string_view statements) const;

  format::Function& function_;
  Options options_;
  std::string text_;
  std::string entry_ = "__reel_enter(__ri)";
  unsigned names_ = 0;
  Position position_;
  std::int32_t scope_ = format::kNoVariable;
  unsigned objects_ = 0;
  Mark used_;
  std::size_t record_ = kClosed;  // the Step or Record instruction of the open record
  unsigned recordBytes_ = 0;
  bool mayFault_ = false;
  bool hasWritten_ = false;  // memory, in the open record
  bool isBehind_ = false;    // the published cursor may be
  unsigned bytesSinceCheck_ = 0;
  std::vector<LabelState> labels_;
  std::size_t fence_ = 0;
  bool reachable_ = true;
  bool needsFrame_ = false;
  bool lendsFrame_ = false;  // only on rare paths, where a copy will do
  bool hasCleanups_ = false;
  bool returnsTwice_ = false;
};

}  // namespace reel::instrumenter
