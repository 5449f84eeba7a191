// Finds cycles of uses as what is left over by a topological sort.
#include "shale/rewrite/Cycles.h"

namespace shale {

void findCyclicOps(Block &block, DenseSet<Op> &found) {
  auto visitUsers = [&](Op op, function_ref<void(Op)> visit) {
    for (Value result : op.results())
      for (Op user : result.users())
        if (Op holder = block.ancestorOf(user))
          visit(holder);
  };
  bool looksAhead = false;
  for (Op op : block.ops())
    visitUsers(op, [&](Op user) { looksAhead |= !op.isBefore(user); });
  if (!looksAhead)
    return;

  DenseMap<Op, size_t> waitingUses;
  for (Op op : block.ops())
    visitUsers(op, [&](Op user) { ++waitingUses[user]; });
  SmallVector<Op> ready(llvm::make_filter_range(block.ops(), [&](Op op) { return !waitingUses.contains(op); }));
  while (!ready.empty())
    visitUsers(ready.pop_back_val(), [&](Op user) {
      if (--waitingUses[user] == 0)
        ready.push_back(user);
    });
  for (auto [op, count] : waitingUses)
    if (count != 0)
      op.walk([&](Op inner) { found.insert(inner); });
}

} // namespace shale
