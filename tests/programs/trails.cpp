// Values that travel through classes and containers, exceptions, and output.
#include <exception>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct Item {
  Item(int weight, std::string name) : weight(weight), name(std::move(name)) {}
  int weight;
  std::string name;
};

struct Shape {
  virtual ~Shape() = default;
  [[nodiscard]] virtual int area() const = 0;
};
struct Square : Shape {
  explicit Square(int length) {
    side = length;  // side
  }
  [[nodiscard]] int area() const override {
    return side * side;  // area
  }
  int side;
};

struct Code {
  int number;
};

template <class Work>
void attempt(Work work) {
  try {
    work();
  } catch (...) {                        // any
    std::cerr << "caught" << std::endl;  // NOLINT(performance-avoid-endl)
  }
}

void throwAll() {
  attempt([] {
    throw std::runtime_error("<b>\x1b[31m");  // message
  });
  attempt([] { throw Code{7}; });
  attempt([] { return std::vector<int>().at(1); });
  attempt([] {
    try {
      throw 42;
    } catch (int) {
      throw;  // again
    }
  });
  attempt([] { std::rethrow_exception(std::make_exception_ptr(std::logic_error("kept"))); });
}

int main(int argc, char** /*argv*/) {
  const int seed = argc + 10;  // seed
  std::vector<int> numbers;
  numbers.push_back(seed);  // pushed
  for (int i = 1; i < 5; ++i) numbers.push_back(100 + i);
  numbers[2] = 5;  // element
  int last = 0;
  for (const int number : numbers) last = number == 5 ? number : last;  // ranged
  std::map<std::string, int> ages;
  ages["ann"] = seed + 1;  // entry
  ages["bob"] = 3;
  ages["ann"] += 2;  // older
  const int age = ages.at("ann");
  std::string word = "short";                // word
  word += " and now much longer than that";  // longer
  const std::string copy = word;
  const Item item(seed, word);  // item
  const std::unique_ptr<Shape> shape = std::make_unique<Square>(seed);
  const int area = shape->area();
  const std::function<int(int)> add = [](int n) {
    return n + 1;  // lambda
  };
  const int more = add(seed);
  throwAll();
  std::cout << last << age << copy << item.weight << area << more << '\n';  // end
}
