// Schedules a reduction whose results are computed a block at a time, in registers: its loop order and packing.
#include "shale/plan/Constants.h"
#include "shale/plan/Scheduler.h"

#include <cmath>

namespace shale::plan {
namespace {

/// How many rows of a panel that is so many vectors wide take a quarter of the second cache.
double sliceDepth(const Target &target, int64_t vectors) {
  return double(target.secondCacheBytes) / 4 / (double(vectors * target.vectorBits) / 8);
}

/// A variable, numbered `number` among those of scheduling, for the values that `var` has in its current tile.
Expr withinTile(Expr var, unsigned number) { return variable(maxVars + number, lengthOf(var)); }

} // namespace

/// A block of the reduction's results stays in registers while it runs.
void Scheduler::scheduleBlocks(Expr reduction) {
  kind = isContraction(reduction) ? "contraction" : "reduction";
  // A plain reduction with lanes of its own has chains enough, and does best to stream one row at a time.
  if (reduction->tile.lanes && !isContraction(reduction)) {
    tileMap({}, nest.lane, value);
    if (!nest.lane && !order.empty() && volume(reduction.vars()) <= double(shortRowVectors * nest.lanes))
      interleaveRows(order.back());
  } else {
    constexpr int64_t widePanel = 4;
    double depth = volume(reduction.vars());
    tiles = chooseRegisterTile(
        nest, reduction,
        isContraction(reduction) && canSlice(reduction) ? std::min(depth, sliceDepth(target, widePanel)) : depth,
        target);
  }
  Expr scheduled = reduction;
  Expr streamed = streamedOperand(reduction);
  if (streamed)
    scheduled = inStreams(reduction, streamed);
  else if (reduction.uses(nest.lane))
    scheduled = packOperands(reusesPanels(reduction) ? inSlices(reduction, sliceDepth(target, tileOf(nest.lane).unroll))
                                                     : reduction);
  int64_t block = 1;
  for (Expr var : order)
    block *= tileOf(var).unroll;
  scheduled = unrollReductions(scheduled, block);
  value = substitute(value, reduction, scheduled);
  constexpr double longEpilogue = 40;
  bool hasEpilogue = value != scheduled;
  if (streamed ? hasEpilogue : nest.lane && block > 2 && operationsCost(value) * double(block) > longEpilogue) {
    stageBlock(scheduled);
  } else {
    if (slice && hasEpilogue)
      value =
          apply(arith::select, {compareIndices(arith::IntPredicate::Eq, slice + 1, slice.extent()), value, scheduled});
    innermost.push_back(store(nest.place, value));
  }
  if (!streamed && reduction.uses(nest.lane) && isContraction(reduction))
    prefetchEpilogue();
}

/// Between slices the sums wait in the result, which must be of their type, and be no other task's or operand's.
bool Scheduler::canSlice(Expr reduction) const {
  bool readsResult = nest.place[0].is(Kind::Buffer) && nest.place[0].tensor().input &&
                     llvm::any_of(collect(reduction.updates(), Kind::Read),
                                  [&](Expr read) { return !(read->free & setOf(reduction.vars())); });
  return !chain.task && !readsResult && reduction.updates().size() == 1 && !value->mayTrap &&
         reduction->type == value->type && reduction->free == setOf(nest.vars) && !boundingVars(reduction);
}

bool Scheduler::reusesPanels(Expr reduction) {
  return isContraction(reduction) && llvm::any_of(collect(reduction.updates(), Kind::Read), [&](Expr read) {
           return read.uses(nest.lane) && read.uses(reduction.vars()[0]) && blocksUsing(read) > 1;
         });
}

/// A large operand with long rows, of which one register block reads each element, and reads it once. Null if none.
Expr Scheduler::streamedOperand(Expr reduction) {
  constexpr double longRowBytes = 2048, fewUses = 6;
  if (!reduction.uses(nest.lane) || reduction.vars().size() != 1 || !canSlice(reduction))
    return {};
  for (Expr read : collect(reduction.updates(), Kind::Read)) {
    double rowBytes = volume(nest.lane) * double(storageBytes(read->type));
    if (read[0].is(Kind::Buffer) && isContiguous(read, nest.lane) && read.uses(reduction.vars()[0]) &&
        nest.lane.extent().known() && rowBytes >= longRowBytes &&
        rowBytes * volume(reduction.vars()) > double(target.secondCacheBytes) &&
        volume(order, ~read->free) <= fewUses && blocksUsing(read) <= 1 && !tilesOtherRows(read))
      return read;
  }
  return {};
}

/// Memory is fastest along rows. So a task goes through a few whole rows at a time, rather than down narrow columns.
Expr Scheduler::inStreams(Expr reduction, Expr operand) {
  constexpr double streams = 8;
  constexpr int64_t longRun = 4096;
  reduction = inSlices(reduction, streams);
  sortBy(order, [&](Expr var) { return var == nest.lane ? 1 : operand.uses(var) ? 0 : 2; });
  if (slice)
    order.insert(llvm::find(order, nest.lane), slice);
  mostParts[nest.lane] = target.cores * llvm::divideCeil(*nest.lane.extent().known(), target.cores * longRun);
  notes += ", streamed along rows";
  return reduction;
}

/// Cuts a reduction into slices of about `depth` terms. Each goes on from the sums of the last, so the order of the
/// terms stays the same.
Expr Scheduler::inSlices(Expr reduction, double depth) {
  Expr first = reduction.vars()[0], one = pool.index(1);
  auto length = int64_t(std::max(depth / volume(reduction.vars().drop_front()), 1.0));
  std::optional<int64_t> extent = first.extent().known();
  if (!canSlice(reduction) || (extent && 2 * *extent <= 3 * length))
    return reduction;
  if (extent) // Equal slices, of whole vectors for the sake of transposing.
    length = llvm::alignTo(llvm::divideCeil(*extent, llvm::divideCeil(*extent, length)),
                           length > 2 * nest.lanes ? nest.lanes : 1);
  slice = variable(taskVar - 1, maximum(ceilQuotient(first.extent(), pool.index(length)), one));
  Exprs vars(reduction.vars());
  vars[0] = variable(first->number, blockExtent(first.extent(), slice, length));
  Expr init = apply(arith::select,
                    {compareIndices(arith::IntPredicate::Eq, slice, pool.index(0)), reduction.inits()[0], nest.place});
  return reduce(vars, init, substitute(reduction.updates()[0], first, slice * length + vars[0]));
}

/// Arranges for the operands that vectors run along to be read in the order in which they lie in memory, and orders
/// the loops to keep them in cache.
Expr Scheduler::packOperands(Expr reduction) {
  Expr lane = nest.lane;
  int64_t width = tileOf(lane).step();
  VarSet parallel = setOf(order), summed = setOf(reduction.vars());
  Exprs operands = collect(reduction.updates(), [&](Expr expr) {
    bool isShared = parallel & ~expr->free & reduction->free;
    return expr.is(Kind::Read) ||
           (expr.is(Kind::Apply) && expr->readsMemory && !expr->mayTrap && isShared && !(expr->free & accumulatorBit));
  });
  llvm::erase_if(operands, [&](Expr operand) { return !operand.uses(lane) || !(operand->free & summed); });
  Exprs vars = allVars(order, reduction), upcoming;
  VarSet outside = 0;
  bool isResident = !slice;
  for (Expr operand : operands) {
    double bytes = volume(vars, operand->free) * double(storageBytes(operand->type));
    bool isAdjacent = operand.is(Kind::Read) && isContiguous(operand, lane);
    Expr packed = operand;
    if (isAdjacent && operand[0].is(Kind::Table))
      packed = inPanels(operand, width);
    else if (isWorthPacking(operand, bytes))
      packed = inScratch(operand, reduction.vars(), width);
    if (parallel & ~operand->free) {
      outside |= operand->free;
      isResident &= bytes <= double(target.secondCacheBytes) * 0.6 && !before.contains(lane);
      if (isAdjacent && packed != operand)
        upcoming.push_back(nextPanel(operand, packed));
    }
    // Windows over many channels of a small image do best to finish a vector of channels while it is in the first
    // cache.
    constexpr double manyVectors = 8;
    if (!(parallel & ~operand->free) && reduction.vars().size() > 1 && volume(lane) >= manyVectors * nest.lanes)
      isResident &= volume(order, ~lane->free) * target.vectorBits / 8 > double(target.firstCacheBytes) / 2;
    reduction = substitute(reduction, operand, packed);
  }
  orderAroundPanels(reduction, isResident ? parallel : outside);
  return isResident || upcoming.size() != 1 ? reduction : prefetchPanel(reduction, upcoming[0]);
}

/// Puts the loops over `outside` around that over panels, and the others inside it, in the order of the rows in
/// memory. So a small operand is swept for each block of rows, while of a large one, one panel serves all rows.
void Scheduler::orderAroundPanels(Expr reduction, VarSet outside) {
  Expr lane = nest.lane;
  Exprs broadcasts = collect(reduction.updates(), Kind::Read);
  llvm::erase_if(broadcasts, [&](Expr read) { return read.uses(lane); });
  if (!broadcasts.empty())
    sortBy(order, [&](Expr var) { return -estimate(strideOf(broadcasts[0][1], var)); });
  sortBy(order, [&](Expr var) { return var == lane ? 1 : var->free & outside ? 0 : 2; });
  Expr *rows = llvm::find(order, lane) + 1;
  // The rows are read again for each panel, so a task takes no more than will stay in its share of the third cache.
  if (rows + 1 == order.end() && !chain.task && reduction.vars().size() == 1 &&
      estimate(lane.extent()) > double(tileOf(lane).step())) {
    constexpr int64_t secondCaches = 16, fewestRows = 256;
    Expr bytes = rows->extent() * allVars({}, nest.value)[0].extent() * int64_t(storageBytes(reduction->type));
    fewestParts[*rows] = minimum(ceilQuotient(bytes, pool.index(secondCaches * target.secondCacheBytes)),
                                 quotient(rows->extent(), pool.index(fewestRows)));
  }
  if (slice)
    order.insert(rows, slice);
}

/// How many register blocks read each element of an operand.
double Scheduler::blocksUsing(Expr operand) {
  double blocks = 1;
  for (Expr var : order)
    blocks *= operand.uses(var) ? 1 : estimate(var.extent()) / tileOf(var).unroll;
  return blocks;
}

/// Whether a block reads several rows of an operand at each step.
bool Scheduler::tilesOtherRows(Expr operand) {
  return llvm::any_of(order, [&](Expr var) { return operand.uses(var) && var != nest.lane && tileOf(var).unroll > 1; });
}

bool Scheduler::isWorthPacking(Expr operand, double bytes) {
  if (tilesOtherRows(operand))
    return false;
  double blocks = blocksUsing(operand);
  if (!operand.is(Kind::Read) || !isContiguous(operand, nest.lane))
    return volume(order, ~operand->free) > 1;
  double stored = estimate(operand[0].is(Kind::Scratch) ? operand[0][0] : graph.count(operand[0].tensor())) *
                  double(storageBytes(operand->type));
  bool isOnePanel = nest.lane.extent().known() == tileOf(nest.lane).step();
  // Rows that fall in a few cache sets are soon lost again.
  constexpr int64_t aliasingBytes = 512;
  bool isAliased = llvm::any_of(collect(operand, Kind::Var), [&](Expr var) {
    std::optional<int64_t> stride = strideOf(operand[1], var).known();
    return var != slice && !llvm::is_contained(order, var) &&
           (!stride || *stride * int64_t(storageBytes(operand->type)) % aliasingBytes == 0);
  });
  return blocks >= (isAliased ? 4 : 8) && bytes > double(target.firstCacheBytes) / 2 && bytes <= 2 * stored &&
         !isOnePanel;
}

Expr Scheduler::inPanels(Expr operand, int64_t width) {
  Expr lane = nest.lane, origin = originOf(lane);
  int64_t columns = *lane.extent().known();
  Expr row = pool.index(0);
  for (Expr term : termsOf(operand[1] - lane))
    row = row + pool.product(term->operands) * (term->number / columns);
  notes += ", weights packed at compile time";
  return read(tableBuffer(graph, operand[0], {columns, width}),
              origin * (tableSize(operand[0]) / columns) + row * width + lane - origin);
}

Expr Scheduler::inScratch(Expr operand, ArrayRef<Expr> summed, int64_t width) {
  Expr lane = nest.lane, column = withinTile(lane, 0), row = pool.index(0), rows = pool.index(1);
  Exprs vars(llvm::make_filter_range(summed, [&](Expr var) { return operand.uses(var); }));
  // What is transposed keeps the order of its rows, so that as many as possible make one loop.
  if (Expr source = collect(operand, Kind::Read)[0]; transposedVar(source, lane, vars))
    sortBy(vars, [&](Expr var) { return -estimate(strideOf(source[1], var)); });
  for (Expr var : vars) {
    row = row * largestExtent(var.extent()) + var;
    rows = rows * largestExtent(var.extent());
  }
  vars.push_back(column);
  Expr panel = scratch(operand->type, rows * width);
  Nest copy{vars, column, nest.lanes, read(panel, row * width + column),
            substitute(operand, lane, originOf(lane) + column)};
  mergeLoops(copy);
  before[slice ? slice : lane].push_back(mapLoops(copy.vars, copy.lane, copy.place, copy.value));
  notes += ", a panel packed";
  return read(panel, row * width + lane - originOf(lane));
}

/// Puts the block in scratch memory and applies the rest of the kernel in a loop, which makes far less code.
void Scheduler::stageBlock(Expr reduction) {
  Exprs tiled(llvm::make_filter_range(order, [&](Expr var) { return var != nest.lane && tileOf(var).unroll > 1; }));
  tiled.push_back(nest.lane);
  Exprs inner, shifted;
  Expr written = pool.index(0), readBack = written;
  int64_t count = 1;
  for (Expr var : tiled) {
    int64_t step = tileOf(var).step();
    inner.push_back(withinTile(var, inner.size()));
    shifted.push_back(originOf(var) + inner.back());
    written = written * step + var - originOf(var);
    readBack = readBack * step + inner.back();
    count *= step;
  }
  Expr block = scratch(reduction->type, pool.index(count));
  Expr element = substitute(substitute(value, reduction, read(block, readBack)), tiled, shifted);
  // A short chain keeps what belongs to a column in registers. A long one needs others to run beside it.
  Tiles around;
  Tile &columns = around[inner.back()->number] = {1, nest.lanes};
  Expr statement = store(substitute(nest.place, tiled, shifted), element);
  if (operationsCost(value) >= longChain) {
    columns.unroll = std::min(tileOf(nest.lane).unroll, chainsAtOnce);
    if (uint16_t rows = chainsAtOnce / columns.unroll; inner.size() > 1 && tiled.end()[-2].extent().known())
      around[inner.end()[-2]->number].unroll = rows;
  } else {
    std::rotate(inner.begin(), inner.end() - 1, inner.end());
  }
  for (Expr var : llvm::reverse(inner))
    statement = loop(var, around[var->number], statement);
  Exprs statements{store(read(block, written), reduction), statement};
  if (slice) { // This loop runs once in the last slice, and not at all in the others.
    Expr once = variable(maxVars + inner.size(), quotient(slice + 1, slice.extent()));
    statements = {store(nest.place, reduction), loop(once, {}, statements)};
  }
  innermost.append(statements);
}

} // namespace shale::plan
