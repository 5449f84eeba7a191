// The ops that take parts of vectors and put them together: strided and scalable slices, shuffles and interleaves.
#include "shale/dialect/vector/Common.h"

namespace shale::vector {
namespace {

/// Checks the box of these lengths at `offsets`, which both may leave out inner dimensions of `whole`.
void verifyBox(Op op, ArrayRef<int64_t> offsets, ArrayRef<int64_t> lengths, ArrayAttr strides, Type whole) {
  for (int64_t stride : strides.toIntegers())
    op.require(stride == 1, "supports only strides of 1, but has ", stride);
  for (const auto &[dim, offset, length] : llvm::enumerate(offsets, lengths)) {
    auto [limit, scalable] = extentOf(whole, dim);
    op.require(offset >= 0 && length > 0 && length <= limit - offset, "has ", counted(length, "element"),
               " from offset ", offset, " in dimension ", dim, " of ", whole,
               ", which must be at least one and all inside it");
    op.require(!scalable || length == limit || op.is(insertSlice), "must take all of scalable dimension ", dim, " of ",
               whole);
  }
}

void verifyExtractSlice(ExtractSlice op) {
  VectorType whole = vectorType(op.source());
  size_t count = op.offsets().size();
  op.require(count <= whole.rank() && op.sizes().size() == count && op.strides().size() == count,
             "needs equally many offsets, sizes and strides, and at most ", whole.rank(), ", but has ", count, ", ",
             op.sizes().size(), " and ", op.strides().size());
  Position lengths(op.sizes().toIntegers());
  verifyBox(op, op.offsets().toIntegers(), lengths, op.strides(), whole);
  llvm::append_range(lengths, whole.lengths().drop_front(count));
  requireResultType(op, whole.withShape(asShape(lengths)));
}

void verifyInsertSlice(InsertSlice op) {
  Type part = op.value().type(), whole = op.dest().type();
  requireSameElements(op, op.value(), op.dest());
  op.require(part.rank() <= whole.rank(), "inserts ", part, " into the lower rank of ", whole);
  op.require(op.offsets().size() == whole.rank() && op.strides().size() == part.rank(), "needs ",
             counted(whole.rank(), "offset"), " and ", counted(part.rank(), "stride"), ", but has ",
             op.offsets().size(), " and ", op.strides().size());
  verifyBox(op, op.offsets().toIntegers(), boxOf(op), op.strides(), whole);
  for (unsigned dim : llvm::seq(part.rank())) {
    auto inPart = extentOf(part, dim), inWhole = extentOf(whole, dim + whole.rank() - part.rank());
    op.require(inPart == inWhole || (!inPart.second && !inWhole.second), "must fill scalable dimensions exactly, but ",
               "dimension ", dim, " of ", part, " does not match ", whole);
  }
}

/// One for each dimension.
Position offsetsOf(ExtractSlice op) {
  Position offsets(op.offsets().toIntegers());
  offsets.resize(op.source().type().rank());
  return offsets;
}

Folded foldExtractSlice(ExtractSlice op) {
  if (op.source().type() == op.result().type())
    return op.source();
  if (!op.source().constant().is<DenseAttr>())
    return {};
  Attr splat = foldSplat(op);
  return splat ? splat : foldLanes(op);
}

/// Takes a slice from the inserted vector that holds it, past inserts elsewhere.
bool sliceInserted(ExtractSlice op) {
  InsertSlice producer = op.source().producer(insertSlice);
  for (unsigned steps = 0; producer && steps < longestLookBack; ++steps) {
    Type part = producer.value().type();
    if (part.rank() != op.source().type().rank())
      return false;
    Position offsets = offsetsOf(op);
    bool isInside = true, isOutside = false;
    for (auto [offset, length, start, limit] :
         llvm::zip(offsets, lengthsOf(op.result().type()), producer.offsets().toIntegers(), lengthsOf(part))) {
      offset -= start;
      isInside &= offset >= 0 && offset + length <= limit;
      isOutside |= offset + length <= 0 || offset >= limit;
    }
    if (isInside) {
      op.setOperand(0, producer.value());
      op.setAttribute(ExtractSlice::offsetsField,
                      ArrayAttr::ofIntegers(op.context(), ArrayRef(offsets).take_front(op.offsets().size())));
    }
    if (!isOutside)
      return isInside;
    producer = producer.dest().producer(insertSlice);
  }
  return false;
}

bool sliceMask(ExtractSlice op, Rewriter &rewriter) {
  std::optional<MixedList> sizes = maskSizesOf(op.source());
  if (!sizes)
    return false;
  for (auto [size, offset] : llvm::zip(*sizes, op.offsets().toIntegers()))
    size = size.isLiteral() ? Mixed(size.literal() - offset)
                            : Mixed(rewriter.create(arith::subI, {size.value(), rewriter.indexConstant(offset)}));
  return replaceByMask(op, rewriter, *sizes);
}

bool sliceBroadcast(ExtractSlice op, Rewriter &rewriter) {
  Cast producer = op.source().producer(broadcast);
  if (!producer)
    return false;
  Value source = producer.source();
  Type from = source.type(), type = op.result().type();
  unsigned added = type.rank() - from.rank();
  Position offsets(ArrayRef<int64_t>(offsetsOf(op)).drop_front(added)), lengths(lengthsOf(type).drop_front(added));
  for (unsigned dim : llvm::seq(from.rank()))
    if (isUnit(from, dim)) {
      offsets[dim] = 0;
      lengths[dim] = 1;
    }
  if (lengthsOf(from) != ArrayRef(lengths))
    source = createSlice(rewriter, source, ArrayRef(offsets).take_front(op.offsets().size() - added),
                         from.withShape(asShape(lengths)));
  return rewriter.replace(op, broadcast, {source, type});
}

/// A slice that is one whole inner vector is an extract.
bool extractContiguous(ExtractSlice op, Rewriter &rewriter) {
  VectorType whole = vectorType(op.source());
  ArrayRef<int64_t> lengths = lengthsOf(op.result().type());
  unsigned depth = op.sizes().size();
  while (depth && lengths[depth - 1] == whole.lengths()[depth - 1])
    --depth;
  if (whole.isScalable() || depth == 0 || depth == whole.rank() ||
      elementCount(asShape(lengths.take_front(depth))) != 1)
    return false;
  while (depth + 1 < op.sizes().size() && lengths[depth] == 1)
    ++depth;
  Position offsets = offsetsOf(op);
  Value inner = rewriter.create(extract, {op.source(), MixedList(ArrayRef(offsets).take_front(depth))});
  return rewriter.replace(op, shapeCast, {inner, op.result().type()});
}

/// Inserting what is already there changes nothing.
bool dropIdleInsert(InsertSlice op, Rewriter &rewriter) {
  ExtractSlice slice = op.value().producer(extractSlice);
  bool putsBack = slice && slice.source() == op.dest() && slice.offsets() == op.offsets();
  Value scalar = splatSource(op.value());
  return (putsBack || (scalar && scalar == splatSource(op.dest()))) && rewriter.replace(op, op.dest());
}

bool insertConstantSlice(InsertSlice op, Rewriter &rewriter) {
  if (!op.value().constant().is<DenseAttr>() || !op.dest().constant().is<DenseAttr>() ||
      (laneCount(op.dest().type()) > largeConstantLanes && !op.dest().hasOneUse()))
    return false;
  Attr folded = foldLanes(op);
  return folded && rewriter.replace(op, rewriter.constant(folded));
}

void verifyScalableSlice(Op op, Value part, Value whole, int64_t position) {
  op.require(isScalable(whole.type()), "needs a scalable vector, but has ", whole.type());
  requireSameElements(op, part, whole);
  op.require(position >= 0 && position % laneCount(part.type()) == 0, "has position ", position,
             ", which is no multiple of the length of ", part.type());
}

/// Of the dimension that a shuffle picks from, which a 0-D vector has one of.
int64_t outerLength(Value vector) { return vector.type().rank() ? lengthsOf(vector.type()).front() : 1; }

Type shuffledType(Type first, size_t picks) {
  Sizes shape = {int64_t(picks)};
  llvm::append_range(shape, first.shape().drop_front(first.rank() != 0));
  return VectorType::get(shape, first.element());
}

void verifyShuffle(Shuffle op) {
  Type first = op.first().type(), second = op.second().type();
  op.require(first.rank() == second.rank() && shuffledType(first, 1) == shuffledType(second, 1),
             "needs operands that differ only in their first dimension, but has ", first, " and ", second);
  requireResultType(op, shuffledType(first, op.picks().size()));
  for (int64_t pick : op.picks())
    op.require(pick >= poisonIndex && pick - outerLength(op.first()) < outerLength(op.second()), "picks ", pick,
               ", which is neither inside its operands nor -1 for poison");
}

Folded foldShuffle(Shuffle op) {
  if (op.first().type().rank() == 0)
    return {};
  int64_t start = 0;
  for (Value operand : op.operands()) {
    if (llvm::equal(op.picks(), llvm::seq(start, start + outerLength(operand))))
      return operand;
    start += outerLength(operand);
  }
  if (ub::isPoison(op.first()) && ub::isPoison(op.second()))
    return op.first().constant();
  return op.first().type().rank() == 1 ? foldLanes(op) : Attr();
}

bool simplifyShuffle(Shuffle op, Rewriter &rewriter) {
  Type first = op.first().type();
  ArrayRef<int64_t> picks = op.picks();
  if (first.rank() == 0 && picks.size() == 1)
    return rewriter.replace(op, broadcast, {op.operand(picks[0] != 0), op.result().type()});
  int64_t length = outerLength(op.first());
  return first.rank() <= 1 && first == op.second().type() && int64_t(picks.size()) == 2 * length &&
         llvm::all_of(llvm::seq(2 * length),
                      [&](int64_t lane) { return picks[lane] == lane / 2 + lane % 2 * length; }) &&
         rewriter.replace(op, interleave, {op.first(), op.second()});
}

Type withLastLength(Type type, Size length) {
  Sizes shape(type.shape().drop_back(type.rank() != 0));
  shape.push_back(length);
  return type.withShape(shape);
}

} // namespace

Value createSlice(Builder &builder, Value source, ArrayRef<int64_t> offsets, Type type) {
  auto list = [&](ArrayRef<int64_t> values) { return ArrayAttr::ofIntegers(builder.context(), values); };
  return builder.create(extractSlice, {source, list(offsets), list(lengthsOf(type).take_front(offsets.size())),
                                       list(Position(offsets.size(), 1)), type});
}

Type doubled(Type type) {
  return type.isVector() ? withLastLength(type, type.rank() ? type.shape().back() * 2 : 2) : Type();
}

Type halved(Type type) {
  bool isEven = hasDimensions(type) && lengthsOf(type).back() % 2 == 0;
  return isEven ? withLastLength(type, lengthsOf(type).back() / 2) : Type();
}

const Def<ExtractSlice> extractSlice({
    .name = "vector.extract_strided_slice",
    .traits = Pure,
    .syntax = "$source attr-dict `:` type($source) `to` type($result)",
    .verify = verifyExtractSlice,
    .fold = foldExtractSlice,
    .foldInPlace = sliceInserted,
    .simplify = {sliceMask, sliceBroadcast, extractContiguous},
});

const Def<InsertSlice> insertSlice({
    .name = "vector.insert_strided_slice",
    .traits = Pure,
    .syntax = "$value `,` $dest attr-dict `:` type($value) `into` type($dest)",
    .verify = verifyInsertSlice,
    .fold = [](InsertSlice op) { return op.value().type() == op.dest().type() ? op.value() : Value(); },
    .simplify = {dropIdleInsert, insertConstantSlice},
});

const Def<ScalableExtract> scalableExtract({
    .name = "vector.scalable.extract",
    .traits = Pure,
    .syntax = "$source `[` $position `]` attr-dict `:` type($result) `from` type($source)",
    .verify = [](ScalableExtract op) { verifyScalableSlice(op, op.result(), op.source(), op.position()); },
});

const Def<ScalableInsert> scalableInsert({
    .name = "vector.scalable.insert",
    .traits = Pure,
    .syntax = "$value `,` $dest `[` $position `]` attr-dict `:` type($value) `into` type($dest)",
    .verify = [](ScalableInsert op) { verifyScalableSlice(op, op.value(), op.dest(), op.position()); },
});

const Def<Shuffle> shuffle({
    .name = "vector.shuffle",
    .traits = Pure,
    .syntax = "$first `,` $second $picks attr-dict `:` type($first) `,` type($second)",
    .infer =
        [](OpState &state) {
          size_t picks = state.attribute(Shuffle::picksField).as<DenseArrayAttr>().values<int64_t>().size();
          state.resultTypes = {shuffledType(state.operands().front().type(), picks)};
        },
    .verify = verifyShuffle,
    .fold = foldShuffle,
    .simplify = {broadcastAgain<2>, simplifyShuffle},
});

const Def<Interleave> interleave({
    .name = "vector.interleave",
    .traits = Pure,
    .syntax = "$lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)",
});

const Def<Deinterleave> deinterleave({
    .name = "vector.deinterleave",
    .traits = Pure,
    .syntax = "$source attr-dict `:` type($source) `->` type($even)",
    .nameValues =
        [](Deinterleave op, NameValue name) {
          name(op.even(), "res1");
          name(op.odd(), "res2");
        },
    .verify =
        [](Deinterleave op) {
          op.require(bool(halved(op.source().type())), "cannot halve the rows of ", op.source().type());
        },
});

} // namespace shale::vector
