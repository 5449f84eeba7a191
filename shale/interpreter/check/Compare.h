// Whether one version of a function still does what an earlier one did.
#pragma once

#include "shale/interpreter/Interpreter.h"

namespace shale::checker {

struct Options {
  uint64_t seed = 0;
  /// How many inputs to compare on, for each function.
  unsigned trials = 24;
  /// The interpreter's steps for one function, over all its inputs.
  int64_t maxSteps = 2'000'000'000;
  /// Only this function, if it is not empty.
  std::string function;
};

/// One version of a module.
struct Version {
  /// Completes "differs ...", as in "after 'cse'".
  std::string label;
  /// Calls the function of this name, which has a body.
  std::function<interpreter::Outcome(StringRef function, ArrayRef<Array> arguments, const interpreter::Options &)> call;
  /// Its floats may differ by rounding, so it is tried on tame ones.
  bool isApproximate = false;
  /// It keeps its globals between calls, so can be called only once if they may change.
  bool keepsGlobals = false;
  /// It may leak no more buffers than the version before it.
  bool mustNotLeak = false;
};

Version interpreted(Op module, std::string label);

struct Verdict {
  enum class Kind : uint8_t { Same, Different, Unchecked };

  Kind kind = Kind::Unchecked;
  std::string function;
  Location location;
  /// The inputs compared, and those skipped because the original is undefined on them or runs too long.
  unsigned compared = 0, undefined = 0, tooLong = 0;
  /// If unchecked: why, in words that do not depend on the function.
  std::string reason;
  /// If different, how; if unchecked, perhaps what stopped it.
  std::optional<Error> detail;
};

/// A verdict for each public function of `original`, on whether each version keeps the meaning of the one before.
/// A result may become more defined, never less.
std::vector<Verdict> compare(Op original, ArrayRef<Version> versions, const Options &options = {});

/// 0 if all are the same, 1 if any is different, and otherwise 2, as for no verdicts.
int exitStatus(ArrayRef<Verdict> verdicts);

} // namespace shale::checker
