// Affine expressions, maps and integer sets.
#pragma once

#include "shale/ir/Attr.h"

namespace shale {

/// A dimension, symbol, constant, or a binary operation on two expressions. Subtraction is `a + b * -1`.
/// A long sum is a chain through `lhs`, of any length, so never recurse on `lhs`: use `reduce`, `walk` or `terms`.
class AffineExpr : public Handle {
public:
  SHALE_VIEW_OF_KINDS(Handle, AffineAdd, AffineSymbol)
  static AffineExpr constant(Context &context, int64_t value);
  static AffineExpr dim(Context &context, unsigned position);
  static AffineExpr symbol(Context &context, unsigned position);
  /// Simplifies locally, as do the operators below. What would overflow or divide by zero stays unfolded.
  static AffineExpr binary(NodeKind kind, AffineExpr lhs, AffineExpr rhs);

  bool isBinary() const { return kind() <= NodeKind::AffineCeilDiv; }
  bool isSum() const { return kind() == NodeKind::AffineAdd; }
  bool isProduct() const { return kind() == NodeKind::AffineMul; }
  bool isConstant() const { return kind() == NodeKind::AffineConstant; }
  bool isConstant(int64_t number) const { return isConstant() && value() == number; }
  bool isDim() const { return kind() == NodeKind::AffineDim; }
  bool isSymbol() const { return kind() == NodeKind::AffineSymbol; }

  AffineExpr lhs() const { return child<AffineExpr>(0); }
  AffineExpr rhs() const { return child<AffineExpr>(1); }
  /// Of a constant.
  int64_t value() const { return integer(0); }
  /// Of a dimension or symbol.
  unsigned position() const { return integer(0); }
  std::optional<int64_t> asConstant() const { return isConstant() ? std::optional(value()) : std::nullopt; }
  std::optional<unsigned> asDim() const { return isDim() ? std::optional(position()) : std::nullopt; }

  /// Uses no dimension. This and the next two take constant time.
  bool isSymbolicOrConstant() const;
  /// Multiplies and divides only by constants.
  bool isPureAffine() const;
  /// A number that divides every value of this expression; 0 for the constant 0.
  uint64_t largestKnownDivisor() const;
  bool isMultipleOf(int64_t factor) const;
  bool usesDim(unsigned position) const;

  AffineExpr operator+(AffineExpr other) const { return binary(NodeKind::AffineAdd, *this, other); }
  AffineExpr operator*(AffineExpr other) const { return binary(NodeKind::AffineMul, *this, other); }
  AffineExpr operator%(AffineExpr other) const { return binary(NodeKind::AffineMod, *this, other); }
  AffineExpr floorDiv(AffineExpr other) const { return binary(NodeKind::AffineFloorDiv, *this, other); }
  AffineExpr ceilDiv(AffineExpr other) const { return binary(NodeKind::AffineCeilDiv, *this, other); }
  AffineExpr operator-() const { return *this * -1; }
  AffineExpr operator-(AffineExpr other) const { return *this + -other; }
  AffineExpr operator+(int64_t other) const { return *this + constant(context(), other); }
  AffineExpr operator-(int64_t other) const { return *this - constant(context(), other); }
  AffineExpr operator*(int64_t other) const { return *this * constant(context(), other); }
  AffineExpr operator%(int64_t other) const { return *this % constant(context(), other); }
  AffineExpr floorDiv(int64_t other) const { return floorDiv(constant(context(), other)); }
  AffineExpr ceilDiv(int64_t other) const { return ceilDiv(constant(context(), other)); }

  /// Computes a `T` bottom-up and left to right, with `leaf(expr)` and `combine(expr, lhsResult, rhsResult)`.
  template <typename T, typename Leaf, typename Combine> T reduce(const Leaf &leaf, const Combine &combine) const {
    SmallVector<AffineExpr, 8> chain;
    AffineExpr first = *this;
    for (; first.isBinary(); first = first.lhs())
      chain.push_back(first);
    T result = leaf(first);
    for (AffineExpr expr : llvm::reverse(chain))
      result = combine(expr, std::move(result), expr.rhs().reduce<T>(leaf, combine));
    return result;
  }
  /// Visits every subexpression, operands first.
  void walk(function_ref<void(AffineExpr)> visit) const;
  /// The summands, left to right; only itself if this is no sum.
  SmallVector<AffineExpr, 6> terms() const;

