// The same before C++17, which has fewer rules of order.
// flags: -std=c++14 -w
#include "cxx_evaluation_order.cpp"
