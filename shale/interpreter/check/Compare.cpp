// Runs versions of a function on the same inputs, and describes the first difference.
#include "shale/interpreter/check/Compare.h"

#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/func/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/interpreter/check/Inputs.h"

#include <cmath>

namespace shale::checker {
namespace {

using interpreter::Ending;
using interpreter::Observed;
using interpreter::Outcome;

constexpr int64_t largestAllocation = int64_t{1} << 30;
/// Once a function has been compared at all, it gets no more than this many further steps.
constexpr int64_t stepsForMoreInputs = 20'000'000;
constexpr unsigned attemptsForEachTrial = 8;

/// How far floats may differ; 0 asks for the same bits, or two NaNs.
using Tolerance = double;

bool areClose(double a, double b, double scale, Tolerance tolerance) {
  return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= tolerance * std::max(scale, 1.0);
}

bool agree(Attr a, Attr b, double scale, bool isApproximate) {
  if (auto parts = a.as<ArrayAttr>())
    return llvm::equal(parts, b.cast<ArrayAttr>(), [&](Attr x, Attr y) { return agree(x, y, scale, isApproximate); });
  auto x = a.as<FloatAttr>(), y = b.as<FloatAttr>();
  if (!x || !y)
    return a.integers() == b.integers();
  if (!isApproximate)
    return a == b || (x.value().isNaN() && y.value().isNaN());
  // About half of the format's digits may be lost.
  Tolerance tolerance = std::ldexp(1, -int(std::min(APFloat::semanticsPrecision(x.type().semantics()), 24U)) / 2);
  return areClose(x.toDouble(), y.toDouble(), scale, tolerance);
}

double largestMagnitude(const Observed &value) {
  double largest = 0;
  for (int64_t position = 0; position < value.array.count(); position += 1 + value.array.count() / 4096)
    if (auto number = value.array.at(position).as<FloatAttr>();
        number && value.isDefined(position) && number.value().isFinite())
      largest = std::max(largest, std::abs(number.toDouble()));
  return largest;
}

std::string describePosition(const Array &array, int64_t position) {
  SmallVector<int64_t> indices(array.rank());
  for (unsigned dimension = array.rank(); dimension-- > 0; position /= array.sizes[dimension])
    indices[dimension] = position % array.sizes[dimension];
  return indices.empty() ? "" : concat(" at [", indices, "]");
}

/// Completes "result 0 ..."; empty if there is no difference.
std::string difference(const Observed &before, const Observed &after, bool isApproximate) {
  const Array &a = before.array, &b = after.array;
  if (a.sizes != b.sizes || a.elementBytes() != b.elementBytes() || a.element.isFloat() != b.element.isFloat() ||
      a.element.isComplex() != b.element.isComplex())
    return concat("was a ", a.describe(), ", and is a ", b.describe());
  if (after.taints.empty() && a.bytes() == b.bytes())
    return "";
  double scale = isApproximate ? largestMagnitude(before) : 0;
  size_t width = a.elementBytes();
  for (int64_t position = 0, count = a.count(); position < count; ++position) {
    if (!before.isDefined(position))
      continue;
    if (!after.isDefined(position))
      return concat("was ", a.at(position), describePosition(a, position), ", and is poison or uninitialised");
    if (std::memcmp(a.data + position * width, b.data + position * width, width) != 0 &&
        !agree(a.at(position), b.at(position), scale, isApproximate))
      return concat("was ", a.at(position), describePosition(a, position), ", and is ", b.at(position));
  }
  return "";
}

bool linesAgree(StringRef a, StringRef b, bool isApproximate) {
  SmallVector<StringRef> ours, theirs;
  llvm::SplitString(a, ours, " \t,()[]");
  llvm::SplitString(b, theirs, " \t,()[]");
  return a == b || llvm::equal(ours, theirs, [&](StringRef x, StringRef y) {
           double p = 0, q = 0;
           bool areFloats = (x.find_first_of(".ein") != StringRef::npos || y.find_first_of(".ein") != StringRef::npos ||
                             x.ltrim('-') == "0") &&
                            llvm::to_float(x, p) && llvm::to_float(y, q);
           // The sign of a NaN means nothing.
           return x == y || (areFloats && (isApproximate || std::isnan(p)) && areClose(p, q, std::abs(p), 1e-3));
         });
}

std::string difference(StringRef before, StringRef after, bool isApproximate) {
  for (unsigned line = 1; before != after; ++line) {
    auto [was, restBefore] = before.split('\n');
    auto [is, restAfter] = after.split('\n');
    if (before.empty() || after.empty() || !linesAgree(was, is, isApproximate))
      return concat("line ", line, " of its printout was ", before.empty() ? "absent" : concat("'", was, "'"),
                    ", and is ", after.empty() ? "absent" : concat("'", is, "'"));
    before = restBefore;
    after = restAfter;
  }
  return "";
}

/// `before` returned. Empty if there is no difference.
std::string difference(const Outcome &before, const Outcome &after, bool isApproximate) {
  if (after.ending == Ending::Undefined)
    return "it returned, and now stops: " + after.error->message;
  if (before.results.size() != after.results.size())
    return concat("it had ", counted(before.results.size(), "result"), ", and has ", after.results.size());
  for (auto [index, was, is] : llvm::enumerate(before.results, after.results))
    if (std::string how = difference(was, is, isApproximate); !how.empty())
      return concat("result ", index, " ", how);
  for (size_t index = 0; index < before.arguments.size(); ++index)
    if (before.arguments[index])
      if (std::string how = after.arguments[index]
                                ? difference(*before.arguments[index], *after.arguments[index], isApproximate)
                                : "is freed";
          !how.empty())
        return concat("argument ", index, " ", how);
  return difference(before.printout, after.printout, isApproximate);
}

class Comparison {
public:
  Comparison(func::Func function, ArrayRef<Version> versions, const Options &options, bool hasFastMath)
      : function(function), versions(versions), options(options), hasFastMath(hasFastMath) {}

