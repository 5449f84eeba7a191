// Simplifies an affine expression by flattening it to a linear combination.
#include "shale/ir/Affine.h"
#include "shale/support/Limits.h"

#include <numeric>

namespace shale {
namespace {

using enum NodeKind;

/// A local stands for a division, or a product of variables.
enum class Variable : uint8_t { Dim, Symbol, Local, One };

struct Term {
  Variable variable;
  unsigned index;
  int64_t factor;
  auto key() const { return std::pair(variable, index); }
};

/// Sparse, so that a long sum costs no more than its length. Like terms are collected only on demand.
using Flat = SmallVector<Term, 4>;

class Flattener {
public:
  explicit Flattener(Context &context) : context(context) {}

  /// Nothing on overflow, or a division by a constant that is not positive.
  std::optional<Flat> flatten(AffineExpr root) {
    Flat flat = root.reduce<Flat>(
        leaf, [&](AffineExpr expr, Flat lhs, Flat rhs) { return combine(expr, std::move(lhs), std::move(rhs)); });
    collect(flat);
    return failed ? std::nullopt : std::optional(std::move(flat));
  }

  AffineExpr sum(ArrayRef<Term> terms) const {
    AffineExpr total = AffineExpr::constant(context, 0);
    for (const Term &term : terms)
      total = total + (term.variable == Variable::One ? AffineExpr::constant(context, term.factor)
                                                      : variableOf(term) * term.factor);
    return total;
  }

  /// Reorders so that terms over the same input are adjacent, as MLIR prints a semi-affine sum.
  void groupByInput(Flat &flat) const {
    constexpr int64_t late = int64_t{1} << 32;
    int64_t dimRank = -1, symbolRank = late;
    SmallVector<std::pair<std::pair<int64_t, int64_t>, Term>> ranked;
    for (Variable variable : {Variable::Symbol, Variable::Local, Variable::Dim, Variable::One})
      for (const Term &term : flat) {
        if (term.variable != variable)
          continue;
        AffineExpr expr = variable == Variable::One ? AffineExpr() : variableOf(term);
        bool simple =
            expr && expr.isBinary() && !expr.lhs().isBinary() && !expr.lhs().isConstant() && !expr.rhs().isBinary();
        AffineExpr input = simple ? expr.lhs() : expr;
        std::pair<int64_t, int64_t> rank{late, ranked.size()};
        if (simple || variable <= Variable::Symbol) {
          if (input.isSymbol())
            rank = {input.position(), symbolRank++};
          else
            rank = {input.position(), simple && !expr.rhs().isConstant() ? expr.rhs().position() : dimRank--};
        }
        ranked.emplace_back(rank, term);
      }
    llvm::sort(ranked, llvm::less_first());
    llvm::copy(llvm::make_second_range(ranked), flat.begin());
  }

private:
  static Flat leaf(AffineExpr expr) {
    if (expr.isConstant())
      return {{Variable::One, 0, expr.value()}};
    return {{expr.isDim() ? Variable::Dim : Variable::Symbol, expr.position(), 1}};
  }

  AffineExpr variableOf(const Term &term) const {
    if (term.variable == Variable::Local)
      return locals[term.index];
    return (term.variable == Variable::Dim ? AffineExpr::dim : AffineExpr::symbol)(context, term.index);
  }

  Term local(AffineExpr expr, int64_t factor = 1) {
    auto [entry, added] = localIndex.try_emplace(expr, locals.size());
    if (added)
      locals.push_back(expr);
    return {Variable::Local, entry->second, factor};
  }

  void collect(Flat &flat) {
    llvm::sort(flat, [](const Term &a, const Term &b) { return a.key() < b.key(); });
    for (size_t i = 1; i < flat.size(); ++i)
      if (flat[i].key() == flat[i - 1].key())
        failed |= llvm::AddOverflow(flat[i].factor, std::exchange(flat[i - 1].factor, 0), flat[i].factor) != 0;
    llvm::erase_if(flat, [](const Term &term) { return term.factor == 0; });
  }

  Flat combine(AffineExpr expr, Flat lhs, Flat rhs) {
    if (expr.isSum()) {
      lhs.append(rhs);
      return lhs;
    }
    collect(lhs);
    if (!expr.rhs().isConstant()) {
      collect(rhs);
      return {local(AffineExpr::binary(expr.kind(), sum(lhs), sum(rhs)))};
    }
    int64_t constant = expr.rhs().value();
    if (expr.isProduct()) {
      for (Term &term : lhs)
        failed |= llvm::MulOverflow(term.factor, constant, term.factor) != 0;
      return lhs;
    }
    failed |= constant <= 0;
    return failed ? Flat() : divide(expr.kind(), std::move(lhs), constant);
  }

