// Chooses the block of a reduction's results that is kept in registers.
#include "shale/plan/Tiles.h"

#include "shale/plan/Cost.h"

#include <cmath>

namespace shale::plan {
namespace {

/// The three directions of a block: two sets of rows, and vectors. Any may be absent.
constexpr unsigned directions = 3;
using Counts = std::array<int64_t, directions>;

class Search {
public:
  Search(const Nest &nest, Expr reduction, double panelDepth, const Target &target)
      : nest(nest), target(target), type(reduction->type), reads(collect(reduction.updates(), Kind::Read)),
        vectorVar(reduction->tile.lanes ? reduction.vars().back() : nest.lane), depth(volume(reduction.vars())),
        panelDepth(panelDepth), accumulators(int64_t(reduction.updates().size())) {
    llvm::erase_if(reads, [&](Expr read) { return !(read->free & setOf(reduction.vars())); });
    walk(reduction.updates(), [&](Expr expr) {
      if (expr.is(Kind::Apply) && (expr->free & accumulatorBit || expr->free == setOf(reads)))
        work += operationCost(expr);
      work += expr.is(Kind::Dot) ? simpleCost : 0;
      return !expr.is(Kind::Reduce);
    });
    isTransposing =
        nest.lane && llvm::any_of(reads, [&](Expr read) {
          return !(setOf(nest.vars) & ~read->free) && transposedVar(read, nest.lane, reduction.vars().back());
        });
    // Rows are worth most where vectors can be shared between them.
    Exprs rows(llvm::make_filter_range(nest.vars, [&](Expr var) {
      return var != nest.lane && (var->free & reduction->free & ~boundingVars(reduction));
    }));
    sortBy(rows, [&](Expr var) { return sharesVectors(var); });
    vars[2] = reduction.uses(nest.lane) ? nest.lane : Expr();
    vars[1] = rows.empty() ? Expr() : rows.back();
    vars[0] = rows.size() < 2 ? Expr() : rows[rows.size() - 2];
    if (vars[1] && (sliding = slidingRead(reduction, reduction.vars().back(), vars[1], nest.lane))) {
      taps = *reduction.vars().back().extent().known();
      tapsPerRow = estimate(strideOf(sliding[1], vars[1])) / estimate(strideOf(sliding[1], reduction.vars().back()));
    }
  }

  Tiles run() const {
    Counts best{1, 1, 1};
    double least = INFINITY;
    for (int64_t outer = 1; outer <= most(0); ++outer)
      for (int64_t rows = 1; rows <= most(1); ++rows)
        for (int64_t vectors = 1; vectors <= most(2); ++vectors)
          if (Counts counts{outer, rows, vectors}; fits(counts) && cost(counts) < least) {
            least = cost(counts);
            best = counts;
          }
    Tiles tiles;
    for (auto [var, count] : llvm::zip(vars, best))
      if (var)
        tiles[var->number].unroll = count;
    if (nest.lane)
      tiles[nest.lane->number].lanes = nest.lanes;
    return tiles;
  }

private:
  bool sharesVectors(Expr var) const {
    return llvm::any_of(reads, [&](Expr read) { return read.uses(vectorVar) && !read.uses(var); });
  }

  /// Of rows or vectors.
  int64_t extent(unsigned direction) const {
    if (!vars[direction])
      return 1;
    return int64_t(std::ceil(estimate(vars[direction].extent()) / (direction == 2 ? nest.lanes : 1)));
  }

  int64_t most(unsigned direction) const {
    constexpr int64_t longest = 16, mostWithPointers = 8, aliasingBytes = 4096;
    // What is left of a dynamic number of rows runs in smaller blocks, so there should be little of it.
    int64_t limit = direction != 2 && vars[direction] && !vars[direction].extent().known() ? mostWithPointers : longest;
    // A block that is transposed in registers takes half of them.
    if (isTransposing)
      return 1;
    // Rows that need a pointer each, or that fall in one cache set, must be few.
    for (Expr read : reads)
      if (direction != 2 && read.uses(vars[direction])) {
        std::optional<int64_t> stride = strideOf(read[1], vars[direction]).known();
        if (!stride || *stride * storageBytes(read->type) % aliasingBytes == 0)
          limit = mostWithPointers;
      }
    return std::clamp<int64_t>(extent(direction), 1, limit);
  }

  /// How many different values a block needs of a Read.
  int64_t copies(Expr read, Counts counts) const {
    int64_t product = 1;
    for (auto [var, count] : llvm::zip(vars, counts))
      product *= read.uses(var) ? count : 1;
    return product;
  }

