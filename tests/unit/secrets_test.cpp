// Plants secrets, and searches all that a dump holds for them.
#include <random>

#include "reel/replay/verify.h"
#include "support.h"

namespace reel::test {
namespace {

using testing::HasSubstr;

constexpr std::size_t kSecretBytes = 24;

/// Both C and C++. Each kind of secret comes from a file of its name.
constexpr std::string_view kBoth = R"(
#include <fcntl.h>
#include <reel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
struct User { int id; char password[32] REEL_SECRET; unsigned long pin REEL_SECRET; int age; };
struct REEL_SECRET Key { char bytes[32]; };
struct Login { char byField[32]; int tries; };
struct ByType { char bytes[32]; };
static char master[32] REEL_SECRET, byVariable[32], plain[32];
static void fill(const char* name, void* to, int size) {
  int file = open(name, O_RDONLY);
  if (read(file, to, size) != size) exit(3);
  close(file);
}
static unsigned long firstWord(const char* text) {
  unsigned long word = *(const unsigned long*)text;
  return word & 1;
}
REEL_SECRET static int unlock(void) {
  char local[32] = "";
  fill("function", local, 24);
  return (int)firstWord(local);
}
static int byFunction(void) {
  char local[32] = "";
  fill("byFunction", local, 24);
  return (int)firstWord(local);
}
static void finish(int sum) {
  char unset[4096];
  snprintf(unset, sizeof unset, "%d", sum);
  abort();
}
int main(void) {
  struct User* user = (struct User*)calloc(1, sizeof *user);
  user->id = 7;
  user->age = 30;
  fill("field", user->password, 24);
  fill("scalar", &user->pin, 8);
  struct User twin = *user;
  struct Key key;
  fill("type", &key, 24);
  fill("variable", master, 24);
  char* range = (char*)malloc(32);
  reel_secret(range, 32);
  FILE* file = fopen("range", "r");
  if (!fgets(range, 32, file)) return 3;
  char copied[32];
  strcpy(copied, master);
  struct Login login = {"", 2};
  fill("byField", login.byField, 24);
  struct ByType typed;
  fill("byType", typed.bytes, 24);
  fill("byVariable", byVariable, 24);
  fill("plain", plain, 24);
  int sum = unlock() + byFunction() + firstWord(twin.password) + firstWord(range) + firstWord(copied) + (user->pin & 1);
  char* grown = (char*)realloc(range, 4096);
  free(grown);
  char* reused = (char*)malloc(4096);
  finish(sum + (reused != NULL) + firstWord(key.bytes) + firstWord(login.byField) + firstWord(typed.bytes));
})";

constexpr std::string_view kConfiguration = R"([secrets]
variables = ["byVariable"]
fields = ["Login::byField"]
types = ["ByType"]
functions = ["byFunction"]
)";

constexpr std::string_view kStrings = R"(
#include <reel.h>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>
struct Session { std::string name; std::string token REEL_SECRET; };
int main() {
  std::vector<Session> sessions(1);
  std::ifstream("plain") >> sessions[0].name;
  std::ifstream("field") >> sessions[0].token;
  for (int i = 0; i < 3; i++) sessions.push_back(sessions[0]);
  REEL_SECRET std::string password;
  std::ifstream input("variable");
  std::getline(input, password);
  password += password;
  std::abort();
})";

class Secrets : public testing::TestWithParam<const char*> {
 protected:
  Secrets() {
    std::mt19937 random(1);
    for (const char* name : {"field", "scalar", "type", "variable", "range", "function", "byField", "byType",
                             "byVariable", "byFunction", "environment", "plain"}) {
      std::generate_n(std::back_inserter(planted[name]), kSecretBytes,
                      [&] { return static_cast<char>('A' + random() % 26); });
      workshop.write(name, planted[name]);
    }
  }

  std::string unpackedDump() const {
    std::string all = workshop.read("run.reel");
    const auto add = [&](format::Packed packed) {
      std::string bytes;
      EXPECT_TRUE(format::unpack(packed, bytes));
      all += bytes;
    };
    const auto reader = format::DumpReader::open(workshop / "run.reel").value();
    for (const auto& [entry, offset] : reader->entries()) {
      if (const auto* chunk = std::get_if<format::ChunkEntry>(&entry.content)) add(chunk->records);
      if (const auto* table = std::get_if<format::TableEntry>(&entry.content)) add(table->message);
      if (const auto* snapshot = std::get_if<format::SnapshotEntry>(&entry.content)) add(snapshot->bytes);
      if (const auto* image = std::get_if<format::ImageEntry>(&entry.content)) {
        for (const auto& constants : image->constants) add(constants.bytes);
      }
    }
    return all;
  }

