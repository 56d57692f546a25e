// Dumps that are cut, corrupted or forged.
#include <random>

#include "reel/format/dump_writer.h"
#include "reel/format/module_table.h"
#include "reel/replay/verify.h"
#include "support.h"

namespace reel::test {
namespace {

using replay::Recording;
using testing::HasSubstr;

constexpr std::string_view kProgram = R"(
unsigned cells[64], marker = 0x5EEDFACE, early;
int main(void) {
  early = 7;
  for (unsigned i = 0; i < 300000; i++)
    cells[i % 64] += 1;
  volatile unsigned seen = 0;
  seen = marker;
  return 0;
})";

class Damage : public testing::Test {
 protected:
  Result<std::unique_ptr<Recording>> openBytes(std::string_view bytes) {
    std::filesystem::remove(workshop / "edited.reel");
    workshop.write("edited.reel", bytes);
    return Recording::open(workshop / "edited.reel");
  }

  /// With its checksum made right again, as a fault in the recorder would leave it.
  void editRecords(const std::function<void(std::uint32_t sequence, std::string& records)>& edit) {
    std::string buffer;
    workshop.copyDump("run.reel", "edited.reel", [&](format::ChunkEntry& chunk) {
      std::string records;
      EXPECT_TRUE(format::unpack(chunk.records, records));
      edit(chunk.sequence, records);
      chunk.records = format::pack(records, buffer);
      return true;
    });
  }

