// Divides a nest's outer loops among tasks.
#include "shale/plan/Scheduler.h"

#include <cmath>

namespace shale::plan {

constexpr int64_t tasksPerCore = 4;

/// How many tasks the work is worth, at run time if its sizes are dynamic.
Expr Scheduler::tasksWanted() {
  Expr points = pool.index(1);
  double cyclesPerPoint = nest.cycles;
  for (Expr var : allVars(nest.vars, nest.value))
    if (!var.extent().known()) {
      points = points * largestExtent(var.extent());
      cyclesPerPoint /= std::max(estimate(var.extent()), 1.0);
    }
  double most = target.cores > 1 ? target.cores * tasksPerCore : 1, each = cyclesPerPoint / shortestTask;
  Expr wanted = each >= 1 ? points * int64_t(std::min(each, most)) : quotient(points, pool.index(std::ceil(1 / each)));
  wanted = maximum(minimum(wanted, pool.index(int64_t(most))), pool.index(1));
  return wanted.known() > target.cores ? pool.index(*wanted.known() / target.cores * target.cores) : wanted;
}

/// Into how many parts to cut a loop, when the loops around it already make `outer` tasks.
Expr Scheduler::partsFor(Expr blocks, Expr outer, Expr wanted, bool sharesPanel) {
  Expr parts = ceilQuotient(wanted, outer);
  if (wanted.known() && outer.known() && blocks.known() && *wanted.known() >= target.cores) {
    // Few tasks must share out evenly among the cores, and few blocks among the tasks.
    int64_t count = *parts.known();
    while (*outer.known() * count % target.cores && *outer.known() * count < 2 * tasksPerCore * target.cores)
      ++count;
    parts = pool.index(
        count > 1 && !sharesPanel && *blocks.known() < 4 * count && *blocks.known() % count ? *blocks.known() : count);
  }
  return maximum(minimum(blocks, parts), pool.index(1));
}

/// Cuts the outer loops into parts, as few of them as give enough tasks.
Expr Scheduler::divideIntoTasks() {
  Expr one = pool.index(1), wanted = tasksWanted(), tasks = one;
  Exprs parts, blocks;
  bool sharesPanel = false;
  for (auto [depth, var] : llvm::enumerate(order)) {
    blocks.push_back(ceilQuotient(var.extent(), pool.index(tileOf(var).step())));
    parts.push_back(depth < sharedLoops && var != slice ? partsFor(blocks.back(), tasks, wanted, sharesPanel) : one);
    if (Expr fewest = fewestParts.lookup(var))
      parts.back() = maximum(parts.back(), fewest);
    if (int64_t most = mostParts.lookup(var))
      parts.back() = minimum(parts.back(), pool.index(most));
    tasks = tasks * parts.back();
    sharesPanel |= before.contains(var);
    if (sharesPanel) // Each task packs it.
      wanted = minimum(wanted, pool.index(target.cores));
  }
  // With no task, nothing that was hoisted out of an empty loop can run.
  for (Expr var : order)
    tasks = tasks * minimum(var.extent(), one);
  if (chain.isChosen)
    tasks = tasks * chain.isChosen;

  Expr task = pool.intern({Kind::Var, one->type, tasks, taskVar}), rest = task;
  Exprs body = innermost;
  for (auto [var, count, blockCount] : llvm::reverse(llvm::zip(order, parts, blocks))) {
    body.insert(body.begin(), before[var].begin(), before[var].end());
    if (count == one) {
      body = {loop(var, tileOf(var), body)};
      continue;
    }
    Expr outer = quotient(rest, count), part = std::exchange(rest, outer) - outer * count;
    auto edge = [&](Expr index) { return quotient(index * blockCount, count) * tileOf(var).step(); };
    body = {loop(var, tileOf(var), body, edge(part), minimum(edge(part + 1), var.extent()))};
  }
  return loop(task, {}, body);
}

} // namespace shale::plan
