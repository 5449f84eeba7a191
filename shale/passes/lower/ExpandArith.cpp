// Rewrites the arith and math ops that processors lack in terms of those that they have.
#include "shale/dialect/index/Ops.h"
#include "shale/dialect/llvm/Ops.h"
#include "shale/dialect/math/Ops.h"
#include "shale/passes/lower/Conversion.h"
#include "shale/passes/lower/Formula.h"
#include "shale/passes/lower/LowerToLLVM.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include <cmath>

namespace shale {
namespace {

using namespace formula;
using arith::FloatPredicate;
using arith::IntPredicate;
using arith::Rounding;
constexpr double infinity = std::numeric_limits<double>::infinity();

/// Formulas need constants, which a tensor with a dynamic shape cannot have.
void addBinary(PatternSet &patterns, const OpDef &def, Term (*formula)(Op, Term, Term)) {
  patterns.addErased(def, [=](Op op, Rewriter &r) {
    return op.result().type().hasStaticShape() &&
           r.replace(op, formula(op, {&r, op.operand(0)}, {&r, op.operand(1)}).value);
  });
}

Term roundedQuotient(Op op, Term a, Term b) {
  bool up = op.is(arith::ceilDivSI, indexes::ceilDivS);
  Term quotient = a / b, inexact = a != quotient * b, zero = a.number(0);
  Term aIsNegative = a < zero, bIsNegative = b < zero;
  Term steps = inexact & (up ? aIsNegative == bIsNegative : aIsNegative != bIsNegative);
  return choose(steps, quotient + (up ? 1 : -1), quotient);
}

Term unsignedQuotientRoundedUp(Op, Term a, Term b) {
  Term zero = a.number(0), isZero = a == zero, one = a.number(1);
  return choose(isZero, zero, (a - one)(arith::divUI, b) + one);
}

/// The sign comes from the integer, which a float may not hold exactly.
Term floatPower(Op, Term base, Term exponent) {
  Term wide = base.type().element().width() < 64 ? base.to(base.type().context().f64) : base;
  Term size = wide(math::absF)(math::powF, exponent.to(wide.type()));
  return choose((exponent & 1) != 0, size(math::copySign, wide), size).to(base.type());
}

Term integerExtremum(Op op, Term a, Term b) {
  IntPredicate predicate = op.is(arith::maxSI)   ? IntPredicate::Sgt
                           : op.is(arith::maxUI) ? IntPredicate::Ugt
                           : op.is(arith::minSI) ? IntPredicate::Slt
                                                 : IntPredicate::Ult;
  return choose(a.compare(predicate, {}, b), a, b);
}

Term floatExtremum(Op op, Term a, Term b) {
  bool isMax = op.is(arith::maximumF, arith::maxNumF);
  Term result = choose(a.compare({}, isMax ? FloatPredicate::Ugt : FloatPredicate::Ult, b), a, b);
  if (op.is(arith::maxNumF, arith::minNumF))
    return choose(a.isNaN(), b, result);
  // Of two zeros, the negative one is less.
  Term bits = a.viewedAs(IntegerType::get(op.context(), a.type().element().width()));
  result = choose((a == b) & (isMax ? bits >= 0 : bits < 0), a, result);
  return choose(b.isNaN(), b, result);
}

/// How a float format lays out its bits.
struct Format {
  explicit Format(Type type)
      : semantics(type.element().cast<FloatType>().semantics()), width(type.element().width()),
        fractionBits(int(APFloat::semanticsPrecision(semantics)) - 1),
        leastExponent(APFloat::semanticsMinExponent(semantics)), hasZero(APFloat::semanticsHasZero(semantics)),
        signBit(APFloat::semanticsHasSignedRepr(semantics) ? int64_t{1} << (width - 1) : 0),
        largest(bitsOf(APFloat::getLargest(semantics))),
        nan(APFloat::semanticsHasNaN(semantics) ? bitsOf(APFloat::getQNaN(semantics)) : largest),
        overflow(APFloat::semanticsHasInf(semantics) ? largest + 1 : nan) {}
  static int64_t bitsOf(const APFloat &value) { return value.bitcastToAPInt().getZExtValue(); }

