// The compiled parts of libstdc++ and libc write where no hook is.
#include <charconv>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <functional>
#include <iostream>
#include <map>
#include <random>
#include <set>
#include <sstream>
#include <stdexcept>
#include <vector>

struct Logger { std::ostringstream out; int lines = 0; };

static std::string describe(int n) {
  std::ostringstream out;
  out << "a text that is too long to be kept inline: " << n;
  return out.str();
}

int main() {
  std::string kept = "a long string that is only ever printed";
  Logger logger;
  logger.lines++;
  logger.out << kept;
  std::cout << kept << '\n';
  std::string made = describe(7);  // at: kept == "a long string that is only ever printed"; logger.lines == 1
  std::istringstream in("12 word rest of the line, which is long enough\nabcdef");
  int number = 0;
  std::string word, line;
  in >> number >> word;  // at: made == "a text that is too long to be kept inline: 7"
  std::getline(in, line);  // at: number == 12; word == "word"
  std::vector<char> bytes(5, '-');
  in.read(bytes.data(), 3);  // at: line == " rest of the line, which is long enough"
  char digits[16] = {};  // at: bytes[2] == 99; bytes[3] == 45
  std::snprintf(digits, sizeof digits, "%d", number + bytes[1]);
  int exponent = 0;
  std::frexp(8.0, &exponent);
  std::cout << digits << std::strlen(digits) << exponent << std::stoi("41") + line[1] << '\n';  // at: digits == "110"; exponent == 4
  try {
    (void)bytes.at(9);
  } catch (const std::out_of_range& error) {
    number = std::strlen(error.what()) > 5;
  }
  std::filesystem::path path = "a/b";
  path /= "c.txt";
  const std::string name = path.filename().string();
  std::cout << name[0] << number << '\n';  // at: name == "c.txt"; number == 1

  // std::function calls all kinds of things through one piece of text, and none of them is unrecorded code.
  std::vector<int> own{1};
  const std::function<void(std::vector<int>&)> ways[] = {[&](auto& v) { v[0] += number; }, +[](std::vector<int>& v) { v[0] *= 5; }};
  for (const auto& way : ways) way(own);
  std::cout << std::endl;
  std::cout << own[0];  // at: own == [10]

  // Every kind of rebalancing, checked by walking the tree through its nodes' links.
  std::mt19937 random(1);
  std::set<int> set;
  for (int i = 0; i < 20000; ++i) {
    const int key = random() % 64;
    random() % 2 ? (void)set.insert(key) : (void)set.erase(key);
    for (auto it = set.begin(); i % 7 == 0 && it != set.end(); ++it) {
      const auto* node = it._M_node;
      number += node->_M_color;
      number += node->_M_left == node->_M_right;
      number += node->_M_parent == nullptr;
    }
  }
  std::cout << number << '\n';
}
