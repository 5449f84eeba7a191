// Index arithmetic, loops and memory accesses that are described by affine maps.
#pragma once

#include "shale/ir/Affine.h"
#include "shale/ir/Builder.h"

namespace shale::affine {

/// affine.apply, affine.min and affine.max.
struct Apply : Op {
  SHALE_FIELDS(Apply, (Attribute<AffineMap>, map), (Operands, inputs, Index), (Result, result, Index))
};

struct Yield : Op {
  SHALE_FIELDS(Yield, (Operands, values))
};

/// Runs from the greatest result of its lower map to below the least result of its upper map.
struct For : Op {
  SHALE_FIELDS(For, (Attribute<AffineMap>, lowerMap, "lowerBoundMap"), (Operands, lowerInputs, Index),
               (Attribute<AffineMap>, upperMap, "upperBoundMap"), (Operands, upperInputs, Index),
               (Integer, step, IndexAttr), (Operands, inits), (Results, outputs), (Body, body, oneBlock))

  Value counter() const { return entryBlock().argument(0); }
  Values carried() const { return entryBlock().arguments().dropFront(); }
  Op yield() const { return entryBlock().back(); }
  /// Nothing unless both bounds are constant.
  std::optional<uint64_t> tripCount() const;
};

struct If : Op {
  SHALE_FIELDS(If, (Attribute<IntegerSet>, condition), (Operands, inputs), (Results, outputs),
               (Body, thenRegion, oneBlock), (Body, elseRegion, atMostOneBlock))
};

/// Each counter's bound is a group of consecutive results of a map. The lower map's inputs come first.
struct Parallel : Op {
  SHALE_FIELDS(Parallel, (Attribute<ArrayAttr>, reductions, ListOfI64),
               (Attribute<AffineMap>, lowerMap, "lowerBoundsMap"),
               (Attribute<DenseAttr>, lowerGroups, "lowerBoundsGroups"),
               (Attribute<AffineMap>, upperMap, "upperBoundsMap"),
               (Attribute<DenseAttr>, upperGroups, "upperBoundsGroups"), (Attribute<ArrayAttr>, steps, ListOfI64),
               (Operands, inputs, Index), (Results, outputs), (Body, body, oneBlock))

  Values counters() const { return entryBlock().arguments(); }
  Values lowerInputs() const { return inputs().takeFront(lowerMap().numInputs()); }
  Values upperInputs() const { return inputs().dropFront(lowerMap().numInputs()); }
  /// A map for each counter.
  SmallVector<AffineMap> lowerBounds() const;
  SmallVector<AffineMap> upperBounds() const;
  int64_t step(unsigned index) const { return steps()[index].integer(0); }
  /// The value of one of arith's atomic kinds.
  int64_t reduction(unsigned index) const { return enumValue(reductions()[index]); }
};

/// affine.load, which infers its result, and affine.vector_load.
struct Load : Op {
  SHALE_FIELDS(Load, (Operand, memref, RankedMemRef, reads), (Attribute<AffineMap>, map), (Operands, inputs, Index),
               (Result, result))
};

/// affine.store and affine.vector_store.
struct Store : Op {
  SHALE_FIELDS(Store, (Operand, value), (Operand, memref, RankedMemRef, writes), (Attribute<AffineMap>, map),
               (Operands, inputs, Index))
};

struct Prefetch : Op {
  SHALE_FIELDS(Prefetch, (Operand, memref, RankedMemRef), (Attribute<AffineMap>, map), (Operands, inputs, Index),
               (Bool, isWrite), (Integer, locality, "localityHint", I32Attr), (Bool, isDataCache))
};

/// A memref and the subscripts of one of its elements.
struct Access {
  Value memref;
  AffineMap map;
  Values inputs;
};

/// The operands are the three accesses, the element count, and perhaps a stride and a count for each stride.
struct DmaStart : Op {
  SHALE_FIELDS(DmaStart, (Operands, all), (Attribute<AffineMap>, sourceMap, "src_map"),
               (Attribute<AffineMap>, targetMap, "dst_map"), (Attribute<AffineMap>, tagMap, "tag_map"))
};

/// The operands are the tag's access and the element count.
struct DmaWait : Op {
  SHALE_FIELDS(DmaWait, (Operands, all), (Attribute<AffineMap>, tagMap, "tag_map"))
};

/// The accesses of a load, store, prefetch or DMA op, in the order of its operands; none for any other op.
SmallVector<Access, 3> accessesOf(Op op);

/// The basis may leave out the outermost size. The builder infers a result for each size.
struct Delinearize : Op {
  SHALE_FIELDS(Delinearize, (Operand, linear, Index), (Mixeds, basis, "static_basis"), (Results, outputs, Index))

