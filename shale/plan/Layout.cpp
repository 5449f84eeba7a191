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

class LayoutChoice {
public:
  LayoutChoice(Graph &graph, const Kernel &kernel)
      : graph(graph), kernel(kernel), result(*kernel.result), value(flatten(kernel.value)),
        lanes(lanesFor(value, graph.options.target)) {}

  SmallVector<Nest, 2> run() {
    if (foldToConstant())
      return {};
    Candidate best = consider({}, {});
    VarSet fixed = choosingVars(value) | boundingVars(value);
    for (auto [dimension, index] : llvm::enumerate(kernel.indices))
      for (Expr var : kernel.vars)
        if (lanes && index.uses(var) && !(var->free & fixed))
          if (Candidate other = consider(dimension, var); other.score <= best.score)
            best = other;
    SmallVector<Nest, 2> nests = prepareBroadcast(best.nest.lane);
    if (!nests.empty())
      best = consider(best.dimension, best.nest.lane);
    nests.push_back(best.nest);
    if (!best.isConverted) {
      layoutOwner(result).strides = best.strides;
      return nests;
    }
    Tensor &between = graph.add(result.element, result.sizes);
    between.strides = best.strides;
    nests.back().place = read(graph.buffer(between), best.nest.place[1]);
    nests.append(layOutMap(result, graph.load(between, result.vars())));
    return nests;
  }

private:
  struct Candidate {
    Nest nest;
    Exprs strides;
    bool isConverted = false;
    double score = 0;
    /// Of the result, along which vectors run.
    std::optional<unsigned> dimension;
  };

  SmallVector<Nest, 2> layOutMap(Tensor &tensor, Expr element) {
    Exprs vars(llvm::make_filter_range(tensor.vars(), [](Expr var) { return var.is(Kind::Var); }));
    return layOut(graph, {&tensor, vars, tensor.vars(), element, 0, kernel.locations});
  }

  /// A contraction broadcasts each element of one operand for many panels of the other. If those elements need
  /// converting, or lie in a cache line each, they are first copied into a tensor that it can sweep.
  SmallVector<Nest, 2> prepareBroadcast(Expr lane) {
    constexpr double manyVectors = 16, deep = 256, farApartBytes = 1024;
    Exprs sums = collect(kernel.value, Kind::Reduce);
    if (sums.size() != 1 || !sums[0].uses(lane) || !isContraction(sums[0]))
      return {};
    for (Expr operand :
         collect(sums[0].updates(), [&](Expr part) { return !part.uses(lane) && !(part->free & accumulatorBit); })) {
      Exprs loads = collect(operand, Kind::Load), vars = allVars(kernel.vars, kernel.value);
      if (loads.size() != 1 || operand->mayTrap || !operand->type ||
          volume(kernel.vars, ~operand->free) < manyVectors * lanes)
        continue;
      Tensor &source = loads[0].tensor();
      Expr read = flatten(loads[0]), last = collect(value, Kind::Reduce)[0].vars().back();
      bool isScattered =
          volume(last) >= deep && estimate(strideOf(read[1], last)) * double(storageBytes(read->type)) >= farApartBytes;
      if (read->isKnown || !(isScattered || operand.is(Kind::Apply)) ||
          estimate(graph.count(source)) > 2 * volume(vars, operand->free) || !isFunctionOf(operand, loads[0]))
        continue;
      Tensor &copy = graph.add(operand->type, source.sizes);
      const Expr *swept = llvm::find_if(loads[0]->operands, [&](Expr index) { return index.uses(last); });
      if (swept == loads[0]->operands.end())
        continue;
      copy.strides = copy.denseStrides(swept - loads[0]->operands.begin());
      value = flatten(substitute(kernel.value, operand, graph.load(copy, loads[0]->operands)));
      return layOutMap(copy, substitute(operand, loads[0], graph.load(source, source.vars())));
    }
    return {};
  }

