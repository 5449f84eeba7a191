// The vector dialect: operations on n-D values of static shape that live in registers.
#pragma once

#include "shale/dialect/arith/Ops.h"
#include "shale/ir/Affine.h"

namespace shale::vector {

/// How a reduction combines two elements.
enum class Combiner : uint8_t {
  Add,
  Mul,
  MinUI,
  MinSI,
  MinNumF,
  MaxUI,
  MaxSI,
  MaxNumF,
  And,
  Or,
  Xor,
  MinimumF,
  MaximumF
};
enum class Iterator : uint8_t { Parallel, Reduction };
enum class Punctuation : uint8_t { None, Newline, Comma, Open, Close };

extern const NodeDef combinerAttr, iteratorAttr, punctuationAttr;

/// A position or shuffle index that gives poison.
inline constexpr int64_t poisonIndex = -1;

inline bool hasDimensions(Type type) { return type.isVector() && type.rank() > 0; }
inline bool isFixed(Type type) { return type.isVector() && !type.cast<VectorType>().isScalable(); }
inline VectorType vectorType(Value value) { return value.type().cast<VectorType>(); }

inline constexpr TypeRule WithDimensions{"a vector of rank 1 or more", hasDimensions};
inline constexpr TypeRule Fixed{"a vector without scalable dimensions", isFixed};
inline constexpr TypeRule OneDimensional{"a vector of rank 1",
                                         [](Type type) { return type.isVector() && type.rank() == 1; }};
inline constexpr TypeRule Bools{"a vector of i1", [](Type type) { return type.isVector() && type.element().isBool(); }};
inline constexpr TypeRule LaneMask{"a vector of i1 of rank 1 or more",
                                   [](Type type) { return hasDimensions(type) && type.element().isBool(); }};
inline constexpr TypeRule LaneIndices{"a vector of integers of rank 1 or more",
                                      [](Type type) { return hasDimensions(type) && type.element().isIntOrIndex(); }};
inline constexpr TypeRule Addressable{"a ranked tensor or memref", rule::isType<TensorType, MemRefType>};
inline constexpr AttrRule ListOfMaps{"a list of affine maps", rule::isArrayOf<rule::isAttr<AffineMap>>};
inline bool isIterator(Attr attr) { return iteratorAttr.defines(attr); }
inline constexpr AttrRule ListOfIterators{"a list of iterator types", rule::isArrayOf<isIterator>};
inline bool isBoolAttr(Attr attr) { return attr.is<IntegerAttr>() && attr.type().isBool(); }
inline constexpr AttrRule ListOfBools{"a list of true and false", rule::isArrayOf<isBoolAttr>};

// Making and rearranging vectors.

struct Nullary : Op {
  SHALE_FIELDS(Nullary, (Result, result))
};

struct Cast : Op {
  SHALE_FIELDS(Cast, (Operand, source, AnyVector), (Result, result, AnyVector))
};

struct Extract : Op {
  SHALE_FIELDS(Extract, (Operand, source, AnyVector), (Mixeds, position, "static_position"), (Result, result))
};

struct Insert : Op {
  SHALE_FIELDS(Insert, (Operand, value), (Operand, dest, AnyVector), (Mixeds, position, "static_position"),
               (Result, result, sameAs("dest")))
};

struct ExtractSlice : Op {
  SHALE_FIELDS(ExtractSlice, (Operand, source, WithDimensions), (Attribute<ArrayAttr>, offsets, ListOfI64),
               (Attribute<ArrayAttr>, sizes, ListOfI64), (Attribute<ArrayAttr>, strides, ListOfI64),
               (Result, result, WithDimensions))
};

struct InsertSlice : Op {
  SHALE_FIELDS(InsertSlice, (Operand, value, WithDimensions), (Operand, dest, WithDimensions),
               (Attribute<ArrayAttr>, offsets, ListOfI64), (Attribute<ArrayAttr>, strides, ListOfI64),
               (Result, result, sameAs("dest")))
};

struct ScalableExtract : Op {
  SHALE_FIELDS(ScalableExtract, (Operand, source, OneDimensional), (Integer, position, "pos"),
               (Result, result, OneDimensional))
};

struct ScalableInsert : Op {
  SHALE_FIELDS(ScalableInsert, (Operand, value, OneDimensional), (Operand, dest, OneDimensional),
               (Integer, position, "pos"), (Result, result, sameAs("dest")))
};

struct Shuffle : Op {
  SHALE_FIELDS(Shuffle, (Operand, first, Fixed), (Operand, second, Fixed), (Integers, picks, "mask"),
               (Result, result, WithDimensions))
};

struct Transpose : Op {
  SHALE_FIELDS(Transpose, (Operand, source, AnyVector), (Integers, permutation), (Result, result, AnyVector))
};

/// With the last dimension doubled or halved; null if there is no such type.
Type doubled(Type type);
Type halved(Type type);

struct Interleave : Op {
  SHALE_FIELDS(Interleave, (Operand, lhs, AnyVector), (Operand, rhs, sameAs("lhs")),
               (Result, result, TypeLink{"lhs", doubled}))
};

struct Deinterleave : Op {
  SHALE_FIELDS(Deinterleave, (Operand, source, WithDimensions), (Result, even, TypeLink{"source", halved}),
               (Result, odd, sameAs("even")))
};

struct FromElements : Op {
  SHALE_FIELDS(FromElements, (Operands, elements, elementOf("result")), (Result, result, Fixed))
};

struct ToElements : Op {
  SHALE_FIELDS(ToElements, (Operand, source, AnyVector), (Results, elements))
};

struct CreateMask : Op {
  SHALE_FIELDS(CreateMask, (Operands, sizes, Index), (Result, result, Bools))
};

struct ConstantMask : Op {
  SHALE_FIELDS(ConstantMask, (Integers, sizes, "mask_dim_sizes"), (Result, result, Bools))
};

extern const Def<Nullary> step, vscale;
extern const Def<Cast> broadcast, shapeCast, bitcast, typeCast;
extern const Def<Extract> extract;
extern const Def<Insert> insert;
extern const Def<ExtractSlice> extractSlice;
extern const Def<InsertSlice> insertSlice;
extern const Def<ScalableExtract> scalableExtract;
extern const Def<ScalableInsert> scalableInsert;
extern const Def<Shuffle> shuffle;
extern const Def<Transpose> transpose;
extern const Def<Interleave> interleave;
extern const Def<Deinterleave> deinterleave;
extern const Def<FromElements> fromElements;
extern const Def<ToElements> toElements;
extern const Def<CreateMask> createMask;
extern const Def<ConstantMask> constantMask;

// Arithmetic.

struct Fma : Op {
  SHALE_FIELDS(Fma, (Operand, lhs, AnyVector), (Operand, rhs, sameAs("lhs")), (Operand, acc, sameAs("lhs")),
               (Result, result, sameAs("lhs")))
};

struct Reduction : Op {
  SHALE_FIELDS(Reduction, (Enum<Combiner>, kind, attrOf(combinerAttr)), (Operand, source, AnyVector),
               (OptionalOperand, acc, sameAs("result")),
               (Enum<arith::FastMath>, fastmath, attrOf(arith::fastMathAttr), defaultsTo(0)),
               (Result, result, elementOf("source")))
};

struct MultiReduction : Op {
  SHALE_FIELDS(MultiReduction, (Enum<Combiner>, kind, attrOf(combinerAttr)), (Operand, source, WithDimensions),
               (Operand, acc), (Integers, dimensions, "reduction_dims"), (Result, result, sameAs("acc")))
};

struct Scan : Op {
  SHALE_FIELDS(Scan, (Enum<Combiner>, kind, attrOf(combinerAttr)), (Operand, source, WithDimensions),
               (Operand, initial, AnyVector), (Integer, dimension, "reduction_dim"), (Bool, isInclusive, "inclusive"),
               (Result, scanned, sameAs("source")), (Result, accumulated, sameAs("initial")))
};

/// With a scalar `rhs`, it scales `lhs`.
struct OuterProduct : Op {
  SHALE_FIELDS(OuterProduct, (Operand, lhs, OneDimensional), (Operand, rhs), (OptionalOperand, acc, sameAs("result")),
               (Enum<Combiner>, kind, attrOf(combinerAttr), defaultsTo(Combiner::Add)),
               (Result, result, WithDimensions))
};

struct Contract : Op {
  SHALE_FIELDS(Contract, (Operand, lhs, WithDimensions), (Operand, rhs, WithDimensions), (Operand, acc),
               (Attribute<ArrayAttr>, indexingMaps, "indexing_maps", ListOfMaps),
               (Attribute<ArrayAttr>, iterators, "iterator_types", ListOfIterators),
               (Enum<Combiner>, kind, attrOf(combinerAttr), defaultsTo(Combiner::Add)), (Result, result, sameAs("acc")))

