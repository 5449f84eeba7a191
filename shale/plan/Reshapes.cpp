// Sees through reshapes that merge dimensions, so that their sources need not be stored, or not in row-major order.
#include "shale/plan/Graph.h"

namespace shale::plan {
namespace {

/// Whether `index` provably stays from 0 to below `size`.
bool isWithin(Expr index, Expr size, ArrayRef<Expr> knownSizes) {
  Expr highest = size.pool().index(0);
  for (Expr term : termsOf(index)) {
    if (term.is(Kind::Term) && term->number < 0)
      return false;
    Exprs factors = term.is(Kind::Term) ? Exprs(term->operands) : Exprs{term};
    for (Expr &factor : factors) {
      if (factor.is(Kind::Var))
        factor = factor.extent() + -1;
      else if (!llvm::is_contained(knownSizes, factor))
        return false;
    }
    highest = highest + size.pool().product(factors) * (term.is(Kind::Term) ? term->number : 1);
  }
  return (size - highest).known() > 0;
}

/// Cuts `sizes` wherever `pattern` has a boundary, when both count the same elements from their last dimension up.
Factors cutLike(ArrayRef<Expr> sizes, Exprs pattern) {
  Factors factors(sizes.size());
  for (auto [size, parts] : llvm::reverse(llvm::zip(sizes, factors))) {
    Expr rest = size;
    while (rest.known() != 1 && !pattern.empty()) {
      if (Expr outer = exactQuotient(rest, pattern.back())) {
        parts.insert(parts.begin(), pattern.pop_back_val());
        rest = outer;
        continue;
      }
      pattern.back() = exactQuotient(pattern.back(), rest);
      if (!pattern.back())
        pattern.clear();
      break;
    }
    parts.insert(parts.begin(), rest);
    llvm::erase_if(parts, [](Expr part) { return part.known() == 1; });
  }
  return factors;
}

/// Gives each of the tensor's dimensions that is still whole the factors of what it indexes in `load`.
void inherit(Factors &factors, ArrayRef<Expr> vars, Expr load, const Factors &ofLoaded) {
  for (auto [index, pattern] : llvm::zip(load->operands, ofLoaded)) {
    if (pattern.size() < 2 || (index->free & ~setOf(vars)))
      continue;
    Exprs used(llvm::make_filter_range(vars, [&](Expr var) { return index.uses(var); }));
    sortBy(used, [&](Expr var) { return -estimate(strideOf(index, var)); });
    Factors cuts = cutLike(llvm::map_to_vector(used, [](Expr var) { return var.extent(); }), pattern);
    for (auto [var, parts] : llvm::zip(used, cuts))
      if (factors[var->number].size() < 2)
        factors[var->number] = parts;
  }
}

} // namespace

std::optional<Exprs> indicesInSource(Graph &graph, const Tensor &tensor, ArrayRef<Expr> indices) {
  Pool &pool = graph.pool;
  ArrayRef<Expr> sizes = tensor.reshaped->sizes;
  Expr rest = pool.index(0);
  for (auto [index, size] : llvm::zip(indices, tensor.sizes))
    rest = rest * size + index;
  Exprs found(sizes.size(), pool.index(0));
  for (size_t dimension = sizes.size(); dimension-- > 1;) {
    Expr size = sizes[dimension], outer = pool.index(0);
    for (Expr term : termsOf(rest)) {
      Expr times = term.known() && size.known() > 0 ? quotient(term, size) : exactQuotient(term, size);
      outer = times ? outer + times : outer;
    }
    found[dimension] = std::exchange(rest, outer) - outer * size;
    if (!isWithin(found[dimension], size, sizes))
      return {};
  }
  if (!found.empty())
    found[0] = rest;
  return found;
}

DenseMap<const Tensor *, Factors> factorDimensions(Graph &graph) {
  constexpr size_t mostLoops = maxVars / 2;
  DenseMap<const Tensor *, Factors> all;
  for (const Tensor &tensor : graph.tensors) {
    Factors factors = cutLike(tensor.sizes, {});
    if (tensor.reshaped && tensor.reshaped->body) {
      Exprs pattern;
      for (const Exprs &parts : all.lookup(tensor.reshaped))
        pattern.append(parts);
      factors = cutLike(tensor.sizes, pattern);
    }
    if (tensor.body) {
      Exprs vars = tensor.vars();
      for (Expr load : collect(tensor.body, Kind::Load))
        inherit(factors, vars, load, all.lookup(&load.tensor()));
      size_t loops =
          collect(tensor.body, [&](Expr var) { return var.is(Kind::Var) && !(var->free & setOf(vars)); }).size();
      for (ArrayRef<Expr> parts : factors)
        loops += parts.size();
      if (loops > mostLoops)
        factors = cutLike(tensor.sizes, {});
    }
    all[&tensor] = std::move(factors);
  }
  return all;
}

} // namespace shale::plan
