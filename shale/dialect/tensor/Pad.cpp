// tensor.pad.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/shaped/Specs.h"
#include "shale/dialect/tensor/Patterns.h"

namespace shale::tensor {
namespace {

using namespace shaped;

bool isZero(Mixed amount) { return amount.known() == 0; }

void verifyPad(Pad op) {
  Type source = op.source().type(), result = op.result().type();
  Shape low = op.statics(Pad::lowField), high = op.statics(Pad::highField);
  op.require(low.size() == source.rank() && high.size() == source.rank(),
             "needs a low and a high amount for each dimension of ", source, ", but has ", low.size(), " and ",
             high.size());
  Sizes shape = paddedShape(source.shape(), low, high);
  auto agrees = [](Size padded, Size size) { return padded.isDynamic() || padded == size; };
  op.require(llvm::equal(shape, result.shape(), agrees) && source.element() == result.element(), "pads ", source,
             " to the shape [", shape, "], but its result is ", result);
}

void inferPad(OpState &state) {
  Type source = state.operands().front().type();
  Sizes shape = paddedShape(source.shape(), staticsIn(state, Pad::lowField), staticsIn(state, Pad::highField));
  state.resultTypes = {TensorType::get(shape, source.element())};
}

/// Whether no amount can be negative, and the result's type claims no size that the verifier has not checked.
bool isSafe(Pad op) {
  Sizes shape = paddedShape(op.source().type().shape(), op.statics(Pad::lowField), op.statics(Pad::highField));
  return Shape(shape) == op.result().type().shape() && llvm::all_of(op.low(), isSize) &&
         llvm::all_of(op.high(), isSize);
}

AffineExpr paddedSize(Pad op, unsigned, unsigned dim, SizeTerms &terms) {
  // One term at a time, since the order in which they are asked for is that of the symbols.
  AffineExpr size = terms.dimension(op.source(), dim);
  size = size + terms.of(op.low()[dim]);
  return size + terms.of(op.high()[dim]);
}

Folded foldPad(Pad op) {
  Type type = op.result().type();
  return type == op.source().type() && type.hasStaticShape() && !op.nofold() && !crops(op) ? op.source() : Value();
}

/// The type of `op` with another source and other amounts; null if it would contradict the present one.
Type refinedType(Pad op, Value source, ArrayRef<Mixed> low, ArrayRef<Mixed> high) {
  Type type = op.result().type();
  Sizes shape(type.shape());
  for (auto [size, inner, before, after] : llvm::zip(shape, source.type().shape(), low, high)) {
    if (inner.isDynamic() || !before.isLiteral() || !after.isLiteral())
      continue;
    __int128 padded = __int128(inner.value()) + before.literal() + after.literal();
    if (padded < 0 || padded != int64_t(padded) || !size.mayEqual(int64_t(padded)))
      return {};
    size = int64_t(padded);
  }
  return isValidShape(shape) ? type.withShape(shape) : Type();
}

/// A pad that takes over the body and the attributes of `op`.
Value repad(Pad op, Rewriter &rewriter, Value source, ArrayRef<Mixed> low, ArrayRef<Mixed> high, Type type) {
  Pad fresh = rewriter.create(pad, {source, low, high, type, op.nofold()});
  fresh.setExtraAttrs(op.extraAttrs());
  fresh.body().takeBlocks(op.body());
  return fresh;
}

bool dropZeroPadding(Pad op, Rewriter &rewriter) {
  return !op.nofold() && op.paddedDims().none() && areCastCompatible(op.source().type(), op.result().type()) &&
         replaceWithCast(op, rewriter, op.source());
}

bool padBeforeCast(Pad op, Rewriter &rewriter) {
  Value source = sourceOfLooseningCast(op.source());
  Type type = source ? refinedType(op, source, op.low(), op.high()) : Type();
  if (!type)
    return false;
  if (type == op.result().type())
    return rewriter.setOperand(op.operandUses().front(), source);
  return replaceWithCast(op, rewriter, repad(op, rewriter, source, op.low(), op.high(), type));
}

bool absorbResultCast(Pad op, Rewriter &rewriter) {
  Cast user = op.result().hasOneUse() ? (*op.result().users().begin()).as(cast) : Cast();
  // In another block, the cast might never run.
  if (!isTighteningCast(user) || user.block() != op.block())
    return false;
  rewriter.replace(user, repad(op, rewriter, op.source(), op.low(), op.high(), user.result().type()));
  return rewriter.erase(op);
}

/// pad(slice(pad(slice(x)))), where the two pads extend the ends of different dimensions, is one pad of one slice.
bool joinOrthogonalPads(Pad op, Rewriter &rewriter) {
  ExtractSlice lateSlice = op.source().producer(extractSlice);
  Pad early = lateSlice ? lateSlice.source().producer(pad) : Pad();
  ExtractSlice earlySlice = early && !early.nofold() ? early.source().producer(extractSlice) : ExtractSlice();
  unsigned rank = op.source().type().rank();
  if (!earlySlice || earlySlice.source().type().rank() != rank || !op.hasZeroLow() || !early.hasZeroLow())
    return false;
  Window first = earlySlice.window(), window = lateSlice.window();
  Value padding = op.uniformValue(), earlyPadding = early.uniformValue();
  SmallBitVector lateDims = op.paddedDims(), earlyDims = early.paddedDims();
  if (!first.hasUnitStrides() || !window.hasUnitStrides() || !padding || !earlyPadding || !padding.constant() ||
      padding.constant() != earlyPadding.constant() || lateDims.anyCommon(earlyDims) || crops(early))
    return false;
  MixedList high(rank, 0), lateHigh = op.high(), earlyHigh = early.high();
  for (unsigned dim = 0; dim < rank; ++dim) {
    if (!lateDims[dim] && isZero(window.offsets[dim]))
      window.offsets[dim] = first.offsets[dim];
    else if (earlyDims[dim] || !isZero(first.offsets[dim]))
      return false;
    if (lateDims[dim])
      high[dim] = lateHigh[dim];
    if (!earlyDims[dim])
      continue;
    Size padded = early.result().type().size(dim);
    if (padded.isDynamic() || window.sizes[dim].known() != padded.value())
      return false;
    window.sizes[dim] = first.sizes[dim];
    high[dim] = earlyHigh[dim];
  }
  if (!window.fitsIn(earlySlice.source().type().shape()))
    return false;
  Value slice = createSlice(rewriter, earlySlice.source(), window);
  return replaceWithCast(op, rewriter,
                         repad(op, rewriter, slice, op.low(), high, refinedType(op, slice, op.low(), high)));
}

/// Only where that makes more of the result static.
bool makeConstantsLiteral(Pad op, Rewriter &rewriter) {
  if (!hasConstantIndexOperand(op))
    return false;
  MixedList low = foldConstants(op.low()), high = foldConstants(op.high());
  Type type = refinedType(op, op.source(), low, high);
  return type && type != op.result().type() &&
         replaceWithCast(op, rewriter, repad(op, rewriter, op.source(), low, high, type));
}

bool joinPads(Pad op, Rewriter &rewriter) {
  Pad inner = op.source().producer(pad);
  if (!inner || op.nofold() || inner.nofold() || !op.uniformValue() || op.uniformValue() != inner.uniformValue() ||
      crops(op) || crops(inner))
    return false;
  auto sums = [&](MixedList amounts, const MixedList &more) {
    AffineExprs dims = affineDims(op.context(), 2);
    for (auto [amount, other] : llvm::zip(amounts, more))
      amount = affine::foldedApply(rewriter, dims[0] + dims[1], {amount, other});
    return amounts;
  };
  MixedList high = sums(op.high(), inner.high()), low = sums(op.low(), inner.low());
  Type type = refinedType(op, inner.source(), low, high);
  return type && replaceWithCast(op, rewriter, repad(op, rewriter, inner.source(), low, high, type));
}

} // namespace

Sizes paddedShape(Shape source, Shape low, Shape high) {
  Sizes shape;
  for (auto [size, before, after] : llvm::zip(source, low, high))
    shape.push_back(size + before + after);
  return shape;
}

bool crops(Pad op) {
  auto isNegative = [](Mixed amount) { return amount.known().value_or(0) < 0; };
  return llvm::any_of(op.low(), isNegative) || llvm::any_of(op.high(), isNegative);
}

Value Pad::uniformValue() const {
  Value value = entryBlock().back().operand(0);
  return value.constant() || value.block() != &entryBlock() ? value : Value();
}

bool Pad::hasZeroLow() const { return llvm::all_of(low(), isZero); }
bool Pad::hasZeroHigh() const { return llvm::all_of(high(), isZero); }

SmallBitVector Pad::paddedDims() const {
  MixedList before = low(), after = high();
  SmallBitVector padded(before.size());
  for (unsigned dim = 0; dim < before.size(); ++dim)
    padded[dim] = !isZero(before[dim]) || !isZero(after[dim]);
  return padded;
}

Pad createPad(Builder &builder, Value source, ArrayRef<Mixed> low, ArrayRef<Mixed> high, Value padding, Type type,
              bool nofold) {
  Pad op = builder.create(pad, {source, low, high, type, nofold});
  Block &body = op.body().addBlock(Types(low.size(), builder.context().index), builder.location);
  builder.atEnd(body).create(yield, {padding});
  return op;
}

const Def<Pad> pad({
    .name = "tensor.pad",
    .traits = Pure,
    .syntax = "$source (`nofold` $nofold^)? `low` `` $low `high` `` $high $body attr-dict `:` type($source) `to` "
              "type($result)",
    .resultName = "padded",
    .infer = inferPad,
    .verify = verifyPad,
    .verifyRegions = verifyElementBody,
    .speculatable = isSafe,
    .size = paddedSize,
    .fold = foldPad,
    .simplify = {dropZeroPadding, padBeforeCast, absorbResultCast, joinOrthogonalPads, makeConstantsLiteral, joinPads},
});

} // namespace shale::tensor