  Flat divide(NodeKind kind, Flat dividend, int64_t divisor) {
    int64_t common = divisor;
    for (const Term &term : dividend)
      common = static_cast<int64_t>(std::gcd<uint64_t, uint64_t>(common, llvm::AbsoluteValue(term.factor)));
    Flat reduced = dividend;
    for (Term &term : reduced)
      term.factor /= common;
    if (common == divisor)
      return kind == AffineMod ? Flat() : reduced;
    AffineExpr quotient = AffineExpr::binary(kind == AffineMod ? AffineFloorDiv : kind, sum(reduced),
                                             AffineExpr::constant(context, divisor / common));
    if (kind != AffineMod)
      return {local(quotient)};
    dividend.push_back(local(quotient, -divisor));
    return dividend;
  }

  Context &context;
  SmallVector<AffineExpr> locals;
  DenseMap<AffineExpr, unsigned> localIndex;
  bool failed = false;
};

/// `expr` divided by `symbol`, or null if that cannot be seen to be exact. While `rounding` is a kind of division, one
/// summand may itself be such a division, since two roundings in the same direction merge; that uses it up.
AffineExpr divideBySymbol(AffineExpr expr, AffineExpr symbol, std::optional<NodeKind> &rounding) {
  if (expr == symbol)
    return AffineExpr::constant(expr.context(), 1);
  if (!expr.isBinary())
    return expr.isConstant(0) ? expr : AffineExpr();
  std::optional<NodeKind> exact;
  if (expr.isProduct()) {
    if (AffineExpr lhs = divideBySymbol(expr.lhs(), symbol, exact))
      return lhs * expr.rhs();
    AffineExpr rhs = divideBySymbol(expr.rhs(), symbol, exact);
    return rhs ? expr.lhs() * rhs : rhs;
  }
  if (expr.isSum() || expr.kind() == AffineMod) {
    std::optional<NodeKind> &inner = expr.isSum() ? rounding : exact;
    AffineExpr lhs = divideBySymbol(expr.lhs(), symbol, inner);
    AffineExpr rhs = lhs ? divideBySymbol(expr.rhs(), symbol, inner) : lhs;
    return rhs ? AffineExpr::binary(expr.kind(), lhs, rhs) : rhs;
  }
  if (rounding != expr.kind() || (expr.rhs().isConstant() && expr.rhs().value() <= 0))
    return {};
  AffineExpr lhs = divideBySymbol(expr.lhs(), symbol, rounding);
  rounding.reset();
  return lhs ? AffineExpr::binary(expr.kind(), lhs, expr.rhs()) : lhs;
}

/// Whether `expr` is x - x mod `modulus`, for some x.
bool roundsDownTo(AffineExpr expr, AffineExpr modulus) {
  return llvm::any_of(expr.terms(), [&](AffineExpr term) {
    if (!term.isProduct() || !term.rhs().isConstant(-1) || term.lhs().kind() != AffineMod ||
        term.lhs().rhs() != modulus)
      return false;
    std::optional<Flat> rest = Flattener(expr.context()).flatten(expr - term - term.lhs().lhs());
    return rest && rest->empty();
  });
}

AffineExpr cancelSymbolicDivisor(AffineExpr expr, AffineExpr lhs, AffineExpr rhs) {
  NodeKind kind = expr.kind();
  if (kind >= AffineMod && !rhs.isConstant() && lhs.node()->weight <= limits::nesting) {
    std::optional<NodeKind> rounding = kind;
    AffineExpr quotient = rhs.isSymbol() ? divideBySymbol(lhs, rhs, rounding) : AffineExpr();
    if (kind == AffineMod && (quotient || roundsDownTo(lhs, rhs)))
      return AffineExpr::constant(expr.context(), 0);
    if (quotient)
      return quotient;
  }
  return AffineExpr::binary(kind, lhs, rhs);
}

} // namespace

AffineExpr AffineExpr::simplified() const {
  if (!isBinary())
    return *this;
  AffineExpr expr = isPureAffine() ? *this : reduce<AffineExpr>(std::identity(), cancelSymbolicDivisor);
  Flattener flattener(context());
  std::optional<Flat> flat = flattener.flatten(expr);
  if (!flat)
    return expr;
  AffineExpr sum = flattener.sum(*flat);
  if (expr.isPureAffine() || sum == expr)
    return sum;
  flattener.groupByInput(*flat);
  return flattener.sum(*flat);
}

std::optional<SmallVector<int64_t>> AffineExpr::coefficients(unsigned numDims, unsigned numSymbols) const {
  std::optional<Flat> flat = Flattener(context()).flatten(*this);
  if (!flat)
    return std::nullopt;
  SmallVector<int64_t> dense(numDims + numSymbols + 1);
  for (const Term &term : *flat) {
    if (term.variable == Variable::Local)
      return std::nullopt;
    if (term.variable == Variable::One)
      dense.back() = term.factor;
    else
      dense[term.index + (term.variable == Variable::Symbol ? numDims : 0)] = term.factor;
  }
  return dense;
}

} // namespace shale
