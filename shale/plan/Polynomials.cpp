// Index arithmetic in its normal form: a sum of unlike terms, each a number times sorted factors.
#include "shale/plan/Expr.h"

#include <cmath>

namespace shale::plan {
namespace {

/// Stands for any dynamic size when schedules are compared.
constexpr double typicalSize = 256;

/// A term taken apart.
struct Monomial {
  explicit Monomial(Expr term) : coefficient(1), factors{term} {
    if (term.is(Kind::Term)) {
      coefficient = term->number;
      factors.assign(term->operands.begin(), term->operands.end());
    }
  }

  uint64_t coefficient;
  SmallVector<Expr, 3> factors;
};
using Monomials = SmallVector<Monomial, 8>;

Monomials monomialsOf(Expr index) {
  Monomials list;
  for (Expr term : termsOf(index))
    list.emplace_back(term);
  return list;
}

Expr normalise(Pool &pool, Monomials list) {
  auto earlier = [](Expr a, Expr b) { return a->id < b->id; };
  for (Monomial &term : list)
    llvm::sort(term.factors, earlier);
  llvm::sort(list, [&](const Monomial &a, const Monomial &b) {
    return std::ranges::lexicographical_compare(a.factors, b.factors, earlier);
  });
  Exprs terms;
  for (Monomial *term = list.begin(); term != list.end(); ++term) {
    if (term + 1 != list.end() && term[1].factors == term->factors)
      term[1].coefficient += term->coefficient;
    else if (term->coefficient == 1 && term->factors.size() == 1)
      terms.push_back(term->factors[0]);
    else if (term->coefficient != 0)
      terms.push_back(pool.intern({Kind::Term, pool.context.index, term->factors, int64_t(term->coefficient)}));
  }
  if (terms.size() > 1)
    return pool.intern({Kind::Sum, pool.context.index, terms});
  return terms.empty() ? pool.index(0) : terms[0];
}

/// The variable that numbers blocks counts as 0, so a block is as large as the first.
double estimateFactor(Expr factor) {
  if (factor.applies(arith::minSI))
    return std::min(estimate(factor[0]), estimate(factor[1]));
  if (factor.applies(arith::maxSI))
    return std::max(estimate(factor[0]), estimate(factor[1]));
  if (factor.applies(arith::divUI))
    return std::max(estimate(factor[0]) / std::max(estimate(factor[1]), 1.0), 1.0);
  return factor.is(Kind::Var) ? 0 : typicalSize;
}

} // namespace

Expr Pool::sum(ArrayRef<Expr> terms) {
  Monomials list;
  for (Expr term : terms)
    list.append(monomialsOf(term));
  return normalise(*this, std::move(list));
}

Expr Pool::product(ArrayRef<Expr> factors) {
  Expr result = index(1);
  for (Expr factor : factors)
    result = result * factor;
  return result;
}

Expr operator+(Expr a, Expr b) {
  if (a.known() == 0 || b.known() == 0)
    return a.known() == 0 ? b : a;
  return a.pool().sum({a, b});
}

Expr operator*(Expr a, Expr b) {
  if (a.known() == 1 || b.known() == 1)
    return a.known() == 1 ? b : a;
  Monomials list;
  for (const Monomial &left : monomialsOf(a))
    for (Monomial &right : monomialsOf(b)) {
      right.coefficient *= left.coefficient;
      right.factors.append(left.factors);
      list.push_back(right);
    }
  return normalise(a.pool(), std::move(list));
}

Expr quotient(Expr a, Expr b) {
  if (a.known() && b.known() > 0)
    return a.pool().index(*a.known() / *b.known());
  return b.known() == 1 ? a : apply(arith::divUI, {a, b});
}

Expr exactQuotient(Expr a, Expr b) {
  Monomial divisor(b);
  auto number = int64_t(divisor.coefficient);
  if (b.is(Kind::Sum) || number <= 0)
    return a == b ? a.pool().index(1) : Expr();
  Monomials list = monomialsOf(a);
  for (Monomial &term : list) {
    if (int64_t(term.coefficient) % number != 0)
      return {};
    term.coefficient = int64_t(term.coefficient) / number;
    for (Expr factor : divisor.factors) {
      const Expr *found = llvm::find(term.factors, factor);
      if (found == term.factors.end())
        return {};
      term.factors.erase(found);
    }
  }
  return normalise(a.pool(), std::move(list));
}

Expr minimum(Expr a, Expr b) {
  std::optional<int64_t> excess = (a - b).known();
  return !excess ? apply(arith::minSI, {a, b}) : *excess > 0 ? b : a;
}

Expr maximum(Expr a, Expr b) { return (a - b).known() ? a + b - minimum(a, b) : apply(arith::maxSI, {a, b}); }

Expr blockExtent(Expr extent, Expr block, int64_t size) {
  Expr whole = extent.pool().index(size);
  return exactQuotient(extent, whole) ? whole : minimum(whole, extent - block * size);
}

Expr largestExtent(Expr extent) {
  return Rewrite([](Expr part, Rewrite &) { return part->free && part.applies(arith::minSI) ? part[0] : Expr(); })(
      extent);
}

Exprs termsOf(Expr index) {
  if (index.is(Kind::Sum))
    return Exprs(index->operands);
  return index.known() == 0 ? Exprs() : Exprs{index};
}

Expr strideOf(Expr index, Expr var) {
  Monomials list;
  for (Monomial &term : monomialsOf(index))
    if (llvm::count(term.factors, var) == 1) {
      llvm::erase(term.factors, var);
      list.push_back(term);
    }
  return normalise(index.pool(), std::move(list));
}

bool isLinearIn(Expr index, Expr var) {
  return llvm::all_of(monomialsOf(index), [&](const Monomial &term) {
    auto users = llvm::count_if(term.factors, [&](Expr factor) { return factor.uses(var); });
    return users == 0 || (users == 1 && llvm::is_contained(term.factors, var));
  });
}

double estimate(Expr index) {
  if (auto [size, value] = index.pool().assumed; index == size)
    return value;
  double total = 0, largest = 0;
  for (const Monomial &term : monomialsOf(index)) {
    auto value = double(int64_t(term.coefficient));
    for (Expr factor : term.factors)
      value *= estimateFactor(factor);
    total += value;
    largest = std::max(largest, std::abs(value));
  }
  return std::max(std::abs(total), largest);
}

double volume(ArrayRef<Expr> vars, VarSet among) {
  double total = 1;
  for (Expr var : vars)
    if (var->free & among)
      total *= estimate(var.extent());
  return total;
}

} // namespace shale::plan