  /// Rebuilds with each dimension, symbol and constant replaced by what `leaf` returns for it.
  AffineExpr mapLeaves(function_ref<AffineExpr(AffineExpr)> leaf) const;
  /// Replaces by position. Positions past the end of a list, and null entries, stay as they are.
  AffineExpr replace(ArrayRef<AffineExpr> dims, ArrayRef<AffineExpr> symbols = {}) const;
  /// Replaces whole subexpressions, outermost first.
  AffineExpr replace(const DenseMap<AffineExpr, AffineExpr> &replacements) const;
  /// Adds to the position of every dimension and symbol.
  AffineExpr shift(int dims, int symbols = 0) const;
  /// With the results of `map` for its dimensions.
  AffineExpr compose(AffineMap map) const;

  /// Flattened to a sum of dimensions, symbols, divisions and a constant, in that order, like terms collected.
  AffineExpr simplified() const;
  /// Nothing on overflow, division by zero, or `mod` by a number that is not positive.
  std::optional<int64_t> evaluate(ArrayRef<int64_t> dims, ArrayRef<int64_t> symbols = {}) const;
  /// The coefficient of each dimension, then of each symbol, then the constant; nothing if a division or product
  /// of variables remains.
  std::optional<SmallVector<int64_t>> coefficients(unsigned numDims, unsigned numSymbols = 0) const;
};

using AffineExprs = SmallVector<AffineExpr, 6>;

/// One binary operation on numbers, with the failures of AffineExpr::evaluate.
std::optional<int64_t> evaluateAffine(NodeKind kind, int64_t lhs, int64_t rhs);

/// `count` consecutive dimensions or symbols.
AffineExprs affineDims(Context &context, unsigned count, unsigned first = 0);
AffineExprs affineSymbols(Context &context, unsigned count, unsigned first = 0);

/// Its inputs are its dimensions, then its symbols. Queries about permutations are false if there are symbols.
class AffineMap : public Attr {
public:
  SHALE_VIEW_OF_KIND(Attr, AffineMap)
  static AffineMap get(Context &context, unsigned numDims, unsigned numSymbols, ArrayRef<AffineExpr> results = {});
  static AffineMap get(unsigned numDims, unsigned numSymbols, AffineExpr result) {
    return get(result.context(), numDims, numSymbols, result);
  }
  /// With just enough dimensions and symbols for `results`.
  static AffineMap infer(Context &context, ArrayRef<AffineExpr> results);
  /// `() -> (value)`.
  static AffineMap constant(Context &context, int64_t value);
  static AffineMap identity(Context &context, unsigned rank);
  /// Keeps the last `numResults` dimensions.
  static AffineMap minorIdentity(Context &context, unsigned numDims, unsigned numResults);
  /// Result `i` is dimension `positions[i]`.
  static AffineMap ofDims(Context &context, unsigned numDims, ArrayRef<int64_t> positions);
  static AffineMap permutation(Context &context, ArrayRef<int64_t> positions) {
    return ofDims(context, positions.size(), positions);
  }
  /// The results of all of `maps`, which share their dimensions but not their symbols.
  static AffineMap concat(Context &context, ArrayRef<AffineMap> maps);

  unsigned numDims() const { return integer(0); }
  unsigned numSymbols() const { return integer(1); }
  unsigned numInputs() const { return numDims() + numSymbols(); }
  unsigned numResults() const { return node()->numChildren; }
  ArrayRef<AffineExpr> results() const { return children<AffineExpr>(); }
  AffineExpr result(unsigned index) const { return child<AffineExpr>(index); }

  /// `() -> ()`.
  bool isEmpty() const { return numInputs() == 0 && numResults() == 0; }
  /// The results are the dimensions, in order. Unused symbols are allowed.
  bool isIdentity() const;
  bool isMinorIdentity() const;
  /// A minor identity but that results may be 0. Their indices are added to `broadcast`.
  bool isMinorIdentityWithBroadcast(SmallVectorImpl<unsigned> *broadcast = nullptr) const;
  bool isPermutation() const { return numDims() == numResults() && isProjectedPermutation(); }
  /// The results are distinct dimensions, or 0 if `allowZeros`, and no more than there are dimensions.
  bool isProjectedPermutation(bool allowZeros = false) const;
  /// Every result is a constant.
  bool isConstant() const;
  /// The value of a map whose only result is a constant.
  std::optional<int64_t> singleConstant() const { return numResults() == 1 ? result(0).asConstant() : std::nullopt; }

