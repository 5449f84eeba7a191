// Chooses the direction of each kernel's vectors, and with it the layout of its result. Kernels are visited in the
// order in which they run, so a convolution that vectorises over its filters makes all that follows channels-last.
#include "shale/plan/Constants.h"
#include "shale/plan/Cost.h"

#include <cmath>

namespace shale::plan {
namespace {

bool fitsInVectors(Type type) {
  return type.isIndex() || type.isF16() || type.isBF16() || type.isF32() || type.isF64() || type.isBool() ||
         (type.isSignless() && llvm::is_contained({8U, 16U, 32U, 64U}, type.width()));
}

/// As many as a register holds of the widest data in `value`; 0 if it must be computed on scalars. 64-bit data that is
/// neither the result nor a contraction's sum takes two registers.
uint16_t lanesFor(Expr value, const Target &target) {
  unsigned widest = std::max(8U, value->type.width()), limit = std::max(32U, widest);
  bool fits = true;
  walk(value, [&](Expr expr) {
    if (Type type = expr->type) {
      fits &= fitsInVectors(type);
      if (expr.is(Kind::Reduce) && isContraction(expr))
        limit = std::max(limit, type.width());
      if (expr.is(Kind::Read) || expr.is(Kind::Reduce) || type.isFloat())
        widest = std::max({widest, expr->free ? type.width() : 0, type.isFloat() ? 32U : 0});
    }
    return !expr.is(Kind::Read);
  });
  constexpr unsigned mostLanes = 32;
  return fits ? std::min(target.vectorBits / std::min(widest, limit), mostLanes) : 0;
}

Expr addressOf(const Tensor &tensor, ArrayRef<Expr> strides, ArrayRef<Expr> indices, Pool &pool) {
  Expr address = tensor.start ? tensor.start : pool.index(0);
  for (auto [dimension, stride] : llvm::enumerate(strides))
    address = address + (tensor.host ? indices[dimension] + tensor.offsets[dimension] : indices[dimension]) * stride;
  return address;
}

/// The tensor whose strides apply to this one.
Tensor &layoutOwner(Tensor &tensor) { return tensor.host ? *tensor.host : tensor; }

/// Joins pairs of variables that run through memory as one would.
class Merger {
public:
  explicit Merger(Nest &nest) : nest(nest) {}

  void run() {
    while (mergeOnePair())
      continue;
  }

private:
  bool mergeOnePair() {
    SmallVector<Exprs> loops{nest.vars};
    Exprs indices;
    walk({nest.place, nest.value}, [&](Expr expr) {
      if (expr.is(Kind::Reduce))
        loops.emplace_back(expr.vars());
      if (expr.is(Kind::Sum) || expr.is(Kind::Term) || expr.is(Kind::Table))
        return true;
      for (Expr operand : expr->operands.drop_front(expr.is(Kind::Reduce) ? expr->number : 0))
        if (isIndexArithmetic(operand))
          indices.push_back(operand);
      return true;
    });
    if (isIndexArithmetic(nest.value))
      indices.push_back(nest.value);
    for (ArrayRef<Expr> vars : loops)
      for (size_t i = 1; i < vars.size(); ++i)
        if (canMerge(vars[i - 1], vars[i], loops, indices)) {
          merge(vars[i - 1], vars[i]);
          return true;
        }
    return false;
  }

  static bool isIndexArithmetic(Expr expr) {
    return expr->free && (expr.is(Kind::Sum) || expr.is(Kind::Term) || expr.is(Kind::Var));
  }

  bool canMerge(Expr outer, Expr inner, ArrayRef<Exprs> loops, ArrayRef<Expr> indices) const {
    if (outer == nest.lane || bool(nest.rowVars & outer->free) != bool(nest.rowVars & inner->free))
      return false;
    for (ArrayRef<Expr> vars : loops)
      if (llvm::find(vars, inner) != std::min(llvm::find(vars, outer) + 1, vars.end()) ||
          llvm::is_contained(vars, outer) != llvm::is_contained(vars, inner))
        return false;
    return llvm::all_of(indices, [&](Expr index) {
      return isLinearIn(index, outer) && isLinearIn(index, inner) &&
             strideOf(index, outer) == strideOf(index, inner) * inner.extent();
    });
  }

