// The worklist drivers.
#include "shale/rewrite/Greedy.h"

#include "shale/rewrite/Cycles.h"
#include "shale/rewrite/RegionCleanup.h"

namespace shale {
namespace {

bool applyPatterns(Op op, const PatternSet &patterns, Rewriter &rewriter) {
  for (const PatternSet::Function &pattern : patterns.lookup(op.def())) {
    rewriter.startAt(op);
    if (pattern(op, rewriter))
      return true;
  }
  return false;
}

class GreedyDriver final : Builder::Listener {
public:
  GreedyDriver(Op root, const PatternSet &patterns, const GreedyOptions &options)
      : root(root), patterns(patterns), options(options), rewriter(root.context()) {
    rewriter.listener = this;
  }

  bool run() {
    for (iteration = 1; options.maxIterations < 0 || iteration <= options.maxIterations; ++iteration) {
      constants.clear();
      needsCleanup = false;
      collect();
      bool changed = needsCleanup && eraseUnreachableBlocks(root, rewriter);
      changed |= drain();
      if (needsCleanup && options.cleanup != RegionCleanup::None)
        changed |= cleanUpRegions(root, rewriter, options.cleanup == RegionCleanup::Aggressive);
      if (!changed || isCycling)
        return changed || iteration > 1;
      if (!needsCleanup && options.cleanup != RegionCleanup::None)
        eraseOrphans(root);
    }
    return iteration > 1;
  }

private:
  /// An op that keeps coming back waits until the worklist is empty, so that large ops cost linear time.
  static constexpr uint8_t eagerVisits = 12;

  /// With 64 more for each op, this many rewrites in one iteration mean that patterns are undoing each other.
  static constexpr int64_t cycleBudget = 20000;

  struct State {
    bool isQueued;
    bool isHoistedConstant;
    uint8_t visits;
    uint8_t iteration;
  };

  State &stateOf(Op op) {
    State &state = states[op];
    if (state.iteration != uint8_t(iteration))
      state = {false, false, 0, uint8_t(iteration)};
    return state;
  }

  void push(Op op, State &state) {
    state.isQueued = true;
    (state.visits < eagerVisits ? worklist : postponed).push_back(op);
  }

  /// A change inside an op may let it be rewritten too.
  void pushWithAncestors(Op op) {
    for (; op && op != root; op = op.parent())
      if (State &state = stateOf(op); !state.isQueued)
        push(op, state);
  }

  void inserted(Op op) override {
    needsCleanup |= !op.edges().empty();
    pushWithAncestors(op);
  }
  void modified(Op op) override { pushWithAncestors(op); }

  /// A producer that is left with one user or none may now be rewritten or erased.
  void erasing(Op op) override {
    for (Value operand : op.operands()) {
      Op producer = operand.producer(), other;
      unsigned seen = 0;
      auto isSecondOtherUser = [&](Op user) {
        if (user != op && !other)
          other = user;
        return (user != op && user != other) || ++seen > 64;
      };
      if (producer && !producer.isErased() && llvm::none_of(operand.users(), isSecondOtherUser) &&
          (root.has(IsolatedFromAbove) || root.contains(producer)))
        pushWithAncestors(producer);
    }
  }

  /// Merges a constant into an equal one and returns true, or else hoists it.
  bool mergeConstant(Op op) {
    Block *home = op.block();
    while (home->parent() != root && !(home->parent().def().traits & (IsolatedFromAbove | Unregistered)))
      home = home->parent().block();
    home = &home->region()->front();
    auto [earlier, isNew] = constants.try_emplace({home, &op.def(), op.result().constant(), op.result().type()}, op);
    if (!isNew) {
      earlier->second.setLocation({});
      return rewriter.replace(op, earlier->second);
    }
    if (op.block() != home || (op.previous() && !stateOf(op.previous()).isHoistedConstant)) {
      home->insert(op, home->front());
      op.setLocation({});
    }
    stateOf(op).isHoistedConstant = true;
    return false;
  }

