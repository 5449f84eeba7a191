// --sccp: finds the values that are constant on every path that can run, across branches, regions and calls.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/builtin/Ops.h"
#include "shale/dialect/cf/Ops.h"
#include "shale/dialect/func/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/ub/Ops.h"
#include "shale/rewrite/Pass.h"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/ADT/MapVector.h>

#include <deque>

namespace shale {
namespace {

/// What is known of a value: nothing yet, one constant, or that it varies. It only ever moves in that direction.
struct Fact {
  Attr constant;
  /// The op that gave the constant, whose dialect should hold it.
  const OpDef *origin = nullptr;
  bool varies = false;
  /// Null for what a function returns.
  Value value;
  /// A constant op outside the IR that shows the constant to a fold.
  Value standIn;
  SmallVector<Fact *, 1> feeds;

  bool isReached() const { return constant || varies; }
};

const Fact varying{.varies = true};

class Solver {
public:
  /// Follows all that can run in `parts`, which are `root` or ops directly inside it. `escaping` has the functions that
  /// are named other than as a callee.
  Solver(Op root, ArrayRef<Op> parts, const DenseSet<Op> &escaping) : root(root), escaping(escaping) {
    for (Op part : parts) {
      if (part != root)
        activate(part);
      else
        for (Region *region : root.regions())
          enterUnknown(*region);
    }
    while (!ops.empty() || !changed.empty()) {
      while (!changed.empty())
        spread(*changed.pop_back_val());
      if (!ops.empty()) {
        Op op = ops.front();
        ops.pop_front();
        progress[op].isQueued = false;
        visit(op);
      }
    }
  }

  Fact &factOf(Value value) {
    Fact &fact = facts[value];
    fact.value = value;
    return fact;
  }

private:
  struct Progress {
    /// For a block too.
    bool isLive;
    bool isQueued;
    /// It has nothing more to say, whatever its operands become.
    bool isDone;
  };

  void enqueue(Op op) {
    if (Progress &state = progress[op]; state.isLive && !state.isDone && !std::exchange(state.isQueued, true))
      ops.push_back(op);
  }

  void activate(Op op) {
    progress[op].isLive = true;
    enqueue(op);
  }

  void spread(Fact &fact) {
    for (Fact *target : fact.feeds)
      join(*target, fact);
    if (fact.value)
      for (Op user : fact.value.users())
        enqueue(user);
  }

  void join(Fact &fact, const Fact &other) {
    if (fact.varies || !other.isReached() || (!other.varies && fact.constant == other.constant))
      return;
    fact.varies = other.varies || fact.constant;
    fact.constant = fact.varies ? Attr() : other.constant;
    fact.origin = other.origin;
    changed.push_back(&fact);
  }

  void connect(Fact &from, Fact &to) {
    from.feeds.push_back(&to);
    join(to, from);
  }

  void connect(Values from, Values to) {
    for (auto [source, target] : llvm::zip(from, to))
      connect(factOf(source), factOf(target));
  }

  void vary(Values values) {
    for (Value value : values)
      join(factOf(value), varying);
  }

  void enter(Block &block) {
    if (std::exchange(progress[block].isLive, true))
      return;
    for (Op op : block.ops())
      activate(op);
  }

  void enter(Region &region) {
    if (!region.empty())
      enter(region.front());
  }

  void enterUnknown(Region &region) {
    vary(region.arguments());
    enter(region);
  }

  Fact &returned(Op function, unsigned index) {
    std::vector<Fact> &results = returns[function];
    results.resize(functionType(function).results().size());
    return results[index];
  }

  /// Calls `take` with each of an op's `count` ways on that its first operand allows; `choose` picks one for a
  /// constant. It may be called twice for that one.
  void select(Op op, unsigned count, function_ref<unsigned(IntegerAttr)> choose, function_ref<void(unsigned)> take) {
    const Fact &selector = factOf(op.operand(0));
    progress[op].isDone = selector.isReached() && !selector.constant.is<IntegerAttr>();
    if (progress[op].isDone)
      llvm::for_each(llvm::seq(count), take);
    else if (selector.constant)
      take(choose(selector.constant.cast<IntegerAttr>()));
  }

  void visitBranch(Op op) {
    if (op.def().dialect() != "cf") {
      for (Edge &edge : op.edges()) {
        vary(edge.target->arguments());
        enter(*edge.target);
      }
      return vary(op.results());
    }
    SmallVector<cf::Jump, 2> jumps = cf::jumpsOf(op);
    auto take = [&](unsigned index) {
      connect(jumps[index].arguments, jumps[index].target->arguments());
      enter(*jumps[index].target);
    };
    if (op.is(cf::br))
      return take(0);
    select(op, jumps.size(), [&](IntegerAttr selector) { return cf::successorFor(op, selector.value()); }, take);
  }

  void visitCall(func::Call call) {
    func::Func callee = call.target();
    if (callee.isDeclaration() || !root.contains(callee) || callee == root)
      return vary(call.results());
    connect(call.arguments(), callee.body().arguments());
    enter(callee.body());
    for (Value result : call.results())
      connect(returned(callee, result.index()), factOf(result));
  }

