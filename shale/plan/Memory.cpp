// Places temporary tensors in one arena, so that those which are not live together share memory.
#include "shale/plan/Graph.h"

#include <map>

namespace shale::plan {

MemoryPlan planMemory(Graph &graph, ArrayRef<Call> calls) {
  constexpr int64_t alignment = 64, maxElements = int64_t{1} << 36;
  MemoryPlan plan;
  for (auto [time, call] : llvm::enumerate(calls))
    for (Expr buffer : collect(call.arguments, Kind::Buffer))
      if (Tensor &tensor = buffer.tensor(); !tensor.input && !tensor.constant && !tensor.isResult)
        plan.temporaries.try_emplace(&tensor, MemoryPlan::Lifetime{time}).first->second.last = time;

  struct Block {
    int64_t end;
    size_t last;
  };
  std::map<int64_t, Block> live;
  for (auto &[tensor, lifetime] : plan.temporaries) {
    std::optional<int64_t> count = graph.count(*tensor).known();
    if (!count || *count < 0 || *count > maxElements || tensor->element.width() > 128)
      continue;
    std::erase_if(live, [&](const auto &block) { return block.second.last < lifetime.first; });
    // Odd widths are rounded up in memory to at most a power of two.
    auto bytes = int64_t(
        llvm::alignTo(std::max<int64_t>(*count, 1) * llvm::PowerOf2Ceil(storageBytes(tensor->element)), alignment));
    int64_t offset = 0;
    for (const auto &[start, block] : live) {
      if (start - offset >= bytes)
        break;
      offset = block.end;
    }
    live[offset] = {offset + bytes, lifetime.last};
    lifetime.arenaOffset = offset;
    plan.arenaBytes = std::max(plan.arenaBytes, offset + bytes);
  }
  return plan;
}

} // namespace shale::plan
