// The faults that other rewriters have had, one function each.
#include <cstdio>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

struct Bits { unsigned low : 3, high : 5; int whole; };
struct [[gnu::packed]] Packed { char tag; int value; };
static int peek(const unsigned& bits) { return bits; }

static int referenceToBitField() {
  Bits bits{1, 2, 3};
  Packed packed{'p', 1};
  auto smart = std::make_unique<Bits>();
  smart->high = 9;
  packed.value += 4;
  ++bits.low;
  const int seen = peek(bits.high = 7) + (bits.low++ < 0) + (bits.low - 9 < 0);
  return seen + smart->high;  // at: bits == {low = 3, high = 7, whole = 3}; smart->high == 9; packed.value == 5; seen == 8
}

constexpr int kSizes[] = {2, 3};
struct Limits { static const int kMost = 4; static constexpr int kTable[2] = {5, 6}; };
template <int N> int times(int n) { return N * n; }

static int constantsStayConstants(int index) {
  const int length = kSizes[1];
  int array[length + kSizes[0]] = {};
  static const int first = kSizes[0] * Limits::kMost;
  static_assert(first == 8 && sizeof array == 20);
  const auto captureless = [] { return length; };
  int (*pointer)() = captureless;
  switch (index) {
    case kSizes[0] - 1: array[0] = index > 0 ? Limits::kMost : length;
  }
  __builtin_prefetch(array, Limits::kMost - 3);
  return times<kSizes[1]>(array[0]) + pointer() + Limits::kTable[index] + __builtin_constant_p(kSizes[0] + 0) * 0;  // at: length == 3; first == 8; array[0] == 4
}

static std::string trace;
struct Noisy {
  char name;
  explicit Noisy(char n) : name(n) { trace += name; }
  ~Noisy() { trace += '~'; }
  const Noisy& self() const { return *this; }
};
static char nameOf(const Noisy& noisy) { return noisy.name; }  // at#1: noisy.name == 97

static void temporariesLiveOn() {
  trace += nameOf(Noisy('a').self()), trace += '.';
  const Noisy& kept = Noisy('b');
  const char& part = Noisy('c').name;
  for (const char letter : std::string("de")) trace += letter;
  trace += {kept.name, part};  // at: kept.name == 98; part == 99; trace == "aa.~bcde"
}

static int kind(int&&) { return 1; }
static int kind(long) { return 2; }
template <class T> int category(T&&) { return std::is_lvalue_reference_v<T> ? 3 : 4; }
static decltype(auto) asReference(int* p) { return (*p += 1); }
static decltype(auto) asValue(Bits* p) { return p->whole; }

static int categoriesStay(int* p) {
  static_assert(std::is_same_v<decltype(asReference(p)), int&> && std::is_same_v<decltype(asValue(nullptr)), int>);
  Bits bits{};
  asReference(p) = 5;
  int digits = kind(*p);
  digits = 10 * digits + category(*p = 6);
  digits = 10 * digits + category((*p)++);
  return 10 * digits + category(bits.whole ? *p : bits.whole) + asValue(&bits);  // at: digits == 234; *p == 7
}

static int bracesDoNotNarrow() {
  const long big = 100;
  constexpr struct { long n; } box{7};
  const char small[] = {big, kSizes[1], box.n, 'x'};
  const float real{kSizes[0]};
  return small[0] + small[2] + static_cast<int>(real);  // at: small[1] == 3; real == 2
}

template <class T> int nextId() {
  static int calls = sizeof(T);
  return ++calls;  // at#1: calls == 1 | at#2: calls == 8 | at#3: calls == 2
}

static int arrayKeepsItsScope(int n) {
  int row[n];
  for (int i = 0; i < n; ++i) row[i] = i * i;
  if (n > 2) row[0] = row[n - 1];
  return row[0];  // at: row == [9, 1, 4, 9]
}

struct Implicit {
  std::string text = "default";
  int numbers[2] = {1, 2};
  operator bool() const { return numbers[0] != 0; }
  auto operator<=>(const Implicit&) const = default;
};
static int counter;
static int withDefault(int id = ++counter) { return id; }

static int implicitNodes() {
  Implicit a, b = a;
  b.numbers[1] = withDefault();
  a = b;
  if (Implicit c = a) counter += c.numbers[1];
  return (a < b) + (a != b) + counter;  // at: a == {text = "default", numbers = [1, 1]}; counter == 2
}

static int capturedBindings() {
  auto [key, value] = std::pair{1, 2};
  auto add = [&value, key] {
    value += key;  // at: key == 1; value == 2
  };
  add();
  return value;  // at: value == 3
}

int main() {
  int number = 0;
  std::printf("%d\n", referenceToBitField());
  std::printf("%d\n", constantsStayConstants(1));
  temporariesLiveOn();
  std::printf("%s %d\n", trace.c_str(), categoriesStay(&number));
  nextId<char>(), nextId<long>();
  std::printf("%d %d %d\n", nextId<char>(), bracesDoNotNarrow(), arrayKeepsItsScope(4));
  std::printf("%d %d\n", implicitNodes(), capturedBindings());
}
// flags: -w
