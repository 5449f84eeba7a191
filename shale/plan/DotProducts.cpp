// Multiplies narrow numbers several at a time, as processors can, by storing groups of them in an i32: two bf16s, two
// signed i16s, or four bytes, which are unsigned on the left and signed on the right.
#include "shale/dialect/math/Ops.h"
#include "shale/plan/Graph.h"

namespace shale::plan {
namespace {

/// Grouping an operand takes a pass over it, so each of its elements must serve this many products.
constexpr double fewestUses = 32;

/// One side of the products, as `narrow + offset`.
struct Factor {
  /// An i32 or bf16 that is a function of one Load. Null if the factor does not fit.
  Expr narrow;
  /// An i32 that depends on no variable; null for 0.
  Expr offset;

  Expr load() const { return collect(narrow, Kind::Load)[0]; }
};

Expr integer(Expr like, int64_t value) { return like.pool().constant(IntegerAttr::get(like->type, value)); }

/// Takes an i32 apart into a number of at most `width` bits, with the given signedness, and an offset.
Factor asInteger(Expr factor, unsigned width, bool isSigned) {
  Expr offset;
  auto add = [&](Expr more) { offset = offset ? apply(arith::addI, {offset, more}) : more; };
  if (factor.applies(arith::subI) && !factor[1]->free && !factor[1]->mayTrap) { // A zero point.
    add(apply(arith::subI, {integer(factor, 0), factor[1]}));
    factor = factor[0];
  }
  if ((!factor.applies(arith::extSI) && !factor.applies(arith::extUI)) || factor[0]->type.width() > width)
    return {};
  if (factor.applies(arith::extSI) != isSigned && (!isSigned || factor[0]->type.width() == width)) {
    int64_t shift = (isSigned ? -1 : 1) * (int64_t{1} << (width - 1));
    add(integer(factor, -shift));
    factor = apply(arith::addI, {factor, integer(factor, shift)});
  }
  return {factor, offset};
}

Factor asBf16(Expr factor) { return {factor.applies(arith::extF) && factor[0]->type.isBF16() ? factor[0] : Expr()}; }

class Grouping {
public:
  Grouping(Graph &graph, ArrayRef<Expr> sizes, Expr sum, Location location)
      : graph(graph), pool(graph.pool), results(variablesFor(sizes)), sum(sum), location(location) {}

  /// The sum with `ways` products in each step; null if its factors or sizes do not allow that.
  Expr run(const Factor &a, const Factor &b, int64_t ways) {
    if (!isWorthGrouping(a) || !isWorthGrouping(b))
      return {};
    Exprs vars(sum.vars());
    for (Expr &var : llvm::reverse(vars)) {
      Expr groups = exactQuotient(var.extent(), pool.index(ways));
      if (!groups || !runsAlongOneDimension(var, a.load()) || !runsAlongOneDimension(var, b.load()))
        continue;
      Expr single = std::exchange(var, variable(var->number, groups));
      Expr left = inGroups(a, single, var, ways), right = inGroups(b, single, var, ways);
      Expr total = reduce(vars, sum.inits(), pool.intern({Kind::Dot, sum->type, {left, right, accumulator()}, ways}));
      // The sum of (a + p)(b + q) is those of ab, of p(b + q) and of qa. Integers wrap, so that is exact.
      if (a.offset)
        total = plusSumOf(total, a.offset, b.offset ? apply(arith::addI, {b.narrow, b.offset}) : b.narrow);
      return b.offset ? plusSumOf(total, b.offset, a.narrow) : total;
    }
    return {};
  }

private:
  Expr accumulator() const { return pool.accumulator(0, sum->type); }

  bool isWorthGrouping(const Factor &factor) const {
    return factor.narrow && !factor.narrow->mayTrap && collect(factor.narrow, Kind::Load).size() == 1 &&
           isFunctionOf(factor.narrow, factor.load()) && volume(results, ~factor.narrow->free) >= fewestUses;
  }

  static bool runsAlongOneDimension(Expr var, Expr load) {
    const Expr *found = llvm::find(load->operands, var);
    return found != load->operands.end() && load.tensor().sizes[found - load->operands.begin()] == var.extent() &&
           llvm::count_if(load->operands, [&](Expr index) { return index.uses(var); }) == 1;
  }

  /// The group that `group` numbers along the dimension of `single`.
  Expr inGroups(const Factor &factor, Expr single, Expr group, int64_t ways) {
    Expr load = factor.load(), bits;
    size_t dimension = llvm::find(load->operands, single) - load->operands.begin();
    Exprs sizes = load.tensor().sizes, indices(load->operands);
    sizes[dimension] = group.extent();
    indices[dimension] = group;
    Type part = IntegerType::get(pool.context, 32 / ways);
    for (int64_t which = 0; which < ways; ++which) {
      Exprs at = variablesFor(sizes);
      at[dimension] = at[dimension] * ways + which;
      Expr element = substitute(factor.narrow, load, graph.load(load.tensor(), at));
      element = element->type.isFloat() ? apply(arith::bitcast, element, part) : apply(arith::truncI, element, part);
      element = apply(arith::extUI, element, pool.context.i32);
      bits = bits ? apply(arith::orI, {bits, apply(arith::shLI, {element, integer(element, which * part.width())})})
                  : element;
    }
    return graph.load(graph.define(sizes, bits, location), indices);
  }

  Expr plusSumOf(Expr total, Expr factor, Expr term) {
    Expr terms = reduce(sum.vars(), integer(sum, 0), apply(arith::addI, {accumulator(), term}));
    return apply(arith::addI, {total, apply(arith::mulI, {factor, graph.storePart(terms, results, location)})});
  }

  Graph &graph;
  Pool &pool;
  Exprs results;
  Expr sum;
  Location location;
};

} // namespace

Expr useDotProducts(Graph &graph, ArrayRef<Expr> sizes, Expr body, Location location) {
  Expr sum = body.applies(arith::truncF) ? body[0] : body;
  if (!sum.is(Kind::Reduce) || !graph.mayReorder(sum))
    return body;
  const Target &target = graph.options.target;
  Grouping grouping(graph, sizes, sum, location);
  Expr update = sum.updates()[0], grouped;
  if (update.applies(math::fma) && sum->type.isF32() && target.hasPairedBf16)
    grouped = grouping.run(asBf16(update[0]), asBf16(update[1]), 2);
  if (update.applies(arith::addI) && sum->type == graph.pool.context.i32)
    if (Expr product = update[update[0].is(Kind::Accumulator)]; product.applies(arith::mulI)) {
      if (target.hasByteProducts)
        grouped = grouping.run(asInteger(product[0], 8, false), asInteger(product[1], 8, true), 4);
      if (!grouped)
        grouped = grouping.run(asInteger(product[0], 16, true), asInteger(product[1], 16, true), 2);
    }
  return grouped ? substitute(body, sum, grouped) : body;
}

} // namespace shale::plan
