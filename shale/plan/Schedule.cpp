// Schedules maps and row kernels, and makes a call of each chain.
#include "shale/dialect/math/Ops.h"
#include "shale/plan/Constants.h"
#include "shale/plan/Scheduler.h"

#include <llvm/Support/SaveAndRestore.h>

namespace shale::plan {
namespace {

/// How many vectors of them a reduction over a long row keeps.
constexpr int64_t partialSums = 4;

std::string sizeText(Expr size) {
  std::optional<int64_t> largest = largestExtent(size).known();
  return largest ? std::to_string(*largest) : "?";
}

Call parameterise(Graph &graph, Expr body) {
  Call call;
  call.body = Rewrite([&](Expr expr, Rewrite &self) -> Expr {
    if (expr.is(Kind::Table))
      return self(tableBuffer(graph, expr, {tableSize(expr), tableSize(expr)}));
    if (!expr.is(Kind::Symbol) && !expr.is(Kind::Offset) && !expr.is(Kind::Buffer))
      return {};
    call.arguments.push_back(expr);
    Type type = expr.is(Kind::Buffer) ? MemRefType::get({Size::dynamic()}, expr->type) : expr->type;
    return graph.pool.intern({.kind = Kind::Parameter,
                              .type = type,
                              .number = int64_t(call.arguments.size() - 1),
                              .isPadded = expr->isPadded});
  })(body);
  return call;
}

bool hasInnerReduction(Expr reduction) { return !collect(reduction->operands, Kind::Reduce).empty(); }

/// Multiplies an exponential by the reciprocal of a divisor that all lanes share. The further rounding counts towards
/// the error that `exp` is allowed.
Expr withReciprocals(Expr root, Expr lane) {
  return Rewrite([&](Expr expr, Rewrite &) -> Expr {
    if (!expr.applies(arith::divF) || !expr->type.isF32() || !expr[0].applies(math::exp) || expr[1].uses(lane))
      return expr.is(Kind::Reduce) ? expr : Expr();
    auto real = [&](double number) { return expr.pool().constant(FloatAttr::get(expr->type, number)); };
    auto ifBelow = [](Expr a, Expr b, Expr then, Expr otherwise) {
      return apply(arith::select, {compare(arith::cmpF, uint8_t(arith::FloatPredicate::Olt), a, b), then, otherwise});
    };
    // An extreme divisor is scaled, for its reciprocal to be a normal number.
    Expr size = apply(math::absF, expr[1]);
    Expr scale = ifBelow(size, real(0x1p-126), real(0x1p32), ifBelow(real(0x1p126), size, real(0x1p-32), real(1)));
    Expr reciprocal = apply(arith::divF, {real(1), apply(arith::mulF, {expr[1], scale})});
    return apply(arith::mulF, {apply(arith::mulF, {expr[0], reciprocal}), scale});
  })(root);
}

} // namespace

Expr Scheduler::run() {
  Exprs reductions = collect(value, Kind::Reduce);
  if (nest.rowVars || reductions.size() > 1 || (!reductions.empty() && hasInnerReduction(reductions[0])))
    scheduleRows();
  else if (!reductions.empty())
    scheduleBlocks(reductions[0]);
  else
    tileMap(order, nest.lane, value);
  if (Expr woven = nest.lane ? wovenVar(nest.place[1], nest.lane, order) : Expr())
    tileOf(woven).unroll = *woven.extent().known();
  if (innermost.empty())
    innermost = {store(nest.place, value)};
  return divideIntoTasks();
}

void Scheduler::describe(KernelReport &report) {
  auto describeLoop = [](Expr var, Tile tile) {
    if (tile.lanes)
      return concat(sizeText(var.extent()), " in ", tile.unroll, "x", tile.lanes, " lanes");
    return tile.unroll > 1 ? concat(sizeText(var.extent()), " by ", tile.unroll) : sizeText(var.extent());
  };
  bool varies = nest.value->readsMemory || nest.value->free;
  if (chain.task && !varies) { // The borders of a pad.
    report.title += StringRef(report.title).ends_with("fill, ") ? "" : "fill, ";
    return;
  }
  report.title += concat(nest.value.is(Kind::Read) ? "copy" : varies ? kind : "fill", ", ");
  report.schedule += concat(nest.value->type, " [",
                            llvm::map_to_vector(order, [&](Expr var) { return describeLoop(var, tileOf(var)); }), "]");
  for (Expr reduction : collect(value, Kind::Reduce)) {
    auto describeOwn = [&](Expr var) {
      return describeLoop(var, var == reduction.vars().back() ? reduction->tile : Tile());
    };
    report.schedule += concat(" over [", llvm::map_to_vector(reduction.vars(), describeOwn), "]");
  }
  report.schedule += notes + "; ";
  Exprs vars = allVars(nest.vars, nest.value);
  if (kind == "contraction" && collect(vars, Kind::Symbol).empty() &&
      (!chain.task || collect(chain.task, Kind::Symbol).empty()))
    report.operations += 2 * volume(vars) * (chain.task ? volume(chain.task) : 1);
}

Expr Scheduler::scratch(Type element, Expr count) {
  return pool.intern(
      {.kind = Kind::Scratch, .type = element, .operands = count, .number = chain.scratches++, .isPadded = true});
}

/// Tiles for loops that only map elements.
void Scheduler::tileMap(ArrayRef<Expr> vars, Expr lane, Expr element) {
  VarSet choosing = choosingVars(element);
  for (Expr var : vars)
    tileOf(var).unroll = var->free & choosing ? *var.extent().known() : 1;
  if (!lane)
    return;
  tileOf(lane).lanes = nest.lanes;
  if (choosing)
    return;
  constexpr double worthUnrolling = 8 * shortestTask;
  bool unrolls = rowsAtOnce == 1 && operationsCost(element) >= longChain && nest.cycles > worthUnrolling;
  tileOf(lane).unroll = unrolls ? chainsAtOnce : 1;
  for (Expr read : collect(element, Kind::Read))
    if (Expr other = transposedVar(read, lane, vars)) {
      // Each row gives a whole cache line, which may not last until the next block.
      constexpr int64_t mostRows = 16;
      tileOf(lane).unroll = 1;
      tileOf(other).unroll = std::max<int64_t>(nest.lanes, std::min(elementsInLine(read), mostRows));
      notes += ", transposed in registers";
      return;
    }
}

/// Unsplit loops over `vars` that store `element`.
Expr Scheduler::mapLoops(ArrayRef<Expr> vars, Expr lane, Expr place, Expr element) {
  Tiles outer = std::exchange(tiles, {});
  tileMap(vars, lane, element);
  Expr statement = store(place, element);
  for (Expr var : llvm::reverse(vars))
    statement = loop(var, tileOf(var), statement);
  tiles = outer;
  return statement;
}

/// Unrolls the last loop of each reduction, which runs beside `beside` others.
Expr Scheduler::unrollReductions(Expr root, int64_t beside) {
  return Rewrite([&](Expr expr, Rewrite &self) -> Expr {
    if (!expr.is(Kind::Reduce))
      return {};
    expr = self.inside(expr);
    Expr last = expr.vars().back();
    Tile tile = expr->tile;
    if (tile.lanes) // Only sizes may decide this, since it changes the order of the terms.
      tile.unroll = !isContraction(expr) && estimate(last.extent()) > shortRowVectors * tile.lanes ? partialSums : 1;
    else if (llvm::any_of(order,
                          [&](Expr row) { return tileOf(row).unroll > 1 && slidingRead(expr, last, row, nest.lane); }))
      tile.unroll = *last.extent().known();
    else if (nest.lane && beside == 1 && llvm::any_of(collect(expr.updates(), Kind::Read), [&](Expr read) {
               return bool(transposedVar(read, nest.lane, last));
             }))
      tile.unroll = nest.lanes;
    return expr.with(tile);
  })(root);
}

/// The reductions of a short row mostly wait for their own results, so several rows run side by side.
void Scheduler::interleaveRows(Expr rows) {
  if (!(rows->free & boundingVars(value)))
    rowsAtOnce = tileOf(rows).unroll = target.vectorRegisters / 8;
}

/// Reductions run for one row, then loops that use their results run over that row while it is in cache.
void Scheduler::scheduleRows() {
  kind = "rows";
  auto inRow = [&](Expr var) { return nest.rowVars && !(var->free & nest.rowVars); };
  Exprs row(llvm::make_filter_range(order, inRow));
  sharedLoops = order.size() - row.size();
  bool isAlongRow = !row.empty() && row.back() == nest.lane;
  if (isAlongRow && volume(row) <= shortRowVectors * nest.lanes)
    interleaveRows(order[sharedLoops - 1]);
  else if (isAlongRow && !graph.options.strictFp)
    value = withReciprocals(value, nest.lane);
  if (isAlongRow)
    stageSharedParts(row);
  value = unrollReductions(value, 1);
  tileMap({}, nest.lane, value);
}

/// Keeps in scratch memory each costly part that both a reduction and the final loop would compute.
void Scheduler::stageSharedParts(ArrayRef<Expr> row) {
  DenseSet<Expr> reduced;
  walk(collect(value, Kind::Reduce), [&](Expr expr) { return reduced.insert(expr).second; });
  constexpr double costly = 6;
  Exprs shared = collect(value, [&](Expr expr) { return expr.is(Kind::Reduce) || reduced.contains(expr); });
  // Staging a part changes those that hold it, so only the largest is staged.
  sortBy(shared, [](Expr part) { return -int64_t{part->weight}; });
  for (Expr part : shared) {
    if (!part.is(Kind::Apply) || !part->type || (part->free & setOf(row)) != setOf(row) ||
        operationsCost(part) < costly)
      continue;
    Expr last = order[sharedLoops - 1], address = rowsAtOnce > 1 ? last - originOf(last) : pool.index(0),
         count = pool.index(rowsAtOnce);
    for (Expr var : row) {
      // There is room for whole vectors.
      Expr room = var == nest.lane ? ceilQuotient(var.extent(), pool.index(nest.lanes)) * nest.lanes : var.extent();
      address = address * room + var;
      count = count * room;
    }
    Expr place = read(scratch(part->type, count), address, ArrayRef(order).take_front(sharedLoops));
    before[last].push_back(mapLoops(row, nest.lane, place, unrollReductions(part, 1)));
    value = substitute(value, part, place);
    notes += ", a row staged";
    return;
  }
}

std::string sourceLines(Context &context, ArrayRef<Location> locations) {
  SmallVector<unsigned> lines;
  for (Location location : locations)
    if (std::optional<SourcePosition> position = context.position(location))
      lines.push_back(position->line);
  llvm::sort(lines);
  lines.erase(llvm::unique(lines), lines.end());
  return lines.empty() ? "no known line" : concat(lines.size() == 1 ? "line " : "lines ", lines);
}

static Call scheduleChain(Graph &graph, Chain chain, StringRef remark = {}) {
  bool isReported = graph.options.explanation || graph.options.profiled;
  KernelReport report;
  SmallVector<Location> locations;
  Exprs statements;
  Expr task = chain.task;
  for (const Nest &nest : chain.nests) {
    Scheduler scheduler(graph, chain, nest);
    Expr tasks = scheduler.run();
    task = task ? task : tasks[0];
    llvm::append_range(statements, tasks->operands.drop_front(3));
    llvm::append_range(locations, nest.locations);
    if (isReported)
      scheduler.describe(report);
  }
  Call call = parameterise(graph, loop(task, {}, statements));
  call.location = locations.empty() ? Location() : locations[0];
  if (isReported)
    call.report = {report.title + sourceLines(graph.pool.context, locations),
                   concat(report.schedule, remark, "tasks: ", sizeText(task.extent())), report.operations};
  return call;
}

SmallVector<Call, 2> schedule(Graph &graph, const Chain &chain) {
  const Nest &nest = chain.nests[0];
  Exprs reductions = collect(nest.value, Kind::Reduce);
  if (chain.task || reductions.empty())
    return {scheduleChain(graph, chain)};
  // Long rows are worth several vectors at a time, and short ones several rows.
  bool isAlongRows = reductions[0]->tile.lanes != 0;
  Expr along = isAlongRows ? reductions[0].vars().back() : nest.lane;
  if (!along || along.extent().known() || along.extent()->free || nest.vars.empty() ||
      (isAlongRows && isContraction(reductions[0])))
    return {scheduleChain(graph, chain)};
  Pool &pool = graph.pool;
  // A row too short for all the partial sums is added up in the same order by both versions.
  int64_t limit = isAlongRows ? partialSums * nest.lanes - 1 : nest.lanes;
  Chain version = chain;
  version.isChosen = minimum(maximum(along.extent() + -limit, pool.index(0)), pool.index(1));
  Call forLong = scheduleChain(graph, version);
  llvm::SaveAndRestore assumed(pool.assumed, {along.extent(), double(limit)});
  version.isChosen = pool.index(1) - version.isChosen;
  version.nests[0].cycles = nestCost(nest);
  return {forLong, scheduleChain(graph, version, concat("instead, if the loop in lanes has up to ", limit, "; "))};
}

} // namespace shale::plan