  void collect(Op parent) {
    for (Region *region : parent.regions()) {
      needsCleanup |= !region->empty() && (!region->hasOneBlock() || parent.has(GraphRegions));
      if (region->hasOneBlock() && (parent.def().traits & (GraphRegions | Unregistered)))
        findCyclicOps(region->front(), cyclic);
      for (Block &block : region->blocks()) {
        for (Op op : block.ops()) {
          if (options.mergesConstants && op.has(ConstantLike) && mergeConstant(op))
            continue;
          if (!options.topDown && !op.regions().empty())
            collect(op);
          // Top down, the ancestors have been queued already.
          if (!options.topDown)
            pushWithAncestors(op);
          else if (State &state = stateOf(op); !state.isQueued)
            push(op, state);
          if (options.topDown && !op.regions().empty())
            collect(op);
        }
      }
    }
  }

  void collect() {
    worklist.clear();
    postponed.clear();
    cyclic.clear();
    collect(root);
    if (options.topDown)
      std::reverse(worklist.begin(), worklist.end());
  }

  /// Changing an op in place does not queue the producers of the operands that it had.
  static void eraseOrphans(Op parent) {
    for (Region *region : parent.regions())
      for (Block &block : region->blocks())
        for (Op op : block.opsReversed())
          isDead(op) ? op.erase() : eraseOrphans(op);
  }

  bool rewrite(Op op) {
    if (isDead(op))
      return rewriter.erase(op);
    if (cyclic.contains(op))
      return false;
    // An op that folded in place is queued again, and meets the patterns only once it folds no further.
    return (options.folds && rewriter.tryFold(op)) || applyPatterns(op, patterns, rewriter);
  }

  bool drain() {
    int64_t budget = options.maxRewrites >= 0 ? options.maxRewrites : cycleBudget + 64 * int64_t(worklist.size());
    bool changed = false;
    while (budget > 0 && !(worklist.empty() && postponed.empty())) {
      if (worklist.empty()) {
        worklist.assign(postponed.rbegin(), postponed.rend());
        postponed.clear();
      }
      Op op = worklist.back();
      worklist.pop_back();
      State &state = stateOf(op);
      state.isQueued = false;
      state.visits += state.visits < eagerVisits;
      if (op.isErased() || !op.block())
        continue;
      if (locatingErrors(op.location(), [&] { return rewrite(op); })) {
        changed = true;
        --budget;
      }
    }
    isCycling = budget == 0 && options.maxRewrites < 0;
    return changed;
  }

  Op root;
  const PatternSet &patterns;
  const GreedyOptions &options;
  Rewriter rewriter;
  int64_t iteration = 0;
  /// Whether any region has several blocks or may hold a cycle. In the others, the worklist finds all dead code.
  bool needsCleanup = false;
  bool isCycling = false;
  std::vector<Op> worklist, postponed;
  /// They are left as they are, so that no fold or pattern need expect to meet an op again among its own producers.
  DenseSet<Op> cyclic;
  SideTable<State> states;
  llvm::SmallDenseMap<std::tuple<Block *, const OpDef *, Attr, Type>, Op, 32> constants;
};

class OnceDriver final : Builder::Listener {
public:
  explicit OnceDriver(const PatternSet &patterns) : patterns(patterns) {}

  void run(Op root) {
    Rewriter rewriter(root.context());
    rewriter.listener = this;
    for (Region *region : root.regions())
      region->walk([&](Op op) { inserted(op); });
    // The worklist grows as it is read.
    for (size_t next = 0; next < worklist.size(); ++next)
      if (Op op = worklist[next]; !op.isErased())
        locatingErrors(op.location(), [&] { return applyPatterns(op, patterns, rewriter); });
  }

private:
  void inserted(Op op) override {
    if (!patterns.lookup(op.def()).empty() && !std::exchange(isSeen[op], true))
      worklist.push_back(op);
  }
  void modified(Op) override {}
  void erasing(Op) override {}

  const PatternSet &patterns;
  std::vector<Op> worklist;
  SideTable<bool> isSeen;
};

} // namespace

bool applyGreedily(Op root, const PatternSet &patterns, const GreedyOptions &options) {
  return GreedyDriver(root, patterns, options).run();
}

bool canonicalize(Op root) {
  return applyGreedily(root, PatternSet::canonical(), {.topDown = true, .cleanup = RegionCleanup::Normal});
}

void applyOnce(Op root, const PatternSet &patterns) { OnceDriver(patterns).run(root); }

} // namespace shale
