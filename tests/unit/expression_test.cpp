#include <random>

#include "support.h"

namespace reel::test {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;

constexpr std::string_view kProgram = R"(
#include <stdint.h>
typedef struct node { int id; struct node *next; union { short half; unsigned bits : 3; }; } Node;
enum color { RED, GREEN = 5 };
static int twice(int x) { return 2 * x; }
int unused;
int numbers[1000] = {1, 2, 3};
int main(void) {
  Node second = {2}, first = {1, &second, {.half = -2}};
  Node *head = &first, *none = 0;
  enum color color = GREEN, odd = 7;
  char letter = 'A', text[8] = "a\"\033\n", unended[2] = "xy";
  const char *accent = "\xc3\xa9\xff";
  uint8_t byte = 200;
  unsigned big = 4000000000;
  float third = 1.0f / 3;
  double tenth = 0.1;
  _Bool yes = 1;
  int (*function)(int) = twice;
  void *opaque = head;
  return 0;
})";

class Expressions : public testing::Test {
 protected:
  static std::string value(std::string_view expression) {
    static const Workshop kWorkshop;
    static const auto kRecording = kWorkshop.record(kProgram);
    return shown(*kRecording, momentOf(*kRecording, "main.c:21"), expression);
  }
};

TEST_F(Expressions, ValuesPrintAsAProgrammerReadsThem) {
  EXPECT_EQ(value("letter"), "65 'A'");
  EXPECT_EQ(value("byte"), "200");
  EXPECT_EQ(value("third"), "0.33333334");
  EXPECT_EQ(value("tenth"), "0.1");
  EXPECT_EQ(value("yes"), "true");
  EXPECT_EQ(value("color"), "GREEN");
  EXPECT_EQ(value("odd"), "7");
  EXPECT_EQ(value("none"), "nullptr");
  EXPECT_EQ(value("second"), "{id = 2, next = nullptr, {half = 0, bits = 0}}");
  EXPECT_EQ(value("unended"), "\"xy\"");
  EXPECT_THAT(value("function"), MatchesRegex("0x[0-9a-f]+ \\(twice\\)"));
}

TEST_F(Expressions, TextIsEscapedForTerminals) {
  EXPECT_EQ(value("text"), R"("a\"\x1b\n")");
  EXPECT_EQ(value("accent"), "\"é\\xff\"");
}

TEST_F(Expressions, LongValuesAreCutShort) {
  EXPECT_THAT(value("numbers"), MatchesRegex(R"(\[1, 2, 3(, 0){197}, \.\.\.\])"));
}

TEST_F(Expressions, OperatorsFollowC) {
  const std::vector<std::pair<std::string, std::string>> answers{
      {"1 + 2 * 3 - -4", "11"},
      {"7 / 2 + 7 % 2 + (1 << 4 | 3 ^ 1 & 5)", "22"},
      {"big + big", "3705032704"},
      {"-1 < big", "false"},
      {"-1L < big", "true"},
      {"byte + byte", "400"},
      {"~byte", "-201"},
      {"(unsigned char)300 == 44 && !0", "true"},
      {"(int)2.9 + 1e1 / 4", "4.5"},
      {"0x10 + 010 + 0b1 + 'a'", "122"},
      {"head->next->id + first.half + head[0].bits", "6"},
      {"*&numbers[1] + 2[numbers] + *numbers", "6"},
      {"&numbers[7] - (numbers + 2)", "5"},
      {"((Node *)opaque)->next == &second", "true"},
      {"((const struct node *)opaque)->id", "1"},
      {"(enum color)5 == GREEN", "true"},
      {"sizeof numbers / sizeof(int) + sizeof(Node *)", "1008"},
      {"none && none->id", "false"},
      {"none ? none->id : 2.5", "2.5"},
      {"function == twice", "true"},
      {"1 / 0", "<undefined>"},
      {"2147483647 + 1", "<undefined>"},
      {"*(int *)16", "<not recorded>"},
  };
  for (const auto& [expression, answer] : answers) EXPECT_EQ(value(expression), answer) << expression;
}

TEST_F(Expressions, MistakesNameTheirCause) {
  EXPECT_EQ(value("haed"), "error: nothing is named 'haed' in main; did you mean head?");
  EXPECT_EQ(value("head->nxt"), "error: 'struct node' has no member 'nxt'; did you mean next?");
  EXPECT_EQ(value("none->id"), "error: it goes through a null pointer");
  EXPECT_EQ(value("twice(2)"), "error: a recording cannot call a function");
  EXPECT_EQ(value("big = 1"), "error: a recording cannot be changed");
  EXPECT_EQ(value("numbers[1"), "error: ']' is missing at the end");
  EXPECT_THAT(value("*opaque"), HasSubstr("cast it first"));
  EXPECT_THAT(value(std::string(100'000, '(')), HasSubstr("nests deeper"));
}

TEST_F(Expressions, AnyTextGetsAValueOrAnError) {
  const std::vector<std::string> words{"head", "first", "numbers", "third", "twice", "opaque", "next",
                                       "Node", "int",   "sizeof",  "0",     "1.5",   "'",      "-",
                                       "*",    "&",     "->",      ".",     "[",     "]",      "(",
                                       ")",    "?",     ":",       "/",     "<<",    "==",     "\xff"};
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    for (unsigned length = random() % 8; length > 0; --length) text += words[random() % words.size()] + " ";
    EXPECT_NE(value(text), "") << text;
  }
}

}  // namespace
}  // namespace reel::test
