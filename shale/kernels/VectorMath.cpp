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
using std::numbers::pi;

/// (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2: a minimax fit for f32, the Taylor series for f64.
constexpr double expSingle[] = {0.49999997, 0.166665465, 0.0416674316, 0.00836626347, 0.0013871066};
constexpr double expDouble[] = {1. / 2,     1. / 6,      1. / 24,      1. / 120,      1. / 720,       1. / 5040,
                                1. / 40320, 1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800};
/// (2 atanh(s) - 2s) / s^3 in s^2. f32 needs the first four.
constexpr double atanhSeries[] = {2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13, 2. / 15, 2. / 17, 2. / 19, 2. / 21};
/// -ln(erfc(t)) / t - 1 for 0 <= t <= 3.95, fitted for the relative error of erf in f32.
constexpr double erfSingle[] = {0.128379166,   0.636619568,    0.102776304,   -0.0191478208,  -0.000169511739,
                                0.00167568738, -0.00063737086, 0.00011886366, -9.38823359e-06};

/// Pi as a sum of three numbers of each type.
constexpr double piSingle[] = {0x1.921fb6p+1, -0x1.777a5cp-24, -0x1.ee59dap-49};
constexpr double piDouble[] = {pi, 0x1.1a62633145c06p-53, 0x1.c1cd129024e09p-106};

