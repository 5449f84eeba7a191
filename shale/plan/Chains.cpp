// Runs several nests a block at a time, so that the large tensors between them exist only as one block in each core's
// cache: the steps of attention or of Winograd's method, or a pad and the window that slides over it.
#include "shale/plan/Cost.h"

#include <cmath>

namespace shale::plan {
namespace {

// In cycles of one core.
constexpr double barrierCost = 3000, blockCost = 400;
/// For each byte that is written and later read: by another core, which may share no cache with this one; from the
/// third cache; and from main memory.
constexpr double sharingCost = 0.1, thirdCacheCost = 0.08, memoryCost = 0.2;
/// For each byte of an operand that a further block reads again from the second cache, or fetches or packs again.
constexpr double rereadCost = 0.01, repackCost = 0.05;
/// Longer chains would seldom be equal, and so each need compiling.
constexpr size_t mostComputingNests = 4;

/// Blocks of the tensors in a chain. Their outermost dimensions make `slabs`, and each slab is one block or is cut
/// along its next dimension, whose size is `extent`.
struct Cut {
  Expr slabs, extent;
  /// How much of the extent a block has.
  int64_t rows = 0;
  /// In cycles, over running the nests one after another.
  double gain = 0;
};

/// Nests, by position. Only the last one's result is read by any other.
struct Group {
  SmallVector<size_t, 4> members;
  Exprs between;
  Cut cut;
};

class Blocking {
public:
  Blocking(Graph &graph, ArrayRef<Nest> all, const Group &group)
      : graph(graph), pool(graph.pool), target(graph.options.target), between(group.between) {
    for (size_t position : group.members) {
      nests.push_back(all[position]);
      leading.push_back(leadingVars(nests.back()));
      cycles += nests.back().cycles;
    }
    for (Expr buffer : between)
      bytes += estimate(graph.count(buffer.tensor())) * double(storageBytes(buffer->type));
  }

  /// Its gain is 0 if there is none.
  Cut bestCut() const {
    Cut best;
    auto consider = [&](Cut cut) {
      cut.gain = gainOf(cut);
      best = cut.gain > best.gain ? cut : best;
    };
    Expr slabs = pool.index(1);
    for (Expr var : leading.back()) {
      Expr extent = var.extent();
      if (std::optional<int64_t> size = extent.known()) {
        constexpr int64_t everyCountUpTo = 16;
        for (int64_t parts = 2; 2 * parts <= *size; parts += parts < everyCountUpTo ? 1 : parts)
          consider({slabs, extent, int64_t(llvm::divideCeil(*size, parts))});
      } else if (slabs.known() != 1) { // Otherwise there may be only one block, for all cores.
        constexpr int64_t wholeRegisterTiles = 144;
        consider({slabs, extent, wholeRegisterTiles});
      }
      slabs = slabs * extent;
      consider({slabs});
    }
    return best;
  }

  Chain chainFor(const Cut &cut) {
    Expr one = pool.index(1), parts = cut.extent ? ceilQuotient(cut.extent, pool.index(cut.rows)) : one;
    Chain chain{.task = pool.intern({Kind::Var, one->type, cut.slabs * parts, taskVar})};
    Expr slab = quotient(chain.task, maximum(parts, one)), part = chain.task - slab * parts;
    for (auto [nest, vars] : llvm::zip(nests, leading)) {
      Exprs from = *cutVars(vars, cut), inBlock(from.size(), pool.index(0)), to = inBlock;
      Expr rest = slab;
      for (size_t i = from.size() - bool(cut.extent); i-- > 0;) {
        Expr outer = i ? quotient(rest, maximum(from[i].extent(), one)) : pool.index(0);
        to[i] = std::exchange(rest, outer) - outer * from[i].extent();
      }
      if (cut.extent) {
        // Static blocks are all of one size, so the last may overlap the one before, and store the same values again.
        bool isStatic = cut.extent.known().has_value();
        inBlock.back() =
            variable(from.back()->number, isStatic ? pool.index(cut.rows) : blockExtent(cut.extent, part, cut.rows));
        to.back() = inBlock.back() + (isStatic ? minimum(part * cut.rows, cut.extent + -cut.rows) : part * cut.rows);
      }
      restrictToBlock(nest, from, to, inBlock, cut);
      chain.nests.push_back(finishNest(graph, nest));
    }
    chain.scratches = int64_t(between.size());
    return chain;
  }

private:
  bool isBetween(Expr expr) const { return expr.is(Kind::Read) && llvm::is_contained(between, expr[0]); }

