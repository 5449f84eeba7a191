// The halves of op definitions that tensor and memref share. For those two dialects and bufferization.
#pragma once

#include "shale/dialect/shaped/Ops.h"
#include "shale/ir/Affine.h"
#include "shale/rewrite/Greedy.h"

namespace shale::shaped {

inline constexpr StringRef castSyntax = "$source attr-dict `:` type($source) `to` type($result)";

// Each completes a dialect's own part of a definition. Shared patterns come before the dialect's.
OpSpec castOp(OpSpec spec);
OpSpec dimOp(OpSpec spec);
OpSpec rankOp(OpSpec spec);
OpSpec sliceOp(OpSpec spec);
OpSpec collapseOp(OpSpec spec);
OpSpec expandOp(OpSpec spec);

// For `speculatable` hooks.
/// Whether taking or updating this slice is defined whatever the operands are.
bool isProvablyInside(const Window &window, Type whole);
/// Whether the verifier has seen all its sizes.
bool hasStaticShapes(Op op);
/// Whether `size` provably is not negative.
bool isSize(Mixed size);
template <typename View> bool listsValidSizes(View op) { return llvm::all_of(op.sizes(), isSize); }

/// The static half of a mixed list, for `infer` hooks.
inline Shape staticsIn(const OpState &state, FieldId field) {
  return asShape(state.attribute(field).as<DenseArrayAttr>().values<int64_t>());
}

/// The size hook of an op that lists the sizes of its result.
template <typename View> AffineExpr listedSize(View op, unsigned, unsigned dimension, SizeTerms &terms) {
  return terms.of(op.sizes()[dimension]);
}

/// The dimension that the op asks for, if that is a constant and its source has it.
std::optional<unsigned> knownDimension(Dim op);
/// What a `dim` of a slice's result is.
Mixed sliceSize(Slice slice, unsigned dimension);
int64_t productOfStatic(Shape shape);
/// The output shape, with a literal wherever the result type has a static size.
MixedList expandedSizes(Expand op);
/// The fold of a `dim` whose source's type has the answer.
Attr staticSize(Dim op);
/// Fails unless the reshape keeps the element type, and its second operand has an entry for each result dimension.
void verifyReshapeOperands(Op op);
/// The entry of a shape operand as an index, for the `dim` of a reshape.
Value asIndex(Builder &builder, Value size);

/// The three static lists of an op with the fields `offsets`, `sizes` and `strides`.
struct StaticWindow {
  template <typename View>
  explicit StaticWindow(View op)
      : offsets(op.statics(View::offsetsField)), sizes(op.statics(View::sizesField)),
        strides(op.statics(View::stridesField)) {}
  Shape offsets, sizes, strides;
};
/// Fails unless the lists have these lengths, and no offset or size is negative.
void verifyLists(Op op, const StaticWindow &window, unsigned numOffsets, unsigned rank);
/// Fails unless `part` is the type of that window of `whole`.
void verifySlice(Op op, const StaticWindow &window, Type whole, Type part);

/// `sizes` with the static ones of `shape`, which lacks the `dropped` dimensions.
MixedList withStaticSizes(MixedList sizes, Shape shape, const SmallBitVector &dropped = {});
/// Window::typeIn, or null if MLIR's verifier would mistake which dimensions are dropped and so refuse it.
Type portableSliceType(const Window &window, Type whole, const SmallBitVector &dropped);
/// `window` with each literal offset that the verifier would refuse as a constant op.
Window withAcceptedOffsets(Builder &builder, Window window, Shape whole);
bool hasConstantIndexOperand(Op op);
/// With the constants in the first of its lists that has any as literals; nothing if none has, or it would not fit.
std::optional<Window> withLiterals(Window window, Shape whole);

inline bool skipMemRefCasts(Op op) { return absorbMemRefCasts(op); }
/// Replaces `op` by `value`, cast to the type of its result.
bool replaceWithCast(Op op, Rewriter &rewriter, Value value);
bool moveSizesIntoType(Op op, FieldId dynamicSizes, Rewriter &rewriter);

/// The pattern for an op with the field `dynamicSizes`: constant ones become part of its type.
template <typename View> bool makeSizesStatic(View op, Rewriter &rewriter) {
  return moveSizesIntoType(op, View::dynamicSizesField, rewriter);
}

/// For any dense constant if `splatsOnly` is false: `source` with the static shape of `type`; otherwise null.
Attr reshapedConstant(Value source, Type type, bool splatsOnly);

} // namespace shale::shaped
