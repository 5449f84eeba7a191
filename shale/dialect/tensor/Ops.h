// The tensor dialect's ops. Those that memref has too, and helpers for sizes, are in shaped/Ops.h.
#pragma once

#include "shale/dialect/shaped/Ops.h"

namespace shale::tensor {

using Cast = shaped::Cast;
using Dim = shaped::Dim;
using Rank = shaped::Rank;
using ExtractSlice = shaped::Slice;
using CollapseShape = shaped::Collapse;
using ExpandShape = shaped::Expand;

inline constexpr TypeRule NumberTensor{"a tensor of integers or floats",
                                       [](Type type) { return type.isTensor() && type.element().isIntOrFloat(); }};
inline constexpr TypeRule IndexTensor{"a ranked tensor of signless integers or indices", [](Type type) {
                                        return type.is<TensorType>() && rule::isSignlessOrIndex(type.element());
                                      }};
inline constexpr TypeRule StaticTensor{"a tensor with a static shape",
                                       [](Type type) { return type.isTensor() && type.hasStaticShape(); }};

struct Bitcast : Op {
  SHALE_FIELDS(Bitcast, (Operand, source, NumberTensor), (Result, result, NumberTensor))
};

/// The result type can be left out.
struct Concat : Op {
  SHALE_FIELDS(Concat, (Integer, dim), (Operands, inputs, RankedTensor), (Result, result, RankedTensor))
};

struct Empty : Op {
  SHALE_FIELDS(Empty, (Operands, dynamicSizes, Index), (Result, result, RankedTensor))

  MixedList sizes() const { return mix(result().type().shape(), dynamicSizes()); }
};

struct Extract : Op {
  SHALE_FIELDS(Extract, (Operand, source, RankedTensor), (Operands, indices, Index),
               (Result, result, elementOf("source")))
};

struct Insert : Op {
  SHALE_FIELDS(Insert, (Operand, scalar, elementOf("dest")), (Operand, dest, RankedTensor), (Operands, indices, Index),
               (Result, result, sameAs("dest")))
};

/// insert_slice, and parallel_insert_slice, which has no result.
struct InsertSlice : Op {
  SHALE_FIELDS(InsertSlice, (Operand, source, RankedTensor), (Operand, dest, RankedTensor),
               (Mixeds, offsets, "static_offsets"), (Mixeds, sizes, "static_sizes"),
               (Mixeds, strides, "static_strides"), (OptionalResult, result))

  shaped::Window window() const { return {offsets(), sizes(), strides()}; }
  /// The dimensions of the destination that the source lacks.
  SmallBitVector dropped() const;
};

struct FromElements : Op {
  SHALE_FIELDS(FromElements, (Operands, elements, elementOf("result")), (Result, result, StaticTensor))
};

struct Gather : Op {
  SHALE_FIELDS(Gather, (Operand, source, RankedTensor), (Operand, indices, IndexTensor),
               (Integers, dims, "gather_dims"), (Result, result, RankedTensor), (Flag, unique))
};

struct Scatter : Op {
  SHALE_FIELDS(Scatter, (Operand, source, RankedTensor), (Operand, dest, RankedTensor), (Operand, indices, IndexTensor),
               (Integers, dims, "scatter_dims"), (Result, result, RankedTensor), (Flag, unique))
};

struct Generate : Op {
  SHALE_FIELDS(Generate, (Operands, dynamicSizes, Index), (Result, result, RankedTensor), (Body, body, oneBlock))

  MixedList sizes() const { return mix(result().type().shape(), dynamicSizes()); }
};

/// The result type can be left out.
struct Pad : Op {
  SHALE_FIELDS(Pad, (Operand, source, RankedTensor), (Mixeds, low, "static_low"), (Mixeds, high, "static_high"),
               (Result, result, RankedTensor), (Flag, nofold), (Body, body, oneBlock))

  /// What the body yields, if that is defined outside it or is a constant (which may be inside it); otherwise null.
  Value uniformValue() const;
  bool hasZeroLow() const;
  bool hasZeroHigh() const;
  /// The dimensions whose padding is not provably zero.
  SmallBitVector paddedDims() const;
};

struct Reshape : Op {
  SHALE_FIELDS(Reshape, (Operand, source, AnyTensor), (Operand, shape, IndexTensor), (Result, result, AnyTensor))
};

struct Splat : Op {
  SHALE_FIELDS(Splat, (Operand, input, elementOf("result")), (Operands, dynamicSizes, Index),
               (Result, result, RankedTensor))

  MixedList sizes() const { return mix(result().type().shape(), dynamicSizes()); }
};

struct Yield : Op {
  SHALE_FIELDS(Yield, (Operand, value))
};

extern const Def<Bitcast> bitcast;
extern const Def<Cast> cast;
extern const Def<CollapseShape> collapseShape;
extern const Def<Concat> concat;
extern const Def<Dim> dim;
extern const Def<Empty> empty;
extern const Def<ExpandShape> expandShape;
extern const Def<Extract> extract;
extern const Def<ExtractSlice> extractSlice;
extern const Def<FromElements> fromElements;
extern const Def<Gather> gather;
extern const Def<Generate> generate;
extern const Def<Insert> insert;
extern const Def<InsertSlice> insertSlice, parallelInsertSlice;
extern const Def<Pad> pad;
extern const Def<Rank> rank;
extern const Def<Reshape> reshape;
extern const Def<Scatter> scatter;
extern const Def<Splat> splat;
extern const Def<Yield> yield;

Value createEmpty(Builder &builder, ArrayRef<Mixed> sizes, Type element, Attr encoding = {});
Value createInsertSlice(Builder &builder, Value source, Value dest, const shaped::Window &window);
/// Pads with one value. Without a type, it is inferred.
Pad createPad(Builder &builder, Value source, ArrayRef<Mixed> low, ArrayRef<Mixed> high, Value padding, Type type = {},
              bool nofold = false);
/// A dimension is dynamic unless its size and both its amounts are static.
Sizes paddedShape(Shape source, Shape low, Shape high);

} // namespace shale::tensor
