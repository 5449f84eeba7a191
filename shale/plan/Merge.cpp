// Joins pairs of loops that run through memory as one would.
#include "shale/plan/Graph.h"

namespace shale::plan {
namespace {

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

} // namespace

void mergeLoops(Nest &nest) { Merger(nest).run(); }

} // namespace shale::plan