  const llvm::fltSemantics &semantics;
  unsigned width;
  int fractionBits, leastExponent;
  bool hasZero;
  int64_t signBit, largest, nan, overflow;
};

constexpr int doubleFractionBits = 52, doubleBias = 1023;

Term powerOfTwo(Term exponent) {
  return ((exponent + doubleBias) << doubleFractionBits).viewedAs(exponent.type().context().f64);
}

/// The f64 that equals a value of a narrow format.
Term decode(Term value) {
  Context &context = value.type().context();
  Format format(value.type());
  Term bits = value.viewedAs(IntegerType::get(context, format.width)).zeroExtended(context.i64);
  Term size = bits & ~format.signBit, field = size >> format.fractionBits;
  // Subnormal numbers share the least exponent, and lack the leading 1.
  Term steps = format.hasZero ? (field - 1)(arith::maxSI, 0) : field;
  Term significand = format.hasZero ? size - (steps << format.fractionBits) : size.number(1);
  Term result = significand.to(context.f64) * powerOfTwo(steps + (format.leastExponent - format.fractionBits));
  Term special = size > format.largest;
  result = choose(format.nan == format.signBit ? bits == format.nan : special, result.number(NAN), result);
  if (APFloat::semanticsHasInf(format.semantics))
    result = choose(size == format.overflow, result.number(infinity), result);
  return choose((bits & format.signBit) != 0, -result, result);
}

/// Rounds an f64 to a narrower format.
Term encode(Term value, Type type, Rounding rounding) {
  Context &context = type.context();
  Format format(type);
  Term source = value.viewedAs(context.i64), isNegative = source < 0, size = value(math::absF);
  Term exponent = ((size.viewedAs(context.i64) >> doubleFractionBits) - doubleBias)(arith::maxSI, format.leastExponent)(
      arith::minSI, APFloat::semanticsMaxExponent(format.semantics) + 1);
  Term units = (size / powerOfTwo(exponent - format.fractionBits))(arith::minNumF, 0x1p40);

  bool isNearest = rounding == Rounding::NearestEven || rounding == Rounding::NearestAway;
  Term growsAway = isNearest || rounding == Rounding::TowardZero ? isNegative.number(isNearest)
                                                                 : isNegative == (rounding == Rounding::Downward);
  units = isNearest ? units(rounding == Rounding::NearestEven ? math::roundEven : math::round)
                    : choose(growsAway, units(math::ceil), units(math::floor));
  Term bits = ((exponent - format.leastExponent) << format.fractionBits) + units.to(context.i64);
  bits = format.hasZero ? bits : (bits - 1)(arith::maxSI, 0);
  Term tooLarge = choose(growsAway | (size == infinity), bits.number(format.overflow), bits.number(format.largest));
  bits = choose(value.isNaN(), bits.number(format.nan), choose(bits > format.largest, tooLarge, bits));
  // Where NaN takes the place of -0, zero has no sign.
  bits = choose(format.nan == format.signBit ? isNegative & (bits != 0) : isNegative, bits | format.signBit, bits);
  return bits.to(IntegerType::get(context, format.width)).viewedAs(type);
}

/// A bf16 is the high half of an f32, so this is much shorter.
Term roundToBF16(Term value) {
  Context &context = value.type().context();
  Term bits = value.viewedAs(context.i32), high = bits >> 16;
  return choose(value.isNaN(), high | 0x40, (bits + (high & 1) + 0x7FFF) >> 16).to(context.i16).viewedAs(context.bf16);
}

/// `rounded` is within one step of a number that is `error` greater. This gives whichever of that number's neighbours
/// has an odd significand, which then rounds to any format two bits narrower as the number itself would.
Term roundToOdd(Term rounded, Term error) {
  Term bits = rounded.viewedAs(IntegerType::get(rounded.type().context(), rounded.type().element().width()));
  Term isAbove = error > 0, isBelow = error < 0;
  Term towardZero = choose(choose(bits < 0, isAbove, isBelow), bits - 1, bits);
  return choose(isAbove | isBelow, towardZero | 1, bits).viewedAs(rounded.type());
}

/// An f64 as an f32 on its way to a narrower format.
Term narrowToOdd(Term value) {
  Term rounded = value.to(value.type().context().f32);
  return roundToOdd(rounded, value - rounded.to(value.type()));
}

/// LLVM would call a library for each lane. The product is exact in the wider format, and so is the sum's error.
bool expandNarrowFma(Op op, Rewriter &r) {
  Type type = op.result().type(), wide = type.element().isF16() ? r.context().f32 : r.context().f64;
  if (type.element().width() >= 32 || !type.hasStaticShape())
    return false;
  auto operand = [&](unsigned index) { return Term{&r, op.operand(index)}.to(wide); };
  Term factor = operand(0), product = factor * operand(1), addend = operand(2), sum = product + addend;
  Term addendPart = sum - product, productError = product - (sum - addendPart);
  return r.replace(op, roundToOdd(sum, productError + (addend - addendPart)).to(type).value);
}

bool isForeign(Type type) { return type.element().isFloat() && !llvmir::isNativeFloat(type.element()); }

bool expandFormatChange(Op op, Rewriter &r) {
  Term input{&r, op.operand(0)};
  Type from = input.type().element(), to = op.result().type().element();
  auto narrowing = op.as(arith::truncF);
  Rounding rounding = narrowing && op.attribute(narrowing.roundingField) ? narrowing.rounding() : Rounding::NearestEven;
  if (!input.type().hasStaticShape())
    return false;
  if (isForeign(from))
    input = decode(input);
  else if (from.isBF16()) // Otherwise LLVM finds its way back to arithmetic in bf16.
    input = (input.viewedAs(r.context().i16).zeroExtended(r.context().i32) << 16).viewedAs(r.context().f32);
  if (from.isF64() && (to.isF16() || to.isBF16()) && rounding == Rounding::NearestEven)
    return r.replace(op, narrowToOdd(input).to(to).value);
  if (to.isBF16() && from.isF32() && rounding == Rounding::NearestEven)
    return r.replace(op, roundToBF16(input).value);
  if (isEmulated(to) || (rounding != Rounding::NearestEven && to.width() <= 32))
    return r.replace(op, encode(input.to(r.context().f64), to, rounding).value);
  return isEmulated(from) && r.replace(op, input.to(to).value);
}

/// LLVM overlooks overflow past 128 bits, and an emulated format would be rounded twice. So this keeps the leading bits
/// of the integer, made odd if any others are lost, and scales those.
bool expandWideIntegerToFloat(Op op, Rewriter &r) {
  constexpr unsigned widestNative = 128, doublePrecision = doubleFractionBits + 1;
  Context &context = r.context();
  Term input{&r, op.operand(0)};
  Type to = op.result().type().element();
  unsigned width = input.type().element().width(), kept = to.isF64() ? 64 : doublePrecision;
  if (width <= (isEmulated(to) ? doublePrecision : widestNative) || to.width() > 64 || !input.type().hasStaticShape())
    return false;
  Term size = op.is(arith::siToFP) ? input(math::absI) : input;
  Term shift = (size.number(width - kept) - size(math::ctlz))(arith::maxSI, 0), leading = size >> shift;
  leading = choose((leading << shift) == size, leading, leading | 1).zeroExtended(context.i64);
  Term result = leading.zeroExtended(context.f64) * powerOfTwo(shift.to(context.i64)(arith::minSI, doubleBias));
  return r.replace(op, (op.is(arith::siToFP) ? choose(input < 0, -result, result) : result).to(to).value);
}

/// Computes in a wider format, which rounds to the same result.
bool promote(Op op, Rewriter &r) {
  Types types = op.operands().types();
  types.append(op.results().types());
  if (llvm::none_of(types, isEmulated) || !types.back().hasStaticShape())
    return false;
  auto widened = [&](Type type) {
    bool fitsF32 = type.element().isBF16() && !op.is(arith::siToFP, arith::uiToFP);
    return isEmulated(type) ? type.withElement(fitsF32 ? r.context().f32 : r.context().f64) : type;
  };
  auto operands = llvm::map_to_vector(op.operands(), [&](Value v) { return arith::convert(r, v, widened(v.type())); });
  Op wide = r.rebuild(op, operands, llvm::map_to_vector(op.results().types(), widened));
  ValueList results;
  for (auto [result, original] : llvm::zip(wide.results(), op.results()))
    results.push_back(arith::convert(r, result, original.type()));
  return r.replace(op, results);
}

/// The scale is first rounded to a power of two.
Term scale(Op op, Term input, Term factor) {
  Type f64 = op.context().f64, type = op.result().type();
  Term power =
      decode(encode(factor.to(f64), FloatType::get(op.context(), APFloat::S_Float8E8M0FNU), Rounding::TowardZero));
  if (op.is(arith::scalingExtF))
    return (input.to(f64) * power).to(type);
  arith::ScalingTruncF narrowing(op);
  Term exact = input.to(f64) / power;
  return op.attribute(narrowing.roundingField) && type.element().width() <= 32
             ? encode(exact, type, narrowing.rounding())
             : exact.to(type);
}

void addArithExpansions(PatternSet &patterns) {
  addBinary(patterns, arith::ceilDivSI, roundedQuotient);
  addBinary(patterns, arith::floorDivSI, roundedQuotient);
  addBinary(patterns, arith::ceilDivUI, unsignedQuotientRoundedUp);
  addBinary(patterns, arith::scalingExtF, scale);
  addBinary(patterns, arith::scalingTruncF, scale);
}

void expandArith(Op root, const PassOptions &options) {
  PatternSet patterns;
  addArithExpansions(patterns);
  for (const OpDef *def : {&arith::maxSI, &arith::maxUI, &arith::minSI, &arith::minUI})
    addBinary(patterns, *def, integerExtremum);
  for (const OpDef *def : {&arith::maximumF, &arith::minimumF, &arith::maxNumF, &arith::minNumF})
    addBinary(patterns, *def, floatExtremum);
  auto isIncluded = [&](Value value) {
    Type type = value.type().element();
    return (type.isBF16() && options.flag("include-bf16")) ||
           (type.isFloat(APFloat::S_Float8E8M0FNU) && options.flag("include-f8e8m0")) ||
           (type.isFloat(APFloat::S_Float4E2M1FN) && options.flag("include-f4e2m1"));
  };
  patterns.add(arith::truncF, [&](Op op, Rewriter &r) { return isIncluded(op) && expandFormatChange(op, r); });
  patterns.add(arith::extF, [&](Op op, Rewriter &r) { return isIncluded(op.operand(0)) && expandFormatChange(op, r); });
  // As in MLIR, the ops of other dialects are folded on the way.
  convertInOrder(root, {"arith", "vector"}, [](Op) { return false; }, {});
  applyOnce(root, patterns);
}

const PassDef pass({
    .name = "arith-expand",
    .summary = "Rewrite rounding divisions, minima, maxima and scalings as simpler arith ops",
    .options = {{"include-bf16", "Also conversions to and from bf16", "false"},
                {"include-f8e8m0", "Also conversions to and from f8E8M0FNU", "false"},
                {"include-f4e2m1", "Also conversions to and from f4E2M1FN", "false"}},
    .run = expandArith,
});

} // namespace

// LLVM does bf16 arithmetic, but through a library call for each lane, or an instruction that flushes subnormals.
bool isEmulated(Type type) { return isForeign(type) || type.element().isBF16(); }

void addScalarExpansions(PatternSet &patterns) {
  addArithExpansions(patterns);
  addBinary(patterns, indexes::ceilDivS, roundedQuotient);
  addBinary(patterns, indexes::floorDivS, roundedQuotient);
  addBinary(patterns, indexes::ceilDivU, unsignedQuotientRoundedUp);
  addBinary(patterns, math::fPowI, floatPower);
}

void addFloatEmulation(PatternSet &patterns) {
  patterns.add(arith::extF, expandFormatChange).add(arith::truncF, expandFormatChange);
  patterns.add(arith::siToFP, expandWideIntegerToFloat).add(arith::uiToFP, expandWideIntegerToFloat);
  patterns.addErased(math::fma, expandNarrowFma);
  auto computes = [](const OpDef &def) {
    return (def.dialect() == "arith" || def.dialect() == "math") && def.has(Elementwise) &&
           !llvm::is_contained<const OpDef *>({&arith::select, &arith::bitcast, &arith::extF, &arith::truncF}, &def);
  };
  patterns.addWhere(computes, promote);
}

} // namespace shale