  Workshop workshop;
  std::unique_ptr<Recording> whole = workshop.record(kProgram);
  std::string bytes = workshop.read("run.reel");
  std::mt19937 random{1};
};

TEST_F(Damage, WhatIsNoDumpIsRefusedByName) {
  EXPECT_THAT(openBytes("").error().message, HasSubstr("edited.reel is not a Reel dump"));
  EXPECT_THAT(openBytes(std::string(100, 'x')).error().message, HasSubstr("is not a Reel dump"));
  EXPECT_THAT(Recording::open(workshop / "absent").error().message, HasSubstr("No such file"));
  EXPECT_THAT(Recording::open(workshop / ".").error().message, HasSubstr("Is a directory"));
  bytes[8] = 2;
  EXPECT_THAT(openBytes(bytes).error().message,
              HasSubstr("has format version 2, and this Reel reads version 1; open it with a newer Reel"));
}

TEST_F(Damage, ACutDumpOpensUpToItsLastWholeChunk) {
  std::uint64_t steps = 0;
  for (std::size_t size = bytes.size() / 20; size < bytes.size(); size += 1 + random() % (bytes.size() / 20)) {
    const auto cut = openBytes(bytes.substr(0, size));
    ASSERT_TRUE(cut) << cut.error().message;
    EXPECT_GE((*cut)->summary().steps, steps);
    steps = (*cut)->summary().steps;
    EXPECT_THAT((*cut)->summary().ending(), HasSubstr("cut short"));
    EXPECT_EQ(replay::verify(**cut).wrong, 0U);
  }
  EXPECT_GT(steps, whole->summary().steps / 2);
}

TEST_F(Damage, ADamagedChunkIsANamedGap) {
  const auto reader = format::DumpReader::open(workshop / "run.reel").value();
  for (const format::StoredEntry& stored : reader->entries()) {
    const auto* chunk = std::get_if<format::ChunkEntry>(&stored.entry.content);
    if (chunk != nullptr && chunk->sequence == 1) bytes[stored.offset + chunk->records.lz4.size()] ^= 1;
  }
  const auto damaged = openBytes(bytes);
  ASSERT_TRUE(damaged);
  const replay::Summary& summary = (*damaged)->summary();
  ASSERT_EQ(summary.gaps.size(), 1U);
  EXPECT_THAT(summary.gaps[0].cause, HasSubstr("does not match its checksum"));
  EXPECT_LT(summary.steps, whole->summary().steps);
  const replay::Moment end = momentOf(**damaged, "main.c:9");
  EXPECT_EQ(shown(**damaged, end, "cells[0]"), "4688");
  EXPECT_THAT(shown(**damaged, end, "early"), HasSubstr("7 <stale"));
  EXPECT_EQ(replay::verify(**damaged).wrong, 0U);
}

TEST_F(Damage, AFlippedBitNeverGivesAWrongValue) {
  for (int round = 0; round < 40; ++round) {
    std::string flipped = bytes;
    flipped[random() % (round % 2 == 0 ? bytes.size() : 3000)] ^= static_cast<char>(1 << random() % 8);
    if (const auto damaged = openBytes(flipped)) {
      EXPECT_EQ(replay::verify(**damaged).wrong, 0U);
      EXPECT_THAT(shown(**damaged, (*damaged)->end(), "early"), testing::ContainsRegex("^7|^<|^error"));
    }
  }
}

TEST_F(Damage, ForgedRecordsAreDecodedOrRefused) {
  for (int round = 0; round < 20; ++round) {
    editRecords([&](std::uint32_t, std::string& records) {
      records[random() % (round % 2 == 0 ? records.size() : 80)] = static_cast<char>(random());
    });
    const auto forged = workshop.open("edited.reel");
    EXPECT_LE(replay::verify(*forged).reads, 300'001U);
    EXPECT_NE(shown(*forged, {forged->summary().steps / 2}, "cells"), "");
  }
}

TEST_F(Damage, ATypeThatContainsItselfIsRefused) {
  whole = workshop.record("struct { struct { int x; }; } nest;\nint main(void) { return nest.x; }");
  const auto reader = format::DumpReader::open(workshop / "run.reel").value();
  const auto writer = format::DumpWriter::create(workshop / "edited.reel").value();
  for (auto [entry, offset] : reader->entries()) {
    if (auto* stored = std::get_if<format::TableEntry>(&entry.content)) {
      format::ModuleTable table = format::unpackModuleTable(stored->message).value();
      for (format::TypeIndex i = 0; i < table.types.size(); ++i) {
        for (format::Field& field : table.types[i].fields) field.type = i;
      }
      stored->message = format::pack(format::encodeModuleTable(table), bytes);
    }
    writer->append(entry);
  }
  const auto forged = Recording::open(workshop / "edited.reel");
  EXPECT_THAT(forged ? shown(**forged, {0}, "nest.x") : forged.error().message, HasSubstr("contradicts itself"));
}

TEST_F(Damage, AStrayPassesRecordNamesNoLaterCall) {
  whole = workshop.record("int n;\nstatic void tick(void) { n++; }\nint main(void) { tick(); tick(); return 0; }");
  for (const std::uint32_t function : {1, 2}) {
    editRecords([&](std::uint32_t, std::string& records) {
      const format::PassesRecord stray{.function = function};
      records.insert(sizeof(format::KeyframeRecord), reinterpret_cast<const char*>(&stray), sizeof stray);
    });
    const auto forged = workshop.open("edited.reel");
    EXPECT_EQ(forged->summary().steps, whole->summary().steps);
    EXPECT_EQ(shown(*forged, forged->end(), "n"), "2");
  }
}

TEST(Padding, KeepsNothingOfTheBlockBefore) {
  std::string packed;
  std::string buffer = "an earlier chunk";
  ASSERT_TRUE(format::unpack(format::pack("cut", packed), buffer, 4));
  EXPECT_EQ(buffer.substr(0, 7), std::string("cut\0\0\0\0", 7));
}

TEST_F(Damage, VerifyFindsAFalseRecord) {
  EXPECT_EQ(replay::verify(*whole).wrong, 0U);
  editRecords([&](std::uint32_t sequence, std::string& records) {
    if (sequence + 1 == whole->summary().chunks) records[records.rfind("\xCE\xFA\xED\x5E")] = 0;
  });
  const auto forged = workshop.open("edited.reel");
  const replay::Verdict verdict = replay::verify(*forged);
  EXPECT_EQ(verdict.wrong, 1U);
  EXPECT_EQ(verdict.misses.at(0).location.line, 8U);
  EXPECT_THAT(workshop.shell("reel verify edited.reel; test $? = 1"), HasSubstr("main.c:8: 1 wrong"));
  // The read contradicts the value before it, which is therefore in doubt.
  EXPECT_THAT(shown(*forged, momentOf(*forged, "main.c:7"), "marker"), HasSubstr("<stale"));
}

}  // namespace
}  // namespace reel::test
