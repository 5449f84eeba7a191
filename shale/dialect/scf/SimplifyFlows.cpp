// Patterns for any op that declares its flows. Each handles all of the op's values at once, in linear time.
#include "shale/dialect/scf/Simplify.h"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/ADT/MapVector.h>

namespace shale::scf {
namespace {

/// For each result and block argument that control passes a value to, the operands that it may come from.
using Sources = llvm::SmallMapVector<Value, SmallVector<Use *, 2>, 8>;

Sources sourcesOf(Op op) {
  Sources sources;
  op.def().flows(op, [&](Uses from, Values to) {
    for (auto [use, target] : llvm::zip(from, to))
      sources[target].push_back(&use);
  });
  return sources;
}

/// Replaces each target that can only ever hold one value from outside the op.
bool forwardInvariants(Op op, const Sources &sources, Rewriter &rewriter) {
  struct State {
    Value origin;
    bool varies = false;
    SmallVector<Value, 2> feeds;
  };
  llvm::SmallDenseMap<Value, State, 8> states;
  ValueList pending;
  auto reach = [&](Value target, Value origin, bool varies) {
    State &state = states[target];
    if (state.varies || (!varies && state.origin == origin))
      return;
    state.varies = varies || state.origin;
    state.origin = origin;
    pending.push_back(target);
  };
  for (const auto &[target, uses] : sources)
    for (Use *use : uses) {
      states[target];
      if (sources.contains(use->get()))
        states[use->get()].feeds.push_back(target);
      else
        reach(target, use->get(), use->get().region()->parent() == op);
    }
  while (!pending.empty()) {
    const State &state = states[pending.pop_back_val()];
    for (Value target : state.feeds)
      reach(target, state.origin, state.varies);
  }
  bool changed = false;
  for (Value target : llvm::make_first_range(sources))
    if (const State &state = states[target]; target.isUsed() && state.origin && !state.varies) {
      rewriter.replaceUses(target, state.origin);
      changed = true;
    }
  return changed;
}

/// Targets that share an operand can only go together. Removing some may leave others unused.
bool removeUnused(Op op, const Sources &sources, Rewriter &rewriter) {
  if (llvm::all_of(llvm::make_first_range(sources), [](Value target) { return target.isUsed(); }))
    return false;
  llvm::IntEqClasses tied(sources.size());
  llvm::SmallDenseMap<Use *, unsigned, 8> firstTarget;
  for (auto [index, entry] : llvm::enumerate(sources))
    for (Use *use : entry.second)
      tied.join(index, firstTarget.try_emplace(use, index).first->second);
  tied.compress();
  struct Group {
    size_t uses = 0;
    llvm::SmallSetVector<Use *, 2> operands;
  };
  SmallVector<Group> groups(tied.getNumClasses());
  for (auto [index, entry] : llvm::enumerate(sources)) {
    groups[tied[index]].uses += llvm::range_size(entry.first.uses());
    groups[tied[index]].operands.insert_range(entry.second);
  }
  auto groupOf = [&](Value value) {
    const auto *found = sources.find(value);
    return found == sources.end() ? nullptr : &groups[tied[found - sources.begin()]];
  };
  SmallVector<Group *> pending;
  for (Group &group : groups)
    if (group.uses == 0)
      pending.push_back(&group);
  if (pending.empty())
    return false;

  llvm::SmallDenseSet<Use *, 8> dead;
  llvm::SmallSetVector<Op, 4> users;
  while (!pending.empty())
    for (Use *use : pending.pop_back_val()->operands) {
      dead.insert(use);
      users.insert(use->user());
      if (Group *source = groupOf(use->get()); source && --source->uses == 0)
        pending.push_back(source);
    }
  auto isDead = [&](Value value) { return groupOf(value) && groupOf(value)->uses == 0; };
  for (Op user : users) {
    Use *first = user.operandUses().data();
    for (Use &use : user.operandUses())
      if (Op producer = use.get().producer(); producer && dead.contains(&use))
        rewriter.changed(producer); // It may now be dead.
    user.eraseOperands([&](unsigned index) { return dead.contains(first + index); });
    rewriter.changed(user);
  }
  for (Region *region : op.regions())
    if (!region->empty()) {
      ValueList arguments = region->arguments().toList();
      region->front().eraseArguments([&](unsigned index) { return isDead(arguments[index]); });
    }
  ValueList kept = op.results().toList();
  llvm::erase_if(kept, isDead);
  if (kept.size() == op.numResults())
    return true;
  rewriter.replaceUses(kept, rewriter.rebuild(op, op.operands(), Values(kept).types()));
  return rewriter.erase(op);
}

/// Among results, or the arguments of one block, uses the first of those that are always given the same values.
bool mergeRepeats(const Sources &sources, Rewriter &rewriter) {
  SmallVector<SmallVector<void *, 3>> keys;
  for (const auto &[target, uses] : sources) {
    keys.push_back({target.isArgument() ? target.block() : nullptr});
    for (Use *use : uses)
      keys.back().push_back(use->get().data());
  }
  llvm::SmallDenseMap<ArrayRef<void *>, Value, 8> firsts;
  bool changed = false;
  for (auto [key, target] : llvm::zip(keys, llvm::make_first_range(sources)))
    if (Value first = firsts.try_emplace(key, target).first->second; first != target && target.isUsed()) {
      rewriter.replaceUses(target, first);
      changed = true;
    }
  return changed;
}

bool simplifyFlows(Op op, Rewriter &rewriter) {
  if (op.numResults() == 0 && !op.is(while_))
    return false;
  Sources sources = sourcesOf(op);
  if (forwardInvariants(op, sources, rewriter) || mergeRepeats(sources, rewriter))
    return rewriter.changed(op);
  return removeUnused(op, sources, rewriter);
}

} // namespace

std::vector<Pattern> withFlowPatterns(std::vector<Pattern> patterns) {
  patterns.emplace_back(simplifyFlows);
  return patterns;
}

} // namespace shale::scf
