// Building blocks of the graph, and the order of the planning stages.
#include "shale/plan/Graph.h"

#include "shale/dialect/math/Ops.h"

namespace shale::plan {
namespace {

/// Whether computing an element wherever it is needed costs no more than reading it would.
bool isTrivial(Expr body) {
  constexpr uint32_t maxWeight = 96;
  if (body->weight > maxWeight || body->mayTrap)
    return false;
  if (body.is(Kind::Load))
    return llvm::none_of(body->operands, [](Expr index) { return index->readsMemory; });
  if (body->readsMemory)
    return body->isKnown;
  return body->weight <= maxWeight / 8 && collect(body, Kind::Reduce).empty();
}

} // namespace

Exprs Tensor::denseStrides(std::optional<unsigned> innermost) const {
  if (sizes.empty())
    return {};
  Exprs dense(sizes.size(), sizes[0].pool().index(1));
  Expr stride = innermost ? sizes[*innermost] : dense[0];
  for (unsigned dimension = sizes.size(); dimension-- > 0;)
    if (dimension != innermost)
      dense[dimension] = std::exchange(stride, stride * sizes[dimension]);
  return dense;
}

Tensor &Graph::add(Type element, ArrayRef<Expr> sizes, ArrayRef<Location> locations) {
  return tensors.emplace_back(Tensor{element, Exprs(sizes), SmallVector<Location, 1>(locations)});
}

Tensor &Graph::define(ArrayRef<Expr> sizes, Expr body, Location location) {
  Tensor &tensor = add(body->type, sizes, location);
  tensor.body = body;
  return tensor;
}

Tensor &Graph::surround(Tensor &inside, ArrayRef<Expr> offsets, ArrayRef<Expr> sizes, Expr border, Location location) {
  std::vector<Tensor::Piece> pieces{{&inside, Exprs(offsets)}};
  Exprs start(sizes.size(), pool.index(0)), extent(sizes);
  for (unsigned axis = 0; axis < sizes.size(); ++axis) {
    Expr end = offsets[axis] + inside.sizes[axis];
    for (auto [from, to] : {std::pair(pool.index(0), offsets[axis]), std::pair(end, sizes[axis])}) {
      start[axis] = from;
      extent[axis] = to - from;
      if (from != to)
        pieces.push_back({&define(extent, border, location), start});
    }
    start[axis] = offsets[axis];
    extent[axis] = inside.sizes[axis];
  }
  Tensor &whole = add(inside.element, sizes, location);
  whole.pieces = std::move(pieces);
  return whole;
}

Expr Graph::storePart(Expr part, ArrayRef<Expr> vars, Location location) {
  Exprs sizes(llvm::map_range(vars, [&](Expr var) { return part.uses(var) ? var.extent() : pool.index(1); }));
  return load(define(sizes, part, location), variablesFor(sizes));
}

Tensor &Graph::addCopy(Tensor &source) {
  Tensor &copy = add(source.element, source.sizes, source.locations);
  copy.body = load(source, copy.vars());
  return copy;
}

Tensor &Graph::reshape(Tensor &source, ArrayRef<Expr> sizes, Location location) {
  Tensor &tensor = add(source.element, sizes, location);
  tensor.reshaped = &source.storage();
  return tensor;
}

Expr Graph::load(Tensor &tensor, ArrayRef<Expr> indices) {
  if (tensor.body && isTrivial(tensor.body))
    return Rewrite([&](Expr expr, Rewrite &) { return expr.is(Kind::Var) ? indices[expr->number] : Expr(); })(
        tensor.body);
  Exprs operands(indices);
  for (auto [index, size] : llvm::zip(operands, tensor.sizes))
    if (size.known() == 1)
      index = pool.index(0);
  if (std::optional<Exprs> inSource = tensor.reshaped ? indicesInSource(*this, tensor, operands) : std::nullopt)
    return load(*tensor.reshaped, *inSource);
  return pool.intern({Kind::Load, tensor.element, operands, 0, &tensor});
}

Expr Graph::buffer(Tensor &tensor) { return pool.intern({Kind::Buffer, tensor.element, {}, 0, &tensor.storage()}); }

bool Graph::mayReorder(Expr reduction) const {
  return combinerOf(reduction) && !(options.strictFp && reduction->type.isFloat());
}

bool isContraction(Expr reduction) {
  VarSet summed = setOf(reduction.vars());
  auto isProduct = [](Expr expr) {
    return expr.is(Kind::Dot) || expr.applies(math::fma) || expr.applies(arith::mulF) || expr.applies(arith::mulI);
  };
  return llvm::any_of(collect(reduction.updates(), [&](Expr expr) { return isProduct(expr) || expr.is(Kind::Reduce); }),
                      [&](Expr product) {
                        if (!isProduct(product))
                          return false;
                        VarSet a = product[0]->free, b = product[1]->free;
                        return (a & summed) && (b & summed) && ((a ^ b) & ~summed & ~accumulatorBit);
                      });
}

std::vector<Call> planCalls(Graph &graph) {
  std::vector<Nest> nests;
  for (const Kernel &kernel : fuse(graph))
    llvm::append_range(nests, layOut(graph, kernel));
  std::vector<Call> calls;
  for (const Chain &chain : formChains(graph, nests))
    llvm::append_range(calls, schedule(graph, chain));
  return calls;
}

} // namespace shale::plan
