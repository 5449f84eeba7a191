// Float arithmetic: each op's meaning, identities and patterns.
#include "shale/dialect/arith/Family.h"

#include <cmath>

namespace shale::arith {
namespace {

using enum Special;

bool hasSign(const Float &x) { return x.isNegative(); }
bool hasSign(double x) { return std::signbit(x); }

/// The greater or the lesser, with -0 below +0. A NaN either wins or is passed over.
template <bool isMaximum, bool nanWins>
constexpr Evaluator extremum = Evaluator::exact([](auto a, auto b) {
  if (a != a || b != b)
    return (a != a) == nanWins ? a : b;
  return (a == b ? hasSign(a) : a < b) == isMaximum ? b : a;
});

Folded foldProductWithZero(FloatBinary op) {
  if (!hasAll(op.fastmath(), FastMath::NoNaNs | FastMath::NoSignedZeros))
    return {};
  return is(op.rhs(), Zero) || is(op.rhs(), NegativeZero) ? op.rhs() : Value();
}

/// -a * -b and -a / -b.
bool cancelSigns(FloatBinary op, Rewriter &rewriter) {
  FloatUnary lhs = op.lhs().producer(negF), rhs = op.rhs().producer(negF);
  return lhs && rhs && rewriter.replace(op, op.is(mulF) ? mulF : divF, {lhs.input(), rhs.input(), op.fastmath()});
}

} // namespace

const Def<FloatUnary> negF(
    floatUnary({.name = "arith.negf", .traits = Involution, .evaluate = Evaluator::exact([](auto x) { return -x; })}));

const Def<FloatBinary> addF(floatBinary({.name = "arith.addf",
                                         .traits = Commutative,
                                         .evaluate = Evaluator::exact([](auto a, auto b) { return a + b; }),
                                         .rightUnit = NegativeZero}));
const Def<FloatBinary> subF(floatBinary(
    {.name = "arith.subf", .evaluate = Evaluator::exact([](auto a, auto b) { return a - b; }), .rightUnit = Zero}));
const Def<FloatBinary> mulF(floatBinary({.name = "arith.mulf",
                                         .traits = Commutative,
                                         .evaluate = Evaluator::exact([](auto a, auto b) { return a * b; }),
                                         .rightUnit = One,
                                         .identities = foldProductWithZero,
                                         .simplify = {cancelSigns}}));
const Def<FloatBinary> divF(floatBinary({.name = "arith.divf",
                                         .evaluate = Evaluator::exact([](auto a, auto b) { return a / b; }),
                                         .rightUnit = One,
                                         .simplify = {cancelSigns}}));
const Def<FloatBinary> remF(floatBinary({.name = "arith.remf", .evaluate = Evaluator::of([](Float a, Float b) {
                                                                 a.mod(b);
                                                                 return a;
                                                               })}));

const Def<FloatBinary> maximumF(floatBinary({.name = "arith.maximumf",
                                             .traits = Commutative,
                                             .evaluate = extremum<true, true>,
                                             .rightUnit = NegativeInfinity,
                                             .identities = foldRepeated}));
const Def<FloatBinary> minimumF(floatBinary({.name = "arith.minimumf",
                                             .traits = Commutative,
                                             .evaluate = extremum<false, true>,
                                             .rightUnit = Infinity,
                                             .identities = foldRepeated}));
const Def<FloatBinary> maxNumF(floatBinary({.name = "arith.maxnumf",
                                            .traits = Commutative,
                                            .evaluate = extremum<true, false>,
                                            .rightUnit = NaN,
                                            .identities = foldRepeated}));
const Def<FloatBinary> minNumF(floatBinary({.name = "arith.minnumf",
                                            .traits = Commutative,
                                            .evaluate = extremum<false, false>,
                                            .rightUnit = NaN,
                                            .identities = foldRepeated}));

} // namespace shale::arith
