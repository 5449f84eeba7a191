// How the outcome of one run differs from another's.
#pragma once

#include "shale/interpreter/Interpreter.h"

namespace shale::checker {

/// Empty if `after` refines `before`, which returned. With `isApproximate`, floats may differ by rounding.
std::string difference(const interpreter::Outcome &before, const interpreter::Outcome &after, bool isApproximate);

} // namespace shale::checker