  bool fits(Counts counts) const {
    if (counts[0] > 1 && counts[1] < extent(1) && nest.lane)
      return false;
    int64_t block = counts[0] * counts[1] * counts[2], held = 0;
    for (Expr read : reads)
      if (copies(read, counts) < block && read.uses(vars[2] ? vars[2] : vars[1]))
        held += copies(read, counts);
    if (sliding) // A window of each operand waits for the next row.
      held = taps * llvm::accumulate(reads, int64_t{0}, [&](int64_t sum, Expr read) {
               return sum + copies(read, {counts[0], 1, counts[2]});
             });
    // Prefetchers follow only so many streams.
    constexpr int64_t mostStreams = 8;
    if (!sliding && counts[0] * counts[1] > mostStreams &&
        llvm::any_of(reads, [&](Expr read) { return read.uses(vectorVar) && copies(read, counts) == block; }))
      return false;
    int64_t temporaries = work > 0.5 ? 2 : 1;
    return block * accumulators + held + temporaries <= target.vectorRegisters;
  }

  /// Of one step of the reduction, for one block.
  double stepCost(Counts counts) const {
    constexpr double latency = 4, loopOverhead = 0.7, scalarLoad = 0.5, secondCacheBitsPerCycle = 244;
    double vectorLoad = target.vectorBits / secondCacheBitsPerCycle;
    double vectorLoads = 0, scalarLoads = 0, arithmetic = work * double(counts[0] * counts[1] * counts[2]);
    for (Expr read : reads) {
      double shared =
          read == sliding ? (tapsPerRow * double(counts[1] - 1) + double(taps)) / double(taps * counts[1]) : 1;
      (read.uses(vectorVar) ? vectorLoads : scalarLoads) += double(copies(read, counts)) * shared;
      if (read->type.width() != type.width() && !read.uses(vectorVar)) // It is converted each time.
        arithmetic += scalarLoad * double(copies(read, counts));
    }
    double loads = std::max(vectorLoads * vectorLoad, (vectorLoads + scalarLoads) * scalarLoad);
    return std::max({arithmetic, loads, latency}) + loopOverhead + (vectorLoads + scalarLoads) / 32;
  }

  /// Sums over whole and ragged blocks. Code that takes longer to compile than it saves in many runs loses.
  double cost(Counts counts) const {
    constexpr double cyclesPerInstruction = 8, worthSharing = 20000;
    double cycles = 0, code = 0, blocks = 0;
    for (unsigned ragged = 0; ragged < 1 << directions; ++ragged) {
      Counts block = counts;
      double number = 1;
      for (unsigned direction = 0; direction < directions; ++direction) {
        int64_t whole = extent(direction) / counts[direction], rest = extent(direction) % counts[direction];
        bool isRagged = ragged >> direction & 1;
        block[direction] = isRagged ? rest : counts[direction];
        number *= double(isRagged ? rest > 0 : whole);
      }
      cycles += number * stepCost(block);
      blocks += number;
      code += number > 0 ? double(block[0] * block[1] * block[2]) * work * 4 * double(taps) : 0;
    }
    double others = volume(nest.vars, ~setOf(Exprs(llvm::make_filter_range(vars, [](Expr var) { return bool(var); }))));
    cycles *= others * depth;
    blocks *= others;
    if (cycles > worthSharing) // Some cores idle during the last blocks.
      cycles *= std::ceil(blocks / target.cores) * target.cores / blocks;
    // A panel, and the next one as it arrives, should leave room in the second cache.
    if (double panels = 3 * panelDepth * double(counts[2] * target.vectorBits) / 8;
        counts[0] * counts[1] < extent(0) * extent(1))
      cycles *= 1 + 0.04 * std::log2(std::max(panels / double(target.secondCacheBytes), 1.0));
    if (extent(2) % counts[2] != 0) // Panels of unequal width share out badly.
      cycles *= 1.02;
    return cycles + code * cyclesPerInstruction;
  }

  const Nest &nest;
  const Target &target;
  Type type;
  Exprs reads;
  Expr vectorVar;
  double depth, panelDepth, work = 0;
  int64_t accumulators;
  bool isTransposing;
  /// The read that rows share, the length of its window, and how far that moves for each row.
  Expr sliding;
  int64_t taps = 1;
  double tapsPerRow = 1;
  std::array<Expr, directions> vars;
};

} // namespace

Tiles chooseRegisterTile(const Nest &nest, Expr reduction, double panelDepth, const Target &target) {
  return Search(nest, reduction, panelDepth, target).run();
}

} // namespace shale::plan
