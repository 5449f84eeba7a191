// One view of every structured op: a loop nest, a map from its loops to each operand's elements, and a scalar body.
#pragma once

#include "shale/dialect/linalg/Ops.h"

namespace shale::linalg {

using Iterators = SmallVector<Iterator, 8>;
using Maps = SmallVector<AffineMap, 4>;

/// One dimension of one operand.
struct OperandDim {
  unsigned operand;
  unsigned dimension;
};

/// Its operands are its inputs, then its inits. On tensors, result `i` is init `i`, updated. An input may be a scalar
/// or a vector, which the body gets whole.
class Structured : public Op {
public:
  Structured() = default;
  /// `op` must be structured.
  explicit Structured(OpData *op) : Op(op) {}
  explicit Structured(Op op) : Op(op) {}
  /// Null unless `op` is structured: any linalg op but yield, index, softmax, pack, unpack and the Winograd ops.
  static Structured of(Op op) { return Structured(op && describes(op.def()) ? op : Op()); }
  static bool describes(const OpDef &def) { return def.family && def.name.starts_with("linalg."); }

  unsigned numInputs() const;
  unsigned numInits() const { return numOperands() - numInputs(); }
  Uses inputUses() const { return operandUses().take_front(numInputs()); }
  Uses initUses() const { return operandUses().drop_front(numInputs()); }
  Values inputs() const { return inputUses(); }
  Values inits() const { return initUses(); }
  bool isInit(const Use &operand) const { return operand.index() >= numInputs(); }
  /// Some operand is a tensor and none is a memref.
  bool isOnTensors() const;
  /// Some operand is a memref and none is a tensor.
  bool isOnBuffers() const;

  /// One for each operand, without symbols. The array lives as long as the context.
  ArrayRef<AffineMap> maps() const;
  AffineMap map(const Use &operand) const { return maps()[operand.index()]; }
  unsigned numLoops() const;
  Iterators iterators() const;
  bool isAllParallel() const { return !llvm::is_contained(iterators(), Iterator::Reduction); }

  /// For each loop, the first operand dimension that it alone indexes, which gives the loop its size.
  SmallVector<OperandDim, 8> loopSources() const;
  /// Static where any operand says so.
  Sizes staticLoopSizes() const;
  /// The sizes of `loopSources`: literals where those are static, else new `dim` ops.
  MixedList loopSizes(Builder &builder) const;

  /// Has an argument for each operand. A named op's is built on first use.
  Block &body() const;
  Value argument(const Use &operand) const { return body().argument(operand.index()); }
  /// The new element of each init.
  Values yielded() const { return body().back().operands(); }
  /// The linalg.index ops of this op's own loops.
  SmallVector<LoopIndex> indexOps() const;
  bool usesIndices() const { return !indexOps().empty(); }
  /// Whether the body uses this operand's element.
  bool readsElement(const Use &operand) const;
  /// Whether the loops provably reach every element of this operand.
  bool covers(const Use &operand) const;
  /// Whether every element of this init is provably overwritten and never read, so that only its sizes matter.
  bool overwrites(const Use &init) const { return !readsElement(init) && covers(init); }

  /// Copies the body for the iteration at `indices`, given an element of each operand. Returns what it yields.
  ValueList cloneIteration(Builder &builder, Values elements, Values indices) const;
};

/// The sizes that an operand's map indexes: none for a scalar or a vector.
inline Shape indexedShape(Type type) { return type.isVector() ? Shape() : type.shape(); }
/// What the body gets of an operand of this type.
inline Type elementInBody(Type type) { return type.isVector() ? type : type.element(); }

ArrayAttr mapsAttr(Context &context, ArrayRef<AffineMap> maps);
ArrayAttr iteratorsAttr(Context &context, ArrayRef<Iterator> iterators);

/// Gets an element of each operand, and returns the new element of each init.
using BodyFunction = function_ref<ValueList(Builder &, Values)>;

/// A linalg.generic with a result for each tensor init. Without `body`, its region is left empty.
Structured buildGeneric(Builder &builder, Values inputs, Values inits, ArrayRef<AffineMap> maps,
                        ArrayRef<Iterator> iterators, BodyFunction body = {});
/// The same with parallel loops and identity maps. Inputs of rank 0 are broadcast.
Structured buildPointwise(Builder &builder, Values inputs, Values inits, BodyFunction body);

/// A pack or an unpack, seen as the relation between a plain tensor and its tiled form. The tiled one's dimensions
/// are the counts of tiles, in `outerOrder`, then the tiles.
struct Tiling {
  explicit Tiling(Op packOrUnpack);

  Value plain, tiled;
  /// The plain dimension of each outer one; never empty for want of a permutation.
  SmallVector<int64_t> outerOrder;
  /// The plain dimension of each tile.
  ArrayRef<int64_t> tiledDims;
  MixedList tiles;

  /// The tile of a plain dimension, if it has one.
  std::optional<Mixed> tileOf(int64_t plainDim) const;
  /// The shape that tiling this plain shape gives.
  Sizes tiledShape(Shape plainShape) const;
  /// Whether the tiles provably hold nothing but the plain tensor.
  bool isExact() const;
};

/// F(m, r) makes `outputs` = m results from `taps` = r weights and m + r - 1 inputs.
struct WinogradSizes {
  int64_t outputs, taps;
  int64_t inputs() const { return outputs + taps - 1; }
};
WinogradSizes sizesOf(WinogradTile tile);

} // namespace shale::linalg