  /// A loop's inits or its last operands go to its body, to its results, or to both.
  void passCarried(Op loop, Values values, bool isEntry) {
    std::optional<uint64_t> trips = loop.is(affine::for_) ? affine::For(loop).tripCount() : std::nullopt;
    if (!trips || (*trips == 0) == isEntry)
      connect(values, loop.results());
    if (trips && *trips <= (isEntry ? 0 : 1))
      return;
    vary(loop.entryBlock().argument(0));
    connect(values, loop.entryBlock().arguments().dropFront());
    enter(loop.region());
  }

  void visitTerminator(Op op) {
    Op parent = op.parent();
    if (op.is(func::return_)) {
      for (auto [index, value] : llvm::enumerate(op.operands()))
        connect(factOf(value), returned(parent, index));
    } else if (op.is(scf::condition)) {
      auto take = [&](unsigned goesOn) {
        connect(op.operands().dropFront(), goesOn != 0 ? parent.region(1).arguments() : parent.results());
        if (goesOn != 0)
          enter(parent.region(1));
      };
      select(op, 2, [](IntegerAttr condition) { return condition.unsignedValue(); }, take);
    } else if (parent.is(scf::for_, affine::for_)) {
      passCarried(parent, op.operands(), false);
    } else if (parent.def().flows && op.has(ReturnLike)) {
      connect(op.operands(), parent.is(scf::while_) ? parent.region().arguments() : parent.results());
    } else if (parent.def().flows) {
      vary(parent.results());
    } else if (parent.is(func::func)) {
      for (unsigned index : llvm::seq(op.is(ub::unreachable) ? 0 : functionType(parent).results().size()))
        join(returned(parent, index), varying);
    }
  }

  void visitRegions(Op op) {
    auto take = [&](unsigned index) { enter(op.region(index)); };
    if (op.is(func::func) && visibility(op) != Visibility::Public && !escaping.contains(op) &&
        (visibility(op) == Visibility::Private || !root.block()))
      return;
    if (op.is(scf::if_))
      return select(op, 2, [](IntegerAttr condition) { return 1 - condition.unsignedValue(); }, take);
    if (auto cases = op.as(scf::indexSwitch))
      return select(
          op, op.regions().size(), [&](IntegerAttr key) { return cases.regionFor(key.signedValue()).index(); }, take);
    if (op.is(scf::for_, affine::for_))
      return passCarried(op, op.operands().takeBack(op.numResults()), true);
    if (op.is(scf::while_)) {
      connect(op.operands(), op.region().arguments());
      return take(0);
    }
    for (Region *region : op.regions())
      enterUnknown(*region);
    if (!op.def().flows)
      vary(op.results());
  }

  /// Folds a copy of the op that has stand-ins for the operands that are constant so far.
  bool simulate(Op op, SmallVectorImpl<Folded> &results) {
    if (!op.def().fold && !op.def().foldAll && (op.def().traits & (CastLike | Idempotent | Involution)) == 0)
      return false;
    // Without constant operands, only this hook could change the op.
    bool needsCopy = op.def().foldInPlace ||
                     llvm::any_of(op.operands(), [&](Value operand) { return bool(factOf(operand).constant); });
    Op copy = needsCopy ? Builder(op).clone(op) : op;
    for (Use &use : copy.operandUses()) {
      Fact &fact = factOf(use.get());
      if (fact.constant && !fact.standIn && !use.get().constant())
        fact.standIn = Builder(op.context()).constant(fact.constant, use.get().type(), fact.origin);
      if (fact.constant && fact.standIn)
        use.set(fact.standIn);
    }
    bool folds = fold(copy, results) == FoldOutcome::Replaced;
    if (needsCopy)
      copy.erase();
    for (Folded &result : results)
      if (result.value && result.value.constant())
        result = result.value.constant();
    return folds;
  }

  void visitPlain(Op op) {
    if (op.has(ConstantLike))
      return join(factOf(op), {op.result().constant(), &op.def()});
    progress[op].isDone = false;
    if (!llvm::all_of(op.operands(), [&](Value operand) { return factOf(operand).isReached(); }))
      return;
    SmallVector<Folded> results;
    if (!simulate(op, results))
      vary(op.results());
    for (auto [result, folded] : llvm::zip(op.results(), results)) {
      if (folded.value)
        connect(folded.value, result);
      else
        join(factOf(result), {folded.constant, &op.def()});
    }
    progress[op].isDone = llvm::all_of(op.results(), [&](Value result) { return factOf(result).varies; });
  }

  void visit(Op op) {
    progress[op].isDone = true;
    if (!op.regions().empty())
      visitRegions(op);
    if (!op.edges().empty())
      visitBranch(op);
    else if (op == op.block()->terminator())
      visitTerminator(op);
    if (op.is(func::call))
      visitCall(func::Call(op));
    else if (op.regions().empty() && op.numResults() != 0)
      visitPlain(op);
  }