  /// One for each operand.
  ArrayRef<AffineMap> maps() const { return indexingMaps().elements<AffineMap>(); }
  bool reduces(unsigned dimension) const { return Iterator(enumValue(iterators()[dimension])) == Iterator::Reduction; }
  /// A vector of `element` with a dimension for each iterator.
  VectorType domain(Type element) const;
};

extern const Def<Fma> fma;
extern const Def<Reduction> reduction;
extern const Def<MultiReduction> multiReduction;
extern const Def<Scan> scan;
extern const Def<OuterProduct> outerProduct;
extern const Def<Contract> contract;

// Memory.

struct Load : Op {
  SHALE_FIELDS(Load, (Operand, base, RankedMemRef, reads), (Operands, indices, Index), (Result, result, AnyVector),
               (OptionalInteger, alignment), (Bool, isNontemporal, "nontemporal", absentMeans(0)))
};

struct Store : Op {
  SHALE_FIELDS(Store, (Operand, value, AnyVector), (Operand, base, RankedMemRef, writes), (Operands, indices, Index),
               (OptionalInteger, alignment), (Bool, isNontemporal, "nontemporal", absentMeans(0)))
};

struct MaskedLoad : Op {
  SHALE_FIELDS(MaskedLoad, (Operand, base, RankedMemRef, reads), (Operands, indices, Index), (Operand, mask, LaneMask),
               (Operand, passThrough, WithDimensions), (Result, result, sameAs("passThrough")),
               (OptionalInteger, alignment))
};

struct MaskedStore : Op {
  SHALE_FIELDS(MaskedStore, (Operand, base, RankedMemRef, writes), (Operands, indices, Index),
               (Operand, mask, LaneMask), (Operand, value, WithDimensions), (OptionalInteger, alignment))
};

/// Each lane is `offsets` elements past `indices` in the last dimension.
struct Gather : Op {
  SHALE_FIELDS(Gather, (Operand, base, Addressable, reads), (Operands, indices, Index), (Operand, offsets, LaneIndices),
               (Operand, mask, LaneMask), (Operand, passThrough, WithDimensions),
               (Result, result, sameAs("passThrough")), (OptionalInteger, alignment))
};

struct Scatter : Op {
  SHALE_FIELDS(Scatter, (Operand, base, Addressable, writes), (Operands, indices, Index),
               (Operand, offsets, LaneIndices), (Operand, mask, LaneMask), (Operand, value, WithDimensions),
               (OptionalResult, updated, RankedTensor), (OptionalInteger, alignment))
};

struct TransferRead : Op {
  SHALE_FIELDS(TransferRead, (Operand, base, Addressable, reads), (Operands, indices, Index), (Operand, padding),
               (Attribute<AffineMap>, map, "permutation_map"),
               (Attribute<ArrayAttr>, inBounds, "in_bounds", ListOfBools), (Result, result, AnyVector),
               (OptionalOperand, mask, LaneMask))
};

struct TransferWrite : Op {
  SHALE_FIELDS(TransferWrite, (Operand, value, AnyVector), (Operand, base, Addressable, writes),
               (Operands, indices, Index), (Attribute<AffineMap>, map, "permutation_map"),
               (Attribute<ArrayAttr>, inBounds, "in_bounds", ListOfBools), (OptionalOperand, mask, LaneMask),
               (OptionalResult, updated, RankedTensor))
};

extern const Def<Load> load;
extern const Def<Store> store;
extern const Def<MaskedLoad> maskedLoad, expandLoad;
extern const Def<MaskedStore> maskedStore, compressStore;
extern const Def<Gather> gather;
extern const Def<Scatter> scatter;
extern const Def<TransferRead> transferRead;
extern const Def<TransferWrite> transferWrite;

/// What a transfer_read and a transfer_write have in common.
struct Transfer {
  explicit Transfer(Op op);
  /// Of the map's results. If the base holds vectors, the type has their dimensions after these.
  unsigned rank() const { return map.numResults(); }
  bool isInBounds(unsigned dimension) const { return inBounds[dimension].cast<IntegerAttr>().unsignedValue() != 0; }
  bool isInBounds() const;
  /// Every element of the base is accessed, whatever the operands' values.
  bool coversBase() const;

