// --cse: replaces an op by an equivalent one that dominates it, and erases dead ops.
#include "shale/dialect/vector/Ops.h"
#include "shale/ir/Dominance.h"
#include "shale/ir/Equivalence.h"
#include "shale/rewrite/Pass.h"

namespace shale {
namespace {

/// The ops in scope, in a hash table from which the newest can be dropped.
class KnownOps {
public:
  struct Entry {
    uint64_t hash;
    Op op;
    /// How many writes came before it in its block.
    uint32_t writes;
    uint32_t next;
  };

  /// The newest equivalent op.
  const Entry *find(uint64_t hash, Op op) const {
    for (uint32_t at = buckets[hash & (buckets.size() - 1)]; at; at = entries[at - 1].next)
      if (const Entry &entry = entries[at - 1]; entry.hash == hash && areEquivalent(entry.op, op))
        return &entry;
    return nullptr;
  }

  bool contains(uint64_t hash) const {
    for (uint32_t at = buckets[hash & (buckets.size() - 1)]; at; at = entries[at - 1].next)
      if (entries[at - 1].hash == hash)
        return true;
    return false;
  }

  void add(uint64_t hash, Op op, uint32_t writes) {
    entries.push_back({hash, op, writes, 0});
    size_t first = entries.size() - 1;
    if (entries.size() > buckets.size()) {
      buckets.assign(buckets.size() * 4, 0);
      first = 0;
    }
    for (size_t index = first; index < entries.size(); ++index)
      entries[index].next = std::exchange(bucketOf(entries[index]), index + 1);
  }

  size_t size() const { return entries.size(); }
  void truncate(size_t size) {
    for (; entries.size() > size; entries.pop_back())
      bucketOf(entries.back()) = entries.back().next;
  }

private:
  uint32_t &bucketOf(const Entry &entry) { return buckets[entry.hash & (buckets.size() - 1)]; }

  SmallVector<Entry, 64> entries;
  SmallVector<uint32_t, 256> buckets = SmallVector<uint32_t, 256>(256);
};

/// Hashes the ops inside `op`, and what they use from outside it.
uint64_t hashContents(Op op) {
  llvm::hash_code hash = 0;
  op.walkPreorder([&](Op inner) {
    size_t captured = 0; // A sum, since operands may commute.
    for (Value operand : inner.operands())
      captured += op.encloses(operand) ? 0 : size_t(llvm::hash_value(operand.data()));
    hash = llvm::hash_combine(hash, hashForm(inner), captured);
    return inner.def().buildBody ? Walk::SkipRegions : Walk::Continue;
  });
  return hash;
}

class Eliminator {
public:
  void run(Op root) {
    simplifyIsolated(root);
    for (Op op : doomed)
      op.erase();
  }

private:
  void simplifyIsolated(Op op) {
    auto known = std::make_unique<KnownOps>();
    for (Region *region : op.regions())
      simplify(*region, *known);
  }

  void simplify(Region &region, KnownOps &known) {
    if (region.empty())
      return;
    size_t outer = known.size();
    // Each block is visited with the ops of the blocks that dominate it.
    SmallVector<std::pair<Block *, size_t>, 4> pending{{&region.front(), outer}};
    while (!pending.empty()) {
      auto [block, visible] = pending.pop_back_val();
      known.truncate(visible);
      simplify(*block, known);
      if (!region.hasOneBlock())
        for (Block *child : llvm::reverse(dominance.children(*block)))
          pending.emplace_back(child, known.size());
    }
    known.truncate(outer);
  }

  void simplify(Block &block, KnownOps &known) {
    uint32_t writes = 0;
    for (Op op : block.ops()) {
      // An op under a mask does not compute what an equal one outside does.
      if (!op.regions().empty() && ((op.def().traits & (IsolatedFromAbove | Unregistered)) || op.is(vector::mask)))
        simplifyIsolated(op);
      else
        for (Region *region : op.regions())
          simplify(*region, known);

      if (op.has(Terminator))
        continue;
      if (isDead(op)) {
        doomed.push_back(op);
        continue;
      }
      bool reads = !isEffectFree(op);
      if (reads && !(op.def().declaresEffects && hasOnlyEffects(op, Effect::Read))) {
        writes += !hasOnlyEffects(op, Effect(uint8_t(Effect::Read) | uint8_t(Effect::Allocate)));
        continue;
      }
      if (llvm::any_of(op.regions(), [](Region *region) { return !region->empty() && !region->hasOneBlock(); }))
        continue;

      uint64_t hash = hashWithOperands(op);
      const KnownOps::Entry *earlier = known.find(hash, op);
      // Ops that differ only inside their regions would otherwise all be compared with one another.
      if (!earlier && !op.regions().empty() && known.contains(hash))
        earlier = known.find(hash = hashContents(op), op);
      if (earlier && (!reads || (earlier->op.block() == &block && earlier->writes == writes)))
        replace(op, earlier->op);
      else
        known.add(hash, op, writes);
    }
  }

  void replace(Op op, Op earlier) {
    for (auto [result, replacement] : llvm::zip(op.results(), earlier.results()))
      result.replaceUsesWith(replacement);
    if (!earlier.location())
      earlier.setLocation(op.location());
    doomed.push_back(op);
  }

  Dominance dominance;
  std::vector<Op> doomed;
};

const PassDef pass({
    .name = "cse",
    .summary = "Merge ops that compute the same thing",
    .run = [](Op root, const PassOptions &) { Eliminator().run(root); },
});

} // namespace
} // namespace shale
