// Multiplies bf16 and narrow integers two at a time, as processors can, by storing pairs of them as i32.
#include "shale/dialect/math/Ops.h"
#include "shale/plan/Graph.h"

#include <cmath>

namespace shale::plan {
namespace {

/// Pairing an operand takes a pass over it, so each of its elements must serve this many products.
constexpr double fewestUses = 32;

/// The magnitude that an integer cannot exceed.
double boundOf(Expr number) {
  if (number.applies(arith::extSI) || number.applies(arith::extUI))
    return std::ldexp(1, int(number[0]->type.width()) - number.applies(arith::extSI)) - 1;
  if (number.applies(arith::addI) || number.applies(arith::subI))
    return boundOf(number[0]) + boundOf(number[1]) + 1;
  return number.is(Kind::Constant) ? std::abs(number.attr().cast<IntegerAttr>().value().signedRoundToDouble())
                                   : INFINITY;
}

/// The 16 bits that hold a factor exactly, in the low half of an i32; null if it needs more.
Expr asHalf(Expr factor) {
  Context &context = factor.pool().context;
  Type half = IntegerType::get(context, 16);
  Expr bits;
  if (factor.applies(arith::extF) && factor[0]->type.isBF16())
    bits = apply(arith::bitcast, factor[0], half);
  else if (factor->type == context.i32 && boundOf(factor) <= INT16_MAX)
    bits = apply(arith::truncI, factor, half);
  return bits ? apply(arith::extUI, bits, context.i32) : bits;
}

/// One side of the products: a function of one element of a tensor.
struct Factor {
  explicit Factor(Expr factor) : half(asHalf(factor)) {
    if (Exprs loads = collect(factor, Kind::Load);
        half && loads.size() == 1 && !factor->mayTrap && isFunctionOf(factor, loads[0]))
      load = loads[0];
  }

  /// Whether `var` runs through one whole dimension, and no other.
  bool canPair(Expr var) const {
    const Expr *found = llvm::find(load->operands, var);
    return found != load->operands.end() && load.tensor().sizes[found - load->operands.begin()] == var.extent() &&
           llvm::count_if(load->operands, [&](Expr index) { return index.uses(var); }) == 1;
  }

  /// The pair that `pair` numbers along the dimension of `var`.
  Expr inPairs(Graph &graph, Expr var, Expr pair, Location location) const {
    size_t dimension = llvm::find(load->operands, var) - load->operands.begin();
    Exprs sizes = load.tensor().sizes, indices(load->operands);
    sizes[dimension] = pair.extent();
    indices[dimension] = pair;
    auto element = [&](int64_t which) {
      Exprs at = variablesFor(sizes);
      at[dimension] = at[dimension] * 2 + which;
      return substitute(half, load, graph.load(load.tensor(), at));
    };
    Expr high = apply(arith::shLI, {element(1), graph.pool.constant(IntegerAttr::get(half->type, 16))});
    return graph.load(graph.define(sizes, apply(arith::orI, {element(0), high}), location), indices);
  }

  Expr half, load;
};

} // namespace

Expr multiplyInPairs(Graph &graph, ArrayRef<Expr> sizes, Expr body, Location location) {
  Expr sum = body.applies(arith::truncF) ? body[0] : body;
  if (!sum.is(Kind::Reduce) || !graph.mayReorder(sum))
    return body;
  Expr update = sum.updates()[0], product;
  if (update.applies(math::fma) && sum->type.isF32() && graph.options.target.hasPairedBf16)
    product = update;
  else if (update.applies(arith::addI) && update[update[0].is(Kind::Accumulator)].applies(arith::mulI))
    product = update[update[0].is(Kind::Accumulator)];
  if (!product)
    return body;
  Factor a(product[0]), b(product[1]);
  Exprs results = variablesFor(sizes), vars(sum.vars());
  if (!a.load || !b.load || std::min(volume(results, ~a.load->free), volume(results, ~b.load->free)) < fewestUses)
    return body;
  for (Expr &var : llvm::reverse(vars)) {
    Expr pairs = exactQuotient(var.extent(), graph.pool.index(2));
    if (!pairs || !a.canPair(var) || !b.canPair(var))
      continue;
    Expr single = std::exchange(var, variable(var->number, pairs));
    Expr left = a.inPairs(graph, single, var, location), right = b.inPairs(graph, single, var, location);
    update = graph.pool.intern({Kind::Dot, sum->type, {left, right, graph.pool.accumulator(0, sum->type)}});
    return substitute(body, sum, reduce(vars, sum.inits(), update));
  }
  return body;
}

} // namespace shale::plan
