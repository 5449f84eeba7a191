// The views and helpers that tensor and memref ops share. `op.as<shaped::Slice>()` matches either dialect's op.
#pragma once

#include "shale/dialect/shaped/Shapes.h"
#include "shale/ir/Builder.h"

namespace shale::shaped {

inline constexpr AttrRule ListOfGroups{"a list of lists of i64", rule::isArrayOf<rule::isArrayOf<rule::isI64>>};

/// The part of a tensor or memref that a slice selects, with an entry for each dimension of the whole.
struct Window {
  MixedList offsets, sizes, strides;

  /// Offsets of 0 and strides of 1.
  static Window atOrigin(ArrayRef<Mixed> sizes);
  bool operator==(const Window &) const = default;
  bool provablyEquals(const Window &other) const;
  bool hasZeroOffsets() const;
  bool hasUnitStrides() const;
  /// Whether it provably is all of something of this shape.
  bool covers(Shape whole) const;
  /// Whether it provably shares no element with `other`.
  bool isDisjointFrom(const Window &other) const;
  /// Whether the verifier takes it as a slice of this shape.
  bool fitsIn(Shape whole) const;
  /// See shaped::sliceType.
  Type typeIn(Type whole, const SmallBitVector &dropped = {}) const;
};

/// tensor.cast and memref.cast.
struct Cast : Op {
  SHALE_FIELDS(Cast, (Operand, source), (Result, result))
};

struct Dim : Op {
  SHALE_FIELDS(Dim, (Operand, source), (Operand, index, Index), (Result, result, Index))
};

struct Rank : Op {
  SHALE_FIELDS(Rank, (Operand, source), (Result, result, Index))
};

/// tensor.extract_slice and memref.subview. Without a result type, no dimension is dropped.
struct Slice : Op {
  SHALE_FIELDS(Slice, (Operand, source), (Mixeds, offsets, "static_offsets"), (Mixeds, sizes, "static_sizes"),
               (Mixeds, strides, "static_strides"), (Result, result))

  Window window() const { return {offsets(), sizes(), strides()}; }
  /// The dimensions of the source that the result lacks.
  SmallBitVector dropped() const;
};

/// collapse_shape. The result type can be left out.
struct Collapse : Op {
  SHALE_FIELDS(Collapse, (Operand, source), (Attribute<ArrayAttr>, reassociation, ListOfGroups), (Result, result))

  Groups groups() const { return groupsOf(reassociation()); }
};

/// expand_shape. The result type can be left out.
struct Expand : Op {
  SHALE_FIELDS(Expand, (Operand, source), (Attribute<ArrayAttr>, reassociation, ListOfGroups),
               (Mixeds, outputShape, "static_output_shape"), (Result, result))

  Groups groups() const { return groupsOf(reassociation()); }
};

/// The ops of one of the two dialects, for code that serves both. Each dialect defines its own.
struct Family {
  const Def<Cast> &cast;
  const Def<Dim> &dim;
  const Def<Slice> &slice;
  const Def<Collapse> &collapse;
  const Def<Expand> &expand;
};
extern const Family tensorOps, memrefOps;
inline const Family &opsFor(Type type) { return type.isTensor() ? tensorOps : memrefOps; }

// Each of these takes a tensor or a memref, and makes the op of its dialect.

/// A `dim` op, or what it folds to.
Value createDim(Builder &builder, Value shaped, unsigned dimension);
/// A literal if the dimension is static, else createDim.
Mixed sizeOf(Builder &builder, Value shaped, unsigned dimension);
MixedList sizesOf(Builder &builder, Value shaped);
/// createDim for each dynamic dimension.
ValueList dynamicSizesOf(Builder &builder, Value shaped);
/// The size of an op's result in terms of the op's operands, through its `size` hook. Makes nothing if there is none.
std::optional<Mixed> resolveSize(Builder &builder, Value result, unsigned dimension);
std::optional<MixedList> resolveSizes(Builder &builder, Value result);

/// `value` itself if it has this type.
Value castTo(Builder &builder, Value value, Type type);
/// Without a type, no dimension is dropped.
Value createSlice(Builder &builder, Value source, const Window &window, Type type = {});
Value createCollapse(Builder &builder, Value source, ArrayRef<Group> groups, Type type = {});
Value createExpand(Builder &builder, Value source, ArrayRef<Group> groups, ArrayRef<Mixed> sizes, Type type = {});
/// Works the sizes out from the source's, so each group of `type` may have at most one that is dynamic.
Value createExpand(Builder &builder, Value source, ArrayRef<Group> groups, Type type);

/// If `value` is a cast that only forgets static facts, its source, which a user may take instead; otherwise null.
Value sourceOfLooseningCast(Value value);
/// Whether a cast only adds static facts, so that its source's producer may give its type directly.
bool isTighteningCast(Cast cast);
/// Makes `op` use the source of each such loosening tensor.cast. For `foldInPlace`.
bool absorbTensorCasts(Op op);
/// Makes `op` use the source of each memref.cast from a ranked memref, but for operands equal to `except`.
bool absorbMemRefCasts(Op op, Value except = {});

/// With each constant value as a literal. With `nonNegative`, negative constants stay values.
MixedList foldConstants(ArrayRef<Mixed> list, bool nonNegative = false);

/// Fails unless there is one index for each dimension of `shaped`.
void requireIndices(Op op, Value shaped, Values indices);
/// Fails unless there is one size for each dynamic dimension of `type`.
void requireDynamicSizes(Op op, Type type, Values sizes);

} // namespace shale::shaped
