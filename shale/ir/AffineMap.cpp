// Affine maps and integer sets.
#include "shale/ir/Affine.h"

namespace shale {
namespace {

SmallBitVector usedInputs(AffineMap map, NodeKind kind, unsigned count) {
  SmallBitVector used(count);
  for (AffineExpr result : map.results())
    result.walk([&](AffineExpr expr) {
      if (expr.kind() == kind)
        used.set(expr.position());
    });
  return used;
}

using MakeInput = AffineExpr (*)(Context &, unsigned);

AffineExprs renumbered(Context &context, MakeInput make, const SmallBitVector &dropped) {
  AffineExprs inputs;
  for (unsigned old = 0, next = 0; old < dropped.size(); ++old)
    inputs.push_back(dropped[old] ? AffineExpr::constant(context, 0) : make(context, next++));
  return inputs;
}

AffineExprs shifted(Context &context, MakeInput make, unsigned total, unsigned count, unsigned first) {
  AffineExprs inputs;
  for (unsigned old = 0; old < total; ++old)
    inputs.push_back(make(context, old < first ? old : old + count));
  return inputs;
}

AffineMap keepResults(AffineMap map, function_ref<bool(unsigned)> keep) {
  AffineExprs kept;
  for (auto [index, result] : llvm::enumerate(map.results()))
    if (keep(index))
      kept.push_back(result);
  return map.withResults(kept);
}

AffineMap invert(AffineMap map, AffineExpr missing) {
  AffineExprs results(map.numDims(), missing);
  for (unsigned index : llvm::reverse(llvm::seq(map.numResults())))
    if (map.result(index).isDim())
      results[map.dimPosition(index)] = AffineExpr::dim(map.context(), index);
  if (llvm::is_contained(results, AffineExpr()))
    return {};
  return AffineMap::get(map.context(), map.numResults(), 0, results);
}

} // namespace

AffineMap AffineMap::get(Context &context, unsigned numDims, unsigned numSymbols, ArrayRef<AffineExpr> results) {
  return AffineMap(intern(context, NodeKind::AffineMap, viewAs(results), {numDims, numSymbols}));
}

AffineMap AffineMap::infer(Context &context, ArrayRef<AffineExpr> results) {
  unsigned dims = 0, symbols = 0;
  for (AffineExpr result : results)
    result.walk([&](AffineExpr expr) {
      unsigned &count = expr.isDim() ? dims : symbols;
      if (expr.isDim() || expr.isSymbol())
        count = std::max(count, expr.position() + 1);
    });
  return get(context, dims, symbols, results);
}

AffineMap AffineMap::constant(Context &context, int64_t value) {
  return get(0, 0, AffineExpr::constant(context, value));
}

AffineMap AffineMap::identity(Context &context, unsigned rank) { return minorIdentity(context, rank, rank); }

AffineMap AffineMap::minorIdentity(Context &context, unsigned numDims, unsigned numResults) {
  assert(numResults <= numDims);
  return get(context, numDims, 0, affineDims(context, numResults, numDims - numResults));
}

AffineMap AffineMap::ofDims(Context &context, unsigned numDims, ArrayRef<int64_t> positions) {
  AffineExprs results;
  for (int64_t position : positions)
    results.push_back(AffineExpr::dim(context, position));
  return get(context, numDims, 0, results);
}

AffineMap AffineMap::concat(Context &context, ArrayRef<AffineMap> maps) {
  AffineExprs results;
  unsigned dims = 0, symbols = 0;
  for (AffineMap map : maps) {
    for (AffineExpr result : map.results())
      results.push_back(symbols == 0 ? result : result.shift(0, static_cast<int>(symbols)));
    dims = std::max(dims, map.numDims());
    symbols += map.numSymbols();
  }
  return get(context, dims, symbols, results);
}

bool AffineMap::isIdentity() const {
  return numDims() == numResults() &&
         llvm::all_of(llvm::seq(numDims()), [&](unsigned index) { return result(index).asDim() == index; });
}

bool AffineMap::isMinorIdentity() const {
  SmallVector<unsigned> broadcast;
  return isMinorIdentityWithBroadcast(&broadcast) && broadcast.empty();
}

bool AffineMap::isMinorIdentityWithBroadcast(SmallVectorImpl<unsigned> *broadcast) const {
  if (numSymbols() != 0 || numResults() > numDims())
    return false;
  for (auto [index, expr] : llvm::enumerate(results())) {
    if (!expr.isConstant(0) && expr.asDim() != numDims() - numResults() + index)
      return false;
    if (broadcast && expr.isConstant())
      broadcast->push_back(index);
  }
  return true;
}

bool AffineMap::isProjectedPermutation(bool allowZeros) const {
  if (numSymbols() != 0 || numResults() > numDims())
    return false;
  SmallBitVector seen(numDims());
  for (AffineExpr expr : results()) {
    if (allowZeros && expr.isConstant(0))
      continue;
    if (!expr.isDim() || seen[expr.position()])
      return false;
    seen.set(expr.position());
  }
  return true;
}

bool AffineMap::isConstant() const {
  return llvm::all_of(results(), [](AffineExpr expr) { return expr.isConstant(); });
}

SmallVector<int64_t> AffineMap::dimPositions() const {
  SmallVector<int64_t> positions;
  for (AffineExpr expr : results())
    positions.push_back(expr.position());
  return positions;
}

std::optional<unsigned> AffineMap::resultOfDim(unsigned position) const {
  for (auto [index, expr] : llvm::enumerate(results()))
    if (expr.asDim() == position)
      return index;
  return std::nullopt;
}

bool AffineMap::usesDim(unsigned position) const {
  return llvm::any_of(results(), [&](AffineExpr expr) { return expr.usesDim(position); });
}

SmallBitVector AffineMap::usedDims() const { return usedInputs(*this, NodeKind::AffineDim, numDims()); }

SmallBitVector AffineMap::usedSymbols() const { return usedInputs(*this, NodeKind::AffineSymbol, numSymbols()); }

AffineMap AffineMap::selectResults(ArrayRef<int64_t> indices) const {
  AffineExprs selected;
  for (int64_t index : indices)
    selected.push_back(result(index));
  return withResults(selected);
}

AffineMap AffineMap::dropResult(unsigned index) const {
  return keepResults(*this, [&](unsigned i) { return i != index; });
}

AffineMap AffineMap::dropResults(const SmallBitVector &dropped) const {
  return keepResults(*this, [&](unsigned i) { return i >= dropped.size() || !dropped[i]; });
}

AffineMap AffineMap::dropDuplicateResults() const {
  llvm::SmallDenseSet<AffineExpr> seen;
  return keepResults(*this, [&](unsigned i) { return seen.insert(result(i)).second; });
}

AffineMap AffineMap::replace(ArrayRef<AffineExpr> dims, ArrayRef<AffineExpr> symbols, unsigned numDims,
                             unsigned numSymbols) const {
  AffineExprs replaced;
  for (AffineExpr expr : results())
    replaced.push_back(expr.replace(dims, symbols));
  return get(context(), numDims, numSymbols, replaced);
}

AffineMap AffineMap::shiftSymbols(unsigned count, unsigned first) const {
  return replace({}, shifted(context(), AffineExpr::symbol, numSymbols(), count, first), numDims(),
                 numSymbols() + count);
}

AffineMap AffineMap::dropDims(const SmallBitVector &dropped) const {
  return replace(renumbered(context(), AffineExpr::dim, dropped), {}, numDims() - dropped.count(), numSymbols());
}

AffineMap AffineMap::dropSymbols(const SmallBitVector &dropped) const {
  return replace({}, renumbered(context(), AffineExpr::symbol, dropped), numDims(), numSymbols() - dropped.count());
}

AffineMap AffineMap::compose(AffineMap inner) const {
  assert(numDims() == inner.numResults());
  if (numSymbols() != 0)
    inner = inner.shiftSymbols(numSymbols());
  return replace(inner.results(), {}, inner.numDims(), inner.numSymbols());
}

AffineMap AffineMap::inversePermutation() const { return invert(*this, {}); }

AffineMap AffineMap::inverseAndBroadcast() const { return invert(*this, AffineExpr::constant(context(), 0)); }

AffineMap AffineMap::simplified() const {
  AffineExprs simpler;
  for (AffineExpr expr : results())
    simpler.push_back(expr.simplified());
  return results() == ArrayRef(simpler) ? *this : withResults(simpler);
}

std::optional<SmallVector<int64_t>> AffineMap::evaluate(ArrayRef<int64_t> inputs) const {
  SmallVector<int64_t> values;
  for (AffineExpr expr : results()) {
    std::optional<int64_t> value = expr.evaluate(inputs.take_front(numDims()), inputs.drop_front(numDims()));
    if (!value)
      return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

SmallVector<AffineMap> compressUnusedDims(ArrayRef<AffineMap> maps) {
  SmallBitVector used;
  for (AffineMap map : maps)
    used |= map.usedDims();
  SmallVector<AffineMap> compressed;
  for (AffineMap map : maps)
    compressed.push_back(map.dropDims(~used));
  return compressed;
}

IntegerSet IntegerSet::get(Context &context, unsigned numDims, unsigned numSymbols, ArrayRef<AffineExpr> constraints,
                           ArrayRef<bool> equalities) {
  assert(constraints.size() == equalities.size());
  StringRef flags(reinterpret_cast<const char *>(equalities.data()), equalities.size());
  return IntegerSet(intern(context, NodeKind::IntegerSet, viewAs(constraints), {numDims, numSymbols}, flags));
}

IntegerSet IntegerSet::empty(Context &context, unsigned numDims, unsigned numSymbols) {
  return get(context, numDims, numSymbols, AffineExpr::constant(context, 1), true);
}

std::optional<bool> IntegerSet::contains(ArrayRef<int64_t> inputs) const {
  bool inside = true;
  for (auto [expr, equality] : llvm::zip(constraints(), equalities())) {
    std::optional<int64_t> value = expr.evaluate(inputs.take_front(numDims()), inputs.drop_front(numDims()));
    if (!value)
      return std::nullopt;
    inside &= equality ? *value == 0 : *value >= 0;
  }
  return inside;
}

} // namespace shale
