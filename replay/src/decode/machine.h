#pragma once

#include <cstring>
#include <stdexcept>
#include <utility>
#include <vector>

#include "decode/decoder.h"

namespace reel::replay {

/// What an event keeps of bytes in the records, which are padded.
inline std::uint64_t dataOf(const char* bytes, std::uint64_t size) {
  std::uint64_t data = 0;
  std::memcpy(&data, bytes, sizeof data);
  return size > sizeof data ? reinterpret_cast<std::uint64_t>(bytes) : data;
}

/// The decoder's state. It is either inside a C function (handlers.cpp and instructions.cpp), or between tagged
/// records: those of a call under way (tagged_records.cpp) and of C++ (cxx_records.cpp).
class Machine {
 public:
  /// The records do not fit the instructions.
  class Damaged : public std::runtime_error {
   public:
    using std::runtime_error::runtime_error;
  };

  Machine(const Program& program, const format::ChunkEntry& chunk, DecodedChunk& out, const DecodeOptions& options);
  void run();
  [[nodiscard]] Stack stack() const;
  [[nodiscard]] std::size_t offset() const { return next_ - out_.records.data(); }

 private:
  friend class Breakpoints;
  friend class Runner;

  struct Frame {
    const Function* function = nullptr;
    const Action* next = nullptr;
    std::uint32_t base = 0;  // of its slots
    std::uint32_t site = 0;
    std::int32_t scope = format::kNoVariable;  // of a C++ function: the last variable that was declared
    // Of the call under way, in a C function.
    bool hasEntered = false;
    bool hasReturned = false;
    bool isInDoubt = false;  // the callee may run without hooks, and have entered itself with them
    const CallSite* call = nullptr;
    Callee callee;

    void beginCall(const CallSite& made, Callee found) {
      call = &made;
      callee = found;
      site = made.site;
      hasEntered = hasReturned = isInDoubt = false;
    }
    [[nodiscard]] std::uint32_t baseOfCallee(const Function& called) const {
      return base + function->frameSlots + called.temporarySlots;
    }
  };

  // These return false when decoding is over.
  bool runInstructions();
  static bool leaveHandlers(const Action* action, std::uint64_t* slots, const char* next, Event* event, Step* step,
                            Machine& machine);
  bool runSlowly(Frame& frame, const Action& in);
  bool readTaggedRecords();
  bool beginStep(Frame& frame, std::uint32_t site) {
    frame.site = site;
    if (stepCount() == options_.stopAtStep) return isStopped_ = true, false;
    if (options_.breakpoints != nullptr && options_.breakpoints->has(frame.function->firstSite + site)) capture(frame);
    out_.steps.add({frame.function->firstSite + site, static_cast<std::uint32_t>(out_.events.size()), depth()});
    return true;
  }

  void capture(const Frame& frame);
  void note(Act act) const {
    if (options_.acts == nullptr || (act.kind == Act::Kind::Set && !options_.acts->hasSets)) return;
    act.at = progress();
    options_.acts->list.push_back(act);
  }
  void setSlot(const Frame& frame, format::Slot slot, std::uint64_t value) {
    slots_[frame.base + slot] = value;
    if (options_.acts != nullptr) [[unlikely]]
      note({.slot = slot, .value = value});
  }
  void noteDepth() { out_.shallowestFrame = std::min(out_.shallowestFrame, depth()); }

  bool takeInterrupts(std::size_t needed);
  void cut(Cut cut);
  void beginCall(Frame& frame, std::size_t call);
  void findCallee(Frame& frame, std::size_t call);
  void enter(const Function* function, bool isNew);
  void readPasses();
  void readEvent();
  const Function* takeCalled();
  void leave(format::Slot result);
  void leaveByTailCall();
  bool isCalledDirectly(const Function& function);
  void noteReturn();
  void ranUnrecorded(bool isOver = false);
  void readKeyframe();
  void addRange(format::RangeRecord record);
  void readShortRecords();
  inline void readShortRecord(std::uint8_t tag);
  void readCxxRecord(format::Tag tag);
  inline Frame& cxxFrame();
  void beginCxxFrame(Frame& frame, bool isNew);
  void leaveCxx();
  void enterScope(Frame& frame, std::int32_t scope);
  inline void stepCxx(std::uint64_t site);
  void declareCxx();
  void readExposure();
  inline std::uint64_t takeNumber(unsigned bytes);
  void releaseObjects(const Frame& frame);
  void noteEnd();
  void fillInTimes();
  Frame& push(const Function& function);
  std::uint64_t locateThreadLocal(const Function& function, std::uint32_t global);

  template <class Record>
  Record take() {
    Record record;
    std::memcpy(&record, skip(sizeof record), sizeof record);
    return record;
  }
  const char* skip(std::uint64_t size) {
    if (size > static_cast<std::uint64_t>(end_ - next_)) throw Damaged("a record is cut short");
    return std::exchange(next_, next_ + size);
  }
  void emit(EventKind kind, std::uint64_t address, std::uint64_t size, std::uint64_t data = 0) {
    out_.events.add({address, size, data,
                     frames_.empty() ? kNoSite : frames_.back().function->firstSite + frames_.back().site, kind,
                     depth()});
  }
  void emitBytes(EventKind kind, std::uint64_t address, std::uint64_t size, const char* bytes) {
    emit(kind, address, size, dataOf(bytes, size));
  }
  [[nodiscard]] std::uint32_t depth() const { return missing_ + frames_.size(); }
  [[nodiscard]] Progress progress() const {
    return {depth(), stepCount(), static_cast<std::uint32_t>(out_.events.size())};
  }
  [[nodiscard]] std::uint32_t stepCount() const { return out_.steps.size(); }

  const Program& program_;
  const format::ChunkEntry& chunk_;
  DecodedChunk& out_;
  const DecodeOptions& options_;
  std::uint64_t errno_;  // its address
  const char* next_;
  const char* end_;
  const char* pause_;                // the end, or the next place where a signal handler ran
  const char* writingAt_ = nullptr;  // just past the last tag Writing
  std::size_t interrupt_ = 0;
  enum class InFlight : std::uint8_t { Nothing, Record, Call } inFlight_ = InFlight::Nothing;
  bool isStopped_ = false;
  bool isInCall_ = true;
  bool isAtThreadStart_ = false;
  Buffer<Frame> frames_;
  std::uint32_t missing_ = 0;
  std::vector<std::uint64_t> slots_;
  std::array<std::uint64_t, format::kMostPassedWords> passed_{};
  const Function* called_ = nullptr;  // where a record has named it
  std::vector<const format::AddressEntry*> announced_;
  // While handlers run.
  const Event* firstEvent_ = nullptr;
  const Event* eventLimit_ = nullptr;
  const Step* stepLimit_ = nullptr;
  const char* callLimit_ = nullptr;
  std::uint32_t site_ = 0;
  std::uint32_t depth_ = 0;
};

}  // namespace reel::replay
