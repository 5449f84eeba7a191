// What the files of this dialect share about structured ops: a row for each op, and the hooks that read it.
#pragma once

#include "shale/dialect/linalg/Structured.h"

namespace shale::linalg {

/// The scalar body, in terms of the inputs' elements x, y, ... and the init's element z.
enum class Formula : uint8_t {
  /// Written in the op's region.
  Given,
  /// x.
  Forward,
  /// x as z's type.
  Convert,
  /// function(x, ...).
  Apply,
  /// z + x * y, in z's type.
  MultiplyAdd,
  /// z + (x - xZero) * (y - yZero), in z's type.
  QuantizedMultiplyAdd,
  /// function(z, x); y only gives the window its sizes.
  Pool,
  /// A hash of the indices and a seed, scaled to between two bounds.
  Random,
};

struct Family {
  ArrayAttr (*maps)(Structured);
  Formula formula = Formula::Given;
  Function function = Function::Add;
  /// The indices of each operand but zero points, as in "mk,kn,mn". In the first operand `h` stands for
  /// `h * stride + H * dilation`, and likewise `d` and `w`. Empty for an op of any rank.
  StringRef signature;
  /// The order of the loops, unless that is the init's indices and then the others as they first appear.
  StringRef loops;

  static const Family &of(Op op) { return *static_cast<const Family *>(op.def().family); }
};

/// Adds what all structured ops have to `spec`. Its own `verify` hook should end with verifyShapes.
OpSpec structuredSpec(const Family &family, OpSpec spec);

/// The attribute that `make` gave when this context was last asked for this key.
ArrayAttr remembered(Context &context, std::array<uintptr_t, 3> key, function_ref<ArrayAttr()> make);
inline uintptr_t keyOf(const void *pointer) { return reinterpret_cast<uintptr_t>(pointer); }
inline uintptr_t keyOf(Handle handle) { return keyOf(handle.node()); }

/// Identity maps on the loops of the last operand, and maps without results for operands of rank 0.
ArrayAttr pointwiseMaps(Structured op);

/// The number of inputs that a named op's formula takes.
unsigned arityOf(Structured op);
/// Fails unless a named op has the operands, and element types, that its formula takes.
void verifyFormula(Structured op);
void buildFormula(Structured op);

/// Fails unless the inits are tensors or memrefs, and the results have the types of those that are tensors.
void verifyDestinations(Op op, Values inits);
/// Fails unless the operands' types and the maps fit together.
void verifyShapes(Structured op);
/// Fails unless the body takes an element of each operand.
void verifyArguments(Structured op);

/// Fails unless each of `dimensions` is one of `type`'s, and none comes twice.
void verifyDistinctDims(Op op, ArrayRef<int64_t> dimensions, Type type);

/// The subscript's value at the first or the last iteration, if that is outside a dimension of this size.
std::optional<int64_t> indexOutside(AffineExpr subscript, int64_t size, ArrayRef<int64_t> lastIndices);

std::vector<Pattern> structuredPatterns();
/// The source of a memref.cast from a ranked memref; any other value itself.
Value beforeMemRefCast(Value value);
/// For `foldInPlace`: uses the sources of memref.cast ops, unless their sizes would disagree.
bool absorbBufferCasts(Structured op);

// For the ops that are not structured, whose first operands are an input and an init.
OpSpec withInit(OpSpec spec);
void requireSameElements(Op op);
void requireShape(Op op, Value operand, Shape wanted);

/// Gives an op a result for each tensor in `inits`.
void addResultsFor(OpState &state, Values inits);

/// `ins(...) outs(...)`, either of which may be absent, after optional attributes.
void parseInsAndOuts(Parser &parser, OpState &state);
void printInsAndOuts(Structured op, Printer &printer);

/// Its inherent and extra attributes.
DictAttr allAttributes(Op op);

/// In MLIR's generic form, a named op with a signature carries its maps under this name.
inline constexpr StringRef memoizedMapsName = "linalg.memoized_indexing_maps";

} // namespace shale::linalg