/// Builds the functions for f32 or f64. Each is null if the C library must do.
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
    Expr small = withSignOf(expM1Moderate(clamp(x, -large, large)), x);
    return select(compare(FloatPredicate::Ogt, x, real(large)), exp(x), small);
  }

  Expr tanh(Expr x) const {
    Expr size = atMost(abs(x), (mantissa + 4) * ln2 / 2), grown = expM1Moderate(add(size, size));
    return withSignOf(div(grown, add(grown, real(2))), x);
  }

  Expr erf(Expr x) const {
    if (!isSingle)
      return {};
    Expr size = atMost(abs(x), 3.95);
    return withSignOf(expM1Moderate(apply(arith::negF, fma(polynomial(size, erfSingle), size, size))), x);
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
    Expr isFinite = isBelow(abs(logarithm), real(INFINITY));
    return select(compare(FloatPredicate::Oeq, sum, real(1)), x, select(isFinite, corrected, logarithm));
  }

  Expr sinh(Expr x) const {
    double large = (mantissa + 3) * ln2 / 2;
    Expr size = abs(x), grown = expM1Moderate(atMost(size, large));
    Expr moderate = mul(add(grown, div(grown, add(grown, real(1)))), real(0.5));
    return withSignOf(select(isBelow(size, real(large)), moderate, halfExp(size)), x);
  }

  Expr cosh(Expr x) const {
    Expr half = halfExp(abs(x));
    return add(half, div(real(0.25), half));
  }

  Expr asinh(Expr x) const {
    Expr size = abs(x), square = mul(x, x);
    Expr quick = log1p(add(size, div(square, add(real(1), sqrt(add(square, real(1)))))));
    return unless(isBelow(real(largestSquared()), size), math::asinh, x, withSignOf(quick, x));
  }

  Expr acosh(Expr x) const {
    Expr excess = sub(x, real(1)), quick = log1p(add(excess, sqrt(fma(excess, excess, add(excess, excess)))));
    return unless(either(isBelow(x, real(0)), isBelow(real(largestSquared()), x)), math::acosh, x, quick);
  }

  Expr atanh(Expr x) const {
    Expr size = abs(x);
    return withSignOf(mul(log1p(div(add(size, size), sub(real(1), size))), real(0.5)), x);
  }

  Expr sin(Expr x) const { return hasFma ? unless(isFarAround(x), math::sin, x, quickSin(x)) : Expr(); }
  Expr cos(Expr x) const { return hasFma ? unless(isFarAround(x), math::cos, x, wave(abs(x), 0.5)) : Expr(); }
  Expr tan(Expr x) const {
    return hasFma ? unless(isFarAround(x), math::tan, x, div(quickSin(x), wave(abs(x), 0.5))) : Expr();
  }

  Expr atan(Expr x) const { return withSignOf(angle(abs(x), real(1)), x); }
  Expr asin(Expr x) const { return withSignOf(angle(abs(x), otherSide(x)), x); }
  Expr acos(Expr x) const { return mirroredIf(isBelow(x, real(0)), angle(otherSide(x), abs(x))); }

  Expr atan2(Expr y, Expr x) const {
    Expr quick = withSignOf(mirroredIf(isBelow(x, real(0)), angle(abs(y), abs(x))), y), sum = add(abs(x), abs(y));
    Expr isExtreme =
        either(compare(FloatPredicate::Ult, sum, real(1 / largestSquared())), isBelow(real(largestSquared()), sum));
    return unless(isExtreme, math::atan2, {y, x}, quick);
  }

  /// The exponent of the result needs more digits than the result, so it is found in f64.
  Expr pow(Expr x, Expr y) const {
    if (!isSingle)
      return {};
    auto widen = [&](Expr narrow) { return apply(arith::extF, narrow, pool.context.f64); };
    auto narrow = [&](Expr wide) { return apply(arith::truncF, wide, type); };
    Math wide(widen(x), hasFma);
    Expr exponent = mul(widen(y), wide.log2(widen(abs(x)))), rough = narrow(exponent);
    double most = bias + mantissa + 2;
    Expr shifted = add(clamp(rough, -most, bias + 2), magic(2 * bias));
    Expr fraction = clamp(narrow(sub(exponent, widen(sub(shifted, magic(2 * bias))))), -1, 1);
    Expr size = scale(expNearZero(mul(fraction, real(ln2))), shifted);
    auto hasFraction = [](Expr number) { return isBelow(apply(math::floor, number), number); };
    Expr isNotReal = apply(arith::andI, {isBelow(x, real(0)), hasFraction(y)});
    Expr isOdd = select(hasFraction(y), hasFraction(real(0)), hasFraction(mul(y, real(0.5))));
    return unless(either(compare(FloatPredicate::Uno, rough, rough), isNotReal), math::powF, {x, y},
                  select(isOdd, withSignOf(size, x), size));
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

  Expr rsqrt(Expr x) const { return div(real(1), sqrt(x)); }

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
  static Expr abs(Expr x) { return apply(math::absF, x); }
  static Expr sqrt(Expr x) { return apply(math::sqrt, x); }
  static Expr withSignOf(Expr size, Expr x) { return apply(math::copySign, {size, x}); }
  static Expr isBelow(Expr a, Expr b) { return compare(FloatPredicate::Olt, a, b); }
  static Expr either(Expr a, Expr b) { return apply(arith::orI, {a, b}); }
  /// `quick`, but the C library's `function` in the rare lanes where `isHard`.
  Expr unless(Expr isHard, const OpDef &function, ArrayRef<Expr> arguments, Expr quick) const {
    return pool.intern({Kind::Fallback, type, {isHard, quick, apply(function, arguments)}});
  }
  double largestSquared() const { return std::ldexp(1, bias / 2 - 1); }
  // These keep a NaN.
  Expr atMost(Expr x, double high) const { return select(isBelow(real(high), x), real(high), x); }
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

  /// e^x / 2, which overflows later than e^x does.
  Expr halfExp(Expr x) const {
    x = atMost(x, (bias + 3) * ln2);
    Expr shifted = fma(x, real(log2e), magic(2 * bias - 1));
    return scale(expNearZero(withoutLn2s(x, sub(shifted, magic(2 * bias - 1)))), shifted);
  }

  /// Three parts of pi are not enough to take so many turns off.
  Expr isFarAround(Expr x) const { return isBelow(real(isSingle ? 0x1p17 : 0x1p23), abs(x)); }

  /// sin(x + phase * pi).
  Expr wave(Expr x, double phase) const {
    Expr shifted = phase == 0 ? fma(x, real(1 / pi), magic(0)) : add(fma(x, real(1 / pi), real(phase)), magic(0));
    Expr halfTurns = sub(sub(shifted, magic(0)), real(phase));
    for (double part : isSingle ? piSingle : piDouble)
      x = fma(halfTurns, real(-part), x);
    SmallVector<double> series{-1. / 6};
    for (int power = 5; power <= (isSingle ? 13 : 21); power += 2)
      series.push_back(-series.back() / (power * (power - 1)));
    Expr square = mul(x, x);
    return negatedBy(fma(mul(polynomial(square, series), square), x, x),
                     apply(arith::shLI, {bitsOf(shifted), integer(type.width() - 1)}));
  }

  Expr negatedBy(Expr x, Expr signBit) const { return fromBits(apply(arith::xOrI, {bitsOf(x), signBit})); }
  Expr quickSin(Expr x) const {
    return negatedBy(wave(abs(x), 0), apply(arith::andI, {bitsOf(x), bitsOf(real(-0.0))}));
  }

  /// sqrt(1 - x^2).
  Expr otherSide(Expr x) const { return sqrt(mul(sub(real(1), x), add(real(1), x))); }
  Expr mirroredIf(Expr isLeft, Expr angle) const { return select(isLeft, sub(real(pi), angle), angle); }

  /// atan(y / x) for y, x >= 0, as a series about the nearest multiple of pi / 4.
  Expr angle(Expr y, Expr x) const {
    // A little more than tan(pi / 8), since the middle range has the most rounding error.
    constexpr double edge = 0.5;
    Expr isLow = isBelow(y, mul(x, real(edge))), isHigh = isBelow(x, mul(y, real(edge)));
    auto pick = [&](Expr low, Expr middle, Expr high) { return select(isLow, low, select(isHigh, high, middle)); };
    Expr ratio = div(pick(y, sub(y, x), apply(arith::negF, x)), pick(x, add(y, x), y)), square = mul(ratio, ratio);
    SmallVector<double> series;
    for (int power = 3; power <= (isSingle ? 21 : 49); power += 2)
      series.push_back((series.size() % 2 ? 1. : -1.) / power);
    return add(fma(mul(polynomial(square, series), square), ratio, ratio), pick(real(0), real(pi / 4), real(pi / 2)));
  }

  /// n and ln(m), where x = m * 2^n and m is within a factor of sqrt(2) of 1.
  std::pair<Expr, Expr> logParts(Expr x) const {
    Expr isTiny = isBelow(x, real(std::ldexp(1, 1 - bias)));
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
    Expr finite = select(isBelow(x, real(INFINITY)), ordinary, x);
    return select(compare(FloatPredicate::Oeq, x, real(0)), real(-INFINITY),
                  select(isBelow(x, real(0)), real(NAN), finite));
  }

  Pool &pool;
  Type type, integers;
  bool hasFma, isSingle;
  int mantissa, bias;
  /// ln(2) in two parts, the first short enough that its multiples are exact.
  double ln2High, ln2Low;
};

} // namespace