  void merge(Expr outer, Expr inner) {
    Expr joined = variable(inner->number, outer.extent() * inner.extent());
    Rewrite rewrite([&](Expr expr, Rewrite &) {
      return expr == outer ? expr.pool().index(0) : expr == inner ? joined : Expr();
    });
    llvm::erase(nest.vars, outer);
    nest.vars = rewrite(nest.vars);
    nest.place = rewrite(nest.place);
    nest.value = rewrite(nest.value);
    nest.lane = nest.lane == inner ? joined : nest.lane;
    nest.rowVars &= ~outer->free;
  }

  Nest &nest;
};

class LayoutChoice {
public:
  LayoutChoice(Graph &graph, const Kernel &kernel)
      : graph(graph), kernel(kernel), result(*kernel.result), value(flatten(kernel.value)),
        lanes(lanesFor(value, graph.options.target)) {}

  SmallVector<Nest, 2> run() {
    if (foldToConstant())
      return {};
    Candidate best = consider({});
    for (auto [dimension, index] : llvm::enumerate(kernel.indices))
      if (lanes && (index->free & ~choosingVars(value)))
        if (Candidate other = consider(dimension); other.score <= best.score)
          best = other;
    if (!best.isConverted) {
      layoutOwner(result).strides = best.strides;
      return {best.nest};
    }
    Tensor &between = graph.add(result.element, result.sizes);
    between.strides = best.strides;
    best.nest.place = read(graph.buffer(between), best.nest.place[1]);
    SmallVector<Nest, 2> nests{best.nest};
    nests.append(layOut(graph, {&result, kernel.indices, graph.load(between, kernel.indices), 0, kernel.locations}));
    return nests;
  }

private:
  struct Candidate {
    Nest nest;
    Exprs strides;
    bool isConverted = false;
    double score = 0;
  };

  /// A temporary that depends only on constants becomes one.
  bool foldToConstant() {
    if (!value->isKnown || result.isResult || result.host || value->free != setOf(kernel.indices))
      return false;
    Expr table = extractTables(value, kernel.indices);
    if (!table.is(Kind::Read) || !table[0].is(Kind::Table))
      return false;
    result.constant = fillTable(table[0], {tableSize(table[0]), tableSize(table[0])});
    return true;
  }

  /// Turns Loads into Reads, and has each reduction that may be reordered step through memory in order.
  Expr flatten(Expr root) {
    return Rewrite([&](Expr expr, Rewrite &self) -> Expr {
      if (expr.is(Kind::Load)) {
        Tensor &owner = layoutOwner(expr.tensor());
        if (owner.strides.empty())
          owner.strides = owner.denseStrides();
        return read(graph.buffer(expr.tensor()),
                    addressOf(expr.tensor(), owner.strides, self(expr->operands), graph.pool));
      }
      if (!expr.is(Kind::Reduce) || !graph.mayReorder(expr))
        return {};
      expr = self.inside(expr);
      Exprs vars(expr.vars()), reads = collect(expr.updates(), Kind::Read);
      auto widestStride = [&](Expr var) {
        double widest = 0;
        for (Expr read : reads)
          widest = std::max(widest, read->isKnown ? 0 : estimate(strideOf(read[1], var)));
        return widest;
      };
      sortBy(vars, [&](Expr var) { return -widestStride(var); });
      return reduce(vars, expr.inits(), expr.updates());
    })(root);
  }

