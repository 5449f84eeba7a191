// Which definitions come before which uses, on every path.
#pragma once

#include "shale/ir/OpDef.h"

namespace shale {

/// Whether uses in this region must follow their definitions.
bool hasDominance(const Region &region);

/// Works out each region's tree on first use, so it is stale once branches change.
class Dominance {
public:
  /// Both are in one region. A block dominates itself, and every block dominates an unreachable one.
  bool dominates(const Block &a, const Block &b);
  bool isReachable(const Block &block);
  /// Whether `user` could take `value` as an operand.
  bool dominates(Value value, Op user);
  /// The blocks that this one dominates directly.
  ArrayRef<Block *> children(const Block &block);

private:
  struct Place {
    SmallVector<Block *, 2> children;
    // An interval in a walk of the tree; 0 for an unreachable block.
    unsigned enter = 0, leave = 0;
  };
  const Place &placeOf(const Block &block);
  void build(const Region &region);

  DenseMap<const Block *, Place> places;
};

/// The blocks that can be reached from the entry, each after all that dominate it.
SmallVector<Block *> reversePostorder(const Region &region);

} // namespace shale
