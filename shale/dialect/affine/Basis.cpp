// Folds and patterns for affine.linearize_index and affine.delinearize_index.
#include "shale/dialect/affine/Simplify.h"
#include "shale/ir/Dominance.h"

#include <llvm/Support/CheckedArithmetic.h>

namespace shale::affine {
namespace {

/// A size for each index. Only the first may be missing.
using Bound = std::optional<Mixed>;
using Bounds = SmallVector<Bound>;

template <typename View> Bounds boundsOf(View op) {
  Bounds bounds(op.hasOuterBound() ? 0 : 1);
  llvm::append_range(bounds, op.basis());
  return bounds;
}

MixedList basisOf(ArrayRef<Bound> bounds) {
  MixedList basis;
  for (const Bound &bound : bounds)
    if (bound)
      basis.push_back(*bound);
  return basis;
}

ValueList split(Builder &builder, Value linear, ArrayRef<Bound> bounds) {
  if (bounds.empty())
    return {};
  Types types(bounds.size(), linear.type());
  return builder.create(delinearize, {linear, basisOf(bounds), types}).results().toList();
}

Value join(Builder &builder, Values indices, ArrayRef<Bound> bounds, bool disjoint) {
  return buildLinearize(builder, indices, basisOf(bounds), disjoint);
}

bool isUnit(const Bound &bound) { return bound && bound->known() == 1; }

Linearize disjointSource(Delinearize op) {
  Linearize source = op.linear().producer(linearize);
  return source && source.isDisjoint() ? source : Linearize();
}

bool cancelCommonTail(Delinearize op, Rewriter &rewriter) {
  Linearize source = disjointSource(op);
  if (!source)
    return false;
  Bounds joined = boundsOf(source), wanted = boundsOf(op);
  size_t common = 0;
  for (; !joined.empty() && !wanted.empty() && joined.back() == wanted.back(); ++common) {
    joined.pop_back();
    wanted.pop_back();
  }
  if (common == 0)
    return false;
  ValueList results;
  if (!wanted.empty())
    results = split(rewriter, join(rewriter, source.indices().dropBack(common), joined, true), wanted);
  llvm::append_range(results, source.indices().takeBack(common));
  return rewriter.replace(op, results);
}

bool dropUnitResults(Delinearize op, Rewriter &rewriter) {
  Bounds bounds = boundsOf(op), kept = bounds;
  llvm::erase_if(kept, isUnit);
  if (kept.size() == bounds.size())
    return false;
  Value zero = rewriter.indexConstant(0);
  ValueList parts = split(rewriter, op.linear(), kept), results;
  const Value *next = parts.begin();
  for (const Bound &bound : bounds)
    results.push_back(isUnit(bound) ? zero : *next++);
  return rewriter.replace(op, results);
}

/// The last sizes multiply to the size of the last index that was joined, so they split that index alone.
bool splitLastIndex(Delinearize op, Rewriter &rewriter) {
  Linearize source = disjointSource(op);
  if (!source || source.basis().empty() || !source.basis().back().isLiteral())
    return false;
  Bounds bounds = boundsOf(op);
  int64_t target = source.basis().back().literal();
  size_t count = 0;
  std::optional<int64_t> product = 1;
  for (const Bound &bound : llvm::reverse(bounds)) {
    if (!bound || !bound->isLiteral() || !product || *product >= target)
      break;
    product = llvm::checkedMul(*product, bound->literal());
    ++count;
  }
  if (product != target || count < 2)
    return false;
  Value rest = join(rewriter, source.indices().dropBack(), ArrayRef(boundsOf(source)).drop_back(), true);
  ValueList results = split(rewriter, rest, ArrayRef(bounds).drop_back(count));
  results.append(split(rewriter, source.indices().back(), ArrayRef(bounds).take_back(count)));
  return rewriter.replace(op, results);
}

Bound productOf(Builder &builder, ArrayRef<Bound> bounds) {
  if (!bounds.front())
    return {};
  ValueList inputs;
  AffineExpr product = AffineExpr::constant(builder.context(), 1);
  for (const Bound &bound : bounds) {
    std::optional<int64_t> known = bound->known();
    product = known ? product * *known : product * AffineExpr::symbol(builder.context(), inputs.size());
    if (!known)
      inputs.push_back(bound->value());
  }
  if (product.isConstant())
    return product.value();
  return builder.create(apply, {AffineMap::get(0, inputs.size(), product), inputs}).result();
}

/// How many of the op's indices, from `start`, are consecutive results of one delinearization with the same sizes.
size_t runLength(Linearize op, ArrayRef<Bound> bounds, size_t start) {
  Values indices = op.indices().dropFront(start);
  Delinearize source = indices.front().producer(delinearize);
  if (!source)
    return 0;
  unsigned first = indices.front().index();
  Bounds sourceBounds = boundsOf(source);
  if (const Bound &bound = bounds[start]; bound != sourceBounds[first]) {
    bool isOutermost = first == 0 && (start == 0 || (op.isDisjoint() && !sourceBounds[0]));
    if (!isOutermost || (bound && bound->value() && !Dominance().dominates(bound->value(), source)))
      return 0;
  }
  size_t length = 1;
  while (length < indices.size() && first + length < source.numResults() &&
         indices[length] == source.result(first + length) && bounds[start + length] == sourceBounds[first + length])
    ++length;
  return length;
}

bool cancelRun(Linearize op, Rewriter &rewriter) {
  Bounds bounds = boundsOf(op);
  if (llvm::any_of(bounds, [](const Bound &bound) { return bound && bound->known().value_or(1) <= 0; }))
    return false;
  for (size_t start : llvm::seq(bounds.size())) {
    size_t length = runLength(op, bounds, start);
    if (length < 2)
      continue;
    ValueList indices = op.indices().toList(), parts;
    Delinearize source = indices[start].producer(delinearize);
    unsigned first = indices[start].index();
    Builder early = rewriter.before(source);
    ArrayRef<Bound> run = ArrayRef(bounds).slice(start, length);
    Bound product = productOf(early, run);
    Value whole = source.linear();
    if (length != source.numResults()) {
      Bounds coarse = boundsOf(source);
      *coarse.erase(coarse.begin() + first, coarse.begin() + first + length - 1) = product;
      parts = split(early, source.linear(), coarse);
      whole = parts[first];
      ValueList fine = split(early, whole, run);
      parts.insert(parts.erase(parts.begin() + first), fine.begin(), fine.end());
    }
    *indices.erase(indices.begin() + start, indices.begin() + start + length - 1) = whole;
    *bounds.erase(bounds.begin() + start, bounds.begin() + start + length - 1) = product;
    rewriter.replace(op, join(rewriter, indices, bounds, op.isDisjoint()));
    return parts.empty() || rewriter.replace(source, parts);
  }
  return false;
}

bool dropLeadingZero(Linearize op, Rewriter &rewriter) {
  return op.indices().size() > 1 && op.indices().front().constantInt() == 0 &&
         rewriter.replace(
             op, join(rewriter, op.indices().dropFront(), ArrayRef(boundsOf(op)).drop_front(), op.isDisjoint()));
}

bool dropUnitIndices(Linearize op, Rewriter &rewriter) {
  ValueList indices;
  Bounds bounds;
  for (auto [index, bound] : llvm::zip(op.indices(), boundsOf(op)))
    if (!isUnit(bound) || (!op.isDisjoint() && index.constantInt() != 0)) {
      indices.push_back(index);
      bounds.push_back(bound);
    }
  return indices.size() != op.indices().size() &&
         rewriter.replace(op, join(rewriter, indices, bounds, op.isDisjoint()));
}

} // namespace

Value buildLinearize(Builder &builder, Values indices, ArrayRef<Mixed> basis, bool disjoint) {
  return builder.create(linearize, {indices, basis, disjoint ? UnitAttr::get(builder.context()) : Attr()});
}

bool foldBasis(Op op) {
  FieldId field = op.is(linearize) ? Linearize::basisField : Delinearize::basisField;
  MixedList basis = mix(op.statics(field), op.operandUses(field));
  bool changed = false;
  for (Mixed &size : basis)
    if (!size.isLiteral() && size.known() > 0) {
      size = size.folded();
      changed = true;
    }
  if (changed)
    op.setMixed(field, basis);
  return changed;
}

bool foldDelinearize(Delinearize op, SmallVectorImpl<Folded> &results) {
  if (op.numResults() == 1)
    return bool(results.emplace_back(op.linear()));
  std::optional<int64_t> rest = op.linear().constantInt();
  if (!rest || op.numOperands() != 1 || op.numResults() == 0)
    return false;
  for (Size size : llvm::reverse(op.statics(Delinearize::basisField).take_back(op.numResults() - 1))) {
    results.emplace_back(IntegerAttr::get(op.context().index, llvm::mod(*rest, size.value())));
    rest = llvm::divideFloorSigned(*rest, size.value());
  }
  results.emplace_back(IntegerAttr::get(op.context().index, *rest));
  std::reverse(results.begin(), results.end());
  return true;
}

Folded foldLinearize(Linearize op) {
  if (op.indices().size() == 1)
    return op.indices().front();
  std::optional<int64_t> total = 0;
  for (auto [index, bound] : llvm::zip(op.indices(), boundsOf(op))) {
    std::optional<int64_t> value = index.constantInt(), size = bound ? bound->known() : 1;
    total = value && size ? llvm::checkedMulAdd(*total, *size, *value) : std::nullopt;
    if (!total)
      return {};
  }
  return IntegerAttr::get(op.context().index, *total);
}

std::vector<Pattern> delinearizePatterns() { return {cancelCommonTail, dropUnitResults, splitLastIndex}; }

std::vector<Pattern> linearizePatterns() { return {cancelRun, dropLeadingZero, dropUnitIndices}; }

} // namespace shale::affine
