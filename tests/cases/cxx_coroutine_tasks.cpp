// Coroutines that await each other, move to another thread, throw, and are destroyed while suspended.
#include <coroutine>
#include <cstdio>
#include <exception>
#include <string>
#include <thread>

struct Task {
  struct promise_type {
    int result = -1;
    promise_type() = default;
    std::coroutine_handle<> waiting = std::noop_coroutine();
    Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    struct Back {
      bool await_ready() noexcept { return false; }
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept { return self.promise().waiting; }
      void await_resume() noexcept {}
    };
    Back final_suspend() noexcept { return {}; }
    void return_value(int n) { result = n; }  // at#1: result == -1; n == 6
    void unhandled_exception() { result = -2; }
  };
  std::coroutine_handle<promise_type> handle;
  explicit Task(std::coroutine_handle<promise_type> own) : handle(own) {}
  Task(Task&&) = delete;
  ~Task() { handle.destroy(); }
  bool await_ready() { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> waiting) { return handle.promise().waiting = waiting, handle; }
  int await_resume() { return handle.promise().result; }
};

static std::coroutine_handle<> parked;
struct Park {
  int token;
  bool await_ready() { return false; }
  void await_suspend(std::coroutine_handle<> self) { parked = self; }
  int await_resume() { return token; }  // at: token == 100
};

static Task twice(int n) {
  if (n < 0) throw n;
  co_return 2 * n;
}

static Task chain(std::string name) {
  int sum = co_await twice(3);
  sum += co_await twice(-1);  // at: sum == 6; name == "chain"
  sum += co_await Park{100};
  name += "!";  // at: sum == 104
  co_await Park{0};
  co_return sum;
}

int main() {
  Task task = chain("chain");
  task.handle.resume();
  std::thread([] { parked.resume(); }).join();
  std::printf("%d\n", task.handle.promise().result);
}
// stack cxx_coroutine_tasks.cpp:50: chain main::{lambda}