  /// The variables that go through the outermost dimensions of every tensor between, wholly and with nothing else.
  Exprs leadingVars(const Nest &nest) const {
    VarSet allowed =
        (nest.rowVars ? nest.rowVars : setOf(nest.vars)) & ~choosingVars(nest.value) & ~boundingVars(nest.value);
    Exprs accesses, found;
    walk({nest.place, nest.value}, [&](Expr expr) {
      if (isBetween(expr))
        accesses.push_back(expr);
      if (expr.is(Kind::Read) && expr[0].is(Kind::Table) && expr.uses(nest.lane))
        allowed &= ~nest.lane->free; // Its panels are cut for the whole extent.
      return true;
    });
    Expr slabs = pool.index(1);
    auto isNext = [&](Expr var) {
      return (var->free & allowed) && llvm::all_of(accesses, [&](Expr access) {
               return isLinearIn(access[1], var) &&
                      strideOf(access[1], var) * var.extent() * slabs == graph.count(access[0].tensor());
             });
    };
    for (const Expr *next; (next = llvm::find_if(nest.vars, isNext)) != nest.vars.end();) {
      found.push_back(*next);
      slabs = slabs * next->extent();
      allowed &= ~(*next)->free;
    }
    return found;
  }

  /// Those of a nest's leading variables that make the slabs, and then the one that is cut, if the nest has them.
  std::optional<Exprs> cutVars(ArrayRef<Expr> vars, const Cut &cut) const {
    size_t count = 0;
    for (Expr slabs = pool.index(1); slabs != cut.slabs; slabs = slabs * vars[count++].extent())
      if (count == vars.size())
        return {};
    if (cut.extent && (count == vars.size() || vars[count++].extent() != cut.extent))
      return {};
    return Exprs(vars.take_front(count));
  }

  /// Of writing and reading a byte, if a core goes through this many before it comes back to it.
  double spillCost(double held) const {
    double caches = held / double(target.secondCacheBytes);
    constexpr double startsToSpill = 0.4, leavesThirdCache = 8;
    return caches > leavesThirdCache ? memoryCost : thirdCacheCost * std::clamp(caches - startsToSpill, 0.0, 1.0);
  }

  double gainOf(const Cut &cut) const {
    double cores = target.cores, extent = cut.extent ? estimate(cut.extent) : 1;
    double parts = cut.extent ? std::ceil(extent / double(cut.rows)) : 1, blocks = estimate(cut.slabs) * parts;
    // Dynamic sizes inside a block count as larger than is typical, since that is when its size matters.
    constexpr double largerThanTypical = 2;
    Expr inBlock = exactQuotient(graph.count(between[0].tensor()), cut.extent ? cut.slabs * cut.extent : cut.slabs);
    bool isOfStaticSize = inBlock && inBlock.known();
    double held = bytes / blocks * (isOfStaticSize ? 1 : largerThanTypical);
    double gain =
        bytes * ((cores > 1 ? sharingCost : 0) + spillCost(bytes / cores) - spillCost(held)) - blocks * blockCost;
    for (auto [nest, vars] : llvm::zip(nests, leading)) {
      std::optional<Exprs> from = cutVars(vars, cut);
      if (!from || !canCut(nest, *from, cut))
        return 0;
      gain += nest.cycles > 2 * shortestTask && &nest != &nests.back() ? barrierCost * (cores - 1) : 0;
      Exprs contractions = collect(nest.value, [](Expr part) { return part.is(Kind::Reduce) && isContraction(part); });
      for (Expr read : contractions.empty() ? Exprs() : collect(contractions[0].updates(), Kind::Read)) {
        double repeats = 1;
        for (Expr var : *from)
          repeats *= read.uses(var) ? 1 : cut.extent && var == from->back() ? parts : estimate(var.extent());
        double size = volume(allVars(nest.vars, nest.value), read->free) * double(storageBytes(read->type));
        bool isReady = (read[0].is(Kind::Table) || !read.uses(nest.lane)) && size < double(target.secondCacheBytes);
        gain -= (repeats - 1) * size * (isReady ? rereadCost : repackCost);
      }
    }
    // Cores idle while the last blocks run. A dynamic count may be 1, unless it grows with the blocks, as in attention.
    auto least = [](Expr count) { return count.is(Kind::Term) ? double(count->number) : 1; };
    double surely = least(cut.slabs) * (cut.extent && cut.extent.known() ? parts : 1);
    if (cut.extent && !cut.extent.known() && !isOfStaticSize)
      surely = blocks;
    double overlap = cut.extent && cut.extent.known() ? parts * double(cut.rows) / extent : 1;
    constexpr double unevenness = 0.015;
    double rounds = std::ceil(surely / cores) + (cores > 1 ? unevenness : 0);
    return gain - cycles * (overlap * rounds * cores / surely - 1);
  }

  /// A row kernel must keep a loop over rows, and a loop in lanes must keep many of them.
  static bool canCut(const Nest &nest, ArrayRef<Expr> from, const Cut &cut) {
    constexpr int64_t fewestVectors = 16;
    VarSet gone = setOf(from.drop_back(bool(cut.extent)));
    if (nest.rowVars && !(nest.rowVars & ~gone))
      return false;
    return !llvm::is_contained(from, nest.lane) ||
           (!(nest.lane->free & gone) && cut.rows >= fewestVectors * nest.lanes);
  }