  bool hasOuterBound() const { return statics(basisField).size() == numResults(); }
};

inline constexpr AttrRule UnitOrBool{"a unit attribute or false", [](Attr attr) {
                                       return attr.is<UnitAttr>() || (attr.is<IntegerAttr>() && attr.type().isBool());
                                     }};

/// The basis may leave out the outermost size. If it is disjoint, each index is below its size.
struct Linearize : Op {
  SHALE_FIELDS(Linearize, (Operands, indices, Index), (Mixeds, basis, "static_basis"),
               (Attribute<>, disjoint, UnitOrBool,
                defaultsToAttr([](Context &context) -> Attr { return IntegerAttr::getBool(context, false); })),
               (Result, result, Index))

  bool hasOuterBound() const { return statics(basisField).size() == indices().size(); }
  bool isDisjoint() const { return disjoint().is<UnitAttr>() || disjoint().integer(0) != 0; }
};

extern const Def<Apply> apply, min, max;
extern const Def<Yield> yield;
extern const Def<For> for_;
extern const Def<If> if_;
extern const Def<Parallel> parallel;
extern const Def<Load> load, vectorLoad;
extern const Def<Store> store, vectorStore;
extern const Def<Prefetch> prefetch;
extern const Def<DmaStart> dmaStart;
extern const Def<DmaWait> dmaWait;
extern const Def<Delinearize> delinearize;
extern const Def<Linearize> linearize;

/// The region, directly inside an op with AffineScope, that holds `region`; null if none.
Region *scopeOf(Region *region);
/// Whether `value` may be a map's symbol, or dimension, in an op of that scope.
bool isValidSymbol(Value value, Region *scope);
bool isValidDim(Value value, Region *scope);

/// A map with a value for each input.
struct Applied {
  AffineMap map;
  ValueList inputs;

  /// Literals become constants in the map.
  static Applied get(AffineMap map, ArrayRef<Mixed> inputs);
  /// Drops unused, repeated and constant inputs, and makes symbols of the dimensions that can be.
  void canonicalize();
  /// Substitutes the affine.apply ops that produce its inputs, within the size limit; canonicalizes and simplifies.
  void compose();
};

// These compose with the ops that produce `inputs`, and make an op only if the result does not fold.
Mixed foldedApply(Builder &builder, AffineMap map, ArrayRef<Mixed> inputs);
/// `inputs` has the dimensions that `expr` needs, then its symbols.
Mixed foldedApply(Builder &builder, AffineExpr expr, ArrayRef<Mixed> inputs);
/// Composes likewise, but always makes an affine.apply.
Apply composedApply(Builder &builder, AffineMap map, ArrayRef<Mixed> inputs);

Value buildLinearize(Builder &builder, Values indices, ArrayRef<Mixed> basis, bool disjoint);
/// A nest of affine.for. Bounds that are not known must be valid symbols.
void buildLoopNest(Builder &builder, ArrayRef<Mixed> lower, ArrayRef<Mixed> upper, ArrayRef<int64_t> steps,
                   function_ref<void(Builder &, Values counters)> body);

/// Computes `expr` with arith ops.
Value expand(Builder &builder, AffineExpr expr, Values dims, Values symbols = {});
ValueList expand(Builder &builder, AffineMap map, Values inputs);
/// The greatest or least of those.
Value expandExtreme(Builder &builder, AffineMap map, Values inputs, bool isMax);
/// Computes the results of an apply, min, max, delinearize or linearize op with arith ops.
ValueList expand(Builder &builder, Op op);

} // namespace shale::affine