  Value base;
  Values indices;
  AffineMap map;
  ArrayAttr inBounds;
  /// The operand, which may be null. Its dimensions are the base's that the map uses, in the base's order.
  Value mask;
  /// By that operand, or by a vector.mask around it.
  bool isMasked;
  VectorType type;
};

/// The `in_bounds` attribute.
ArrayAttr boolList(Context &context, ArrayRef<bool> flags);

// Masking and printing.

/// Its body is at most one maskable op, then a yield of that op's results.
struct Mask : Op {
  SHALE_FIELDS(Mask, (Operand, mask, LaneMask), (OptionalOperand, passThrough), (Results, outputs),
               (Body, body, oneBlock))

  /// Null if the body only yields.
  Op masked() const { return entryBlock().hasOneOp() ? Op() : entryBlock().front(); }
};

struct Yield : Op {
  SHALE_FIELDS(Yield, (Operands, values))
};

struct Print : Op {
  SHALE_FIELDS(Print, (OptionalOperand, source),
               (Enum<Punctuation>, punctuation, attrOf(punctuationAttr), defaultsTo(Punctuation::Newline)),
               (Attribute<StringAttr>, text, "stringLiteral", optional))
};

extern const Def<Mask> mask;
extern const Def<Yield> yield;
extern const Def<Print> print;

/// The vector.mask directly around `op`; null if there is none.
inline Mask maskOf(Op op) { return op.parent().as(mask); }

} // namespace shale::vector
