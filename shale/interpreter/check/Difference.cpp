// Compares results, memref arguments and printouts.
#include "shale/interpreter/check/Difference.h"

#include <cmath>

namespace shale::checker {
namespace {

using interpreter::Ending;
using interpreter::Observed;
using interpreter::Outcome;

/// Printed floats have six digits, of which about half may be lost.
constexpr double printedTolerance = 1e-3;
/// How many elements the scale of an array is judged from.
constexpr int64_t samples = 4096;

bool areClose(double a, double b, double scale, double tolerance) {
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
  double tolerance = std::ldexp(1, -int(std::min(APFloat::semanticsPrecision(x.type().semantics()), 24U)) / 2);
  return areClose(x.toDouble(), y.toDouble(), scale, tolerance);
}

double largestMagnitude(const Observed &value) {
  double largest = 0;
  for (int64_t position = 0; position < value.array.count(); position += 1 + value.array.count() / samples)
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
std::string valueDifference(const Observed &before, const Observed &after, bool isApproximate) {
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
           return x == y ||
                  (areFloats && (isApproximate || std::isnan(p)) && areClose(p, q, std::abs(p), printedTolerance));
         });
}

std::string printoutDifference(StringRef before, StringRef after, bool isApproximate) {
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

} // namespace

std::string difference(const Outcome &before, const Outcome &after, bool isApproximate) {
  if (after.ending == Ending::Undefined)
    return "it returned, and now stops: " + after.error->message;
  if (before.results.size() != after.results.size())
    return concat("it had ", counted(before.results.size(), "result"), ", and has ", after.results.size());
  for (const auto &[index, was, is] : llvm::enumerate(before.results, after.results))
    if (std::string how = valueDifference(was, is, isApproximate); !how.empty())
      return concat("result ", index, " ", how);
  for (size_t index = 0; index < before.arguments.size(); ++index)
    if (before.arguments[index])
      if (std::string how = after.arguments[index]
                                ? valueDifference(*before.arguments[index], *after.arguments[index], isApproximate)
                                : "is freed";
          !how.empty())
        return concat("argument ", index, " ", how);
  return printoutDifference(before.printout, after.printout, isApproximate);
}

} // namespace shale::checker
