// What the planner believes that things cost, in cycles of one core.
#include "shale/plan/Cost.h"

#include "shale/dialect/math/Ops.h"

#include <cmath>

namespace shale::plan {
namespace {

constexpr double divisionCost = 4, polynomialCost = 8, horizontalCost = 6, latency = 3;

class Estimator {
public:
  explicit Estimator(const Nest &nest) : nest(nest), vars(allVars(nest.vars, nest.value)) {}

  double total() { return repeats(setOf(nest.vars), nest.lane) + within(nest.value, nest.lane, {}); }

private:
  /// How often something runs that depends on these variables, if it is hoisted out of all other loops.
  double repeats(VarSet set, Expr lane) const {
    if (!lane || !(set & lane->free))
      return volume(vars, set);
    return volume(vars, set & ~lane->free) * std::ceil(estimate(lane.extent()) / nest.lanes);
  }

  double within(ArrayRef<Expr> roots, Expr lane, Expr reduction) {
    bool contracts = reduction && isContraction(reduction);
    double sum = 0;
    walk(roots, [&](Expr expr) {
      VarSet set = expr->free & accumulatorBit ? reduction->free | setOf(reduction.vars()) : expr->free;
      bool isVector = lane && (set & lane->free);
      if (expr.is(Kind::Apply) || expr.is(Kind::Dot))
        sum += repeats(set, lane) * (expr.is(Kind::Dot) ? simpleCost : operationCost(expr));
      // A contraction's broadcasts hide behind its arithmetic, as long as they use whole cache lines.
      if (expr.is(Kind::Read) && (isVector || !contracts || !isSweptBy(expr, vars)))
        sum += repeats(isVector && contracts && cannotPack(expr, reduction) ? reduction->free | set : set, lane) *
               (isVector ? readCost(expr, lane, reduction ? reduction.vars() : ArrayRef(vars)) : simpleCost);
      else if (expr.is(Kind::Read) && !isSweptBy(expr, reduction.vars())) // Each step takes a new cache line.
        sum += repeats(set, lane) * latency / std::max<int>(nest.lanes, 1);
      if (expr.is(Kind::Reduce) && counted.insert(expr).second)
        sum += reductionCost(expr, lane);
      return !expr.is(Kind::Reduce);
    });
    return sum;
  }

  static bool isSweptBy(Expr read, ArrayRef<Expr> loops) {
    return llvm::any_of(loops, [&](Expr var) { return isContiguous(read, var); });
  }

  /// When vectors run along a batch, an operand with rows of its own that is not contiguous along it is gathered again
  /// for each use.
  bool cannotPack(Expr read, Expr reduction) const {
    return read.uses(nest.lane) && !isContiguous(read, nest.lane) &&
           (read->free & setOf(nest.vars) & ~nest.lane->free) &&
           llvm::all_of(collect(reduction.updates(), Kind::Read), [&](Expr other) { return other.uses(nest.lane); });
  }

  double reductionCost(Expr reduction, Expr lane) {
    double start = within(reduction.inits(), lane, {});
    if (reduction->tile.lanes == 0 && nest.rowVars) // It has one accumulator to wait for.
      start += repeats(reduction->free | setOf(reduction.vars()), reduction.uses(lane) ? lane : Expr()) * latency;
    if (reduction->tile.lanes == 0)
      return start + within(reduction.updates(), reduction.uses(lane) ? lane : Expr(), reduction);
    constexpr double smallTilePenalty = 1.25;
    return start + repeats(reduction->free, {}) * horizontalCost +
           within(reduction.updates(), reduction.vars().back(), reduction) * smallTilePenalty;
  }