  /// Result `index` must be a dimension.
  unsigned dimPosition(unsigned index) const { return result(index).position(); }
  /// Every result must be a dimension.
  SmallVector<int64_t> dimPositions() const;
  /// The first result that is exactly this dimension.
  std::optional<unsigned> resultOfDim(unsigned position) const;
  bool usesDim(unsigned position) const;
  SmallBitVector usedDims() const;
  SmallBitVector usedSymbols() const;

  /// The same inputs, other results.
  AffineMap withResults(ArrayRef<AffineExpr> results) const { return get(context(), numDims(), numSymbols(), results); }
  AffineMap slice(unsigned first, unsigned count) const { return withResults(results().slice(first, count)); }
  AffineMap selectResults(ArrayRef<int64_t> indices) const;
  AffineMap dropResult(unsigned index) const;
  AffineMap dropResults(const SmallBitVector &dropped) const;
  /// Keeps the first of equal results.
  AffineMap dropDuplicateResults() const;

  /// As AffineExpr::replace, giving a map with these numbers of inputs.
  AffineMap replace(ArrayRef<AffineExpr> dims, ArrayRef<AffineExpr> symbols, unsigned numDims,
                    unsigned numSymbols) const;
  /// Inserts `count` unused symbols before position `first`.
  AffineMap shiftSymbols(unsigned count, unsigned first = 0) const;
  /// Removes dimensions or symbols, renumbering the rest. Their uses become 0.
  AffineMap dropDims(const SmallBitVector &dropped) const;
  AffineMap dropSymbols(const SmallBitVector &dropped) const;
  AffineMap compressUnusedDims() const { return dropDims(~usedDims()); }

  /// This map applied to the results of `inner`. Its symbols come before those of `inner`.
  AffineMap compose(AffineMap inner) const;
  /// Maps results back to dimensions, each by the first result that is exactly it. Null if one has no such result.
  AffineMap inversePermutation() const;
  /// The same, but a dimension without such a result maps to 0.
  AffineMap inverseAndBroadcast() const;
  /// With each result simplified.
  AffineMap simplified() const;
  std::optional<SmallVector<int64_t>> evaluate(ArrayRef<int64_t> inputs) const;

  /// Picks from `source`, which has an entry for each dimension. A result that is no dimension gives `other`.
  template <typename T> SmallVector<T> permute(ArrayRef<T> source, T other = T()) const {
    SmallVector<T> picked;
    for (AffineExpr expr : results())
      picked.push_back(expr.isDim() ? source[expr.position()] : other);
    return picked;
  }
};

/// Removes the dimensions that none of `maps` uses.
SmallVector<AffineMap> compressUnusedDims(ArrayRef<AffineMap> maps);

/// The points where each constraint is zero, for an equality, or else at least zero.
class IntegerSet : public Attr {
public:
  SHALE_VIEW_OF_KIND(Attr, IntegerSet)
  static IntegerSet get(Context &context, unsigned numDims, unsigned numSymbols, ArrayRef<AffineExpr> constraints,
                        ArrayRef<bool> equalities);
  /// `1 == 0`.
  static IntegerSet empty(Context &context, unsigned numDims, unsigned numSymbols);

  unsigned numDims() const { return integer(0); }
  unsigned numSymbols() const { return integer(1); }
  unsigned numInputs() const { return numDims() + numSymbols(); }
  ArrayRef<AffineExpr> constraints() const { return children<AffineExpr>(); }
  bool isEquality(unsigned index) const { return bytes()[index] != 0; }
  ArrayRef<bool> equalities() const { return ArrayRef(reinterpret_cast<const bool *>(bytes().data()), bytes().size()); }

  /// The map whose results are the constraints.
  AffineMap asMap() const { return AffineMap::get(context(), numDims(), numSymbols(), constraints()); }
  /// With the inputs and results of `map` as its inputs and constraints.
  IntegerSet withMap(AffineMap map) const {
    return get(context(), map.numDims(), map.numSymbols(), map.results(), equalities());
  }
  /// Nothing if a constraint cannot be evaluated.
  std::optional<bool> contains(ArrayRef<int64_t> inputs) const;
};

} // namespace shale
