#include "dump_framing.h"

#include <xxhash.h>

#include <cstring>

#include "capnp_values.h"
#include "dump.capnp.h"

namespace reel::format {
namespace {

void writePacked(schema::Packed::Builder out, Packed packed) {
  out.setSize(packed.size);
  out.setLz4(asData(packed.lz4));
}

Packed readPacked(schema::Packed::Reader in) { return {in.getSize(), asView(in.getLz4())}; }

void write(schema::Entry::Builder entry, const ProcessEntry& process) {
  auto out = entry.initStart();
  out.setPid(process.pid);
  auto command = out.initCommand(process.command.size());
  for (unsigned i = 0; i < command.size(); ++i) command.set(i, asData(process.command[i]));
  out.setStartNs(process.startNs);
  out.setStartOfDayNs(process.startOfDayNs);
  out.setParent(process.parent);
  out.setForkStamp(process.forkStamp);
}

ProcessEntry read(schema::Process::Reader in) {
  return {in.getPid(),      readList(in.getCommand(), asString), in.getStartNs(), in.getStartOfDayNs(), in.getParent(),
          in.getForkStamp()};
}

void write(schema::Entry::Builder entry, const TableEntry& table) {
  auto out = entry.initTable();
  out.setHash(table.hash);
  writePacked(out.initMessage(), table.message);
}

TableEntry read(schema::Table::Reader in) { return {in.getHash(), readPacked(in.getMessage())}; }

void write(schema::Entry::Builder entry, const ImageEntry& image) {
  auto out = entry.initImage();
  out.setPath(asData(image.path));
  writeList(out.initConstants(image.constants.size()), image.constants, [](auto item, const auto& constants) {
    item.setAddress(constants.address);
    writePacked(item.initBytes(), constants.bytes);
  });
  writeList(out.initSymbols(image.symbols.size()), image.symbols, [](auto item, const auto& symbol) {
    item.setName(symbol.name);
    item.setAddress(symbol.address);
    item.setKind(static_cast<std::uint8_t>(symbol.kind));
    item.setSize(symbol.size);
  });
  out.setBuildId(image.buildId);
  out.setBias(image.bias);
  out.setIsStripped(image.isStripped);
}

ImageEntry read(schema::Image::Reader in) {
  return {asString(in.getPath()),
          readList(in.getConstants(),
                   [](auto item) { return ImageEntry::Constants{item.getAddress(), readPacked(item.getBytes())}; }),
          readList(in.getSymbols(),
                   [](auto item) {
                     return ImageEntry::Symbol{item.getName(), item.getAddress(),
                                               static_cast<ImageEntry::Symbol::Kind>(item.getKind()), item.getSize()};
                   }),
          in.getBuildId(),
          in.getBias(),
          in.getIsStripped()};
}

void write(schema::Entry::Builder entry, const ModuleEntry& module) {
  auto out = entry.initModule();
  out.setHash(module.hash);
  out.setFirstFunction(module.firstFunction);
  out.setFunctionCount(module.functionCount);
}

ModuleEntry read(schema::Module::Reader in) { return {in.getHash(), in.getFirstFunction(), in.getFunctionCount()}; }

void write(schema::Entry::Builder entry, const CoverageEntry& coverage) {
  auto out = entry.initCoverage();
  out.setDarkSince(coverage.darkSince);
  out.setHasThreads(coverage.hasThreads);
  out.setSwitchesOn(coverage.switchesOn);
  writeList(out.initOff(coverage.off.size()), coverage.off, [](auto item, const auto& off) {
    item.setFunction(off.function);
    item.setCause(static_cast<std::uint8_t>(off.cause));
  });
  writeList(out.initShared(coverage.shared.size()), coverage.shared, [](auto item, const auto& shared) {
    item.setAddress(shared.address);
    item.setSize(shared.size);
  });
}

CoverageEntry read(schema::Coverage::Reader in) {
  using Off = CoverageEntry::Off;
  return {in.getDarkSince(), in.getHasThreads(), in.getSwitchesOn(),
          readList(in.getOff(),
                   [](auto item) { return Off{item.getFunction(), static_cast<Off::Cause>(item.getCause())}; }),
          readList(in.getShared(), [](auto item) { return CoverageEntry::Shared{item.getAddress(), item.getSize()}; })};
}

void write(schema::Entry::Builder entry, const SampleEntry& sample) {
  auto out = entry.initSample();
  out.setTimeNs(sample.timeNs);
  out.setSystemBusyNs(sample.systemBusyNs);
  out.setSystemIdleNs(sample.systemIdleNs);
  out.setSystemBytes(sample.systemBytes);
  out.setAvailableBytes(sample.availableBytes);
  out.setCpuNs(sample.cpuNs);
  out.setResidentBytes(sample.residentBytes);
  writeList(out.initThreads(sample.threads.size()), sample.threads, [](auto item, const auto& thread) {
    item.setTid(thread.tid);
    item.setCpuNs(thread.cpuNs);
    item.setPageFaults(thread.pageFaults);
  });
}

SampleEntry read(schema::Sample::Reader in) {
  return {in.getTimeNs(),
          in.getSystemBusyNs(),
          in.getSystemIdleNs(),
          in.getSystemBytes(),
          in.getAvailableBytes(),
          in.getCpuNs(),
          in.getResidentBytes(),
          readList(in.getThreads(), [](auto item) {
            return SampleEntry::Thread{item.getTid(), item.getCpuNs(), item.getPageFaults()};
          })};
}

void write(schema::Entry::Builder entry, const SnapshotEntry& snapshot) {
  auto out = entry.initSnapshot();
  out.setStamp(snapshot.stamp);
  out.setIsSettled(snapshot.isSettled);
  writeList(out.initParts(snapshot.parts.size()), snapshot.parts, [](auto item, const auto& part) {
    item.setAddress(part.address);
    item.setSize(part.size);
    item.setKind(static_cast<std::uint8_t>(part.kind));
  });
  writePacked(out.initBytes(), snapshot.bytes);
  writeList(out.initFrames(snapshot.frames.size()), snapshot.frames, [](auto item, const auto& frame) {
    item.setStream(frame.stream);
    item.setDepth(frame.depth);
    item.setFunction(frame.function);
    item.setSite(frame.site);
    item.setSlotValues(kj::arrayPtr(frame.slotValues.data(), frame.slotValues.size()));
  });
}

SnapshotEntry read(schema::Snapshot::Reader in) {
  using Part = SnapshotEntry::Part;
  return {in.getStamp(), in.getIsSettled(),
          readList(in.getParts(),
                   [](auto item) {
                     return Part{item.getAddress(), item.getSize(), static_cast<Part::Kind>(item.getKind())};
                   }),
          readPacked(in.getBytes()), readList(in.getFrames(), [](auto item) {
            return SnapshotEntry::Frame{item.getStream(), item.getDepth(), item.getFunction(), item.getSite(),
                                        readList(item.getSlotValues(), [](std::uint64_t slot) { return slot; })};
          })};
}

void write(schema::Entry::Builder entry, const AddressEntry& address) {
  auto out = entry.initAddress();
  out.setModule(address.module);
  out.setGlobal(address.global);
  out.setThread(address.thread);
  out.setAddress(address.address);
  out.setStream(address.stream);
  out.setSequence(address.sequence);
  out.setFirstBytes(asData(address.firstBytes));
}

AddressEntry read(schema::Address::Reader in) {
  return {in.getModule(),
          in.getGlobal(),
          in.getThread(),
          in.getAddress(),
          in.getStream(),
          in.getSequence(),
          asString(in.getFirstBytes())};
}

void write(schema::Entry::Builder entry, const ChunkEntry& chunk) {
  auto out = entry.initChunk();
  out.setStream(chunk.stream);
  out.setSequence(chunk.sequence);
  out.setThread(chunk.thread);
  out.setLevel(chunk.level);
  out.setEnding(static_cast<std::uint8_t>(chunk.ending));
  out.setEndSite(chunk.endSite);
  out.setEndDepth(chunk.endDepth);
  out.setStartStamp(chunk.startStamp);
  out.setEndStamp(chunk.endStamp);
  out.setStartNs(chunk.startNs);
  out.setEndNs(chunk.endNs);
  writeList(out.initInterrupts(chunk.interrupts.size()), chunk.interrupts, [](auto item, const auto& interrupt) {
    item.setOffset(interrupt.offset);
    item.setEnterStamp(interrupt.enterStamp);
    item.setLeaveStamp(interrupt.leaveStamp);
    item.setLeaveNs(interrupt.leaveNs);
  });
  writePacked(out.initRecords(), chunk.records);
}

ChunkEntry read(schema::Chunk::Reader in) {
  return {in.getStream(),
          in.getSequence(),
          in.getThread(),
          in.getLevel(),
          static_cast<ChunkEnding>(in.getEnding()),
          in.getEndSite(),
          in.getEndDepth(),
          in.getStartStamp(),
          in.getEndStamp(),
          in.getStartNs(),
          in.getEndNs(),
          readList(in.getInterrupts(),
                   [](auto item) {
                     return ChunkEntry::Interrupt{item.getOffset(), item.getEnterStamp(), item.getLeaveStamp(),
                                                  item.getLeaveNs()};
                   }),
          readPacked(in.getRecords())};
}

void write(schema::Entry::Builder entry, const ThreadNameEntry& thread) {
  auto out = entry.initThreadName();
  out.setThread(thread.thread);
  out.setTid(thread.tid);
  out.setName(asData(thread.name));
}

ThreadNameEntry read(schema::ThreadName::Reader in) { return {in.getThread(), in.getTid(), asString(in.getName())}; }

void write(schema::Entry::Builder entry, const DroppedEntry& dropped) {
  auto out = entry.initDropped();
  out.setLastStamp(dropped.lastStamp);
  out.setChunks(dropped.chunks);
}

DroppedEntry read(schema::Dropped::Reader in) { return {in.getLastStamp(), in.getChunks()}; }

void write(schema::Entry::Builder entry, const EndEntry& end) {
  auto out = entry.initEnd();
  out.setEndNs(end.endNs);
  out.setExitCode(end.exitCode);
  out.setSignal(end.signal);
  out.setThread(end.thread);
  out.setHasAddress(end.address.has_value());
  out.setAddress(end.address.value_or(0));
  out.setLostThreads(end.lostThreads);
  out.setChunks(end.chunks);
  out.setWasKilled(end.wasKilled);
  out.setTrigger(asData(end.trigger));
  out.setCutStamp(end.cutStamp);
  out.setLostDumps(end.lostDumps);
  out.setCpuNs(end.cpuNs);
  out.setPeakBytes(end.peakBytes);
}

EndEntry read(schema::End::Reader in) {
  return {in.getEndNs(),
          in.getExitCode(),
          in.getSignal(),
          in.getThread(),
          in.getHasAddress() ? std::optional(in.getAddress()) : std::nullopt,
          in.getLostThreads(),
          in.getChunks(),
          in.getWasKilled(),
          asString(in.getTrigger()),
          in.getCutStamp(),
          in.getLostDumps(),
          in.getCpuNs(),
          in.getPeakBytes()};
}

}  // namespace

std::uint64_t checksumOf(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string_view encodeFrame(const Entry& entry, std::uint64_t number, std::string& buffer) {
  capnp::MallocMessageBuilder message;
  auto root = message.initRoot<schema::Entry>();
  root.setProcess(entry.process);
  root.setNumber(number);
  std::visit([&](const auto& content) { write(root, content); }, entry.content);

  FrameHeader header;
  header.size = capnp::computeSerializedSizeInWords(message) * sizeof(capnp::word);
  if (buffer.size() < sizeof header + header.size) buffer.resize(sizeof header + header.size);
  kj::ArrayOutputStream stream(kj::arrayPtr(buffer.data() + sizeof header, header.size).asBytes());
  capnp::writeMessage(stream, message);
  header.checksum = checksumOf({buffer.data() + sizeof header, header.size});
  std::memcpy(buffer.data(), &header, sizeof header);
  return {buffer.data(), sizeof header + header.size};
}

Result<Entry> decodeEntry(std::string_view message) {
  try {
    capnp::FlatArrayMessageReader reader(asWords(message), limitsFor(message));
    const auto in = reader.getRoot<schema::Entry>();
    const auto entry = [&](auto content) { return Entry{in.getProcess(), read(content), in.getNumber()}; };
    switch (in.which()) {
      case schema::Entry::START: return entry(in.getStart());
      case schema::Entry::TABLE: return entry(in.getTable());
      case schema::Entry::IMAGE: return entry(in.getImage());
      case schema::Entry::MODULE: return entry(in.getModule());
      case schema::Entry::ADDRESS: return entry(in.getAddress());
      case schema::Entry::CHUNK: return entry(in.getChunk());
      case schema::Entry::THREAD_NAME: return entry(in.getThreadName());
      case schema::Entry::END: return entry(in.getEnd());
      case schema::Entry::DROPPED: return entry(in.getDropped());
      case schema::Entry::COVERAGE: return entry(in.getCoverage());
      case schema::Entry::SAMPLE: return entry(in.getSample());
      case schema::Entry::SNAPSHOT: return entry(in.getSnapshot());
    }
    return badInput("an entry is of an unknown kind");
  } catch (const kj::Exception& error) {
    return badInput("an entry is malformed: {}", error.getDescription().cStr());
  }
}

}  // namespace reel::format