  Verdict run(unsigned trials) {
    verdict.function = function.name().text();
    verdict.location = function.location();
    Inputs inputs(function, options.seed, hasFastMath || versions.back().isApproximate);
    verdict.reason = inputs.obstacle();
    unsigned attempts = function.type().inputs().empty() ? 1 : options.trials * attemptsForEachTrial;
    for (int64_t budget = options.maxSteps;
         attempts > 0 && verdict.compared < trials && budget > 0 && verdict.reason.empty(); --attempts) {
      Arguments arguments = inputs.next();
      // Later inputs may be loop bounds too large to wait for.
      steps = function.type().inputs().empty() || verdict.tooLong + verdict.undefined + verdict.compared == 0
                  ? budget
                  : budget / 8;
      Trial trial = attempt(arguments);
      budget -= trial.steps;
      for (const Array &argument : arguments)
        budget -= argument.count();
      if (trial.version && !trial.how.empty())
        return different(inputs, std::move(arguments), trial);
      if (!record(trial))
        break;
      if (verdict.compared > 0 || verdict.undefined > 0)
        budget = std::min(budget, stepsForMoreInputs * (verdict.compared ? 1 : 8));
    }
    if (verdict.reason.empty() && verdict.compared > 0)
      return verdict.kind = Verdict::Kind::Same, verdict.detail.reset(), verdict;
    if (verdict.reason.empty())
      verdict.reason =
          verdict.undefined > verdict.tooLong ? "it is undefined on every input tried" : "it runs too long";
    return verdict;
  }

private:
  struct Trial {
    /// The version that differs or could not be run; null if that is the original, or if all agree.
    const Version *version = nullptr;
    std::string how;
    Ending ending = Ending::Returned;
    std::optional<Error> error;
    int64_t steps = 0;
  };

  Outcome call(const Version &version, const Arguments &arguments, int64_t maxSteps) const {
    try {
      return version.call(verdict.function, arguments, {maxSteps, largestAllocation, true});
    } catch (const Error &error) {
      return {.ending = Ending::Unsupported, .error = error};
    }
  }

  Trial attempt(const Arguments &arguments) const {
    Outcome before = call(versions.front(), arguments, steps);
    Trial trial{nullptr, "", before.ending, before.error, before.steps};
    for (const Version &version : trial.ending == Ending::Returned ? versions.drop_front() : ArrayRef<Version>()) {
      // A lowering takes many steps for one of the original's.
      Outcome after = call(version, arguments, 100 * std::min(before.steps, options.maxSteps) + 1'000'000);
      if (after.ending == Ending::Unsupported || after.ending == Ending::Exhausted)
        return {&version, "", after.ending, after.error, trial.steps};
      if (std::string how = difference(before, after, hasFastMath || version.isApproximate); !how.empty())
        return {&version, how, after.ending, after.error, trial.steps};
      if (version.mustNotLeak && after.leaks > before.leaks)
        return {&version, concat("it leaked ", counted(before.leaks, "buffer"), ", and leaks ", after.leaks),
                after.ending, after.error, trial.steps};
      before = std::move(after);
    }
    return trial;
  }

