// What C23 adds.
#include <stdckdint.h>
#include <stddef.h>

enum small : unsigned char { LOW = 1, HIGH = 200 };
struct point {
  int x, y;
};
constexpr int kSide = 4;

[[nodiscard]] static int scaled(int n, [[maybe_unused]] void*) {
  constexpr int factor = 3;
  constexpr struct point corner = {kSide, 5};
  static_assert(factor == 3);
  auto result = n * factor + corner.y;
  return result;  // at: result == 11; factor == 3; corner == {x = 4, y = 5}
}

int main() {
  bool flag = true;
  typeof(flag) other = !flag;
  typeof_unqual(const int) count = 0b11 + 1'000;
  int* none = nullptr;
  nullptr_t null = nullptr;
  struct point origin = {};
  int cells[kSide] = {};
  enum small size = HIGH;
  int sum;
  bool overflows = ckd_add(&sum, count, 2);
  const unsigned char own[] = {
#embed __FILE__ limit(200)
  };
  _BitInt(20) wide = 70000 + own[1] - '/';  // at: sizeof(own) == 200; own[1] == 47
  switch (count) {
    case 1003:
      int inner = scaled(2, null);
      cells[1] = inner;
      [[fallthrough]];
    default:
  }
again:
  int round = origin.x++;
  if (round < 2) goto again;
  {
    if (none == nullptr) goto over;
    flag = false;
  over:
  }
  flag = flag && !overflows;  // at: other == false; count == 1003; none == nullptr; cells == [0, 11, 0, 0]; size == HIGH; sum == 1005; round == 2
  return flag && !other && size == HIGH && wide == 70000 ? cells[1] - 11 : 1;
}
