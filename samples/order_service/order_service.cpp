// An HTTP order service on cpp-httplib and nlohmann/json, with a rare bug: a large order with a trade coupon gets too
// small a rebate. Nothing crashes. An audit notices seconds later and asks for a dump, which reaches back to the cause.
//
//   reel-c++ -O2 -g order_service.cpp $(pkg-config --cflags --libs cpp-httplib) -pthread -o order_service
//   reel record --ring 256M --budget 5% --dir dumps -- ./order_service 8080
//   curl 127.0.0.1:8080/orders --json '{"customer": "ann", "card": "tok_4242", "coupon": "TRADE-1500",
//                                      "lines": [{"sku": "SKU-8", "quantity": 40}]}'
#include <httplib.h>
#include <reel.h>

#include <array>
#include <charconv>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
using nlohmann::json;

constexpr std::size_t kThreads = 8;
constexpr std::size_t kMostLines = 3;
constexpr std::uint32_t kMostUnits = 1000;  // on one line
constexpr std::uint32_t kWhole = 10000;     // in basis points
constexpr std::uint32_t kBestTradeRate = 2500;
constexpr std::chrono::seconds kSettlingTime{3};

const std::map<std::string, std::uint32_t> kCentsOf{{"SKU-1", 499},   {"SKU-2", 1250},  {"SKU-3", 2999},
                                                    {"SKU-4", 4500},  {"SKU-5", 8900},  {"SKU-6", 24900},
                                                    {"SKU-7", 54900}, {"SKU-8", 129900}};

struct Line {
  std::string sku;
  std::uint32_t quantity = 0, unitCents = 0;
};

struct Order {
  std::uint64_t id = 0;
  std::string customer, coupon;
  std::vector<Line> lines;
  std::int64_t subtotalCents = 0, discountCents = 0;
  std::uint32_t tradeRate = 0;
};

void require(bool holds, const char* complaint) {
  if (!holds) throw std::invalid_argument(complaint);
}

std::optional<std::uint32_t> numberIn(std::string_view text, std::uint32_t most) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number > most) return std::nullopt;
  return number;
}

Order readOrder(const json& body) {
  Order order;
  body.at("customer").get_to(order.customer);
  order.coupon = body.value("coupon", "");
  require(body.at("card").get_ref<const std::string&>().rfind("tok_", 0) == 0, "the card is no token");
  const json& lines = body.at("lines");
  require(lines.is_array() && !lines.empty() && lines.size() <= kMostLines, "an order has 1 to 3 lines");
  for (const json& line : lines) {
    const auto product = kCentsOf.find(line.at("sku").get_ref<const std::string&>());
    const json& quantity = line.at("quantity");
    require(product != kCentsOf.end(), "no such product");
    require(quantity.is_number_unsigned() && quantity >= 1 && quantity <= kMostUnits, "a quantity is 1 to 1000");
    order.lines.push_back({product->first, quantity.get<std::uint32_t>(), product->second});
  }
  return order;
}

std::uint32_t tradeRebate(std::uint32_t unitCents, std::uint32_t quantity, std::uint32_t basisPoints) {
  const std::uint32_t scaled = unitCents * quantity * basisPoints;  // The bug: this can need more than 32 bits.
  return scaled / kWhole;
}

// A trade coupon names its rate in basis points: TRADE-1500 takes 15% off each line.
void applyTradeCoupon(Order& order) {
  constexpr std::string_view kPrefix = "TRADE-";
  require(order.coupon.rfind(kPrefix, 0) == 0, "no such coupon");
  order.tradeRate = numberIn(std::string_view(order.coupon).substr(kPrefix.size()), kBestTradeRate).value_or(0);
  require(order.tradeRate != 0, "no such trade rate");
  for (const Line& line : order.lines)
    order.discountCents += tradeRebate(line.unitCents, line.quantity, order.tradeRate);
  reel_event("trade rebate", order.discountCents);
}

void price(Order& order) {
  for (const Line& line : order.lines) order.subtotalCents += std::int64_t{line.unitCents} * line.quantity;
  if (order.coupon == "WELCOME") {
    order.discountCents = order.subtotalCents / 10;
  } else if (!order.coupon.empty()) {
    applyTradeCoupon(order);
  }
}

json receiptFor(const Order& order) {
  return {{"id", order.id},
          {"customer", order.customer},
          {"subtotal_cents", order.subtotalCents},
          {"total_cents", order.subtotalCents - order.discountCents}};
}

