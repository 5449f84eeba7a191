// Affine expressions: local simplification on construction, substitution and evaluation.
#include "shale/ir/Affine.h"

#include <llvm/Support/CheckedArithmetic.h>

#include <numeric>

namespace shale {
namespace {

using enum NodeKind;

// A binary node caches these facts about its whole tree as its integers.
enum Fact { Divisor, Symbolic, PureAffine };

bool divides(int64_t factor, uint64_t number) { return factor != 0 && number % llvm::AbsoluteValue(factor) == 0; }

uint64_t knownDivisor(NodeKind kind, AffineExpr lhs, AffineExpr rhs) {
  uint64_t left = lhs.largestKnownDivisor(), right = rhs.largestKnownDivisor();
  if (kind == AffineAdd || kind == AffineMod)
    return std::gcd(left, right);
  if (kind == AffineMul)
    return llvm::checkedMulUnsigned(left, right).value_or(std::max(left, right));
  return rhs.isConstant() && divides(rhs.value(), left) ? left / right : 1;
}

AffineExpr unsimplified(NodeKind kind, AffineExpr lhs, AffineExpr rhs) {
  bool symbolic = lhs.isSymbolicOrConstant() && rhs.isSymbolicOrConstant();
  bool pure = lhs.isPureAffine() && rhs.isPureAffine() && (kind == AffineAdd || rhs.isConstant());
  return AffineExpr(
      intern(lhs.context(), kind, {lhs, rhs}, {static_cast<int64_t>(knownDivisor(kind, lhs, rhs)), symbolic, pure}));
}

/// Whether `expr` is something `kind` a constant.
bool withConstant(AffineExpr expr, NodeKind kind) { return expr.kind() == kind && expr.rhs().isConstant(); }

AffineExpr foldConstants(NodeKind kind, AffineExpr lhs, AffineExpr rhs) {
  std::optional<int64_t> value = evaluateAffine(kind, lhs.value(), rhs.value());
  return value ? AffineExpr::constant(lhs.context(), *value) : AffineExpr();
}

/// Keeps the constant of a sum or product last, and merges it with another.
AffineExpr sinkConstant(NodeKind kind, AffineExpr lhs, AffineExpr rhs) {
  if (lhs.lhs().isConstant() || withConstant(lhs.lhs(), kind))
    return {}; // Constants that overflow together stay where they are.
  if (!rhs.isConstant())
    return AffineExpr::binary(kind, AffineExpr::binary(kind, lhs.lhs(), rhs), lhs.rhs());
  AffineExpr merged = foldConstants(kind, lhs.rhs(), rhs);
  return merged ? AffineExpr::binary(kind, lhs.lhs(), merged) : merged;
}

std::pair<AffineExpr, int64_t> splitFactor(AffineExpr expr) {
  return withConstant(expr, AffineMul) ? std::pair(expr.lhs(), expr.rhs().value()) : std::pair(expr, int64_t{1});
}

AffineExpr simplifySum(AffineExpr lhs, AffineExpr rhs) {
  if (lhs.isConstant() && rhs.isConstant())
    return foldConstants(AffineAdd, lhs, rhs);
  if (lhs.isConstant() || (lhs.isSymbolicOrConstant() && !rhs.isSymbolicOrConstant()))
    return rhs + lhs;
  if (rhs.isConstant(0))
    return lhs;
  auto [left, leftFactor] = splitFactor(lhs);
  auto [right, rightFactor] = splitFactor(rhs);
  if (std::optional<int64_t> factor = llvm::checkedAdd(leftFactor, rightFactor); factor && left == right)
    return left * *factor;
  if (withConstant(lhs, AffineAdd))
    return sinkConstant(AffineAdd, lhs, rhs);

  // x - (x floordiv q) * q is x mod q.
  if (rightFactor == -1 && right.isProduct() && right.lhs().kind() == AffineFloorDiv)
    return right.lhs().lhs() == lhs && right.lhs().rhs() == right.rhs() ? lhs % right.rhs() : AffineExpr();
  if (!rhs.isProduct() || rhs.lhs().kind() != AffineFloorDiv)
    return {};
  AffineExpr divisor = rhs.lhs().rhs();
  if (rhs.lhs().lhs() == lhs && divisor.asConstant() > 0 && rhs.rhs().isConstant(-divisor.value()))
    return lhs % divisor;
  AffineExpr tail = lhs.isSum() ? simplifySum(lhs.rhs(), rhs) : AffineExpr();
  return tail ? lhs.lhs() + tail : tail;
}

AffineExpr simplifyProduct(AffineExpr lhs, AffineExpr rhs) {
  if (!lhs.isSymbolicOrConstant() && !rhs.isSymbolicOrConstant())
    return {};
  if (lhs.isConstant() || !rhs.isSymbolicOrConstant())
    return rhs * lhs;
  if (rhs.isConstant(1))
    return lhs;
  if (rhs.isConstant(0))
    return rhs;
  return withConstant(lhs, AffineMul) ? sinkConstant(AffineMul, lhs, rhs) : AffineExpr();
}

bool hasMultiple(AffineExpr sum, int64_t factor) {
  return sum.isSum() &&
         (divides(factor, sum.lhs().largestKnownDivisor()) || divides(factor, sum.rhs().largestKnownDivisor()));
}

AffineExpr simplifyQuotient(NodeKind kind, AffineExpr lhs, AffineExpr rhs) {
  if (!rhs.isConstant() || rhs.isConstant(0))
    return {};
  if (rhs.isConstant(1))
    return lhs;
  if (withConstant(lhs, AffineMul) && lhs.rhs().isMultipleOf(rhs.value()))
    if (AffineExpr factor = foldConstants(kind, lhs.rhs(), rhs))
      return lhs.lhs() * factor;
  if (kind != AffineFloorDiv || !hasMultiple(lhs, rhs.value()))
    return {};
  AffineExprs peeled;
  for (; hasMultiple(lhs, rhs.value()); lhs = lhs.lhs())
    peeled.push_back(lhs.rhs());
  AffineExpr sum = lhs.floorDiv(rhs);
  for (AffineExpr term : llvm::reverse(peeled))
    sum = sum + term.floorDiv(rhs);
  return sum;
}

AffineExpr simplifyRemainder(AffineExpr lhs, AffineExpr rhs) {
  if (rhs.asConstant() < 1)
    return {};
  int64_t modulus = rhs.value();
  if (divides(modulus, lhs.largestKnownDivisor()))
    return AffineExpr::constant(lhs.context(), 0);
  AffineExpr rest = lhs;
  while (hasMultiple(rest, modulus))
    rest = divides(modulus, rest.lhs().largestKnownDivisor()) ? rest.rhs() : rest.lhs();
  if (rest != lhs)
    return rest % rhs;
  if (withConstant(lhs, AffineMod) && lhs.rhs().value() >= 1 && lhs.rhs().isMultipleOf(modulus))
    return lhs.lhs() % rhs;
  return {};
}

AffineExpr simplify(NodeKind kind, AffineExpr lhs, AffineExpr rhs) {
  if (lhs.isConstant() && rhs.isConstant())
    return foldConstants(kind, lhs, rhs);
  if (kind == AffineAdd)
    return simplifySum(lhs, rhs);
  if (kind == AffineMul)
    return simplifyProduct(lhs, rhs);
  return kind == AffineMod ? simplifyRemainder(lhs, rhs) : simplifyQuotient(kind, lhs, rhs);
}

AffineExpr rebuild(AffineExpr expr, AffineExpr lhs, AffineExpr rhs) {
  return lhs == expr.lhs() && rhs == expr.rhs() ? expr : AffineExpr::binary(expr.kind(), lhs, rhs);
}

bool usesLeaf(AffineExpr expr, NodeKind kind, unsigned position) {
  for (; expr.isBinary(); expr = expr.lhs())
    if (usesLeaf(expr.rhs(), kind, position))
      return true;
  return expr.kind() == kind && expr.position() == position;
}

AffineExprs consecutive(Context &context, NodeKind kind, unsigned count, unsigned first) {
  AffineExprs exprs;
  for (int64_t position : llvm::seq(first, first + count))
    exprs.emplace_back(intern(context, kind, {}, position));
  return exprs;
}

} // namespace

std::optional<int64_t> evaluateAffine(NodeKind kind, int64_t lhs, int64_t rhs) {
  if (kind == AffineAdd)
    return llvm::checkedAdd(lhs, rhs);
  if (kind == AffineMul)
    return llvm::checkedMul(lhs, rhs);
  if (kind == AffineMod)
    return rhs < 1 ? std::nullopt : std::optional(llvm::mod(lhs, rhs));
  if (rhs == 0 || llvm::divideSignedWouldOverflow(lhs, rhs))
    return std::nullopt;
  return kind == AffineFloorDiv ? llvm::divideFloorSigned(lhs, rhs) : llvm::divideCeilSigned(lhs, rhs);
}

AffineExprs affineDims(Context &context, unsigned count, unsigned first) {
  return consecutive(context, AffineDim, count, first);
}

AffineExprs affineSymbols(Context &context, unsigned count, unsigned first) {
  return consecutive(context, AffineSymbol, count, first);
}

AffineExpr AffineExpr::constant(Context &context, int64_t value) {
  return AffineExpr(intern(context, AffineConstant, {}, value));
}

AffineExpr AffineExpr::dim(Context &context, unsigned position) {
  return AffineExpr(intern(context, AffineDim, {}, int64_t{position}));
}

AffineExpr AffineExpr::symbol(Context &context, unsigned position) {
  return AffineExpr(intern(context, AffineSymbol, {}, int64_t{position}));
}

AffineExpr AffineExpr::binary(NodeKind kind, AffineExpr lhs, AffineExpr rhs) {
  if (AffineExpr simpler = simplify(kind, lhs, rhs))
    return simpler;
  bool commutes = kind == AffineAdd || kind == AffineMul;
  if (commutes && lhs.kind() == rhs.kind() && (lhs.isDim() || lhs.isSymbol()) && lhs.position() > rhs.position())
    std::swap(lhs, rhs);
  return unsimplified(kind, lhs, rhs);
}

bool AffineExpr::isSymbolicOrConstant() const { return isBinary() ? integer(Symbolic) != 0 : !isDim(); }

bool AffineExpr::isPureAffine() const { return !isBinary() || integer(PureAffine) != 0; }

uint64_t AffineExpr::largestKnownDivisor() const {
  if (isBinary())
    return integer(Divisor);
  return isConstant() ? llvm::AbsoluteValue(value()) : 1;
}

bool AffineExpr::isMultipleOf(int64_t factor) const { return divides(factor, largestKnownDivisor()); }

bool AffineExpr::usesDim(unsigned position) const { return usesLeaf(*this, AffineDim, position); }

void AffineExpr::walk(function_ref<void(AffineExpr)> visit) const {
  auto step = [&](AffineExpr expr, auto...) {
    visit(expr);
    return true;
  };
  reduce<bool>(step, step);
}

AffineExprs AffineExpr::terms() const {
  AffineExprs found, pending{*this};
  while (!pending.empty()) {
    AffineExpr expr = pending.pop_back_val();
    if (expr.isSum())
      pending.append({expr.rhs(), expr.lhs()});
    else
      found.push_back(expr);
  }
  return found;
}

AffineExpr AffineExpr::mapLeaves(function_ref<AffineExpr(AffineExpr)> leaf) const {
  return reduce<AffineExpr>(leaf, rebuild);
}

AffineExpr AffineExpr::replace(ArrayRef<AffineExpr> dims, ArrayRef<AffineExpr> symbols) const {
  return mapLeaves([&](AffineExpr leaf) {
    ArrayRef<AffineExpr> list = leaf.isDim() ? dims : symbols;
    return !leaf.isConstant() && leaf.position() < list.size() && list[leaf.position()] ? list[leaf.position()] : leaf;
  });
}

AffineExpr AffineExpr::replace(const DenseMap<AffineExpr, AffineExpr> &replacements) const {
  return reduce<AffineExpr>([&](AffineExpr leaf) { return replacements.lookup_or(leaf, leaf); },
                            [&](AffineExpr expr, AffineExpr lhs, AffineExpr rhs) {
                              AffineExpr replacement = replacements.lookup(expr);
                              return replacement ? replacement : rebuild(expr, lhs, rhs);
                            });
}

AffineExpr AffineExpr::shift(int dims, int symbols) const {
  return mapLeaves([&](AffineExpr leaf) {
    if (leaf.isDim())
      return dim(context(), leaf.position() + dims);
    return leaf.isSymbol() ? symbol(context(), leaf.position() + symbols) : leaf;
  });
}

AffineExpr AffineExpr::compose(shale::AffineMap map) const { return replace(map.results()); }

std::optional<int64_t> AffineExpr::evaluate(ArrayRef<int64_t> dims, ArrayRef<int64_t> symbols) const {
  using Number = std::optional<int64_t>;
  return reduce<Number>(
      [&](AffineExpr leaf) {
        return leaf.isConstant() ? leaf.value() : (leaf.isDim() ? dims : symbols)[leaf.position()];
      },
      [](AffineExpr expr, Number lhs, Number rhs) {
        return lhs && rhs ? evaluateAffine(expr.kind(), *lhs, *rhs) : std::nullopt;
      });
}

} // namespace shale
