// Folds and applies patterns until nothing changes, visiting ops in MLIR's order.
#pragma once

#include "shale/rewrite/Rewriter.h"

namespace shale {

/// Adds a canonicalization pattern to ops that are defined elsewhere, after their own. Define it at namespace scope.
struct ExtraPattern {
  ExtraPattern(const OpDef &def, Pattern pattern);
  ExtraPattern(std::initializer_list<const OpDef *> defs, Pattern pattern);
  /// For every op with these traits.
  ExtraPattern(Trait traits, Pattern pattern);
};

/// Patterns by kind of op, tried in the order added. Threads may share a finished set.
class PatternSet {
public:
  using Function = std::function<bool(Op, Rewriter &)>;

  /// Every op's canonicalization patterns.
  static const PatternSet &canonical();

  /// `pattern` takes the op's view (or Op) and a rewriter, and may capture.
  template <typename View, typename Callable> PatternSet &add(const Def<View> &def, Callable pattern) {
    return addErased(def, [pattern](Op op, Rewriter &rewriter) { return pattern(View(op.data()), rewriter); });
  }
  PatternSet &addErased(const OpDef &def, Function pattern);
  PatternSet &addWhere(function_ref<bool(const OpDef &)> condition, const Function &pattern);
  PatternSet &addCanonical(const OpDef &def);
  PatternSet &addCanonical(StringRef dialect);

  ArrayRef<Function> lookup(const OpDef &def) const { return table.lookup(def); }

private:
  OpTable<std::vector<Function>> table;
};

enum class RegionCleanup : uint8_t {
  None,
  /// Unreachable blocks, and dead ops and block arguments.
  Normal,
  /// Also merges identical blocks.
  Aggressive,
};

/// The defaults are those of most MLIR passes; canonicalize goes top down with Normal clean-up.
struct GreedyOptions {
  bool topDown = false;
  RegionCleanup cleanup = RegionCleanup::Aggressive;
  bool folds = true;
  /// Merge equal constants, and hoist them to the start of the isolated op around them.
  bool mergesConstants = true;
  /// Negative for no limit.
  int64_t maxIterations = 10;
  /// For each iteration. Negative for a bound that only a cycle of patterns reaches.
  int64_t maxRewrites = -1;
};

/// Rewrites the ops inside `root`, but not `root` itself. Returns whether anything changed.
bool applyGreedily(Op root, const PatternSet &patterns, const GreedyOptions &options = {});

/// What --canonicalize does to the ops inside `root`.
bool canonicalize(Op root);

/// Offers each op inside `root` to the patterns once, inner ops first, and then each op that they make.
/// Nothing is folded or cleaned up. This is the driver for lowerings.
void applyOnce(Op root, const PatternSet &patterns);

} // namespace shale