  /// A temporary that depends only on constants becomes one.
  bool foldToConstant() {
    if (!value->isKnown || result.isResult || result.host || value->free != setOf(kernel.vars))
      return false;
    Expr table = extractTables(value, kernel.vars);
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

  Candidate consider(std::optional<unsigned> dimension, Expr lane) {
    Tensor &owner = layoutOwner(result);
    Candidate candidate{{.lane = lane, .lanes = lanes, .rowVars = kernel.rowVars, .locations = kernel.locations}};
    candidate.dimension = dimension;
    auto &[nest, strides, isConverted, score, _] = candidate;
    strides = owner.strides.empty() ? owner.denseStrides(dimension) : owner.strides;
    Expr address = addressOf(result, strides, kernel.indices, graph.pool);
    int64_t stride = lane ? strideOf(address, lane).known().value_or(0) : 1;
    bool reduces = choosingVars(value) || !collect(value, Kind::Reduce).empty();
    bool isSpread = stride > 1 && stride <= maxShuffledStride && !reduces && !result.element.isBool() &&
                    (graph.options.target.hasMaskRegisters || wovenVar(address, lane, kernel.vars));
    isConverted = stride != 1 && !isSpread;
    if (isConverted) {
      strides = result.denseStrides(dimension);
      address = addressOf({}, strides, kernel.indices, graph.pool);
      if (!reduces || strideOf(address, lane).known() != 1) { // A map does better to transpose what it reads.
        score = INFINITY;
        return candidate;
      }
    }
    // Pieces that differ only in where they go can then share a kernel.
    if (result.host && !isConverted) {
      Expr first = termsOf(address).empty() ? address : termsOf(address)[0];
      int64_t offset = first.known().value_or(0);
      address = address + -offset + graph.pool.intern({Kind::Offset, address->type, {}, offset});
    }
    nest.place = read(graph.buffer(result), address);
    nest.vars = kernel.vars;
    sortBy(nest.vars,
           [&](Expr var) { return std::pair(!(var->free & nest.rowVars), -estimate(strideOf(address, var))); });

    nest.value = withSlidingTapLast(nest);
    Exprs tableOrder = allVars(nest.vars, nest.value);
    sortBy(tableOrder, [&](Expr var) { return var == lane; });
    nest.value = extractTables(nest.value, tableOrder);
    score = nest.cycles = finishNest(graph, nest).cycles;
    if (isSpread)
      score += volume(nest.vars) / lanes * double(stride);
    constexpr double conversionCost = 6, unpackedWeightsPenalty = 1.5, reorderingPenalty = 1.04,
                     needlessReorderingPenalty = 4;
    if (isConverted) {
      double run = 1;
      for (auto [size, stride] : llvm::zip(result.sizes, owner.strides.empty() ? strides : owner.strides))
        run = stride.known() == 1 ? std::max(run, estimate(size)) : run;
      score += volume(nest.vars) / std::min<double>(run, lanes) * conversionCost;
    }
    if (broadcastsWeights(nest))
      score *= unpackedWeightsPenalty;
    if (lane && lane != kernel.vars.back())
      score *= followsInput(nest) || !owner.strides.empty() ? reorderingPenalty : needlessReorderingPenalty;
    return candidate;
  }

  /// Neighbouring rows of a window can share their loads only in the innermost loop.
  Expr withSlidingTapLast(const Nest &nest) const {
    Exprs sums = collect(value, Kind::Reduce);
    if (sums.size() != 1 || !graph.mayReorder(sums[0]))
      return value;
    Exprs vars(sums[0].vars()), rows = nest.vars, reads = collect(sums[0].updates(), Kind::Read);
    llvm::erase_if(rows, [&](Expr row) { // It will be merged into the lanes.
      return nest.lane && llvm::all_of(reads, [&](Expr read) {
               return strideOf(read[1], row) == strideOf(read[1], nest.lane) * nest.lane.extent();
             });
    });
    sortBy(vars, [&](Expr tap) {
      return llvm::any_of(rows, [&](Expr row) { return bool(slidingRead(sums[0], tap, row, nest.lane)); });
    });
    // With a second operand to broadcast for many rows, loads are few enough.
    bool isDense = llvm::any_of(reads, [&](Expr read) {
      constexpr double manyRows = 4;
      return read.uses(nest.lane) && read.uses(vars.back()) && std::popcount(read->free & setOf(nest.vars)) > 1 &&
             volume(nest.vars, ~read->free) > manyRows;
    });
    return isDense ? value : substitute(value, sums[0], reduce(vars, sums[0].inits(), sums[0].updates()));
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

Nest finishNest(const Graph &graph, Nest nest) {
  mergeLoops(nest);
  // A reduction that does not vary along the nest's vectors runs its own along its last variable.
  nest.value = Rewrite([&](Expr expr, Rewrite &self) -> Expr {
    if (!expr.is(Kind::Reduce) || expr.uses(nest.lane) || !nest.lanes || !graph.mayReorder(expr))
      return {};
    Expr last = expr.vars().back();
    bool pays = estimate(last.extent()) >= 4 &&
                llvm::any_of(collect(expr.updates(), Kind::Read), [&](Expr read) { return isContiguous(read, last); });
    return pays ? self.inside(expr).with(Tile{1, nest.lanes}) : Expr();
  })(nest.value);
  nest.cycles = nestCost(nest);
  return nest;
}

SmallVector<Nest, 2> layOut(Graph &graph, const Kernel &kernel) { return LayoutChoice(graph, kernel).run(); }

} // namespace shale::plan
