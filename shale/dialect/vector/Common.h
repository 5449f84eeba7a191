// Helpers that the definitions of vector ops share.
#pragma once

#include "shale/dialect/vector/Lanes.h"
#include "shale/rewrite/Greedy.h"
#include "shale/support/Limits.h"

namespace shale::vector {

/// The most ops that one fold looks back through, which keeps folding linear.
inline constexpr unsigned longestLookBack = 128;
/// A constant with more lanes than this is not copied for each of several users.
inline constexpr int64_t largeConstantLanes = 256;

/// A dimension's length, and whether it is scalable.
inline std::pair<int64_t, bool> extentOf(Type vector, unsigned dim) {
  return {lengthsOf(vector)[dim], vector.cast<VectorType>().scalable()[dim]};
}
inline bool isUnit(Type vector, unsigned dim) { return extentOf(vector, dim) == std::pair(int64_t{1}, false); }
/// Whether the last `count` dimensions of both types agree.
inline bool sameInnerDimensions(Type a, Type b, unsigned count) {
  return count <= a.rank() && count <= b.rank() && llvm::all_of(llvm::seq(1U, count + 1), [&](unsigned back) {
           return extentOf(a, a.rank() - back) == extentOf(b, b.rank() - back);
         });
}
inline bool sameDimensions(Type a, Type b) { return a.rank() == b.rank() && sameInnerDimensions(a, b, a.rank()); }
inline unsigned countScalable(Type type) {
  return type.isVector() ? llvm::count(type.cast<VectorType>().scalable(), true) : 0;
}
/// Whether the types have as many lanes as each other for every vscale.
inline bool sameLaneCount(Type a, Type b) {
  return laneCount(a) == laneCount(b) && countScalable(a) == countScalable(b);
}

/// The lengths of what is inserted, with a 1 for each dimension that only the destination has.
inline Position boxOf(InsertSlice op) {
  Position box(op.dest().type().rank() - op.value().type().rank(), 1);
  llvm::append_range(box, lengthsOf(op.value().type()));
  return box;
}

/// The position. Dynamic entries are negative, as poison is.
inline ArrayRef<int64_t> staticsOf(Extract op) { return encoded(op.statics(Extract::positionField)); }
inline ArrayRef<int64_t> staticsOf(Insert op) { return encoded(op.statics(Insert::positionField)); }
inline bool isKnown(ArrayRef<int64_t> position) {
  return llvm::all_of(position, [](int64_t index) { return index >= 0; });
}

/// Whether the result is a vector of one lane that stands for a scalar, or the reverse, which the folds leave alone.
inline bool wrapsScalar(Extract op) {
  return op.result().type().rank() + staticsOf(op).size() != op.source().type().rank();
}

/// The first lane at a position in `whole`, whose values are constants or else `dynamic`. Nothing if that is unknown
/// or outside.
std::optional<int64_t> firstLane(ArrayRef<Mixed> position, Type whole, ArrayRef<int64_t> dynamic = {});

/// An extract_strided_slice of this type. `offsets` may leave out inner dimensions that are taken whole.
Value createSlice(Builder &builder, Value source, ArrayRef<int64_t> offsets, Type type);

/// The scalar that `value` is a broadcast of; otherwise null.
inline Value splatSource(Value value) {
  Cast producer = value.producer(broadcast);
  return producer && !producer.source().type().isVector() ? producer.source() : Value();
}

/// For an op that moves lanes: its result if its first operand is a splat constant.
inline Attr foldSplat(Op op) {
  Attr scalar = scalarOrSplat(op.operand(0).constant());
  return scalar.is<IntegerAttr, FloatAttr>() ? splatLike(op.result().type(), scalar) : Attr();
}
inline Attr foldSplatOrPoison(Op op) { return ub::isPoison(op.operand(0)) ? op.operand(0).constant() : foldSplat(op); }
/// For an op that moves lanes: its result if each operand is a dense constant or poison.
Attr foldLanes(Op op);

/// For an op that moves the lanes of one operand: the elements of its result, given those of the operand.
inline ValueList pickLanes(Op op, Values elements) {
  ValueList picked;
  LaneMap source = laneMapOf(op);
  for (int64_t lane : llvm::seq(laneCount(op.result().type())))
    picked.push_back(elements[source(lane).index]);
  return picked;
}

/// The pattern for an op that moves lanes between its first `count` operands, if they are broadcasts of one scalar.
template <unsigned count> bool broadcastAgain(Op op, Rewriter &rewriter) {
  Value scalar = splatSource(op.operand(0));
  return scalar && splatSource(op.operand(count - 1)) == scalar &&
         rewriter.replace(op, broadcast, {scalar, op.result().type()});
}

/// The sizes of the create_mask or constant_mask that produces `mask`; nothing for any other value.
std::optional<MixedList> maskSizesOf(Value mask);
/// Replaces `op` by a constant_mask if the sizes are literals, else by a create_mask.
bool replaceByMask(Op op, Rewriter &rewriter, ArrayRef<Mixed> sizes);

/// Fails if the combiner does not apply to these elements.
arith::AtomicKind requireKind(Location location, Combiner kind, Type element);

inline void requireSameElements(Op op, Value a, Value b) {
  op.require(a.type().element() == b.type().element(), "needs one element type, but has ", a.type(), " and ", b.type());
}
inline void requireResultType(Op op, Type expected) {
  op.require(op.result().type() == expected, "gives ", expected, ", but its result is written as ", op.result().type());
}

} // namespace shale::vector