  /// The kinds of which any five bytes in a row are there.
  std::vector<std::string> kindsFound() const {
    constexpr std::size_t kPiece = 5;
    const std::string all = unpackedDump();
    std::vector<std::string> kinds;
    for (const auto& [kind, text] : planted) {
      bool isFound = false;
      for (std::size_t i = 0; i + kPiece <= text.size(); ++i)
        isFound = isFound || all.find(text.substr(i, kPiece)) != std::string::npos;
      if (isFound) kinds.push_back(kind);
    }
    return kinds;
  }

  void build(const std::string& file, std::string_view source) const {
    workshop.write(file, source);
    workshop.shell(fmt::format("REEL_CC={0} REEL_CXX={1} reel-{2} -O2 -w {3} -o program", GetParam(),
                               GetParam() == std::string("gcc") ? "g++" : "clang++-22",
                               file.ends_with(".c") ? "cc" : "c++", file));
  }

  std::unique_ptr<replay::Recording> record(const std::string& options) {
    workshop.shell(fmt::format("TOKEN={} reel record -o run.reel {} -- ./program; test $? = 134",
                               planted["environment"], options));
    EXPECT_THAT(kindsFound(), testing::ElementsAre("plain")) << options;
    auto recording = workshop.open("run.reel");
    EXPECT_EQ(replay::verify(*recording).wrong, 0U);
    return recording;
  }

  Workshop workshop;
  std::map<std::string, std::string> planted;
};

TEST_P(Secrets, NoneIsInARecordOrASnapshot) {
  workshop.write("reel.toml", kConfiguration);
  for (const std::string file : {"main.c", "main.cpp"}) {
    SCOPED_TRACE(file);
    build(file, kBoth);
    for (const char* options : {"", "--ring 8M", "--budget 5%"}) {
      const auto recording = record(options);
      const replay::Moment late = momentOf(*recording, file + ":59");
      EXPECT_EQ(shown(*recording, late, "*user"), "{id = 7, password = <redacted>, pin = <redacted>, age = 30}");
      EXPECT_EQ(shown(*recording, late, "login"), "{byField = <redacted>, tries = 2}");
      EXPECT_EQ(shown(*recording, late, "master"), "<redacted>");
      EXPECT_EQ(shown(*recording, momentOf(*recording, file + ":20"), "word"), "<redacted>");
    }
  }
}

TEST_P(Secrets, AStringKeepsItsTextSecretWhereverItMoves) {
  build("main.cpp", kStrings);
  for (const char* options : {"", "--ring 8M"}) {
    const auto recording = record(options);
    const replay::Moment late = momentOf(*recording, "main.cpp:17");
    EXPECT_EQ(shown(*recording, late, "sessions[0]"),
              fmt::format("{{name = \"{}\", token = <redacted>}}", planted["plain"]));
    EXPECT_EQ(shown(*recording, late, "sessions[3].token"), "<redacted>");
    EXPECT_EQ(shown(*recording, late, "password"), "<redacted>");
  }
}

TEST_P(Secrets, AFileOfCWithoutChecksIsNotRecorded) {
  workshop.write("other.c", "unsigned long peek(unsigned long* p) { return *p & 1; }");
  workshop.write("main.c", R"(#include <reel.h>
#include <stdio.h>
unsigned long peek(unsigned long*), key[4] REEL_SECRET;
int main(void) { return fread(key, 1, 24, fopen("variable", "r")) != 24 + 0 * peek(key); })");
  EXPECT_THAT(workshop.shell(
                  fmt::format("REEL_CC={} reel-cc main.c other.c && reel record -o run.reel -- ./a.out", GetParam())),
              HasSubstr("[secrets]"));
  EXPECT_THAT(kindsFound(), testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Under, Secrets, testing::Values("gcc", "clang-22"));

}  // namespace
}  // namespace reel::test
