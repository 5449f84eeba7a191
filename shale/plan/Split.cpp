// Cuts a deep reduction with few results into partial ones, which can run in parallel and each fit in cache.
#include "shale/plan/Graph.h"

namespace shale::plan {
namespace {

/// How many values of its first variable each partial result should cover; 0 to leave the reduction whole.
/// It depends on sizes alone, so that results do not depend on the number of cores.
int64_t chunkFor(Expr reduction, ArrayRef<Expr> outer) {
  constexpr double termsInTask = 16384, depthInCache = 512, fewResults = 64;
  Expr first = reduction.vars()[0];
  double results = volume(outer), inner = volume(reduction.vars().drop_front());
  bool contracts = isContraction(reduction) && results > fewResults;
  double depth = contracts ? depthInCache : std::max(termsInTask / std::max(results, 1.0), fewResults);
  auto chunk = int64_t(std::max(depth / std::max(inner, 1.0), 1.0));
  if (!first.extent().known())
    return results < 4 ? chunk : 0;
  // Whole rows are tasks enough if there are several; columns side by side make only one.
  bool isAlongRows = llvm::any_of(collect(reduction.updates(), Kind::Load), [&](Expr load) {
    return !load->operands.empty() && load->operands.back().uses(reduction.vars().back());
  });
  if (isAlongRows && !contracts && results >= 4)
    return 0;
  bool isDeep = contracts
                    ? volume(reduction.vars()) >= 16 * depth && results <= 256 * 256 && reduction.vars().size() == 1
                    : results <= fewResults * 4 && volume(reduction.vars()) >= std::max(4 * depth, 16 * results);
  return isDeep && *first.extent().known() >= 2 * chunk ? chunk : 0;
}

} // namespace

Expr splitDeepReduction(Graph &graph, ArrayRef<Expr> sizes, Expr body, Location location) {
  Exprs indices = variablesFor(sizes);
  Exprs reductions = collect(body, Kind::Reduce);
  if (reductions.size() != 1 || !graph.mayReorder(reductions[0]) || body->mayTrap)
    return body;
  Expr whole = reductions[0], first = whole.vars()[0];
  int64_t chunk = chunkFor(whole, indices);
  if (chunk == 0)
    return body;

  // The partial results have the chunk as their first dimension, so every other variable moves up by one.
  Pool &pool = graph.pool;
  Expr chunks = ceilQuotient(first.extent(), pool.index(chunk)), block = variable(0, chunks);
  auto moved = [](Expr var, Expr extent) { return variable(var->number + 1, extent); };
  Exprs vars{moved(first, blockExtent(first.extent(), block, chunk))};
  for (Expr var : whole.vars().drop_front())
    vars.push_back(moved(var, var.extent()));
  Expr update = Rewrite([&](Expr expr, Rewrite &) {
    if (expr == first)
      return block * chunk + vars[0];
    return expr.is(Kind::Var) ? moved(expr, expr.extent()) : Expr();
  })(whole.updates()[0]);
  Exprs partialSizes{chunks};
  llvm::append_range(partialSizes, sizes);
  Tensor &partial = graph.define(partialSizes, reduce(vars, identityOf(whole), update), location);
  partial.strides = partial.denseStrides();

  Expr part = variable(whole.vars().back()->number + 1, chunks);
  indices.insert(indices.begin(), part);
  Expr sum = apply(*combinerOf(whole), {pool.accumulator(0, whole->type), graph.load(partial, indices)});
  return substitute(body, whole, reduce(part, whole.inits(), sum));
}

} // namespace shale::plan
