// Conversions between scalar types, and how chains of them shorten.
#include "shale/dialect/arith/Family.h"

namespace shale::arith {
namespace {

using namespace rule;

unsigned widthOf(Value value) { return value.type().element().width(); }
const llvm::fltSemantics &formatOf(Value value) { return value.type().element().cast<FloatType>().semantics(); }

// Meanings.

constexpr Evaluator resizeSigned = Evaluator::of([](Int x, Lane &lane) { return x.sextOrTrunc(lane.resultWidth()); });
constexpr Evaluator resizeUnsigned = Evaluator::of([](Int x, Lane &lane) { return x.zextOrTrunc(lane.resultWidth()); });
constexpr Evaluator reformat = Evaluator::exact([](auto x) { return x; });

constexpr Evaluator truncate = Evaluator::of([](Int x, Lane &lane) {
  lane.poisonIf((lane.modifiers().noSignedWrap && x.getSignificantBits() > lane.resultWidth()) ||
                (lane.modifiers().noUnsignedWrap && x.getActiveBits() > lane.resultWidth()));
  return x.trunc(lane.resultWidth());
});

template <bool isSigned>
constexpr Evaluator toFloat = Evaluator::of([](Int x, Lane &lane) {
  Float result(lane.resultFormat());
  result.convertFromAPInt(x, isSigned, Float::rmNearestTiesToEven);
  return result;
});

template <bool isSigned>
constexpr Evaluator toInteger = Evaluator::of([](Float x, Lane &lane) {
  llvm::APSInt result(lane.resultWidth(), !isSigned);
  bool isExact = false;
  lane.poisonIf(lane.resultWidth() == 0 ||
                x.convertToInteger(result, Float::rmTowardZero, &isExact) == Float::opInvalidOp);
  return Int(result);
});

/// Multiplies or divides by the scale, once that is rounded to a power of two.
template <bool multiplies>
constexpr Evaluator scaled = Evaluator::of([](Float x, Float scale) {
  auto widen = [](const Float &value) { return *convertFloat(value, Float::IEEEquad()); };
  Float power = widen(*convertFloat(scale, Float::Float8E8M0FNU(), Float::rmTowardZero));
  return multiplies ? widen(x) * power : widen(x) / power;
});

/// MLIR folds a change of float format only if it loses nothing.
bool whenLossless(Op op) {
  Type from = op.operand(0).type(), to = op.result().type();
  SmallVector<Attr, 2> there = evaluateOperands(op);
  if (there.empty())
    return false;
  Attr original = evaluateConstants(reformat, op.operand(0).constant(), from, from)[0];
  return llvm::is_contained(evaluateConstants(reformat, there, to, from), original);
}

// Chains.

bool skipProducer(Op op) {
  op.setOperand(0, operandOf(op.operand(0)));
  return true;
}

bool skipSameCast(Op op) { return op.operand(0).producer().is(op.def()) && skipProducer(op); }

/// The value that `op`'s operand was cast from by one of `defs`, if it has the type that `op` returns to.
template <typename... Defs> Value roundTripSource(Op op, const Defs &...defs) {
  Op inner = op.operand(0).producer();
  return inner.is(defs...) && inner.operand(0).type() == op.result().type() ? inner.operand(0) : Value();
}

bool shortenTruncation(TruncI op) {
  Op inner = op.input().producer();
  if (!inner.is(extSI, extUI, truncI) || widthOf(inner.operand(0)) <= widthOf(op))
    return false;
  if (inner.is(truncI)) // The outer cast's promises did not cover the bits that the inner one dropped.
    op.setAttribute(TruncI::overflowField,
                    enumAttr(op.context(), overflowAttr, int64_t(op.overflow() & overflowOf(inner))));
  return skipProducer(op);
}

bool shortenExtension(TruncI op, Rewriter &rewriter) {
  Op inner = op.input().producer();
  return inner.is(extSI, extUI) && widthOf(inner.operand(0)) < widthOf(op) &&
         rewriter.replace(op, apply(rewriter, inner.def(), inner.operand(0), op.result().type()));
}

/// The sign bits that a shift brings in are cut off again.
bool shiftWithoutSign(TruncI op, Rewriter &rewriter) {
  ExactBinary shift = op.input().producer(shRSI);
  std::optional<APInt> amount = shift ? matchInteger(shift.rhs()) : std::nullopt;
  if (!amount || *amount != widthOf(shift) - widthOf(op))
    return false;
  Value shifted = rewriter.create(shRUI, {shift.lhs(), shift.rhs(), shift.isExact()});
  return rewriter.replace(op, truncI, {shifted, op.result().type(), op.overflow() & Overflow::Nuw});
}

bool extendOnceWithZeros(Cast op, Rewriter &rewriter) {
  Cast inner = op.input().producer(extUI);
  return inner && rewriter.replace(op, extUI, {inner.input(), op.result().type()});
}

bool isExactExtension(Op op) {
  return op.is(extF) && APFloat::isRepresentableBy(formatOf(op.operand(0)), formatOf(op));
}

Folded foldFloatExtension(ExtF op) {
  Value source = roundTripSource(op, truncF);
  return source && hasAll(fastMathOf(op) & fastMathOf(op.input().producer()), FastMath::Contract) ? source : Value();
}

Folded foldFloatTruncation(TruncF op) {
  return isExactExtension(op.input().producer()) ? roundTripSource(op, extF) : Value();
}

bool shortenFloatTruncation(TruncF op) {
  return isExactExtension(op.input().producer()) && widthOf(operandOf(op.input())) > widthOf(op) && skipProducer(op);
}

/// Rounding twice differs from rounding once, so the first step must be exact for every integer that does not then
/// overflow to infinity.
bool convertIntegerOnce(TruncF op, Rewriter &rewriter) {
  Op inner = op.input().producer();
  if (!inner.is(siToFP, uiToFP) || op.attribute(TruncF::roundingField))
    return false;
  int64_t bits = widthOf(inner.operand(0)) - inner.is(siToFP);
  if (APFloat::semanticsHasInf(formatOf(op)))
    bits = std::min<int64_t>(bits, APFloat::semanticsMaxExponent(formatOf(op)) + 1);
  return bits <= APFloat::semanticsPrecision(formatOf(inner)) &&
         APFloat::semanticsMaxExponent(formatOf(inner)) >= bits - 1 &&
         rewriter.replace(op, apply(rewriter, inner.def(), inner.operand(0), op.result().type()));
}

bool shortenIndexCast(Cast op, Rewriter &rewriter) {
  if (Value source = roundTripSource(op, op.def()); source && widthOf(op.input()) >= widthOf(op))
    return rewriter.replace(op, source);
  Op extension = op.input().producer(op.is(indexCast) ? extSI : extUI);
  return extension && rewriter.replace(op, apply(rewriter, op.def(), extension.operand(0), op.result().type()));
}

bool mergeBitcasts(Cast op, Rewriter &rewriter) {
  Cast inner = op.input().producer(bitcast);
  return inner && rewriter.replace(op, bitcast, {inner.input(), op.result().type()});
}

// Families.

void verifyWidens(Op op) {
  verifySameContainer(op);
  op.require(widthOf(op) > widthOf(op.operand(0)), "must give a wider type than ", op.operand(0).type().element(),
             ", but gives ", op.result().type().element());
}

void verifyNarrows(Op op) {
  verifySameContainer(op);
  op.require(widthOf(op) < widthOf(op.operand(0)), "must give a narrower type than ", op.operand(0).type().element(),
             ", but gives ", op.result().type().element());
}

void verifyIndexCast(Op op) {
  verifySameContainer(op);
  op.require(op.operand(0).type().element().isIndex() != op.result().type().element().isIndex(),
             "casts between index and an integer, but is given ", op.operand(0).type(), " and ", op.result().type());
}

void verifyBitcast(Op op) {
  verifySameContainer(op);
  op.require(widthOf(op.operand(0)) == widthOf(op), "must keep the width, but casts ", widthOf(op.operand(0)),
             " bits to ", widthOf(op));
}

constexpr TypeRule Indexable{
    "a signless integer or index, or a vector, tensor or ranked memref of those",
    [](Type type) { return !type.is<UnrankedMemRefType>() && isSignlessOrIndex(type.element()); }};
constexpr TypeRule Reinterpretable{
    "a signless integer or float, or a vector, tensor or ranked memref of those", [](Type type) {
      return !type.is<UnrankedMemRefType>() && (type.element().isSignless() || type.element().isFloat());
    }};

OpSpec cast(TypeRule from, TypeRule to, void (*verify)(Op), Row row,
            StringRef syntax = "$input attr-dict `:` type($input) `to` type($result)") {
  return scalarOp(std::move(row),
                  {.traits = Mappable, .syntax = syntax, .rules = {{"input", from}, {"result", to}}, .verify = verify});
}

} // namespace

const Def<Cast> extSI(cast(
    IntegerLike, IntegerLike, verifyWidens,
    {.name = "arith.extsi", .evaluate = resizeSigned, .foldInPlace = skipSameCast, .simplify = {extendOnceWithZeros}}));
const Def<Cast> extUI(cast(IntegerLike, IntegerLike, verifyWidens,
                           {.name = "arith.extui", .evaluate = resizeUnsigned, .foldInPlace = skipSameCast}));
const Def<TruncI> truncI(cast(IntegerLike, IntegerLike, verifyNarrows,
                              {.name = "arith.trunci",
                               .evaluate = truncate,
                               .identities = [](Op op) { return roundTripSource(op, extSI, extUI); },
                               .foldInPlace = shortenTruncation,
                               .simplify = {shortenExtension, shiftWithoutSign}},
                              "$input (`overflow` `` $overflow^)? attr-dict `:` type($input) `to` type($result)"));

const Def<ExtF> extF(
    cast(FloatLike, FloatLike, verifyWidens,
         {.name = "arith.extf", .evaluate = reformat, .identities = foldFloatExtension, .foldsConstants = whenLossless},
         "$input (`fastmath` `` $fastmath^)? attr-dict `:` type($input) `to` type($result)"));
const Def<TruncF>
    truncF(cast(FloatLike, FloatLike, verifyNarrows,
                {.name = "arith.truncf",
                 .evaluate = reformat,
                 .identities = foldFloatTruncation,
                 .foldsConstants = whenLossless,
                 .foldInPlace = shortenFloatTruncation,
                 .simplify = {convertIntegerOnce}},
                "$input ($rounding^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($input) `to` type($result)"));
const Def<ScalingExtF> scalingExtF(cast(
    FloatLike, FloatLike, verifyWidens,
    {.name = "arith.scaling_extf", .evaluate = scaled<true>, .foldsConstants = never},
    "$input `,` $scale (`fastmath` `` $fastmath^)? attr-dict `:` type($input) `,` type($scale) `to` type($result)"));
const Def<ScalingTruncF>
    scalingTruncF(cast(FloatLike, FloatLike, verifyNarrows,
                       {.name = "arith.scaling_truncf", .evaluate = scaled<false>, .foldsConstants = never},
                       "$input `,` $scale ($rounding^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($input) `,` "
                       "type($scale) `to` type($result)"));

const Def<Cast> siToFP(cast(IntegerLike, FloatLike, verifySameContainer,
                            {.name = "arith.sitofp", .evaluate = toFloat<true>}));
const Def<Cast> uiToFP(cast(IntegerLike, FloatLike, verifySameContainer,
                            {.name = "arith.uitofp", .evaluate = toFloat<false>}));
const Def<Cast> fpToSI(cast(FloatLike, IntegerLike, verifySameContainer,
                            {.name = "arith.fptosi", .evaluate = toInteger<true>}));
const Def<Cast> fpToUI(cast(FloatLike, IntegerLike, verifySameContainer,
                            {.name = "arith.fptoui", .evaluate = toInteger<false>}));

const Def<Cast> indexCast(cast(Indexable, Indexable, verifyIndexCast,
                               {.name = "arith.index_cast", .evaluate = resizeSigned, .simplify = {shortenIndexCast}}));
const Def<Cast>
    indexCastUI(cast(Indexable, Indexable, verifyIndexCast,
                     {.name = "arith.index_castui", .evaluate = resizeUnsigned, .simplify = {shortenIndexCast}}));
const Def<Cast> bitcast(cast(Reinterpretable, Reinterpretable, verifyBitcast,
                             {.name = "arith.bitcast",
                              .traits = CastLike,
                              .evaluate = Evaluator::of([](Int bits) { return bits; }),
                              .simplify = {mergeBitcasts}}));

} // namespace shale::arith