class Shop {
 public:
  void place(Order& order) {
    const std::lock_guard lock(mutex_);
    for (const Line& line : order.lines) {
      std::uint32_t& units = stock_[line.sku];
      if (units < line.quantity) units += 10 * kMostUnits;  // The supplier delivers at once.
      units -= line.quantity;
    }
    order.id = ++orders_;
    revenueCents_ += order.subtotalCents - order.discountCents;
    recent_[order.id % recent_.size()] = order;
    if (order.tradeRate != 0) unsettled_.push_back({Clock::now() + kSettlingTime, order});
  }

  std::optional<Order> find(std::uint64_t id) {
    const std::lock_guard lock(mutex_);
    const Order& order = recent_[id % recent_.size()];
    return id != 0 && order.id == id ? std::optional(order) : std::nullopt;
  }

  // Takes out the oldest trade order, if it is due.
  std::optional<Order> settle() {
    const std::lock_guard lock(mutex_);
    if (unsettled_.empty() || unsettled_.front().due > Clock::now()) return std::nullopt;
    Order order = std::move(unsettled_.front().order);
    unsettled_.pop_front();
    return order;
  }

 private:
  struct Unsettled {
    Clock::time_point due;
    Order order;
  };

  std::mutex mutex_;
  std::map<std::string, std::uint32_t> stock_;
  std::uint64_t orders_ = 0;
  std::int64_t revenueCents_ = 0;
  std::array<Order, 256> recent_;
  std::deque<Unsettled> unsettled_;
};

// Each line's rebate is rounded down, so an order may be short by a cent for each.
void audit(Shop& shop) {
  static bool hasDumped = false;
  while (const std::optional<Order> order = shop.settle()) {
    const std::int64_t shortCents = order->subtotalCents * order->tradeRate / kWhole - order->discountCents;
    if (shortCents <= std::int64_t{kMostLines}) continue;
    std::fprintf(stderr, "audit: the rebate of order %lu is %ld cents short\n", order->id, shortCents);
    if (!hasDumped) reel_dump("a rebate is short");
    hasDumped = true;
  }
}

void answer(httplib::Response& response, int status, const json& body) {
  response.status = status;
  response.set_content(body.dump(), "application/json");
}

void route(httplib::Server& server, Shop& shop) {
  server.Post("/orders", [&shop](const httplib::Request& request, httplib::Response& response) {
    try {
      Order order = readOrder(json::parse(request.body));
      price(order);
      shop.place(order);
      answer(response, 201, receiptFor(order));
    } catch (const json::exception&) {
      answer(response, 400, {{"error", "this is no order"}});
    } catch (const std::invalid_argument& error) {
      answer(response, 422, {{"error", error.what()}});
    }
  });
  server.Get(R"(/orders/(\d{1,18}))", [&shop](const httplib::Request& request, httplib::Response& response) {
    const std::optional<Order> order = shop.find(std::stoull(request.matches[1]));
    answer(response, order ? 200 : 404, order ? receiptFor(*order) : json{{"error", "no such recent order"}});
  });
}

// Returns the port, or -1. The library's own backlog of 5 would make clients that come together wait for a second.
int bindToLoopback(httplib::Server& server, int port) {
  int listener = -1;
  server.set_socket_options([&listener](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    listener = socket;
  });
  const int bound = port == 0                                ? server.bind_to_any_port("127.0.0.1")
                    : server.bind_to_port("127.0.0.1", port) ? port
                                                             : -1;
  server.set_socket_options(nullptr);
  return bound > 0 && listen(listener, SOMAXCONN) == 0 ? bound : -1;
}

}  // namespace

int main(int argc, char** argv) {
  const std::optional<std::uint32_t> wanted = numberIn(argc == 2 ? argv[1] : "", UINT16_MAX);
  if (!wanted) {
    std::fputs("usage: order_service PORT, or 0 for any free one\n", stderr);
    return 2;
  }
  sigset_t endings;
  sigemptyset(&endings);
  sigaddset(&endings, SIGTERM);
  sigaddset(&endings, SIGINT);
  pthread_sigmask(SIG_BLOCK, &endings, nullptr);

  static Shop shop;
  httplib::Server server;
  server.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  server.set_tcp_nodelay(true).set_keep_alive_max_count(1000000).set_payload_max_length(4096);
  route(server, shop);
  const int port = bindToLoopback(server, *wanted);
  if (port < 0) {
    std::perror("cannot listen");
    return 1;
  }
  std::thread listener([&server] { server.listen_after_bind(); });
  while (!server.is_running()) std::this_thread::yield();  // Until then, stop() would do nothing.
  std::printf("%d\n", port);
  std::fflush(stdout);

  const timespec auditInterval{1, 0};
  while (sigtimedwait(&endings, nullptr, &auditInterval) < 0) audit(shop);
  server.stop();
  listener.join();
}