  Candidate consider(std::optional<unsigned> dimension) {
    Tensor &owner = layoutOwner(result);
    Expr lane = dimension ? kernel.indices[*dimension] : Expr();
    Candidate candidate{{.lane = lane, .lanes = lanes, .rowVars = kernel.rowVars, .locations = kernel.locations}};
    auto &[nest, strides, isConverted, score] = candidate;
    strides = owner.strides.empty() ? owner.denseStrides(dimension) : owner.strides;
    Expr address = addressOf(result, strides, kernel.indices, graph.pool);
    isConverted = lane && strideOf(address, lane).known() != 1;
    if (isConverted) {
      strides = result.denseStrides(dimension);
      address = addressOf({}, strides, kernel.indices, graph.pool);
    }
    // Pieces that differ only in where they go can then share a kernel.
    if (result.host && !isConverted) {
      Expr first = termsOf(address).empty() ? address : termsOf(address)[0];
      int64_t offset = first.known().value_or(0);
      address = address + -offset + graph.pool.intern({Kind::Offset, address->type, {}, offset});
    }
    nest.place = read(graph.buffer(result), address);
    nest.vars = Exprs(llvm::make_filter_range(kernel.indices, [](Expr index) { return index.is(Kind::Var); }));
    sortBy(nest.vars,
           [&](Expr var) { return std::pair(!(var->free & nest.rowVars), -estimate(strideOf(address, var))); });

    Exprs tableOrder = allVars(nest.vars, value);
    sortBy(tableOrder, [&](Expr var) { return var == lane; });
    nest.value = extractTables(value, tableOrder);
    Merger(nest).run();
    nest.value = vectoriseReductions(nest);
    score = nest.cycles = nestCost(nest);
    constexpr double conversionCost = 6, unpackedWeightsPenalty = 1.5, reorderingPenalty = 1.04,
                     needlessReorderingPenalty = 4;
    if (isConverted) {
      // Any kernel without a reduction does better to transpose what it reads.
      double run = 1;
      for (auto [size, stride] : llvm::zip(result.sizes, owner.strides.empty() ? strides : owner.strides))
        run = stride.known() == 1 ? std::max(run, estimate(size)) : run;
      score += collect(value, Kind::Reduce).empty() ? INFINITY
                                                    : volume(nest.vars) / std::min<double>(run, lanes) * conversionCost;
    }
    if (broadcastsWeights(nest))
      score *= unpackedWeightsPenalty;
    if (dimension && setOf(ArrayRef(kernel.indices).drop_front(*dimension + 1)))
      score *= followsInput(nest) ? reorderingPenalty : needlessReorderingPenalty;
    return candidate;
  }

  /// A reduction that does not vary along the nest's vectors runs its own along its last variable.
  Expr vectoriseReductions(const Nest &nest) const {
    return Rewrite([&](Expr expr, Rewrite &self) -> Expr {
      if (!expr.is(Kind::Reduce) || expr.uses(nest.lane) || !lanes || !graph.mayReorder(expr))
        return {};
      Expr last = expr.vars().back();
      bool pays = estimate(last.extent()) >= 4 && llvm::any_of(collect(expr.updates(), Kind::Read),
                                                               [&](Expr read) { return isContiguous(read, last); });
      return pays ? self.inside(expr).with(Tile{1, lanes}) : Expr();
    })(nest.value);
  }

  /// Whether the nest's inputs give a reason for the direction of its vectors.
  static bool followsInput(const Nest &nest) {
    return !collect(nest.value, [&](Expr expr) {
              return expr.is(Kind::Reduce) ||
                     (expr.is(Kind::Read) && expr[0].is(Kind::Buffer) && isContiguous(expr, nest.lane));
            }).empty();
  }

  /// Vectors along constant weights need no packing at run time, and give the layout that the next such kernel wants.
  static bool broadcastsWeights(const Nest &nest) {
    for (Expr reduction : collect(nest.value, Kind::Reduce))
      for (Expr read : collect(reduction.updates(), Kind::Read))
        if (read[0].is(Kind::Table) && (read->free & setOf(nest.vars)) && !read.uses(nest.lane))
          return true;
    return false;
  }

  Graph &graph;
  const Kernel &kernel;
  Tensor &result;
  Expr value;
  uint16_t lanes;
};

} // namespace

SmallVector<Nest, 2> layOut(Graph &graph, const Kernel &kernel) { return LayoutChoice(graph, kernel).run(); }

} // namespace shale::plan
