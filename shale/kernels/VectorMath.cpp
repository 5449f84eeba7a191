// Math functions as a few vector instructions each.
#include "shale/kernels/VectorMath.h"

#include "shale/dialect/math/Ops.h"

#include <cmath>
#include <numbers>

namespace shale::kernels {
namespace {

using namespace plan;
using arith::FloatPredicate;
using std::numbers::ln2;
using std::numbers::log2e;

/// (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2: a minimax fit for f32, the Taylor series for f64.
constexpr double expSingle[] = {0.49999997, 0.166665465, 0.0416674316, 0.00836626347, 0.0013871066};
constexpr double expDouble[] = {1. / 2,     1. / 6,      1. / 24,      1. / 120,      1. / 720,       1. / 5040,
                                1. / 40320, 1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800};
/// (2 atanh(s) - 2s) / s^3 in s^2. f32 needs the first four.
constexpr double atanhSeries[] = {2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13, 2. / 15, 2. / 17, 2. / 19, 2. / 21};
/// -ln(erfc(t)) / t - 1 for 0 <= t <= 3.95, fitted for the relative error of erf in f32.
constexpr double erfSingle[] = {0.128379166,   0.636619568,    0.102776304,   -0.0191478208,  -0.000169511739,
                                0.00167568738, -0.00063737086, 0.00011886366, -9.38823359e-06};

/// Builds the functions for f32 or f64.
class Math {
public:
  Math(Expr x, bool hasFma)
      : pool(x.pool()), type(x->type), integers(IntegerType::get(pool.context, type.width())), hasFma(hasFma),
        isSingle(type.isF32()), mantissa(isSingle ? 23 : 52), bias(isSingle ? 127 : 1023),
        ln2High(isSingle ? 0x1.62e4p-1 : 0x1.62e42feep-1), ln2Low(isSingle ? ln2 - ln2High : 0x1.a39ef35793c76p-33) {}

  Expr exp(Expr x) const {
    x = clamp(x, -(bias + mantissa + 2) * ln2, (bias + 2) * ln2);
    Expr shifted = fma(x, real(log2e), magic(2 * bias));
    return scale(expNearZero(withoutLn2s(x, sub(shifted, magic(2 * bias)))), shifted);
  }

  Expr exp2(Expr x) const {
    x = clamp(x, -(bias + mantissa + 2), bias + 2);
    Expr shifted = add(x, magic(2 * bias));
    return scale(expNearZero(mul(sub(x, sub(shifted, magic(2 * bias))), real(ln2))), shifted);
  }

  Expr expM1(Expr x) const {
    double large = (mantissa + 3) * ln2;
    Expr small = apply(math::copySign, {expM1Moderate(clamp(x, -large, large)), x});
    return select(compare(FloatPredicate::Ogt, x, real(large)), exp(x), small);
  }

  Expr tanh(Expr x) const {
    Expr size = atMost(apply(math::absF, x), (mantissa + 4) * ln2 / 2), grown = expM1Moderate(add(size, size));
    return apply(math::copySign, {div(grown, add(grown, real(2))), x});
  }

  Expr erf(Expr x) const {
    if (!isSingle)
      return {};
    Expr size = atMost(apply(math::absF, x), 3.95);
    return apply(math::copySign, {expM1Moderate(apply(arith::negF, fma(polynomial(size, erfSingle), size, size))), x});
  }

  Expr log(Expr x) const {
    auto [exponent, rest] = logParts(x);
    return logSpecials(x, fma(exponent, real(ln2High), fma(exponent, real(ln2Low), rest)));
  }

  Expr log2(Expr x) const {
    auto [exponent, rest] = logParts(x);
    return logSpecials(x, fma(rest, real(log2e), exponent));
  }

  Expr log10(Expr x) const { return mul(log(x), real(std::numbers::log10e)); }

  Expr log1p(Expr x) const {
    // What rounding takes from 1 + x goes back in through the derivative.
    Expr sum = add(x, real(1)), logarithm = log(sum);
    Expr corrected = add(logarithm, div(sub(x, sub(sum, real(1))), sum));
    Expr isFinite = compare(FloatPredicate::Olt, apply(math::absF, logarithm), real(INFINITY));
    return select(compare(FloatPredicate::Oeq, sum, real(1)), x, select(isFinite, corrected, logarithm));
  }

