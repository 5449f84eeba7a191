// Has a contraction fetch what it will soon need, so that memory is busy while the arithmetic is.
#include "shale/plan/Scheduler.h"

#include <cmath>

namespace shale::plan {
namespace {

Expr prefetch(Expr buffer, Expr address, bool forWriting = false) {
  return buffer.pool().intern({Kind::Prefetch, {}, {buffer, address}, forWriting});
}

} // namespace

/// The block's results, and what is added to them, can come from other caches while their sums are computed.
void Scheduler::prefetchEpilogue() {
  Exprs accesses =
      collect({nest.place, nest.value}, [](Expr part) { return part.is(Kind::Read) || part.is(Kind::Reduce); });
  for (Expr access : accesses)
    if (access.is(Kind::Read) && access[0].is(Kind::Buffer) && isContiguous(access, nest.lane) &&
        !access[1]->readsMemory && !(setOf(nest.vars) & ~access->free) &&
        estimate(graph.count(access[0].tensor())) * double(storageBytes(access->type)) > double(target.firstCacheBytes))
      innermost.insert(innermost.begin(), prefetch(access[0], access[1], access == nest.place));
}

/// The first element, in the same row, of the panel that will be used after this one.
Expr Scheduler::nextPanel(Expr operand, Expr packed) {
  Expr lane = nest.lane, origin = originOf(lane), panels = slice ? quotient(slice + 1, slice.extent()) : pool.index(1);
  Exprs from{lane, origin}, to(2, origin + panels * tileOf(lane).step());
  if (slice) {
    from.push_back(slice);
    to.push_back(slice + 1 - panels * slice.extent());
  }
  // The extent of a slice must stay that of this one.
  for (Expr var : collect(operand, Kind::Var)) {
    from.push_back(var);
    to.push_back(var);
  }
  return substitute(operand[0].is(Kind::Table) ? packed : operand, from, to);
}

/// Each block of rows fetches only its own share of the next panel. A line that is fetched again takes bandwidth from
/// the panel in use.
Expr Scheduler::prefetchPanel(Expr reduction, Expr upcoming) {
  Expr one = pool.index(1), block = pool.index(0), blocks = one;
  for (Expr var : ArrayRef(order).drop_front(llvm::find(order, slice ? slice : nest.lane) - order.begin() + 1)) {
    Expr step = pool.index(tileOf(var).step()), count = ceilQuotient(var.extent(), step);
    block = block * count + quotient(originOf(var), step);
    blocks = blocks * count;
  }
  Exprs rows(llvm::make_filter_range(reduction.vars(), [&](Expr var) {
    return isLinearIn(upcoming[1], var) && strideOf(upcoming[1], var).known() != 0;
  }));
  if (blocks == one || rows.empty() || reduction.updates().size() != 1)
    return reduction;
  blocks = maximum(blocks, one);
  int64_t width = tileOf(nest.lane).step(), line = elementsInLine(upcoming);
  Expr first = upcoming[1], length = pool.index(width), depth = one;
  for (Expr var : rows) {
    first = first - strideOf(first, var) * var;
    depth = depth * largestExtent(var.extent());
  }

  // Weights are one run of memory, through which each step of the reduction moves a little.
  if (Expr row = exactQuotient(upcoming[1] - first, length); row && upcoming[0]->isPadded) {
    Expr pace = ceilQuotient(length, blocks), update = reduction.updates()[0];
    first = first + (minimum(block, quotient(length + -1, pace)) * depth + row) * pace;
    for (int64_t i = 0; i < std::ceil(double(width) / double(line) / estimate(blocks)); ++i)
      update = pool.intern({Kind::After, update->type, {prefetch(upcoming[0], first + i * line), update}});
    return reduce(reduction.vars(), reduction.inits(), update);
  }

  // Other operands have a short run in each row, and a block fetches some rows before it starts.
  Exprs body;
  for (int64_t column = 0; column < width; column += line)
    body.push_back(prefetch(upcoming[0], upcoming[1] + column));
  body.push_back(prefetch(upcoming[0], upcoming[1] + (width - 1)));
  for (Expr var : llvm::reverse(ArrayRef(rows).drop_front()))
    body = {loop(var, {}, body)};
  Expr extent = rows[0].extent(), share = ceilQuotient(extent, blocks);
  innermost.push_back(loop(rows[0], {}, body, block * share, minimum((block + 1) * share, extent)));
  return reduction;
}

} // namespace shale::plan
