// Runs three kernels a block of rows at a time, so that the large tensors between them exist only as one block in each
// core's cache: a row kernel between contractions, as in attention, or a contraction between Winograd's transforms.
#include "shale/plan/Cost.h"

namespace shale::plan {
namespace {

/// With fewer rows in a block, reading the other operands again for each costs more than the blocks save.
constexpr double fewestRows = 48;
constexpr int64_t mostBlocks = 1 << 16;

Expr outputOf(const Nest &nest) { return nest.place[0]; }

bool contracts(const Nest &nest) {
  return !nest.rowVars && llvm::any_of(collect(nest.value, Kind::Reduce), isContraction);
}

bool hasRows(const Nest &nest) { return nest.rowVars != 0; }
bool transforms(const Nest &nest) { return choosingVars(nest.value) != 0; }

/// Restricts a nest to one block, the one that `task` says, and puts that block of each `between` in its `scratch`.
bool restrictToBlock(Nest &nest, Expr task, ArrayRef<Expr> between, ArrayRef<Expr> scratch) {
  auto isBetween = [&](Expr expr) { return expr.is(Kind::Read) && llvm::is_contained(between, expr[0]); };
  Expr address = collect({nest.place, nest.value}, isBetween)[0][1];
  Exprs outer = nest.vars, from, to;
  sortBy(outer, [&](Expr var) { return -estimate(strideOf(address, var)); });

  // The outermost variables become the digits of the task's number. The last may keep a part of its range.
  Pool &pool = task.pool();
  int64_t blocks = *task.extent().known(), remaining = blocks;
  Expr higher = pool.index(0);
  for (Expr var : outer) {
    int64_t extent = var.extent().known().value_or(0), parts = std::min(extent, remaining);
    if (remaining == 1)
      break;
    if (var == nest.lane || (var->free & choosingVars(nest.value)) || extent == 0 || extent % parts ||
        remaining % parts || (nest.rowVars && !(nest.rowVars & var->free)))
      return false;
    remaining /= parts;
    Expr leading = quotient(task, pool.index(remaining)), inner = variable(var->number, pool.index(extent / parts));
    from.push_back(var);
    to.push_back((leading - std::exchange(higher, leading) * parts) * (extent / parts) + inner);
    llvm::replace(nest.vars, var, inner);
  }
  llvm::erase(nest.vars, pool.index(0));
  bool isLocal = remaining == 1 && (!nest.rowVars || (nest.rowVars &= setOf(nest.vars)));
  Rewrite localise([&](Expr expr, Rewrite &) -> Expr {
    if (!isBetween(expr))
      return {};
    Expr block = scratch[llvm::find(between, expr[0]) - between.begin()], local = expr[1] - task * block[0];
    isLocal &= !local.uses(task);
    return read(block, local);
  });
  nest.place = localise(substitute(nest.place, from, to));
  nest.value = localise(substitute(nest.value, from, to));
  nest.cycles /= double(blocks);
  return isLocal;
}

/// Nothing if the three cannot be cut alike, or would gain nothing.
std::optional<Chain> inBlocks(Graph &graph, ArrayRef<Nest> nests) {
  const Target &target = graph.options.target;
  Exprs between{outputOf(nests[0]), outputOf(nests[1])};
  Exprs counts{graph.count(between[0].tensor()), graph.count(between[1].tensor())};
  if (!counts[0].known() || !counts[1].known())
    return {};

  // Each block reads all of a contraction's other operand, which has no rows.
  double rows = volume(nests[1].vars, nests[1].rowVars), fewest = fewestRows, count = estimate(counts[0]);
  auto elementBytes = double(storageBytes(between[0]->type));
  for (const Nest &nest : nests)
    for (Expr read : collect(contracts(nest) ? nest.value : nest.place, Kind::Read)) {
      if (read == nest.place || llvm::is_contained(between, read[0]))
        continue;
      double size = volume(allVars(nest.vars, nest.value), read->free);
      if (size >= count && size * elementBytes > double(target.firstCacheBytes) && nests[1].rowVars)
        return {};
      if (&nest == &nests[1]) {
        rows = volume(nest.vars, ~read->free);
        fewest = size * elementBytes <= double(target.secondCacheBytes) / 3 ? fewestRows / 4 : fewestRows;
      }
    }
  std::optional<Chain> best;
  for (int64_t blocks = 2; rows / double(blocks) >= fewest && blocks <= mostBlocks; ++blocks) {
    bool isSmall = count * elementBytes / double(blocks) <= double(target.secondCacheBytes) / 3 ||
                   rows / double(blocks) < 3 * fewest;
    if (*counts[0].known() % blocks || *counts[1].known() % blocks || !isSmall ||
        (blocks % target.cores && blocks < 8 * target.cores))
      continue;
    Chain chain{{nests.begin(), nests.end()}, variable(taskVar, graph.pool.index(blocks))};
    Exprs scratch;
    for (auto [buffer, whole] : llvm::zip(between, counts))
      scratch.push_back(
          graph.pool.intern({Kind::Scratch, buffer->type, quotient(whole, chain.task.extent()), chain.scratches++}));
    if (llvm::all_of(chain.nests, [&](Nest &nest) { return restrictToBlock(nest, chain.task, between, scratch); }))
      best = chain;
    if (best && blocks >= 4 * target.cores)
      break;
  }
  return best;
}

} // namespace

std::vector<Chain> formChains(Graph &graph, ArrayRef<Nest> nests) {
  // A temporary that one nest writes and one reads may be written at any time before it is read.
  DenseMap<Expr, unsigned> users;
  DenseMap<Expr, size_t> writers;
  for (auto [position, nest] : llvm::enumerate(nests)) {
    writers[outputOf(nest)] = position;
    ++users[outputOf(nest)];
    for (Expr buffer : collect(nest.value, Kind::Buffer))
      ++users[buffer];
  }
  std::vector<Chain> chains(nests.size());
  auto privateProducer = [&](const Nest &reader, function_ref<bool(const Nest &)> test) -> std::optional<size_t> {
    for (Expr buffer : collect(reader.value, Kind::Buffer))
      if (users[buffer] == 2 && writers.contains(buffer) && buffer.tensor().body && !buffer.tensor().isResult &&
          chains[writers[buffer]].nests.size() == 1 && test(nests[writers[buffer]]))
        return writers[buffer];
    return {};
  };
  for (auto [last, nest] : llvm::enumerate(nests)) {
    chains[last].nests = {nest};
    auto outer = transforms(nest) ? transforms : contracts, inner = transforms(nest) ? contracts : hasRows;
    auto middle = outer(nest) ? privateProducer(nest, inner) : std::nullopt;
    auto first = middle ? privateProducer(nests[*middle], outer) : std::nullopt;
    if (auto chain = first ? inBlocks(graph, {nests[*first], nests[*middle], nest}) : std::nullopt) {
      chains[last] = *chain;
      chains[*first] = chains[*middle] = {};
    }
  }
  llvm::erase_if(chains, [](const Chain &chain) { return chain.nests.empty(); });
  return chains;
}

} // namespace shale::plan
