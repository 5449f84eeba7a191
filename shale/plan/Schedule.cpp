// Turns a nest into loops: their order and tiles, what is staged in scratch memory, and how tasks divide them.
#include "shale/plan/Constants.h"
#include "shale/plan/Cost.h"
#include "shale/plan/Tiles.h"

#include <cmath>

namespace shale::plan {
namespace {

/// A task shorter than this many cycles is not worth waking another core for.
constexpr double shortestTask = 8000;
constexpr int64_t tasksPerCore = 4;
/// A chain of operations that costs this much needs independent ones beside it to hide its latency.
constexpr double longChain = 8;

std::string sizeText(Expr size) { return size.known() ? std::to_string(*size.known()) : "?"; }

Expr store(Expr place, Expr value) { return place.pool().intern({Kind::Store, {}, {place, value}}); }

Expr loop(Expr var, Tile tile, ArrayRef<Expr> body, Expr begin = {}, Expr end = {}) {
  Exprs operands{var, begin ? begin : var.pool().index(0), end ? end : var.extent()};
  llvm::append_range(operands, body);
  return var.pool().intern({.kind = Kind::Loop, .operands = operands, .tile = tile});
}

Expr constant(Graph &graph, Expr table, Panels panels) {
  Tensor *&tensor = graph.tables[{table, panels.columns, panels.width}];
  if (!tensor) {
    DenseAttr data = fillTable(table, panels, /*isFinal=*/true);
    tensor = &graph.add(table->type, graph.pool.index(data.size()));
    tensor->constant = data;
  }
  return graph.pool.intern({.kind = Kind::Buffer, .type = table->type, .reference = tensor, .isPadded = true});
}

Call parameterise(Graph &graph, Expr body) {
  Call call;
  call.body = Rewrite([&](Expr expr, Rewrite &self) -> Expr {
    if (expr.is(Kind::Table))
      return self(constant(graph, expr, {tableSize(expr), tableSize(expr)}));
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

class Scheduler {
public:
  Scheduler(Graph &graph, Chain &chain, const Nest &nest)
      : graph(graph), pool(graph.pool), target(graph.options.target), chain(chain), nest(nest), order(nest.vars),
        value(nest.value) {
    if (chain.task)
      target.cores = 1;
  }

  /// A Loop over tasks.
  Expr run() {
    Exprs reductions = collect(value, Kind::Reduce);
    if (nest.rowVars || reductions.size() > 1 || (!reductions.empty() && hasInnerReduction(reductions[0])))
      scheduleRows();
    else if (!reductions.empty())
      scheduleBlocks(reductions[0]);
    else
      tileMap(order, nest.lane, value);
    if (innermost.empty())
      innermost = {store(nest.place, value)};
    return divideIntoTasks();
  }

  /// Adds the nest's loops, once it has been scheduled, to what users are told.
  void describe(KernelReport &report) {
    auto describeLoop = [](Expr var, Tile tile) {
      if (tile.lanes)
        return concat(sizeText(var.extent()), " in ", tile.unroll, "x", tile.lanes, " lanes");
      return tile.unroll > 1 ? concat(sizeText(var.extent()), " by ", tile.unroll) : sizeText(var.extent());
    };
    bool varies = nest.value->readsMemory || nest.value->free;
    report.title += concat(nest.value.is(Kind::Read) ? "copy" : varies ? kind : "fill", ", ");
    report.schedule +=
        concat(nest.value->type, " [",
               llvm::map_to_vector(order, [&](Expr var) { return describeLoop(var, tileOf(var)); }), "]");
    for (Expr reduction : collect(value, Kind::Reduce)) {
      auto describeOwn = [&](Expr var) {
        return describeLoop(var, var == reduction.vars().back() ? reduction->tile : Tile());
      };
      report.schedule += concat(" over [", llvm::map_to_vector(reduction.vars(), describeOwn), "]");
    }
    report.schedule += notes + "; ";
    Exprs vars = allVars(order, nest.value);
    if (kind == "contraction" && llvm::all_of(vars, [](Expr var) { return var.extent().known().has_value(); }))
      report.operations += 2 * volume(vars) * (chain.task ? volume(chain.task) : 1);
  }

private:
  static bool hasInnerReduction(Expr reduction) { return !collect(reduction->operands, Kind::Reduce).empty(); }

  Tile &tileOf(Expr var) { return tiles[var->number]; }

  Expr scratch(Type element, Expr count) {
    return pool.intern(
        {.kind = Kind::Scratch, .type = element, .operands = count, .number = chain.scratches++, .isPadded = true});
  }

  /// A new variable for the values that `var` has in its current tile.
  Expr withinTile(Expr var) { return variable(nextVar++, lengthOf(var)); }

  /// Tiles for loops that only map elements.
  void tileMap(ArrayRef<Expr> vars, Expr lane, Expr element) {
    VarSet choosing = choosingVars(element);
    for (Expr var : vars)
      tileOf(var).unroll = var->free & choosing ? *var.extent().known() : 1;
    if (!lane)
      return;
    tileOf(lane).lanes = nest.lanes;
    if (choosing)
      return;
    constexpr double worthUnrolling = 4 * shortestTask;
    bool unrolls = rowsAtOnce == 1 && operationsCost(element, nest.lanes) >= longChain && nest.cycles > worthUnrolling;
    tileOf(lane).unroll = unrolls ? target.vectorRegisters / 8 : 1;
    for (Expr read : collect(element, Kind::Read))
      if (Expr other = transposedVar(read, lane, vars)) {
        tileOf(lane).unroll = 1;
        tileOf(other).unroll = nest.lanes;
        notes += ", transposed in registers";
        return;
      }
  }

  /// Unsplit loops over `vars` that store `element`.
  Expr mapLoops(ArrayRef<Expr> vars, Expr lane, Expr place, Expr element) {
    Tiles outer = std::exchange(tiles, {});
    tileMap(vars, lane, element);
    Expr statement = store(place, element);
    for (Expr var : llvm::reverse(vars))
      statement = loop(var, tileOf(var), statement);
    tiles = outer;
    return statement;
  }

  /// Unrolls the last loop of each reduction, which runs beside `beside` others.
  Expr unrollReductions(Expr root, int64_t beside) {
    return Rewrite([&](Expr expr, Rewrite &self) -> Expr {
      if (!expr.is(Kind::Reduce))
        return {};
      expr = self.inside(expr);
      Expr last = expr.vars().back();
      Tile tile = expr->tile;
      constexpr int64_t chains = 4, shortWindow = 5;
      if (tile.lanes) // Only sizes may decide this, since it changes the order of the terms.
        tile.unroll =
            rowsAtOnce == 1 && !isContraction(expr) && estimate(last.extent()) >= 2 * chains * tile.lanes ? chains : 1;
      else
        for (Expr read : collect(expr.updates(), Kind::Read)) {
          if (nest.lane && beside == 1 && transposedVar(read, nest.lane, last))
            tile.unroll = nest.lanes;
          else if (last.extent().known() && *last.extent().known() <= shortWindow && beside > 1 && overlaps(read, last))
            tile.unroll = *last.extent().known();
        }
      return expr.with(tile);
    })(root);
  }

  /// Whether steps of `var` read vectors that neighbouring rows of the block read too.
  bool overlaps(Expr read, Expr var) {
    return read.uses(nest.lane) && read.uses(var) && llvm::any_of(order, [&](Expr row) {
             return row != nest.lane && tileOf(row).unroll > 1 && strideOf(read[1], row) == strideOf(read[1], var);
           });
  }

  /// Reductions run for one row, then loops that use their results run over that row while it is in cache.
  void scheduleRows() {
    kind = "rows";
    auto inRow = [&](Expr var) { return nest.rowVars && !(var->free & nest.rowVars); };
    Exprs row(llvm::make_filter_range(order, inRow));
    sharedLoops = order.size() - row.size();
    bool isAlongRow = !row.empty() && row.back() == nest.lane;
    // The reductions of a short row mostly wait for their own results, so several rows run side by side.
    constexpr double shortRowVectors = 12;
    if (isAlongRow && nest.lane.extent().known() && volume(row) <= shortRowVectors * nest.lanes)
      rowsAtOnce = tileOf(order[sharedLoops - 1]).unroll = target.vectorRegisters / 8;
    if (isAlongRow)
      stageSharedParts(row);
    value = unrollReductions(value, 1);
    tileMap({}, nest.lane, value);
  }

  /// Keeps in scratch memory each costly part that both a reduction and the final loop would compute.
  void stageSharedParts(ArrayRef<Expr> row) {
    DenseSet<Expr> reduced;
    walk(collect(value, Kind::Reduce), [&](Expr expr) { return reduced.insert(expr).second; });
    constexpr double costly = 6;
    Exprs shared = collect(value, [&](Expr expr) { return expr.is(Kind::Reduce) || reduced.contains(expr); });
    // Staging a part changes those that hold it, so only the largest is staged.
    sortBy(shared, [](Expr part) { return -int64_t{part->weight}; });
    for (Expr part : shared) {
      if (!part.is(Kind::Apply) || !part->type || (part->free & setOf(row)) != setOf(row) ||
          operationsCost(part, nest.lanes) < costly)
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

  /// A block of the reduction's results stays in registers while it runs.
  void scheduleBlocks(Expr reduction) {
    kind = isContraction(reduction) ? "contraction" : "reduction";
    // A plain reduction with lanes of its own has chains enough, and does best to stream one row at a time.
    if (reduction->tile.lanes && !isContraction(reduction))
      tileMap({}, nest.lane, value);
    else
      tiles = chooseRegisterTile(nest, reduction, target);
    Expr scheduled = reduction;
    if (reduction.uses(nest.lane))
      scheduled = packOperands(reduction);
    int64_t block = 1;
    for (Expr var : order)
      block *= tileOf(var).unroll;
    scheduled = unrollReductions(scheduled, block);
    value = substitute(value, reduction, scheduled);
    constexpr double longEpilogue = 40;
    if (nest.lane && block > 2 && operationsCost(value, nest.lanes) * double(block) > longEpilogue)
      stageBlock(scheduled);
  }

  /// Arranges for the operands that vectors run along to be read in the order in which they lie in memory, and orders
  /// the loops to keep them in cache.
  Expr packOperands(Expr reduction) {
    Expr lane = nest.lane;
    int64_t width = tileOf(lane).step();
    VarSet parallel = setOf(order), summed = setOf(reduction.vars());
    Exprs operands = collect(reduction.updates(), [&](Expr expr) {
      bool isShared = parallel & ~expr->free & reduction->free;
      return expr.is(Kind::Read) || (expr.is(Kind::Apply) && expr->readsMemory && !expr->mayTrap && isShared &&
                                     !(expr->free & accumulatorBit));
    });
    llvm::erase_if(operands, [&](Expr operand) { return !operand.uses(lane) || !(operand->free & summed); });
    Exprs vars = allVars(order, reduction), upcoming;
    VarSet outside = 0;
    bool isResident = true;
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
      reduction = substitute(reduction, operand, packed);
    }
    // A small operand is swept for each block of rows, in the order of the rows in memory. Of a large one, one panel
    // serves all rows.
    Exprs broadcasts = collect(reduction.updates(), Kind::Read);
    llvm::erase_if(broadcasts, [&](Expr read) { return read.uses(lane); });
    if (!broadcasts.empty())
      sortBy(order, [&](Expr var) { return -estimate(strideOf(broadcasts[0][1], var)); });
    sortBy(order, [&](Expr var) { return var == lane ? 1 : isResident || (var->free & outside) ? 0 : 2; });
    return isResident || upcoming.size() != 1 ? reduction : withPrefetches(reduction, upcoming[0]);
  }

  /// The first element, in the same row, of the panel that will be used after this one.
  Expr nextPanel(Expr operand, Expr packed) {
    Expr lane = nest.lane, origin = originOf(lane), next = origin + tileOf(lane).step();
    return operand[0].is(Kind::Table) ? substitute(packed, {lane, origin}, {next, next})
                                      : substitute(operand, lane, next);
  }

  /// Has each block of rows fetch its share of the next panel, so that memory is busy while the arithmetic is.
  Expr withPrefetches(Expr reduction, Expr upcoming) {
    constexpr int64_t lineBytes = 64;
    Expr block = pool.index(0), blocks = pool.index(1);
    for (Expr var : ArrayRef(order).drop_front(llvm::find(order, nest.lane) - order.begin() + 1)) {
      Expr step = pool.index(tileOf(var).step()), count = ceilQuotient(var.extent(), step);
      block = block * count + quotient(originOf(var), step);
      blocks = blocks * count;
    }
    int64_t line = std::max<int64_t>(lineBytes / int64_t(storageBytes(upcoming->type)), 1);
    int64_t lines = llvm::divideCeil(tileOf(nest.lane).step(), line);
    if (blocks.known() == 1 || reduction.updates().size() != 1)
      return reduction;
    Expr update = reduction.updates()[0], first = quotient(block * lines, maximum(blocks, pool.index(1)));
    for (int64_t i = 0; i < std::ceil(double(lines) / estimate(blocks)); ++i) {
      Expr prefetch = pool.intern({Kind::Prefetch, {}, {upcoming[0], upcoming[1] + (first + i) * line}});
      update = pool.intern({Kind::After, update->type, {prefetch, update}});
    }
    return reduce(reduction.vars(), reduction.inits(), update);
  }

  bool isWorthPacking(Expr operand, double bytes) {
    double uses = volume(order, ~operand->free), blocks = uses;
    for (Expr var : order) {
      if (operand.uses(var) && var != nest.lane && tileOf(var).unroll > 1)
        return false;
      blocks /= operand.uses(var) ? 1 : tileOf(var).unroll;
    }
    if (!operand.is(Kind::Read) || !isContiguous(operand, nest.lane))
      return blocks > 1;
    double stored = estimate(operand[0].is(Kind::Scratch) ? operand[0][0] : graph.count(operand[0].tensor())) *
                    double(storageBytes(operand->type));
    bool isOnePanel = nest.lane.extent().known() == tileOf(nest.lane).step();
    return blocks >= 4 && bytes > double(target.firstCacheBytes) / 2 && bytes <= 2 * stored && !isOnePanel;
  }

  Expr inPanels(Expr operand, int64_t width) {
    Expr lane = nest.lane, origin = originOf(lane);
    int64_t columns = *lane.extent().known();
    Expr row = pool.index(0);
    for (Expr term : termsOf(operand[1] - lane))
      row = row + pool.product(term->operands) * (term->number / columns);
    notes += ", weights packed at compile time";
    return read(constant(graph, operand[0], {columns, width}),
                origin * (tableSize(operand[0]) / columns) + row * width + lane - origin);
  }

  Expr inScratch(Expr operand, ArrayRef<Expr> summed, int64_t width) {
    Expr lane = nest.lane, column = withinTile(lane), row = pool.index(0), rows = pool.index(1);
    Exprs vars(llvm::make_filter_range(summed, [&](Expr var) { return operand.uses(var); }));
    for (Expr var : vars) {
      row = row * var.extent() + var;
      rows = rows * var.extent();
    }
    vars.push_back(column);
    Expr panel = scratch(operand->type, rows * width);
    Expr element = substitute(operand, lane, originOf(lane) + column);
    before[lane].push_back(mapLoops(vars, column, read(panel, row * width + column), element));
    notes += ", a panel packed";
    return read(panel, row * width + lane - originOf(lane));
  }

  /// Puts the block in scratch memory and applies the rest of the kernel in a loop, which makes far less code.
  void stageBlock(Expr reduction) {
    Exprs tiled(llvm::make_filter_range(order, [&](Expr var) { return var != nest.lane && tileOf(var).unroll > 1; }));
    tiled.push_back(nest.lane);
    Exprs inner, shifted;
    Expr written = pool.index(0), readBack = written;
    int64_t count = 1;
    for (Expr var : tiled) {
      int64_t step = tileOf(var).step();
      inner.push_back(withinTile(var));
      shifted.push_back(originOf(var) + inner.back());
      written = written * step + var - originOf(var);
      readBack = readBack * step + inner.back();
      count *= step;
    }
    Expr block = scratch(reduction->type, pool.index(count));
    Expr element = substitute(substitute(value, reduction, read(block, readBack)), tiled, shifted);
    // A short chain keeps what belongs to a column in registers. A long one needs others to run beside it.
    Tile columns{1, nest.lanes};
    Expr column = inner.back(), statement = store(substitute(nest.place, tiled, shifted), element);
    if (operationsCost(value, nest.lanes) >= longChain)
      columns.unroll = std::min<uint16_t>(tileOf(nest.lane).unroll, target.vectorRegisters / 8);
    else
      std::rotate(inner.begin(), inner.end() - 1, inner.end());
    for (Expr var : llvm::reverse(inner))
      statement = loop(var, var == column ? columns : Tile(), statement);
    innermost = {store(read(block, written), reduction), statement};
  }

  /// How many tasks the work is worth, at run time if its sizes are dynamic.
  Expr tasksWanted() {
    Expr points = pool.index(1);
    double cyclesPerPoint = nest.cycles;
    for (Expr var : allVars(nest.vars, nest.value))
      if (!var.extent().known()) {
        points = points * var.extent();
        cyclesPerPoint /= estimate(var.extent());
      }
    double most = target.cores > 1 ? target.cores * tasksPerCore : 1, each = cyclesPerPoint / shortestTask;
    Expr wanted =
        each >= 1 ? points * int64_t(std::min(each, most)) : quotient(points, pool.index(std::ceil(1 / each)));
    wanted = maximum(minimum(wanted, pool.index(int64_t(most))), pool.index(1));
    return wanted.known() > target.cores ? pool.index(*wanted.known() / target.cores * target.cores) : wanted;
  }

  /// Into how many parts to cut a loop, when the loops around it already make `outer` tasks.
  Expr partsFor(Expr blocks, Expr outer, Expr wanted) {
    Expr parts = ceilQuotient(wanted, outer);
    if (wanted.known() && outer.known() && blocks.known() && *wanted.known() >= target.cores) {
      // Few tasks must share out evenly among the cores, and few blocks among the tasks.
      int64_t count = *parts.known();
      while (*outer.known() * count % target.cores && *outer.known() * count < 2 * tasksPerCore * target.cores)
        ++count;
      parts = pool.index(count > 1 && *blocks.known() < 4 * count && *blocks.known() % count ? *blocks.known() : count);
    }
    return maximum(minimum(blocks, parts), pool.index(1));
  }

  /// Cuts the outer loops into parts, as few of them as give enough tasks.
  Expr divideIntoTasks() {
    Expr one = pool.index(1), wanted = tasksWanted(), tasks = one;
    Exprs parts, blocks;
    for (auto [depth, var] : llvm::enumerate(order)) {
      blocks.push_back(ceilQuotient(var.extent(), pool.index(tileOf(var).step())));
      parts.push_back(depth < sharedLoops ? partsFor(blocks.back(), tasks, wanted) : one);
      tasks = tasks * parts.back();
      if (before.contains(var)) // Tasks that share a panel each pack it.
        wanted = minimum(wanted, pool.index(target.cores));
    }
    // With no task, nothing that was hoisted out of an empty loop can run.
    for (Expr var : order)
      tasks = tasks * minimum(var.extent(), one);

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

  Graph &graph;
  Pool &pool;
  Target target;
  Chain &chain;
  const Nest &nest;
  Exprs order;
  Expr value;
  Tiles tiles;
  /// How many of the outer loops tasks may divide.
  size_t sharedLoops = maxVars;
  /// The statements at the start of each variable's loop, and those inside all loops.
  DenseMap<Expr, Exprs> before;
  Exprs innermost;
  unsigned nextVar = maxVars, rowsAtOnce = 1;
  StringRef kind = "map";
  std::string notes;
};

} // namespace

std::string sourceLines(Context &context, ArrayRef<Location> locations) {
  SmallVector<unsigned> lines;
  for (Location location : locations)
    if (std::optional<SourcePosition> position = context.position(location))
      lines.push_back(position->line);
  llvm::sort(lines);
  lines.erase(llvm::unique(lines), lines.end());
  return lines.empty() ? "no known line" : concat(lines.size() == 1 ? "line " : "lines ", lines);
}

Call schedule(Graph &graph, Chain &chain) {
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
                   report.schedule + "tasks: " + sizeText(task.extent()), report.operations};
  return call;
}

} // namespace shale::plan
