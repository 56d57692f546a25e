#include "reel/format/dump_writer.h"

#include <rapidcheck.h>

#include "support.h"

namespace reel::test {
namespace {

using namespace format;

TEST(DumpWriter, AFullDumpHasTheNewestChunksAndAllElseInOrder) {
  constexpr std::uint64_t kLimit = 60'000;
  const Workshop workshop;
  EXPECT_TRUE(rc::check([&](const std::vector<std::uint16_t>& sizes) {
    const auto writer = DumpWriter::create(workshop / "full.reel", kLimit).value();
    writer->append({0, ProcessEntry{}});
    std::uint32_t chunks = 0;
    std::uint32_t names = 0;
    for (int round = 0; round < 3; ++round) {
      for (const std::uint16_t size : sizes) {
        const std::string bytes(size % 7 == 0 ? size % 100 : size % 5000, 'x');
        size % 7 == 0 ? writer->append({0, ThreadNameEntry{names++, 0, bytes}})
                      : writer->append({0, ChunkEntry{.endStamp = ++chunks, .records = {0, bytes}}});
      }
    }
    RC_ASSERT(writer->status().has_value());
    const auto reader = DumpReader::open(workshop / "full.reel").value();
    RC_ASSERT(reader->damage().empty() && reader->size() <= kLimit);
    const DroppedEntry dropped = std::get<DroppedEntry>(reader->entries().back().entry.content);
    RC_ASSERT(dropped.chunks == dropped.lastStamp && (dropped.chunks != 0) == writer->limitReached().has_value());
    std::uint64_t lastChunk = dropped.lastStamp;
    std::uint32_t namesSeen = 0;
    for (const StoredEntry& stored : reader->entries()) {
      RC_ASSERT(reader->isIntact(stored));
      if (const auto* chunk = std::get_if<ChunkEntry>(&stored.entry.content)) RC_ASSERT(chunk->endStamp == ++lastChunk);
      if (const auto* name = std::get_if<ThreadNameEntry>(&stored.entry.content))
        RC_ASSERT(name->thread == namesSeen++);
    }
    RC_ASSERT(lastChunk == chunks && namesSeen == names && chunks - dropped.chunks >= std::min(chunks, 4U));
  }));
}

TEST(DumpWriter, WhatCannotFitEndsTheDumpAndLosesNothing) {
  const Workshop workshop;
  const auto writer = DumpWriter::create(workshop / "full.reel", 10'000).value();
  writer->append({0, ProcessEntry{}});
  writer->append({0, ChunkEntry{.endStamp = 1}});
  writer->append({0, ThreadNameEntry{1, 0, std::string(20'000, 'x')}});
  EXPECT_THAT(writer->status().error().message, testing::HasSubstr("too large"));
  EXPECT_EQ(DumpReader::open(workshop / "full.reel").value()->entries().size(), 3U);
}

TEST(DumpWriter, AThreadThatIsLostWholeIsAGap) {
  const Workshop workshop;
  static_cast<void>(workshop.record(R"(#include <pthread.h>
static int owner;
static void* take(void* unused) { owner = 2; return unused; }
int main(void) {
  pthread_t thread;
  owner = 1;
  pthread_create(&thread, 0, take, 0);
  pthread_join(thread, 0);
  return 0;
})"));
  workshop.copyDump("run.reel", "edited.reel", [](const ChunkEntry& chunk) { return chunk.thread == 1; });
  const auto edited = workshop.open("edited.reel");
  EXPECT_EQ(edited->summary().gaps.size(), 1U);
  EXPECT_THAT(shown(*edited, momentOf(*edited, "main.c:9"), "owner"), testing::HasSubstr("<"));
}

}  // namespace
}  // namespace reel::test
