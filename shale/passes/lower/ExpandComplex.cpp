// Rewrites complex arithmetic as arithmetic on the real and imaginary parts.
#include "shale/dialect/complex/Ops.h"
#include "shale/dialect/math/Ops.h"
#include "shale/passes/lower/Formula.h"
#include "shale/passes/lower/LowerToLLVM.h"

namespace shale {
namespace {

using namespace formula;
constexpr double infinity = std::numeric_limits<double>::infinity();

struct Number {
  Term re, im;
};

Number choose(Term condition, Number yes, Number no) {
  return {formula::choose(condition, yes.re, no.re), formula::choose(condition, yes.im, no.im)};
}
Term isInfinite(Term x) { return x(math::absF) == infinity; }
Term isInfinite(Number z) { return isInfinite(z.re) | isInfinite(z.im); }
Term isFinite(Number z) { return (z.re(math::absF) < infinity) & (z.im(math::absF) < infinity); }
Term isZero(Number z) { return (z.re == 0) & (z.im == 0); }
Term withSignOf(Term x, Term sign) { return x(math::copySign, sign); }

Number operator+(Number a, Number b) { return {a.re + b.re, a.im + b.im}; }
Number operator-(Number a, Number b) { return {a.re - b.re, a.im - b.im}; }
Number operator*(Number a, Number b) { return {a.re * b.re - a.im * b.im, a.im * b.re + a.re * b.im}; }
Number operator*(Number a, Term scale) { return {a.re * scale, a.im * scale}; }
Number conjugate(Number z) { return {z.re, -z.im}; }
Number timesI(Number z) { return {-z.im, z.re}; }
Number overI(Number z) { return {z.im, -z.re}; }
Number one(Number like) { return {like.re.number(1), like.re.number(0)}; }

/// An infinite part becomes 1 and any other 0, with its sign.
Number direction(Number z) {
  auto unit = [](Term x) { return withSignOf(formula::choose(isInfinite(x), x.number(1), x.number(0)), x); };
  return {unit(z.re), unit(z.im)};
}

/// Smith's method, with the C standard's answers where that gives no number.
Number operator/(Number a, Number b) {
  Term isFlat = b.re(math::absF) >= b.im(math::absF);
  Number top = choose(isFlat, a, overI(a)), bottom = choose(isFlat, b, overI(b));
  Term ratio = bottom.im / bottom.re, scale = bottom.re + bottom.im * ratio;
  Number plain = {(top.re + top.im * ratio) / scale, (top.im - top.re * ratio) / scale};
  Number special = choose(isInfinite(b) & isFinite(a), a * conjugate(direction(b)) * a.re.number(0), plain);
  special = choose(isInfinite(a) & isFinite(b), direction(a) * conjugate(b) * a.re.number(infinity), special);
  special = choose(isZero(b), a * withSignOf(a.re.number(infinity), b.re), special);
  return choose(plain.re.isNaN() & plain.im.isNaN(), special, plain);
}

/// The larger part's size, and the other's as a fraction of it, which cannot overflow when squared.
std::pair<Term, Term> scaled(Number z) {
  Term a = z.re(math::absF), b = z.im(math::absF), large = a(arith::maximumF, b);
  Term endless = a.number(infinity), zero = a.number(0), isEndless = (a == endless) | (b == endless);
  return {formula::choose(isEndless, endless, large),
          formula::choose(isEndless | (large == zero), zero, a(arith::minimumF, b) / large)};
}

Term magnitude(Number z) {
  auto [large, ratio] = scaled(z);
  return large * (ratio * ratio + 1)(math::sqrt);
}

Term angle(Number z) { return z.im(math::atan2, z.re); }

Number logarithm(Number z) {
  auto [large, ratio] = scaled(z);
  return {large(math::log) + (ratio * ratio)(math::log1p) * 0.5, angle(z)};
}

Number logarithmOfOnePlus(Number z) {
  Number far = logarithm({z.re + 1, z.im});
  Term near = (z.re * (z.re + 2) + z.im * z.im)(math::log1p) * 0.5;
  return {formula::choose((z.re(math::absF) < 0.5) & (z.im(math::absF) < 0.5), near, far.re), far.im};
}

Number exponential(Number z) {
  // In two halves where the whole overflows, since a product with a sine may not.
  Term whole = z.re(math::exp), half = (z.re * 0.5)(math::exp);
  Number turn = {z.im(math::cos), z.im(math::sin)},
         result = choose(isInfinite(whole), turn * half * half, turn * whole);
  Term hasNoAngle = turn.re.isNaN();
  result = choose(hasNoAngle & (z.re == -infinity), {whole, withSignOf(whole, z.im)}, result);
  result.re = formula::choose(hasNoAngle & (z.re == infinity), whole, result.re);
  return choose(z.im == 0, {whole, z.im}, result);
}

Number exponentialMinusOne(Number z) {
  Term sine = (z.im * 0.5)(math::sin);
  return {z.re(math::expM1) * z.im(math::cos) - sine * sine * 2, exponential(z).im};
}

Number squareRoot(Number z) {
  Term scale = formula::choose(scaled(z).first > 1, z.re.number(0.25), z.re.number(1));
  Number small = z * scale;
  Term large = ((magnitude(small) + small.re(math::absF)) * 0.5)(math::sqrt) / scale(math::sqrt);
  Term other = formula::choose(large == 0, large, z.im(math::absF) / (large * 2));
  Number root = choose(z.re >= 0, {large, other}, {other, large});
  root = choose(isInfinite(z.im), {z.re.number(infinity), z.im}, root);
  return {root.re, withSignOf(root.im, z.im)};
}

Number reciprocalSquareRoot(Number z) {
  Number root = conjugate(squareRoot(z)), zero = {z.re.number(0), withSignOf(z.re.number(0), root.im)};
  Term size = magnitude(root);
  Number result = choose(isInfinite(z), zero, {root.re / size / size, root.im / size / size});
  return {formula::choose(isZero(z), z.re.number(infinity), result.re), result.im};
}

/// A factor of exactly 0 stays 0 beside an overflow.
Term timesOrZero(Term x, Term growth) {
  return formula::choose(x == 0, x * withSignOf(x.number(1), growth), x * growth);
}

Number sine(Number z) { return {timesOrZero(z.re(math::sin), z.im(math::cosh)), z.re(math::cos) * z.im(math::sinh)}; }

Number cosine(Number z) {
  return {z.re(math::cos) * z.im(math::cosh), -timesOrZero(z.re(math::sin), z.im(math::sinh))};
}

Number hyperbolicTangent(Number z) {
  Term sinh = z.re(math::sinh), cos = z.im(math::cos), bottom = sinh * sinh + cos * cos;
  Term re = formula::choose(isInfinite(bottom), withSignOf(z.re.number(1), z.re), sinh * z.re(math::cosh) / bottom);
  Term im = z.im(math::sin) * cos / bottom;
  Number result = choose(isInfinite(z.re) & cos.isNaN(),
                         {withSignOf(z.re.number(1), z.re), withSignOf(z.re.number(0), z.im)}, {re, im});
  return {formula::choose(z.re == 0, z.re, result.re), formula::choose(z.im == 0, z.im, result.im)};
}

Number power(Number base, Number exponent) {
  Term ofZero =
      formula::choose(exponent.re > 0, base.re.number(0), base.re.number(std::numeric_limits<double>::quiet_NaN()));
  Number result = choose(isZero(base), {ofZero, ofZero}, exponential(logarithm(base) * exponent));
  return choose(isZero(exponent), one(base), result);
}

Number atan2(Number y, Number x) { return overI(logarithm((x + timesI(y)) / squareRoot(x * x + y * y))); }

Number sign(Number z) {
  Term size = magnitude(z);
  return choose(isZero(z), z, {z.re / size, z.im / size});
}

/// With `widens`, narrower parts are computed in f64, where no step loses what the result could hold.
Number partsOf(Builder &b, Value value, bool widens) {
  auto part = [&](const Def<complex::ToReal> &def) {
    Term term{&b, b.createOrFold(def, {value})};
    return widens && term.type().width() < 64 ? term.to(b.context().f64) : term;
  };
  return {part(complex::re), part(complex::im)};
}

bool finish(Op op, Rewriter &rewriter, Term result) {
  return rewriter.replace(op, result.to(op.result().type()).value);
}

bool finish(Op op, Rewriter &rewriter, Number result) {
  Type type = op.result().type(), part = type.child<Type>(0);
  return rewriter.replace(op, complex::create, {result.re.to(part).value, result.im.to(part).value, type});
}

template <typename Result>
void add(PatternSet &patterns, const OpDef &def, Result (*formula)(Number), bool widens = true) {
  patterns.addErased(def,
                     [=](Op op, Rewriter &r) { return finish(op, r, formula(partsOf(r, op.operand(0), widens))); });
}

template <typename Result>
void add(PatternSet &patterns, const OpDef &def, Result (*formula)(Number, Number), bool widens = true) {
  patterns.addErased(def, [=](Op op, Rewriter &r) {
    Number lhs = partsOf(r, op.operand(0), widens);
    return finish(op, r, formula(lhs, partsOf(r, op.operand(1), widens)));
  });
}

/// The real part is the low half.
bool expandBitcast(arith::Cast op, Rewriter &r) {
  Type from = op.input().type(), to = op.result().type();
  Type whole = IntegerType::get(r.context(), from.width()), half = IntegerType::get(r.context(), from.width() / 2);
  if (from.isComplex() == to.isComplex())
    return from == to && r.replace(op, op.input());
  if (from.isComplex()) {
    Number z = partsOf(r, op.input(), false);
    Term bits = z.re.viewedAs(half).zeroExtended(whole) | z.im.viewedAs(half).zeroExtended(whole) << half.width();
    return r.replace(op, bits.viewedAs(to).value);
  }
  Term bits = Term{&r, op.input()}.viewedAs(whole);
  Type part = to.child<Type>(0);
  return finish(op, r, Number{bits.to(half).viewedAs(part), (bits >> half.width()).to(half).viewedAs(part)});
}

const PassDef pass({
    .name = "convert-complex-to-standard",
    .summary = "Rewrite complex arithmetic as arith and math ops on the parts",
    .options = {{"complex-range", "Accepted; division always scales its operands", ""}},
    .run =
        [](Op root, const PassOptions &) {
          PatternSet patterns;
          addComplexExpansions(patterns);
          applyOnce(root, patterns);
        },
});

} // namespace

void addComplexExpansions(PatternSet &patterns) {
  add(patterns, complex::add, +[](Number a, Number b) { return a + b; }, false);
  add(patterns, complex::sub, +[](Number a, Number b) { return a - b; }, false);
  add(patterns, complex::mul, +[](Number a, Number b) { return a * b; }, false);
  add(patterns, complex::neg, +[](Number z) { return Number{-z.re, -z.im}; }, false);
  add(patterns, complex::conj, conjugate, false);
  add(patterns, complex::eq, +[](Number a, Number b) { return (a.re == b.re) & (a.im == b.im); }, false);
  add(patterns, complex::neq, +[](Number a, Number b) { return (a.re != b.re) | (a.im != b.im); }, false);
  add(patterns, complex::div, +[](Number a, Number b) { return a / b; });
  add(patterns, complex::abs, magnitude);
  add(patterns, complex::angle, angle);
  add(patterns, complex::sign, sign);
  add(patterns, complex::sqrt, squareRoot);
  add(patterns, complex::rsqrt, reciprocalSquareRoot);
  add(patterns, complex::exp, exponential);
  add(patterns, complex::expm1, exponentialMinusOne);
  add(patterns, complex::log, logarithm);
  add(patterns, complex::log1p, logarithmOfOnePlus);
  add(patterns, complex::sin, sine);
  add(patterns, complex::cos, cosine);
  add(patterns, complex::tanh, hyperbolicTangent);
  add(patterns, complex::tan, +[](Number z) { return overI(hyperbolicTangent(timesI(z))); });
  add(patterns, complex::pow, power);
  add(patterns, complex::atan2, atan2);
  patterns.add(complex::powI, [](complex::PowI op, Rewriter &r) {
    Number base = partsOf(r, op.lhs(), true);
    return finish(op, r, power(base, {Term{&r, op.rhs()}.to(base.re.type()), base.re.number(0)}));
  });
  patterns.add(complex::bitcast, expandBitcast);
}

} // namespace shale
