// What a difference is called, and how each side of it reads.
#pragma once

#include "diff/trace.h"
#include "reel/replay/comparison.h"

namespace reel::replay {

/// The good run's, and the bad one's.
template <class T>
using Both = std::array<T, 2>;

/// Names the two values, which `step` of the bad run makes or takes in `function`. False if they are no values of the
/// program's: padding, what a library keeps, or the size of an object.
bool describeValues(const Recording& bad, Moment step, const Function& function, Both<Trace::Item> items,
                    Difference& difference);

/// Where a thread goes, with the item that it is at.
std::string describeWay(const Recording& recording, const Trace::Item& item);

/// Of output, a named event or an exception, without the addresses in it.
std::string textOfNotice(const Trace::Item& item);

}  // namespace reel::replay
