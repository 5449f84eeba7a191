// Runs IR by its reference semantics, and stops at the first undefined behaviour.
#pragma once

#include "shale/ir/Op.h"
#include "shale/runtime/Array.h"

namespace shale {

/// Calls `function`, and updates memref arguments in place. Throws a located error, with the call stack as notes, if
/// the run stops or returns a value that is poison or uninitialised.
std::vector<Array> interpret(Op function, ArrayRef<Array> arguments);

namespace interpreter {

enum class Ending : uint8_t {
  Returned,
  /// The program has undefined behaviour, or an assertion failed.
  Undefined,
  /// It reached an op, a type or an external function with no meaning here.
  Unsupported,
  /// It ran out of steps, memory or call depth.
  Exhausted,
};

/// A value, and which of its elements mean nothing.
struct Observed {
  /// Row-major. The dimensions of a vector element follow those of its tensor or memref.
  Array array;
  /// A Taint (ir/Evaluator.h) for each element; empty if all are clean.
  std::vector<uint8_t> taints;

  bool isDefined(int64_t position) const { return taints.empty() || taints[position] == 0; }
};

struct Options {
  /// An op takes 16 steps, and one more for each element that it computes or copies.
  int64_t maxSteps = std::numeric_limits<int64_t>::max();
  /// For one allocation. The default is the machine's memory.
  std::optional<int64_t> maxBytes;
  /// Whether what is printed goes to Outcome::printout, without addresses.
  bool capturesOutput = false;
};

struct Outcome {
  Ending ending = Ending::Returned;
  /// Unless it returned: why not, at the op that stopped it.
  std::optional<Error> error;
  std::vector<Observed> results;
  /// If it returned: the final contents of each memref argument, or nothing for other arguments and freed ones.
  std::vector<std::optional<Observed>> arguments;
  std::string printout;
  /// If it returned: how many buffers it allocated, and neither freed nor returned.
  int64_t leaks = 0;
  int64_t steps = 0;
};

/// Calls `function` on copies of the arguments, which do not alias, and with fresh globals. A memref gets the layout
/// that its type asks for. It throws only if the arguments do not suit the function.
Outcome run(Op function, ArrayRef<Array> arguments, const Options &options = {});

} // namespace interpreter
} // namespace shale