  /// Blocks can be transposed along `loops`.
  double readCost(Expr read, Expr lane, ArrayRef<Expr> loops) const {
    double lanes = nest.lanes;
    std::optional<int64_t> stride = isLinearIn(read[1], lane) ? strideOf(read[1], lane).known() : std::nullopt;
    if (stride && std::abs(*stride) <= maxShuffledStride)
      return std::abs(double(*stride)) * 1.5;
    double gathered = lanes * 1.5;
    if (Expr other = transposedVar(read, lane, loops))
      return std::min(gathered, lanes * (1.5 + std::log2(lanes) / 2) / std::min(lanes, estimate(other.extent())));
    return gathered;
  }

  const Nest &nest;
  Exprs vars;
  DenseSet<Expr> counted;
};

} // namespace

double operationCost(Expr apply) {
  using namespace math;
  const OpDef *def = apply.operation().def;
  auto among = [&](std::initializer_list<const OpDef *> list) { return llvm::is_contained(list, def); };
  if (among({&arith::divF, &math::sqrt, &rsqrt}))
    return divisionCost;
  bool isInstruction = def->dialect() != "math" || among({&math::fma, &absF, &absI, &copySign, &math::floor,
                                                          &math::ceil, &math::trunc, &roundEven});
  return isInstruction ? simpleCost : polynomialCost;
}

double operationsCost(Expr expr) {
  double sum = 0;
  walk(expr, [&](Expr part) {
    sum += part.is(Kind::Apply) ? operationCost(part) : part.is(Kind::Read) ? simpleCost : 0;
    return !part.is(Kind::Reduce);
  });
  return sum;
}

double nestCost(const Nest &nest) { return Estimator(nest).total(); }

bool isContiguous(Expr read, Expr var) { return isLinearIn(read[1], var) && strideOf(read[1], var).known() == 1; }

int64_t elementsInLine(Expr read) {
  constexpr int64_t lineBytes = 64;
  return std::max<int64_t>(lineBytes / int64_t(storageBytes(read->type)), 1);
}

Expr transposedVar(Expr read, Expr lane, ArrayRef<Expr> vars) {
  if (!read.uses(lane) || read[1]->readsMemory || !isLinearIn(read[1], lane) ||
      estimate(strideOf(read[1], lane)) <= maxShuffledStride)
    return {};
  Expr best;
  for (Expr var : vars)
    if (var != lane && isContiguous(read, var) && (!best || estimate(var.extent()) > estimate(best.extent())))
      best = var;
  return best;
}

Expr wovenVar(Expr address, Expr lane, ArrayRef<Expr> vars) {
  Expr stride = strideOf(address, lane);
  for (Expr var : vars)
    if (var != lane && var.extent() == stride && stride.known() && strideOf(address, var).known() == 1)
      return var;
  return {};
}

Expr slidingRead(Expr reduction, Expr tap, Expr row, Expr lane) {
  constexpr int64_t shortWindow = 7;
  std::optional<int64_t> taps = tap.extent().known();
  if (!taps || *taps > shortWindow || row == lane || reduction->tile.lanes)
    return {};
  for (Expr read : collect(reduction.updates(), Kind::Read))
    if (read.uses(lane) && read.uses(row) && read.uses(tap))
      if (Expr steps = exactQuotient(strideOf(read[1], row), strideOf(read[1], tap));
          steps && steps.known() > 0 && steps.known() < taps)
        return read;
  return {};
}

VarSet choosingVars(Expr value) {
  VarSet set = 0;
  walk(value, [&](Expr expr) {
    set |= expr.is(Kind::Choice) ? expr[0]->free : 0;
    return true;
  });
  return set;
}

VarSet boundingVars(Expr value) {
  VarSet set = 0;
  for (Expr var : allVars({}, value))
    set |= var.extent()->free;
  return set;
}

Exprs allVars(ArrayRef<Expr> vars, Expr value) {
  Exprs all(vars);
  walk(value, [&](Expr expr) {
    if (expr.is(Kind::Reduce))
      for (Expr var : expr.vars())
        if (!llvm::is_contained(all, var))
          all.push_back(var);
    return true;
  });
  return all;
}

} // namespace shale::plan
