// Each type of the standard library shows what it holds.
#include <array>
#include <atomic>
#include <chrono>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <queue>
#include <set>
#include <span>
#include <stack>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

struct Point { int x, y; };
struct Shape { int id = 1; virtual ~Shape() = default; };
struct Named { const char* name = "disc"; virtual ~Named() = default; };
struct Circle : Named, Shape { double radius = 2.5; };
enum class Colour : char { Red, Green };

int sink;

static void sequences() {
  std::string text("a\0b\n", 4);
  std::u16string wide = u"hé";
  std::string_view view = "a view";
  std::vector<Point> points{{1, 2}, {3, 4}};
  std::vector<bool> bits{true, false, true};
  std::vector<unsigned char> bytes{1, 200};
  std::array<int, 3> three{7, 8, 9};
  std::span<int> some(three.data() + 1, 2);
  std::span<int, 3> all(three);
  sink++;  // at: text == "a\x00b\n"; wide == "h\u{e9}"; view == "a view"; points == [{x = 1, y = 2}, {x = 3, y = 4}]
  sink++;  // at: bits == [true, false, true]; bytes == [1, 200]; three == [7, 8, 9]; some == [8, 9]; all == [7, 8, 9]
  sink++;  // at: points.back().y == 4; view.size() == 6; bits.empty() == false; view == "a view" == true; view[2] == 118
  std::deque<int> both;
  for (int i = 0; i < 300; ++i) i % 2 ? both.push_back(i) : both.push_front(i);
  std::list<int> linked{3, 1, 2}, other{9};
  linked.sort();
  linked.splice(linked.begin(), other);
  linked.reverse();
  std::forward_list<int> single{4, 5};
  auto second = ++linked.begin();
  sink += view.size() + some.size() + all.size() + *second;  // at: both[0] == 298; both[299] == 299; both.size() == 300
  sink++;  // at: linked == [3, 2, 1, 9]; other == []; single == [4, 5]; *second == 2
}

static void associations() {
  std::map<std::string, std::vector<int>> lists{{"b", {2}}, {"a", {1, 1}}};
  std::multimap<int, Colour, std::greater<>> colours{{1, Colour::Red}, {2, Colour::Green}, {1, Colour::Green}};
  std::set<int> set{3, 1, 2};
  std::multiset<int> bag{2, 2};
  sink++;  // at: lists == {["a"] = [1, 1], ["b"] = [2]}; lists["b"][0] == 2; set == [1, 2, 3]; bag == [2, 2]
  sink++;  // at: colours == {[2] = Green, [1] = Red, [1] = Green}; colours[2] == Colour::Green == true
  std::unordered_map<std::string, int> ages{{"ann", 30}};
  std::unordered_set<long> seen{5};
  std::unordered_multimap<int, int> pairs{{1, 2}, {1, 2}};
  std::unordered_multiset<int> many{4, 4};
  sink++;  // at: ages == {["ann"] = 30}; ages["ann"] == 30; seen == [5]; pairs == {[1] = 2, [1] = 2}; many == [4, 4]
  std::stack<int> stack;
  std::queue<int> queue;
  std::priority_queue<int> heap;
  for (int i : {1, 3, 2}) stack.push(i), queue.push(i), heap.push(i);
  queue.pop();
  sink++;  // at: stack == [1, 3, 2]; queue == [3, 2]; heap[0] == 3
}

static void holders() {
  int number = 6;
  std::pair<int, std::string> pair{1, "one"};
  std::tuple<int, std::string, int&> tuple{2, "two", number};
  std::optional<Point> none, some = Point{5, 6};
  std::variant<int, std::string> either = "text";
  sink++;  // at: pair == {first = 1, second = "one"}; tuple == {2, "two", 6}; none == nullopt; some->y == 6; either == "text"
  either = 8;
  std::atomic<long> counter{40};
  counter += 2;
  std::chrono::milliseconds pause{250};
  std::chrono::system_clock::time_point when{std::chrono::seconds(1)};
  sink += none.has_value() + some->x + pause.count() + (when == when);  // at: either == 8; counter == 42; pause == 250ms; when == 1000000000ns since the epoch
  auto owned = std::make_unique<Point>(Point{1, 2});
  auto shared = std::make_shared<int>(9);
  std::weak_ptr<int> weak = shared;
  shared.reset();  // at: owned == * -> {x = 1, y = 2}; shared == * -> 9; weak == * -> 9
  std::unique_ptr<Shape> shape = std::make_unique<Circle>();
  Shape* plain = shape.get();
  Shape& named = *plain;
  sink += named.id;  // at: weak == expired; plain == * (Circle); plain->radius == 2.5; named == {name = "disc", id = 1, radius = 2.5}
}

int main() {
  sequences();
  associations();
  holders();
}