Expr expandMath(Expr root, const Target &target) {
  static const std::pair<const OpDef *, Expr (Math::*)(Expr) const> functions[] = {
      {&math::exp, &Math::exp},     {&math::exp2, &Math::exp2},   {&math::expM1, &Math::expM1},
      {&math::log, &Math::log},     {&math::log2, &Math::log2},   {&math::log10, &Math::log10},
      {&math::log1p, &Math::log1p}, {&math::tanh, &Math::tanh},   {&math::erf, &Math::erf},
      {&math::rsqrt, &Math::rsqrt}, {&math::sinh, &Math::sinh},   {&math::cosh, &Math::cosh},
      {&math::asinh, &Math::asinh}, {&math::acosh, &Math::acosh}, {&math::atanh, &Math::atanh},
      {&math::sin, &Math::sin},     {&math::cos, &Math::cos},     {&math::tan, &Math::tan},
      {&math::asin, &Math::asin},   {&math::acos, &Math::acos},   {&math::atan, &Math::atan}};
  return Rewrite([&](Expr expr, Rewrite &self) -> Expr {
    Type type = expr->type;
    if (expr.is(Kind::Reduce) && (type.isF32() || type.isF64()) && combinerOf(expr))
      if (Expr update = expr.updates()[0]; update.applies(arith::maximumF) || update.applies(arith::minimumF))
        return Math(expr, target.hasFma)
            .extremum(expr, self(expr.inits()[0]), self(update[update[0].is(Kind::Accumulator)]),
                      update.applies(arith::maximumF));
    if (!expr.is(Kind::Apply) || !type || !(type.isF32() || type.isF64() || type.isF16() || type.isBF16()))
      return {};
    bool isNarrow = type.width() < 32;
    auto argument = [&](unsigned i) {
      return isNarrow ? apply(arith::extF, self(expr[i]), expr.pool().context.f32) : self(expr[i]);
    };
    Expr result;
    for (auto [def, function] : functions)
      if (expr.applies(*def))
        result = (Math(argument(0), target.hasFma).*function)(argument(0));
    if (expr.applies(math::powF) || expr.applies(math::atan2))
      result = (Math(argument(0), target.hasFma).*(expr.applies(math::powF) ? &Math::pow : &Math::atan2))(argument(0),
                                                                                                          argument(1));
    return result && isNarrow ? apply(arith::truncF, result, type) : result;
  })(root);
}

} // namespace shale::kernels