  /// A maximum or minimum over integers that sort as the floats do, which takes one instruction where the float op
  /// takes several. They are rotated so that NaNs of both signs win.
  Expr extremum(Expr reduction, Expr init, Expr term, bool isMaximum) const {
    Expr turn = integer((isMaximum ? -1 : 1) * ((int64_t{1} << mantissa) - 1));
    auto flip = [&](Expr bits) {
      Expr sign = apply(arith::shRSI, {bits, integer(type.width() - 1)});
      return apply(arith::xOrI, {bits, apply(arith::andI, {sign, integer(llvm::maxIntN(type.width()))})});
    };
    auto key = [&](Expr x) { return apply(arith::addI, {flip(bitsOf(x)), turn}); };
    Expr update = apply(isMaximum ? arith::maxSI : arith::minSI, {pool.accumulator(0, integers), key(term)});
    return fromBits(
        flip(apply(arith::subI, {reduce(reduction.vars(), key(init), update).with(reduction->tile), turn})));
  }

  Expr rsqrt(Expr x) const { return div(real(1), apply(math::sqrt, x)); }

private:
  Expr real(double value) const { return pool.constant(FloatAttr::get(type, value)); }
  Expr integer(int64_t value) const { return pool.constant(IntegerAttr::get(integers, value)); }
  Expr bitsOf(Expr x) const { return apply(arith::bitcast, x, integers); }
  Expr fromBits(Expr bits) const { return apply(arith::bitcast, bits, type); }
  static Expr add(Expr a, Expr b) { return apply(arith::addF, {a, b}); }
  static Expr sub(Expr a, Expr b) { return apply(arith::subF, {a, b}); }
  static Expr mul(Expr a, Expr b) { return apply(arith::mulF, {a, b}); }
  static Expr div(Expr a, Expr b) { return apply(arith::divF, {a, b}); }
  Expr fma(Expr a, Expr b, Expr c) const { return hasFma ? apply(math::fma, {a, b, c}) : add(mul(a, b), c); }
  static Expr select(Expr condition, Expr a, Expr b) { return apply(arith::select, {condition, a, b}); }
  static Expr compare(FloatPredicate how, Expr a, Expr b) { return plan::compare(arith::cmpF, uint8_t(how), a, b); }
  // These keep a NaN.
  Expr atMost(Expr x, double high) const { return select(compare(FloatPredicate::Olt, real(high), x), real(high), x); }
  Expr clamp(Expr x, double low, double high) const {
    return atMost(select(compare(FloatPredicate::Ogt, real(low), x), real(low), x), high);
  }

  /// Adding it rounds a small number to an integer, and leaves that plus `offset` in the low bits.
  Expr magic(int offset) const { return real(std::ldexp(1.5, mantissa) + offset); }

  Expr polynomial(Expr x, ArrayRef<double> coefficients) const {
    Expr sum = real(coefficients.back());
    for (double coefficient : llvm::reverse(coefficients.drop_back()))
      sum = fma(sum, x, real(coefficient));
    return sum;
  }

  Expr withoutLn2s(Expr x, Expr count) const { return fma(count, real(-ln2Low), fma(count, real(-ln2High), x)); }
  Expr expTail(Expr r) const { return polynomial(r, isSingle ? ArrayRef(expSingle) : ArrayRef(expDouble)); }
  Expr expNearZero(Expr r) const { return fma(fma(expTail(r), r, real(1)), r, real(1)); }

  /// x * 2^n, given n + magic(2 * bias). Two factors let the result overflow or be subnormal.
  Expr scale(Expr x, Expr shifted) const {
    Expr bits = bitsOf(shifted);
    Expr half = apply(arith::andI,
                      {apply(arith::shLI, {bits, integer(mantissa - 1)}), integer(int64_t{2 * bias + 1} << mantissa)});
    Expr rest = apply(arith::subI, {apply(arith::shLI, {bits, integer(mantissa)}), half});
    return mul(mul(x, fromBits(half)), fromBits(rest));
  }

  /// e^x - 1, where e^x is a normal number.
  Expr expM1Moderate(Expr x) const {
    Expr shifted = fma(x, real(log2e), magic(bias)), r = withoutLn2s(x, sub(shifted, magic(bias)));
    Expr power = fromBits(apply(arith::shLI, {bitsOf(shifted), integer(mantissa)}));
    return fma(fma(expTail(r), mul(r, r), r), power, sub(power, real(1)));
  }