  /// The variables `from` become `to`, but `inBlock` in the tensors between, which become scratch memory.
  void restrictToBlock(Nest &nest, ArrayRef<Expr> from, ArrayRef<Expr> to, ArrayRef<Expr> inBlock,
                       const Cut &cut) const {
    Rewrite restrict([&](Expr expr, Rewrite &self) -> Expr {
      if (const Expr *found = llvm::find(from, expr); found != from.end())
        return to[found - from.begin()];
      if (!isBetween(expr))
        return {};
      Expr stride = strideOf(expr[1], from.back()), count = cut.extent ? stride * cut.rows : stride;
      Expr address = self(substitute(expr[1], from, Exprs(from.size(), pool.index(0)))) + stride * inBlock.back();
      return read(pool.intern({Kind::Scratch, expr->type, count, llvm::find(between, expr[0]) - between.begin()}),
                  address);
    });
    nest.place = restrict(nest.place);
    nest.value = restrict(nest.value);
    for (auto [var, kept] : llvm::zip(from, inBlock)) {
      llvm::replace(nest.vars, var, kept);
      nest.lane = nest.lane == var ? kept : nest.lane;
    }
    llvm::erase(nest.vars, pool.index(0));
    nest.rowVars &= setOf(nest.vars);
  }

  Graph &graph;
  Pool &pool;
  const Target &target;
  ArrayRef<Expr> between;
  SmallVector<Nest, 4> nests;
  SmallVector<Exprs, 4> leading;
  double cycles = 0, bytes = 0;
};

/// Joins the groups that write a temporary to the one that reads it, largest temporaries first, wherever that gains.
class Grouper {
public:
  Grouper(Graph &graph, ArrayRef<Nest> nests) : graph(graph), nests(nests) {
    for (auto [position, nest] : llvm::enumerate(nests)) {
      groups.push_back({{position}});
      groupOf.push_back(position);
      users[nest.place[0]].writers.push_back(position);
      for (Expr buffer : collect(nest.value, Kind::Buffer))
        users[buffer].readers.push_back(position);
    }
  }

  /// A group stands at the position of its last member. The other positions have empty ones.
  std::vector<Group> run() {
    std::vector<Expr> temporaries;
    for (const auto &[buffer, user] : users)
      if (!buffer.tensor().isResult && !user.writers.empty() && !user.readers.empty() &&
          user.writers.back() < user.readers[0])
        temporaries.push_back(buffer);
    auto size = [&](Expr buffer) { return estimate(graph.count(buffer.tensor())); };
    llvm::sort(temporaries, [&](Expr a, Expr b) { return std::pair(size(a), a->id) > std::pair(size(b), b->id); });
    // One join can bring all the readers of an earlier temporary together.
    for (int round = 0; round < 2; ++round)
      llvm::erase_if(temporaries, [&](Expr buffer) { return tryJoining(buffer); });
    return std::move(groups);
  }

private:
  struct Users {
    SmallVector<size_t, 2> writers, readers;
  };

  /// False if it is worth trying again.
  bool tryJoining(Expr buffer) {
    const auto &[writers, readers] = users[buffer];
    size_t last = groupOf[readers[0]];
    if (llvm::any_of(readers, [&](size_t reader) { return groupOf[reader] != last; }))
      return false;
    Group joined = groups[last];
    joined.between.push_back(buffer);
    for (size_t writer : writers) {
      joined.members.append(groups[writer].members);
      joined.between.append(groups[writer].between);
      joined.cut.gain += groups[writer].cut.gain;
    }
    llvm::sort(joined.members);
    size_t computing = llvm::count_if(joined.members, [&](size_t member) { return nests[member].value->readsMemory; });
    Cut cut = computing <= mostComputingNests ? Blocking(graph, nests, joined).bestCut() : Cut();
    if (cut.gain <= std::exchange(joined.cut, cut).gain)
      return true;
    for (size_t member : joined.members) {
      groups[member] = {};
      groupOf[member] = last;
    }
    groups[last] = joined;
    return true;
  }

  Graph &graph;
  ArrayRef<Nest> nests;
  std::vector<Group> groups;
  std::vector<size_t> groupOf;
  llvm::MapVector<Expr, Users> users;
};

} // namespace

std::vector<Chain> formChains(Graph &graph, ArrayRef<Nest> nests) {
  std::vector<Chain> chains;
  for (const Group &group : Grouper(graph, nests).run())
    if (group.members.size() == 1)
      chains.push_back({{finishNest(graph, nests[group.members[0]])}});
    else if (!group.members.empty())
      chains.push_back(Blocking(graph, nests, group).chainFor(group.cut));
  return chains;
}

} // namespace shale::plan
