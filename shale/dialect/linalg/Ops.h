// The linalg ops. Code that does not care which structured op it has uses Structured.h.
// Builders infer results from the inits, and leave out the bodies of named ops: `create(linalg::fill, {zero, init})`.
#pragma once

#include "shale/ir/Affine.h"
#include "shale/ir/Builder.h"

namespace shale::linalg {

enum class Iterator : uint8_t { Parallel, Reduction };
/// How a named op widens integers, and converts between integers and floats.
enum class Cast : uint8_t { Signed, Unsigned };
// clang-format off
enum class Function : uint8_t {
  Exp, Log, Abs, Ceil, Floor, Negate, Reciprocal, Round, Sqrt, Rsqrt, Square, Tanh, Erf,
  Add, Sub, Mul, Div, DivUnsigned, Max, Min, MaxUnsigned, MinUnsigned, Pow,
  Select,
};
// clang-format on
/// F(m, r): a tile of m outputs from a filter of r taps.
enum class WinogradTile : uint8_t { F2x3, F4x3, F2x5 };

extern const NodeDef iteratorAttr, castAttr, functionAttr;
extern const EnumCases winogradTiles;

inline bool isIteratorAttr(Attr attr) { return iteratorAttr.defines(attr); }
inline constexpr AttrRule ListOfMaps{"a list of affine maps", rule::isArrayOf<rule::isAttr<AffineMap>>};
inline constexpr AttrRule ListOfIterators{"a list of iterator types", rule::isArrayOf<isIteratorAttr>};
inline constexpr TypeRule TensorOrMemRef{"a ranked tensor or memref", rule::isType<TensorType, MemRefType>};

struct Generic : Op {
  SHALE_FIELDS(Generic, (Operands, inputs), (Operands, inits, AnyShaped),
               (Attribute<ArrayAttr>, indexingMaps, "indexing_maps", ListOfMaps),
               (Attribute<ArrayAttr>, iteratorTypes, "iterator_types", ListOfIterators),
               (Attribute<StringAttr>, doc, optional), (Attribute<StringAttr>, libraryCall, "library_call", optional),
               (Results, outputs, RankedTensor), (Body, payload))
};

/// A named op without attributes.
struct Named : Op {
  SHALE_FIELDS(Named, (Operands, inputs), (Operands, inits, AnyShaped), (Results, outputs, RankedTensor),
               (Body, payload))
};

struct Copy : Op {
  SHALE_FIELDS(Copy, (Operands, inputs), (Operands, inits, AnyShaped), (Enum<Cast>, cast, attrOf(castAttr), optional),
               (Results, outputs, RankedTensor), (Body, payload))
};

/// A convolution or pooling. Absent strides and dilations are 1.
struct Windowed : Op {
  SHALE_FIELDS(Windowed, (Operands, inputs), (Operands, inits, AnyShaped), (Attribute<DenseAttr>, strides, optional),
               (Attribute<DenseAttr>, dilations, optional), (Results, outputs, RankedTensor), (Body, payload))
};

/// The matmuls whose default maps may be transposed or broadcast.
struct Contraction : Op {
  SHALE_FIELDS(Contraction, (Operands, inputs), (Operands, inits, AnyShaped),
               (Attribute<ArrayAttr>, indexingMaps, "indexing_maps", ListOfMaps, optional),
               (Enum<Cast>, cast, attrOf(castAttr), optional), (Results, outputs, RankedTensor), (Body, payload))
};

/// The same fields, but the maps are required.
struct Contract : Op {
  SHALE_FIELDS(Contract, (Operands, inputs), (Operands, inits, AnyShaped),
               (Attribute<ArrayAttr>, indexingMaps, "indexing_maps", ListOfMaps),
               (Enum<Cast>, cast, attrOf(castAttr), optional), (Results, outputs, RankedTensor), (Body, payload))
};

struct Pointwise : Op {
  SHALE_FIELDS(Pointwise, (Operands, inputs), (Operands, inits, AnyShaped),
               (Enum<Function>, function, "kind", attrOf(functionAttr)),
               (Attribute<ArrayAttr>, indexingMaps, "indexing_maps", ListOfMaps, optional),
               (Results, outputs, RankedTensor), (Body, payload))
};

struct Map : Op {
  SHALE_FIELDS(Map, (Operands, inputs, TensorOrMemRef), (Operand, init, TensorOrMemRef), (Results, outputs, AnyTensor),
               (Body, payload, oneBlock))
};

struct Reduce : Op {
  SHALE_FIELDS(Reduce, (Operands, inputsThenInits, TensorOrMemRef), (Integers, dimensions),
               (Results, outputs, AnyTensor), (Body, payload, oneBlock))
};

/// Dimension `i` of the init is dimension `permutation[i]` of the input.
struct Transpose : Op {
  SHALE_FIELDS(Transpose, (Operand, input, TensorOrMemRef), (Operand, init, TensorOrMemRef), (Integers, permutation),
               (Results, outputs, AnyTensor), (Body, payload))
};

/// `dimensions` are those of the init that the input lacks.
struct Broadcast : Op {
  SHALE_FIELDS(Broadcast, (Operand, input, TensorOrMemRef), (Operand, init, TensorOrMemRef), (Integers, dimensions),
               (Results, outputs, AnyTensor), (Body, payload))
};

struct Yield : Op {
  SHALE_FIELDS(Yield, (Operands, values))
};

struct LoopIndex : Op {
  SHALE_FIELDS(LoopIndex, (Integer, loop, "dim"), (Result, result, Index))
};

struct Softmax : Op {
  SHALE_FIELDS(Softmax, (Operand, input, AnyShaped, reads), (Operand, init, AnyShaped, readsAndWrites),
               (Integer, dimension), (Results, outputs, RankedTensor))
};

struct Winograd : Op {
  SHALE_FIELDS(Winograd, (Operand, input, RankedTensor), (Operand, init, RankedTensor),
               (Enum<WinogradTile>, tile, "fmr", integerEnum(winogradTiles, &Context::i32)),
               (Result, result, RankedTensor))
};

inline Attr emptyIntegers(Context &context) { return DenseArrayAttr::ofI64(context, {}); }

struct Pack : Op {
  SHALE_FIELDS(Pack, (Operand, source, RankedTensor), (Operand, init, RankedTensor), (OptionalOperand, padding),
               (Integers, tiledDims, "inner_dims_pos"), (Mixeds, tiles, "static_inner_tiles"),
               (Integers, outerOrder, "outer_dims_perm", absentMeansAttr(emptyIntegers)),
               (Result, result, RankedTensor, sameAs("init")))
};

struct Unpack : Op {
  SHALE_FIELDS(Unpack, (Operand, source, RankedTensor), (Operand, init, RankedTensor),
               (Integers, tiledDims, "inner_dims_pos"), (Mixeds, tiles, "static_inner_tiles"),
               (Integers, outerOrder, "outer_dims_perm", absentMeansAttr(emptyIntegers)),
               (Result, result, RankedTensor, sameAs("init")))
};

extern const Def<Generic> generic;
extern const Def<Named> fill;
extern const Def<Copy> copy;
extern const Def<Contraction> matmul, batchMatmul, batchReduceMatmul;
extern const Def<Contract> contract;
extern const Def<Pointwise> elementwise;
extern const Def<Map> map;
extern const Def<Reduce> reduce;
extern const Def<Transpose> transpose;
extern const Def<Broadcast> broadcast;
extern const Def<Yield> yield;
extern const Def<LoopIndex> index;
extern const Def<Softmax> softmax;
extern const Def<Winograd> winogradFilter, winogradInput, winogradOutput;
extern const Def<Pack> pack;
extern const Def<Unpack> unpack;

} // namespace shale::linalg
