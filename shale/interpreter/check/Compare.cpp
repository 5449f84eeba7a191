// Runs versions of a function on the same inputs, and describes the first difference.
#include "shale/interpreter/check/Compare.h"

#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/func/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/interpreter/check/Difference.h"
#include "shale/interpreter/check/Inputs.h"

namespace shale::checker {
namespace {

using interpreter::Ending;
using interpreter::Outcome;

constexpr int64_t largestAllocation = int64_t{1} << 30;
/// About a twentieth of a second.
constexpr int64_t fewSteps = 20'000'000;
/// After the first input, one input or all that follow a comparison get at most this part of the budget.
constexpr int64_t laterShare = 8;
constexpr unsigned attemptsForEachTrial = 8;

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
    int64_t budget = options.maxSteps, longest = 0;
    for (steps = budget; attempts > 0 && verdict.compared < trials && budget > longest && verdict.reason.empty();
         --attempts) {
      Arguments arguments = inputs.next();
      Trial trial = attempt(arguments);
      budget -= trial.steps;
      for (const Array &argument : arguments)
        budget -= argument.count();
      if (trial.version && !trial.how.empty())
        return different(inputs, std::move(arguments), trial);
      if (!record(trial))
        break;
      if (trial.ending == Ending::Returned) {
        longest = std::max(longest, trial.steps);
        int64_t forTheRest = std::min(longest, options.maxSteps / laterShare / trials) * trials;
        budget = verdict.compared == 1 ? std::min(budget, std::max(fewSteps, forTheRest)) : budget;
      } else if (trial.ending == Ending::Undefined) {
        budget = std::min(budget, std::max(fewSteps, longest) * laterShare);
      }
      // Later inputs may be loop bounds too large to wait for.
      steps = std::max(budget / laterShare, 2 * longest);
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
    for (int64_t repeats = std::clamp<int64_t>(fewSteps / (first.steps + 1), 1, 16); repeats > 0; --repeats) {
      Outcome again = call(versions.front(), arguments, steps);
      if (again.ending != Ending::Returned || !difference(first, again, false).empty()) {
        verdict.reason = "it gives another result each time";
        return verdict;
      }
    }
    if (first.steps < fewSteps / 16 && !trial.version->keepsGlobals)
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
