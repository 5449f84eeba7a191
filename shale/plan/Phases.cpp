// Skips the zeros that a transposed convolution spreads its image with. The results that are a whole number of strides
// apart make one phase: a smaller convolution of the image itself, with some of the taps.
#include "shale/dialect/math/Ops.h"
#include "shale/plan/Graph.h"

namespace shale::plan {
namespace {

/// Each is a kernel.
constexpr int64_t mostPhases = 16;

/// A dimension of the image along which a window slides.
struct Axis {
  size_t dimension;
  Expr position, tap;
  int64_t offset, stride;

  int64_t positionsPerPhase() const { return llvm::divideCeilSigned(*position.extent().known(), stride); }
  int64_t firstTap(int64_t phase) const { return llvm::mod(offset - phase, stride); }
  /// How many zeros the image needs before it.
  int64_t margin() const { return llvm::divideCeilSigned(offset, stride); }
};

/// Nothing unless each dimension with zeros in it is indexed by a position plus a tap, and is static.
std::optional<SmallVector<Axis>> axesOf(Expr image, Expr weights, Expr sum) {
  const Tensor::Spread &spread = image.tensor().spread;
  SmallVector<Axis> axes;
  VarSet seen = 0;
  int64_t phases = 1;
  for (auto [dimension, index] : llvm::enumerate(image->operands)) {
    if (std::exchange(seen, seen | index->free) & index->free)
      return {};
    Expr size = spread.source->sizes[dimension];
    if (size == image.tensor().sizes[dimension])
      continue;
    Exprs terms = termsOf(index);
    sortBy(terms, [](Expr term) { return term->number; });
    if (terms.size() != 2 || !size.known() ||
        !llvm::all_of(terms, [](Expr term) { return term.is(Kind::Var) && term.extent().known(); }) ||
        llvm::is_contained(sum.vars(), terms[0]) || !llvm::is_contained(sum.vars(), terms[1]) || weights.uses(terms[0]))
      return {};
    axes.push_back({dimension, terms[0], terms[1], spread.offsets[dimension], spread.strides[dimension]});
    if (axes.back().stride > mostPhases || (phases *= axes.back().stride) > mostPhases)
      return {};
  }
  return axes;
}

/// The image with only the zeros around it.
Tensor &padImage(Graph &graph, Tensor &source, ArrayRef<Axis> axes, Location location) {
  Exprs sizes = source.sizes, offsets(sizes.size(), graph.pool.index(0));
  for (const Axis &axis : axes) {
    int64_t reached = axis.positionsPerPhase() + llvm::divideCeilSigned(*axis.tap.extent().known(), axis.stride) + 1;
    offsets[axis.dimension] = graph.pool.index(axis.margin());
    sizes[axis.dimension] = maximum(sizes[axis.dimension] + axis.margin(), graph.pool.index(reached));
  }
  return graph.surround(source, offsets, sizes, graph.pool.constant(zeroOf(source.element)), location);
}

Expr inPhases(Graph &graph, ArrayRef<Expr> sizes, Expr sum, Expr image, Expr weights, ArrayRef<Axis> axes,
              Location location) {
  Pool &pool = graph.pool;
  Tensor &padded = padImage(graph, *image.tensor().spread.source, axes, location);
  // In the tensor of all phases, each dimension of the result is followed by one for its phase.
  Exprs phaseSizes, rounded(sizes), strides(sizes.size(), pool.index(1)), woven;
  for (const Axis &axis : axes) {
    strides[axis.position->number] = pool.index(axis.stride);
    rounded[axis.position->number] = pool.index(axis.positionsPerPhase() * axis.stride);
  }
  for (auto [size, stride] : llvm::zip(rounded, strides)) {
    phaseSizes.append({quotient(size, stride), pool.index(1)});
    woven.append({quotient(size, stride), stride});
  }
  Exprs at = variablesFor(phaseSizes);
  std::vector<Tensor::Piece> pieces;
  for (int64_t number = 0; number < *pool.product(strides).known(); ++number) {
    Exprs from = variablesFor(sizes), to, vars, offsets(woven.size(), pool.index(0));
    for (size_t dimension = 0; dimension < sizes.size(); ++dimension)
      to.push_back(at[2 * dimension]);
    from.append(sum.vars().begin(), sum.vars().end());
    for (Expr var : sum.vars())
      vars.push_back(variable(at.size() + vars.size(), var.extent()));
    to.append(vars);
    auto renamed = [&](Expr expr) {
      return Rewrite([&](Expr part, Rewrite &) {
        return part.is(Kind::Var) ? to[llvm::find(from, part) - from.begin()] : Expr();
      })(expr);
    };
    Exprs indices(llvm::map_range(image->operands, renamed));
    for (int64_t rest = number; const Axis &axis : axes) {
      int64_t phase = std::exchange(rest, rest / axis.stride) % axis.stride, first = axis.firstTap(phase);
      size_t which = llvm::find(sum.vars(), axis.tap) - sum.vars().begin();
      vars[which] = variable(vars[which]->number,
                             pool.index(llvm::divideCeilSigned(*axis.tap.extent().known() - first, axis.stride)));
      to[sizes.size() + which] = vars[which] * axis.stride + first;
      indices[axis.dimension] =
          to[axis.position->number] + vars[which] + ((phase + first - axis.offset) / axis.stride + axis.margin());
      offsets[2 * axis.position->number + 1] = pool.index(phase);
    }
    Expr update = apply(math::fma, {graph.load(padded, indices), renamed(weights), pool.accumulator(0, sum->type)});
    pieces.push_back(
        {&graph.define(phaseSizes, reduce(vars, pool.constant(zeroOf(sum->type)), update), location), offsets});
  }
  Tensor &whole = graph.add(sum->type, woven, location);
  whole.pieces = std::move(pieces);
  return apply(arith::addF, {sum.inits()[0], graph.load(graph.reshape(whole, rounded, location), variablesFor(sizes))});
}

} // namespace

Expr skipSpreadZeros(Graph &graph, ArrayRef<Expr> sizes, Expr body, Location location) {
  if (!body.is(Kind::Reduce) || !body.updates()[0].applies(math::fma) || !graph.mayReorder(body) ||
      2 * sizes.size() + body.vars().size() >= maxVars)
    return body;
  for (unsigned side : {0, 1}) {
    Expr image = body.updates()[0][side], weights = body.updates()[0][1 - side];
    if (image.is(Kind::Load) && image.tensor().spread.source)
      if (std::optional<SmallVector<Axis>> axes = axesOf(image, weights, body))
        return inPhases(graph, sizes, body, image, weights, *axes, location);
  }
  return body;
}

} // namespace shale::plan
