#include "output.h"

namespace reel::cli {

using recorder::Order;

Result<int> runControl(std::uint32_t pid, Order order, const std::string& text, bool json) {
  const auto answer = recorder::control(pid, order, text);
  if (!answer) return failure(answer);
  const recorder::Status& status = answer->status;
  if (json) {
    printJson({{"pid", status.pid},
               {"collector", status.collector},
               {"ring_bytes", status.ringBytes},
               {"held_bytes", status.heldBytes},
               {"window_ns", status.windowNs},
               {"functions", status.functions},
               {"off", status.switchedOff},
               {"sampled", status.overBudget},
               {"matched", status.matched},
               {"dumps", status.dumps},
               {"lost_dumps", status.lostDumps},
               {"lost_threads", status.lostThreads},
               {"dump", answer->dump.empty() ? Json() : Json(answer->dump)}});
  } else if (order == Order::Dump) {
    fmt::print("{}\n", answer->dump);
  } else if (order != Order::Status) {
    fmt::print("{} of {} functions match, and {} are off now\n", status.matched, status.functions, status.switchedOff);
  } else {
    fmt::print("process    {}, with collector {}\n", status.pid, status.collector);
    if (status.ringBytes != 0) {
      fmt::print("ring       {} of {} MiB, back to {:.3f}s ago\n", status.heldBytes >> 20, status.ringBytes >> 20,
                 secondsOf(status.windowNs));
      fmt::print("dumps      {} written, {} lost\n", status.dumps, status.lostDumps);
    }
    fmt::print("functions  {} with hooks, {} off, {} sampled\n", status.functions, status.switchedOff,
               status.overBudget);
    if (status.lostThreads != 0) fmt::print("lost       {} threads found no room to record in\n", status.lostThreads);
  }
  return kDone;
}

}  // namespace reel::cli
