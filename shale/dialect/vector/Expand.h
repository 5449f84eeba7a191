// Rewrites of the compound vector ops into simpler ones, which the passes and the lowering to llvm share.
// Each builds beside the op that it is given and returns what stands for its results, or nothing if it cannot.
// They unroll a scalable dimension to its least length, which is right only once vscale is taken to be 1.
#pragma once

#include "shale/dialect/vector/Lanes.h"

namespace shale::vector {

using Expansion = std::optional<ValueList>;

/// Moves the mask of a vector.mask into the op that it holds, or into selects.
Expansion expandMask(Builder &builder, Mask op);

/// A value, and the dimension of a domain that each of its own stands for.
struct Factor {
  Value value;
  Position dimensions;
};

/// A reduction of the product of one or two factors over a domain.
struct Terms {
  Combiner kind;
  VectorType domain;
  SmallVector<Factor, 2> factors;
  /// Its value is null if there is none.
  Factor acc;

  /// Whether each product is added without being rounded first.
  bool fuses() const {
    return factors.size() == 2 && kind == Combiner::Add && domain.element().isFloat() && acc.value &&
           !acc.dimensions.empty();
  }
};

/// Of a reduction, multi_reduction, contract or outerproduct. A factor may have narrower elements than the domain.
Terms termsOf(Op op);

/// A multi_reduction, contract or outerproduct as elementwise ops and reductions of rows, under `mask` if that is not
/// null. With `reducesRows`, a reduced innermost dimension stays innermost instead of being transposed away.
Value expandReduction(Builder &builder, Op op, Value mask = {}, bool reducesRows = false);
Value reduceLaneByLane(Builder &builder, Reduction op);
Expansion expandScan(Builder &builder, Scan op);

/// A place in a tensor or memref, which may be accessed only under a condition.
struct Cursor {
  Cursor(Value base, Values indices, bool usesAffine = false)
      : base(base), indices(indices.toList()), usesAffine(usesAffine) {}

  void require(Builder &builder, Value more);
  /// Moves along a dimension of the base. With `mayLeave`, what is past its end is not accessed.
  void advance(Builder &builder, unsigned dim, Value distance, bool mayLeave);
  /// What `access` gives where the condition holds, and elsewhere `unchanged`. Both are null for a store to a memref.
  Value guard(Builder &builder, Value unchanged, function_ref<Value(Builder &)> access) const;
  Value load(Builder &builder, Value padding) const;
  /// `updated` is the tensor so far, or null for a memref; so is the result.
  Value store(Builder &builder, Value element, Value updated) const;

  Value base;
  ValueList indices;
  /// Indices are added by affine.apply, as MLIR's --convert-vector-to-scf does.
  bool usesAffine;
  /// Null if it always holds.
  Value condition;
};

/// Whether a transfer moves one row of scalars, or one scalar, without broadcasting.
bool isRowTransfer(const Transfer &transfer);
/// Any other transfer as a transfer for each row. Rows outside the base are skipped by scf.if, or else masked.
Expansion expandTransfer(Builder &builder, Op op, bool usesScf);
/// A transfer of one row as a loop over its elements.
Expansion loopOverRow(Builder &builder, Op op);

/// The print of a vector as prints of scalars and punctuation, in a nest of scf.for if `usesScf`.
Expansion expandPrint(Builder &builder, Print op, bool usesScf);

/// Calls `visit` with each position in these lengths, in row-major order. Fails if there are too many to unroll.
void forEachPosition(Location location, ArrayRef<int64_t> lengths, function_ref<void(ArrayRef<int64_t>)> visit);

} // namespace shale::vector