  /// Returns whether to go on.
  bool record(const Trial &trial) {
    verdict.compared += trial.ending == Ending::Returned;
    verdict.undefined += trial.ending == Ending::Undefined;
    verdict.tooLong += trial.ending == Ending::Exhausted;
    if (trial.error)
      verdict.detail = trial.error;
    if (trial.ending == Ending::Unsupported && (trial.version || verdict.compared == 0))
      verdict.reason =
          trial.version ? "it cannot be run " + trial.version->label : "it reaches something that has no meaning here";
    return verdict.reason.empty();
  }

  Verdict different(const Inputs &inputs, Arguments arguments, Trial trial) {
    // Two readings of a clock may well be the same, so a quick function is run several times.
    Outcome first = call(versions.front(), arguments, steps);
    for (int64_t repeats = std::clamp<int64_t>(stepsForMoreInputs / (first.steps + 1), 1, 16); repeats > 0; --repeats) {
      Outcome again = call(versions.front(), arguments, steps);
      if (again.ending != Ending::Returned || !difference(first, again, false).empty()) {
        verdict.reason = "it gives another result each time";
        return verdict;
      }
    }
    if (first.steps < stepsForMoreInputs / 16 && !trial.version->keepsGlobals)
      arguments = inputs.shrink(std::move(arguments), [&](const Arguments &smaller) {
        Trial next = attempt(smaller);
        bool fails = !next.how.empty() && next.version <= trial.version;
        if (fails)
          trial = std::move(next);
        return fails;
      });
    verdict.kind = Verdict::Kind::Different;
    verdict.detail =
        Error(function.location(), concat("@", verdict.function, " differs ", trial.version->label, ": ", trial.how));
    for (auto [index, argument] : llvm::enumerate(arguments))
      verdict.detail->notes.push_back({{}, concat("argument ", index, " is the ", argument.describe(), " ", argument)});
    if (trial.error)
      verdict.detail->notes.push_back({trial.error->location, "it stops here"});
    return verdict;
  }

  func::Func function;
  ArrayRef<Version> versions;
  const Options &options;
  /// The program itself allows its floats to be rounded otherwise.
  bool hasFastMath;
  int64_t steps = 0;
  Verdict verdict;
};

} // namespace

Version interpreted(Op module, std::string label) {
  return {std::move(label), [module](StringRef name, ArrayRef<Array> arguments, const interpreter::Options &options) {
            auto function = findSymbol(module, name).as(func::func);
            if (!function || function.isDeclaration())
              fail({}, "there is no function @", name, " with a body");
            return interpreter::run(function, arguments, options);
          }};
}

std::vector<Verdict> compare(Op original, ArrayRef<Version> versions, const Options &options) {
  bool hasFastMath = false, hasState = false;
  original.walk([&](Op op) {
    hasFastMath |= arith::fastMathOf(op) != arith::FastMath::None;
    hasState |= op.is(memref::global) && !memref::Global(op).isConstant();
  });
  std::vector<Version> all{interpreted(original, "")};
  for (Version version : versions) {
    version.keepsGlobals &= hasState;
    all.push_back(std::move(version));
  }
  std::vector<Verdict> verdicts;
  for (Op op : original.entryBlock().ops())
    if (auto function = op.as(func::func); function && !function.isDeclaration())
      if (options.function.empty() ? function.isPublic() : function.name().text() == options.function)
        verdicts.push_back(
            Comparison(function, all, options, hasFastMath).run(all.back().keepsGlobals ? 1 : options.trials));
  return verdicts;
}

int exitStatus(ArrayRef<Verdict> verdicts) {
  auto any = [&](Verdict::Kind kind) {
    return llvm::any_of(verdicts, [&](const Verdict &v) { return v.kind == kind; });
  };
  if (any(Verdict::Kind::Different))
    return 1;
  return verdicts.empty() || any(Verdict::Kind::Unchecked) ? 2 : 0;
}

} // namespace shale::checker
