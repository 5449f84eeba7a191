// What --linalg-fuse-elementwise-ops and --linalg-fold-unit-extent-dims share among their files.
#pragma once

#include "shale/dialect/linalg/Patterns.h"
#include "shale/dialect/tensor/Ops.h"

namespace shale::linalg {

/// The operands of a linalg.generic that is being put together, with the body argument that each had before.
struct OperandList {
  void add(Value operand, AffineMap map, Value argument = {}) {
    values.push_back(operand);
    maps.push_back(map);
    arguments.push_back(argument);
  }
  /// Takes over an operand of another op.
  void add(Use &operand) {
    add(operand.get(), Structured(operand.user()).map(operand), Structured(operand.user()).argument(operand));
  }
  /// Those added from now on are inits.
  void endInputs() { numInputs = values.size(); }

  /// Makes the op and gives it `body`. Arguments of `body` that are not listed must be unused, and go; those listed
  /// keep their order; each argument of another block, or null one, gets a new one in its place.
  Structured build(Rewriter &rewriter, ArrayRef<Iterator> iterators, Block &body) const;

  ValueList values, arguments;
  Maps maps;
  unsigned numInputs = 0;
};

/// Whether each loop is a whole result of one of the maps, and so has a size.
bool givesEveryLoopASize(ArrayRef<AffineMap> maps, unsigned numLoops);

/// A tensor.empty of the same type and sizes.
Value emptyLike(Builder &builder, Value tensor);

/// A pad of `source` with the uniform value of `pad`.
Value padLike(Builder &builder, tensor::Pad pad, Value source, MixedList low, MixedList high, Type type);

/// Drops the operands and results that are unused or repeat an earlier one.
bool dropNeedlessOperands(Structured op, Rewriter &rewriter);
/// An accumulation whose result is unused need not be computed.
bool dropUnusedAccumulations(Structured op, Rewriter &rewriter);

/// Adds a definition's own canonicalization patterns, without those that other dialects attach to it.
void addOwnPatterns(PatternSet &patterns, std::initializer_list<const OpDef *> defs);

/// Patterns that move reshapes out from between structured ops, by giving those more loops.
void addExpansionPatterns(PatternSet &patterns);

} // namespace shale::linalg