  /// n and ln(m), where x = m * 2^n and m is within a factor of sqrt(2) of 1.
  std::pair<Expr, Expr> logParts(Expr x) const {
    Expr isTiny = compare(FloatPredicate::Olt, x, real(std::ldexp(1, 1 - bias)));
    Expr bits = bitsOf(select(isTiny, mul(x, real(std::ldexp(1, mantissa))), x));
    Expr lowest = integer(FloatAttr::get(type, std::numbers::sqrt2 / 2).bits().getSExtValue());
    Expr n = apply(arith::shRSI, {apply(arith::subI, {bits, lowest}), integer(mantissa)});
    Expr f = sub(fromBits(apply(arith::subI, {bits, apply(arith::shLI, {n, integer(mantissa)})})), real(1));
    Expr s = div(f, add(f, real(2))), square = mul(s, s);
    Expr series = polynomial(square, ArrayRef(atanhSeries).take_front(isSingle ? 4 : 10));
    Expr exponent = sub(fromBits(apply(arith::addI, {n, bitsOf(magic(0))})), select(isTiny, magic(mantissa), magic(0)));
    return {exponent, fma(s, fma(series, square, apply(arith::negF, f)), f)};
  }

  Expr logSpecials(Expr x, Expr ordinary) const {
    Expr finite = select(compare(FloatPredicate::Olt, x, real(INFINITY)), ordinary, x);
    return select(compare(FloatPredicate::Oeq, x, real(0)), real(-INFINITY),
                  select(compare(FloatPredicate::Olt, x, real(0)), real(NAN), finite));
  }

  Pool &pool;
  Type type, integers;
  bool hasFma, isSingle;
  int mantissa, bias;
  /// ln(2) in two parts, the first short enough that its multiples are exact.
  double ln2High, ln2Low;
};

/// Null unless the exponent is a constant from 1 to 4.
Expr expandPower(Expr base, Expr exponent) {
  if (!exponent.is(Kind::Constant))
    return {};
  Attr attr = exponent.attr();
  double count =
      attr.is<FloatAttr>() ? attr.cast<FloatAttr>().toDouble() : attr.cast<IntegerAttr>().value().signedRoundToDouble();
  if (!llvm::is_contained({1., 2., 3., 4.}, count))
    return {};
  Expr square = apply(arith::mulF, {base, base});
  return count == 1 ? base : count == 2 ? square : apply(arith::mulF, {square, count == 3 ? base : square});
}

} // namespace

Expr expandMath(Expr root, const Target &target) {
  static const std::pair<const OpDef *, Expr (Math::*)(Expr) const> functions[] = {
      {&math::exp, &Math::exp},     {&math::exp2, &Math::exp2}, {&math::expM1, &Math::expM1},
      {&math::log, &Math::log},     {&math::log2, &Math::log2}, {&math::log10, &Math::log10},
      {&math::log1p, &Math::log1p}, {&math::tanh, &Math::tanh}, {&math::erf, &Math::erf},
      {&math::rsqrt, &Math::rsqrt}};
  return Rewrite([&](Expr expr, Rewrite &self) -> Expr {
    Type type = expr->type;
    if (expr.is(Kind::Reduce) && (type.isF32() || type.isF64()) && combinerOf(expr))
      if (Expr update = expr.updates()[0]; update.applies(arith::maximumF) || update.applies(arith::minimumF))
        return Math(expr, target.hasFma)
            .extremum(expr, self(expr.inits()[0]), self(update[update[0].is(Kind::Accumulator)]),
                      update.applies(arith::maximumF));
    if (!expr.is(Kind::Apply) || !type || !(type.isF32() || type.isF64() || type.isF16() || type.isBF16()))
      return {};
    if (expr.applies(math::powF) || expr.applies(math::fPowI))
      return expandPower(self(expr[0]), expr[1]);
    for (auto [def, function] : functions)
      if (expr.applies(*def)) {
        bool isNarrow = type.width() < 32;
        Expr x = isNarrow ? apply(arith::extF, self(expr[0]), expr.pool().context.f32) : self(expr[0]);
        Expr result = (Math(x, target.hasFma).*function)(x);
        return result && isNarrow ? apply(arith::truncF, result, type) : result;
      }
    return {};
  })(root);
}

} // namespace shale::kernels