  Op root;
  const DenseSet<Op> &escaping;
  SideTable<Fact> facts;
  SideTable<Progress> progress;
  DenseMap<Op, std::vector<Fact>> returns;
  std::deque<Op> ops;
  SmallVector<Fact *> changed;
};

/// Replaces each constant value by one op at the start of the nearest isolated region.
class Replacer {
public:
  explicit Replacer(Solver &solver) : solver(solver) {}

  void run(Op root) {
    push(root, nullptr);
    while (!blocks.empty()) {
      auto [block, home] = blocks.pop_back_val();
      for (Op op : block->ops()) {
        size_t replaced = llvm::count_if(op.results(), [&](Value result) { return replace(result, *home); });
        if (replaced != 0 && replaced == op.numResults() && isRemovable(op))
          op.erase();
        else
          push(op, home);
      }
      for (Value argument : block->arguments())
        replace(argument, *home);
    }
  }

private:
  void push(Op op, Block *home) {
    bool isolates = !home || op.has(IsolatedFromAbove) || op.has(Unregistered);
    for (Region *region : op.regions())
      for (Block *block = region->empty() ? nullptr : &region->back(); block; block = block->previous())
        blocks.emplace_back(block, isolates ? &region->front() : home);
  }

  bool replace(Value value, Block &home) {
    const Fact &fact = solver.factOf(value);
    Value made = fact.constant ? Builder(value.context()).constant(fact.constant, value.type(), fact.origin) : Value();
    if (!made)
      return false;
    auto [entry, isNew] = constants.try_emplace({&home, &made.producer().def(), fact.constant, value.type()}, made);
    if (isNew)
      home.insert(made.producer(), home.front());
    value.replaceUsesWith(entry->second);
    return true;
  }

  Solver &solver;
  SmallVector<std::pair<Block *, Block *>> blocks;
  DenseMap<std::tuple<Block *, const OpDef *, Attr, Type>, Value> constants;
};

/// A fold gives all of an op's results or none, but this op's type can fix just some.
void exposeKnownResults(Op op) {
  if (!op.is(memref::extractStridedMetadata))
    return;
  Value source = op.operand(0);
  op.def().foldInPlace(op);
  op.setOperand(0, source);
}

/// What the ops in one part of a module name.
struct References {
  SmallVector<Op> called, escaping;
  /// An unregistered op with a region may be a symbol table, inside which a name means something unknown.
  bool areUnclear = false;

  void add(Op user) {
    areUnclear |= user.has(Unregistered) && user.regions().size() == 1;
    visitSymbolReferences(user, [&](SymbolRefAttr reference) {
      bool isCallee = user.is(func::call) && reference == func::Call(user).callee();
      (isCallee ? called : escaping).push_back(resolveSymbol(user, reference));
    });
  }
};

/// The symbols in a module that holds nothing else; otherwise just `root`.
SmallVector<Op> partsOf(Op root) {
  auto isSymbol = [](Op op) { return op.has(Symbol) && (op.regions().empty() || op.has(IsolatedFromAbove)); };
  if (!root.is(builtin::module) || !llvm::all_of(root.entryBlock().ops(), isSymbol))
    return {root};
  return llvm::to_vector(root.entryBlock().ops());
}

/// Parts that are not linked by calls are solved apart, on all cores.
void propagateConstants(Op root, const PassOptions &) {
  SmallVector<Op> parts = partsOf(root);
  DenseMap<Op, unsigned> positions;
  for (Op part : parts)
    positions.try_emplace(part, positions.size());
  std::vector<References> references(parts.size() + 1);
  references.back().add(root);
  forEachInParallel(root, parts, [&](Op part) {
    References &found = references[positions.lookup(part)];
    part.walk([&](Op op) { found.add(op); });
  });

  DenseSet<Op> escaping;
  llvm::IntEqClasses linked(parts.size());
  for (auto [position, found] : llvm::enumerate(references)) {
    escaping.insert_range(found.escaping);
    for (Op callee : found.called)
      if (position < parts.size() && positions.contains(callee))
        linked.join(position, positions.lookup(callee));
  }
  if (llvm::any_of(references, std::mem_fn(&References::areUnclear)))
    root.walk([&](Op op) {
      if (op.is(func::func))
        escaping.insert(op);
    });
  llvm::MapVector<Op, SmallVector<Op, 1>> groups;
  for (auto [position, part] : llvm::enumerate(parts))
    groups[parts[linked.findLeader(position)]].push_back(part);
  forEachInParallel(root, llvm::to_vector(groups.keys()), [&](Op leader) {
    ArrayRef<Op> group = groups.find(leader)->second;
    Solver solver(root, group, escaping);
    for (Op part : group) {
      Replacer(solver).run(part);
      part.walk(exposeKnownResults);
    }
  });
}

const PassDef pass({
    .name = "sccp",
    .summary = "Propagate constants through branches, loops and calls",
    .scope = PassScope::Whole,
    .run = propagateConstants,
});

} // namespace
} // namespace shale
