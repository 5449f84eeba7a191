// The definitions of the math ops.
#include "shale/dialect/math/Ops.h"

#include "shale/dialect/arith/Family.h"

#include <cmath>

namespace shale::math {
namespace {

using arith::floatBinary, arith::floatUnary, arith::Mappable, arith::never, arith::scalarOp;

// Which constants fold is MLIR's choice: those that the C library takes, and not outside the function's domain.

bool inNativeFormat(Op op) {
  Type element = op.operand(0).type().element();
  return element.isF32() || element.isF64();
}

template <int least> bool fromLeast(Op op) {
  constexpr Evaluator check = Evaluator::of([](Float x, Lane &lane) {
    lane.poisonIf((least == 0 ? x : x - Float(x.getSemantics(), std::to_string(least))).isNegative());
    return x;
  });
  Type type = op.operand(0).type();
  return inNativeFormat(op) && !evaluateConstants(check, op.operand(0).constant(), type, type).empty();
}

bool isUniform(Op op) { return bool(scalarOrSplat(op.operand(0).constant())); }

/// Builds of the C library differ in the sign of the NaN that they give outside it.
template <typename F> F inUnitRange(F x) { return std::fabs(x) > 1 ? std::numeric_limits<F>::quiet_NaN() : x; }

template <llvm::RoundingMode mode>
constexpr Evaluator rounded = Evaluator::of([](Float x) {
  x.roundToIntegral(mode);
  return x;
});

constexpr Evaluator integerPower = Evaluator::of([](Int base, Int exponent, Lane &lane) {
  Int result(base.getBitWidth(), 1, /*isSigned=*/false, /*implicitTrunc=*/true);
  if (!exponent.isZero() && exponent.isNegative() && !base.isOne() && !base.isAllOnes()) {
    lane.undefinedIf(base.isZero(), "raises zero to a negative power");
    return Int::getZero(base.getBitWidth());
  }
  for (; !exponent.isZero(); exponent.lshrInPlace(1), base *= base)
    if (exponent[0])
      result *= base;
  return result;
});

/// A power takes a multiplication for each bit.
bool whenPowerIsCheap(Op op) {
  constexpr unsigned mostBits = 4096;
  return op.result().type().element().width() <= mostBits;
}

constexpr Evaluator floatToIntegerPower = Evaluator::library([](auto base, Int exponent) {
  auto magnitude = decltype(base)(std::pow(std::fabs(base), static_cast<long double>(exponent.signedRoundToDouble())));
  return std::signbit(base) && !exponent.isZero() && exponent[0] ? -magnitude : magnitude;
});

constexpr Evaluator fusedMultiplyAdd = Evaluator::exact([](auto a, auto b, auto c) {
  if constexpr (std::is_same_v<decltype(a), Float>)
    a.fusedMultiplyAdd(b, c, Float::rmNearestTiesToEven);
  else
    a = std::fma(a, b, c);
  return a;
});

OpSpec function(StringRef name, Evaluator evaluate, bool (*foldsConstants)(Op) = inNativeFormat) {
  return floatUnary({.name = name, .evaluate = evaluate, .foldsConstants = foldsConstants});
}

OpSpec intUnary(StringRef name, Evaluator evaluate) {
  return scalarOp({.name = name, .evaluate = evaluate},
                  {.traits = Mappable, .syntax = "$input attr-dict `:` type($result)"});
}

OpSpec test(StringRef name, Evaluator evaluate) {
  return scalarOp({.name = name, .evaluate = evaluate, .foldsConstants = isUniform, .foldsPoison = false},
                  {.traits = Mappable, .syntax = "$input attr-dict `:` type($input)"});
}

OpSpec unfolded(StringRef name, Evaluator evaluate, OpSpec spec) {
  spec.traits = Mappable;
  return scalarOp({.name = name, .evaluate = evaluate, .foldsConstants = never}, std::move(spec));
}

} // namespace

const Def<IntUnary> absI(intUnary("math.absi", Evaluator::of([](Int x) { return x.isZero() ? x : x.abs(); })));
const Def<IntUnary> ctlz(intUnary("math.ctlz",
                                  Evaluator::of([](Int x) { return Int(x.getBitWidth(), x.countl_zero()); })));
const Def<IntUnary> cttz(intUnary("math.cttz",
                                  Evaluator::of([](Int x) { return Int(x.getBitWidth(), x.countr_zero()); })));
const Def<IntUnary> ctPop(intUnary("math.ctpop",
                                   Evaluator::of([](Int x) { return Int(x.getBitWidth(), x.popcount()); })));
const Def<IntBinary> iPowI([] {
  OpSpec spec = arith::intBinary({.name = "math.ipowi", .evaluate = integerPower, .foldsConstants = whenPowerIsCheap});
  spec.speculatable = [](IntBinary op) {
    std::optional<APInt> base = arith::matchInteger(op.lhs()), exponent = arith::matchInteger(op.rhs());
    return (base && !base->isZero()) || (exponent && (exponent->isZero() || !exponent->isNegative()));
  };
  return spec;
}());

const Def<FloatUnary> absF(function("math.absf", Evaluator::of([](Float x) { return llvm::abs(x); }), nullptr));
const Def<FloatUnary> ceil(function("math.ceil", rounded<Float::rmTowardPositive>, nullptr));
const Def<FloatUnary> floor(function("math.floor", rounded<Float::rmTowardNegative>, nullptr));
const Def<FloatUnary> trunc(function("math.trunc", rounded<Float::rmTowardZero>));
const Def<FloatUnary> round(function("math.round", rounded<Float::rmNearestTiesToAway>));
const Def<FloatUnary> roundEven(function("math.roundeven", rounded<Float::rmNearestTiesToEven>, nullptr));

const Def<FloatUnary> sqrt(function("math.sqrt", Evaluator::library([](auto x) { return std::sqrt(x); }),
                                    fromLeast<0>));
const Def<FloatUnary> rsqrt(function("math.rsqrt", Evaluator::library([](auto x) { return 1 / std::sqrt(x); }), never));
const Def<FloatUnary> cbrt(function("math.cbrt", Evaluator::library([](auto x) { return std::cbrt(x); }), never));
const Def<FloatUnary> exp(function("math.exp", Evaluator::library([](auto x) { return std::exp(x); })));
const Def<FloatUnary> exp2(function("math.exp2", Evaluator::library([](auto x) { return std::exp2(x); })));
const Def<FloatUnary> expM1(function("math.expm1", Evaluator::library([](auto x) { return std::expm1(x); })));
const Def<FloatUnary> log(function("math.log", Evaluator::library([](auto x) { return std::log(x); }), fromLeast<0>));
const Def<FloatUnary> log2(function("math.log2", Evaluator::library([](auto x) { return std::log2(x); }),
                                    fromLeast<0>));
const Def<FloatUnary> log10(function("math.log10", Evaluator::library([](auto x) { return std::log10(x); }),
                                     fromLeast<0>));
const Def<FloatUnary> log1p(function("math.log1p", Evaluator::library([](auto x) { return std::log1p(x); }),
                                     fromLeast<-1>));
const Def<FloatUnary> sin(function("math.sin", Evaluator::library([](auto x) { return std::sin(x); })));
const Def<FloatUnary> cos(function("math.cos", Evaluator::library([](auto x) { return std::cos(x); })));
const Def<FloatUnary> tan(function("math.tan", Evaluator::library([](auto x) { return std::tan(x); })));
const Def<FloatUnary> asin(function("math.asin", Evaluator::library([](auto x) { return std::asin(inUnitRange(x)); })));
const Def<FloatUnary> acos(function("math.acos", Evaluator::library([](auto x) { return std::acos(inUnitRange(x)); })));
const Def<FloatUnary> atan(function("math.atan", Evaluator::library([](auto x) { return std::atan(x); })));
const Def<FloatUnary> sinh(function("math.sinh", Evaluator::library([](auto x) { return std::sinh(x); })));
const Def<FloatUnary> cosh(function("math.cosh", Evaluator::library([](auto x) { return std::cosh(x); })));
const Def<FloatUnary> tanh(function("math.tanh", Evaluator::library([](auto x) { return std::tanh(x); })));
const Def<FloatUnary> asinh(function("math.asinh", Evaluator::library([](auto x) { return std::asinh(x); })));
const Def<FloatUnary> acosh(function("math.acosh", Evaluator::library([](auto x) { return std::acosh(x); })));
const Def<FloatUnary> atanh(function("math.atanh", Evaluator::library([](auto x) { return std::atanh(x); })));
const Def<FloatUnary> erf(function("math.erf", Evaluator::library([](auto x) { return std::erf(x); })));
const Def<FloatUnary> erfc(function("math.erfc", Evaluator::library([](auto x) { return std::erfc(x); })));

const Def<FloatBinary>
    atan2(floatBinary({.name = "math.atan2",
                       .evaluate = Evaluator::library([](auto a, auto b) { return std::atan2(a, b); }),
                       .foldsConstants = inNativeFormat}));
const Def<FloatBinary> powF(floatBinary({.name = "math.powf",
                                         .evaluate = Evaluator::library([](auto a, auto b) { return std::pow(a, b); }),
                                         .foldsConstants = inNativeFormat}));
const Def<FloatBinary> copySign(floatBinary({.name = "math.copysign", .evaluate = Evaluator::of([](Float a, Float b) {
                                                                        return Float::copySign(a, b);
                                                                      })}));

const Def<FloatTest> isFinite(test("math.isfinite", Evaluator::of([](Float x) { return x.isFinite(); })));
const Def<FloatTest> isInf(test("math.isinf", Evaluator::of([](Float x) { return x.isInfinity(); })));
const Def<FloatTest> isNaN(test("math.isnan", Evaluator::of([](Float x) { return x.isNaN(); })));
const Def<FloatTest> isNormal(test("math.isnormal", Evaluator::of([](Float x) { return x.isNormal(); })));

const Def<FloatTernary>
    fma(unfolded("math.fma", fusedMultiplyAdd,
                 {.syntax = "$a `,` $b `,` $c (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"}));
const Def<FloatTernary> clampF(unfolded(
    "math.clampf",
    Evaluator::of([](Float x, Float least, Float most) { return llvm::maximum(llvm::minimum(x, most), least); }),
    {.syntax = "$a `to` ` ` `[` $b `,` $c `]` (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"}));
const Def<FPowI>
    fPowI(unfolded("math.fpowi", floatToIntegerPower,
                   {.syntax = "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs) `,` type($rhs)",
                    .verify = [](FPowI op) {
                      op.require(op.lhs().type().isShaped() == op.rhs().type().isShaped(),
                                 "needs operands of one shape, but has ", op.lhs().type(), " and ", op.rhs().type());
                    }}));
const Def<SinCos> sinCos(unfolded("math.sincos",
                                  Evaluator::library([](auto x) { return std::pair(std::sin(x), std::cos(x)); }),
                                  {.syntax = "$input (`fastmath` `` $fastmath^)? attr-dict `:` type($input)",
                                   .nameValues =
                                       [](SinCos op, NameValue name) {
                                         name(op.sin(), "sin");
                                         name(op.cos(), "cos");
                                       },
                                   .foldAll = [](Op, SmallVectorImpl<Folded> &) { return false; }}));

} // namespace shale::math
