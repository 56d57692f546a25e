#pragma once

#include <cstring>
#include <stdexcept>
#include <vector>

#include "decode/decoder.h"

namespace reel::replay {

/// The decoder's state. It is either inside a C function (instructions.cpp), or between tagged records: those of a call
/// under way (tagged_records.cpp) and of C++ (cxx_records.cpp).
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
  struct Frame {
    const Function* function = nullptr;
    const format::Instruction* next = nullptr;
    std::uint32_t base = 0;  // of its slots
    std::uint32_t site = 0;
    std::int32_t scope = format::kNoVariable;  // of a C++ function: the last variable that was declared
    // Of the call under way, in a C function.
    const format::Call* call = nullptr;
    Callee callee;
    bool hasEntered = false;
    bool hasReturned = false;
  };

  // Both return false when decoding is over.
  bool runInstructions();
  bool readTaggedRecords();

  bool takeInterrupts(std::size_t needed);
  void cut(Cut cut);
  void beginCall(Frame& frame, const format::Instruction& instruction);
  void findCallee(Frame& frame, std::size_t call);
  void enter(const Function* function, bool isNew);
  void readPasses();
  const Function* takeCalled();
  void leave(format::Slot result);
  void leaveByTailCall();
  bool isCalledDirectly(const Function& function);
  void noteReturn();
  void ranUnrecorded(bool isOver = false);
  void readKeyframe();
  void addRange(format::RangeRecord record);
  void readShortRecord();
  void readCxxRecord(format::Tag tag);
  Frame& cxxFrame();
  void beginCxxFrame(Frame& frame, bool isNew);
  void setCxx(const Frame& frame, std::uint64_t slot, std::uint64_t value);
  void leaveCxx();
  void enterScope(Frame& frame, std::int32_t scope);
  void stepCxx(std::uint64_t site);
  void declareCxx();
  std::uint64_t takeNumber(unsigned bytes);
  void releaseObjects(const Frame& frame);
  void noteEnd();
  Frame& push(const Function& function);
  bool locateThreadLocal(const Function& function, std::uint32_t global, std::uint64_t& address);

  template <class Record>
  Record take() {
    Record record;
    std::memcpy(&record, skip(sizeof record), sizeof record);
    return record;
  }
  const char* skip(std::uint64_t size);
  void emit(EventKind kind, std::uint64_t address, std::uint64_t size, std::uint64_t data = 0);
  void emitBytes(EventKind kind, std::uint64_t address, std::uint64_t size, const char* bytes);
  [[nodiscard]] std::uint32_t depth() const { return missing_ + frames_.size(); }
  [[nodiscard]] Progress progress() const {
    return {depth(), stepCount(), static_cast<std::uint32_t>(out_.events.size())};
  }
  [[nodiscard]] std::uint32_t stepCount() const { return out_.steps.size(); }

  const Program& program_;
  const format::ChunkEntry& chunk_;
  DecodedChunk& out_;
  const DecodeOptions& options_;
  const char* next_;
  const char* end_;
  const char* pause_;                // the end, or the next place where a signal handler ran
  const char* writingAt_ = nullptr;  // just past the last tag Writing
  std::size_t interrupt_ = 0;
  enum class InFlight : std::uint8_t { Nothing, Record, Call } inFlight_ = InFlight::Nothing;
  bool isStopped_ = false;
  bool isInCall_ = true;
  bool isAtThreadStart_ = false;
  std::vector<Frame> frames_;
  std::uint32_t missing_ = 0;
  std::vector<std::uint64_t> values_;
  std::vector<SlotState> states_;
  std::array<std::uint64_t, format::kMostPassedWords> passedValues_{};
  std::array<SlotState, format::kMostPassedWords> passedStates_{};
  const Function* called_ = nullptr;  // where a record has named it
  std::vector<const format::AddressEntry*> announced_;
};

}  // namespace reel::replay
