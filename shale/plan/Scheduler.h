// Turns a nest into loops: their order and tiles, what is staged in scratch memory, and how tasks divide them.
#pragma once

#include "shale/plan/Cost.h"
#include "shale/plan/Tiles.h"

namespace shale::plan {

/// A chain of operations that costs this much needs independent ones beside it to hide its latency.
inline constexpr double longChain = 8;
inline constexpr uint16_t chainsAtOnce = 4;
/// A row of up to this many vectors is short.
inline constexpr int64_t shortRowVectors = 12;

class Scheduler {
public:
  Scheduler(Graph &graph, Chain &chain, const Nest &nest)
      : graph(graph), pool(graph.pool), target(graph.options.target), chain(chain), nest(nest), order(nest.vars),
        value(nest.value) {
    if (chain.task)
      target.cores = 1;
  }

  /// A Loop over tasks.
  Expr run();
  /// Adds the nest's loops, once it has been scheduled, to what users are told.
  void describe(KernelReport &report);

private:
  Tile &tileOf(Expr var) { return tiles[var->number]; }

  // Maps and rows: Schedule.cpp.
  Expr scratch(Type element, Expr count);
  void tileMap(ArrayRef<Expr> vars, Expr lane, Expr element);
  Expr mapLoops(ArrayRef<Expr> vars, Expr lane, Expr place, Expr element);
  Expr unrollReductions(Expr root, int64_t beside);
  void interleaveRows(Expr rows);
  void scheduleRows();
  void stageSharedParts(ArrayRef<Expr> row);

  // Register blocks: Blocks.cpp.
  void scheduleBlocks(Expr reduction);
  bool canSlice(Expr reduction) const;
  bool reusesPanels(Expr reduction);
  Expr streamedOperand(Expr reduction);
  Expr inStreams(Expr reduction, Expr operand);
  Expr inSlices(Expr reduction, double depth);
  Expr packOperands(Expr reduction);
  void orderAroundPanels(Expr reduction, VarSet outside);
  double blocksUsing(Expr operand);
  bool tilesOtherRows(Expr operand);
  bool isWorthPacking(Expr operand, double bytes);
  Expr inPanels(Expr operand, int64_t width);
  Expr inScratch(Expr operand, ArrayRef<Expr> summed, int64_t width);
  void stageBlock(Expr reduction);

  // Prefetch.cpp.
  void prefetchEpilogue();
  Expr nextPanel(Expr operand, Expr packed);
  Expr prefetchPanel(Expr reduction, Expr upcoming);

  // Tasks.cpp.
  Expr tasksWanted();
  Expr partsFor(Expr blocks, Expr outer, Expr wanted, bool sharesPanel);
  Expr divideIntoTasks();

  Graph &graph;
  Pool &pool;
  Target target;
  Chain &chain;
  const Nest &nest;
  Exprs order;
  Expr value;
  Tiles tiles;
  /// Numbers the slices of a deep reduction, which run one after another. Null if it is whole.
  Expr slice;
  /// How many of the outer loops tasks may divide.
  size_t sharedLoops = maxVars;
  /// Into how many parts tasks must cut a loop, for what each one reads to stay in cache.
  DenseMap<Expr, Expr> fewestParts;
  /// And into how many they may, for its runs through memory to stay long.
  DenseMap<Expr, int64_t> mostParts;
  /// The statements at the start of each variable's loop, and those inside all loops.
  DenseMap<Expr, Exprs> before;
  Exprs innermost;
  unsigned rowsAtOnce = 1;
  StringRef kind = "map";
  std::string notes;
};

} // namespace shale::plan
