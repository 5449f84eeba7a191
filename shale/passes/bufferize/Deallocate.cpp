// Frees each allocation of a function exactly once.
//
// At any time one value owns each allocation. Ownership leaves a block only through its terminator, as a flag
// beside the buffer. Where it is not known which of several values is passed on, their pointers are compared.
#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/bufferization/Ops.h"
#include "shale/dialect/cf/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/ir/Dominance.h"
#include "shale/passes/bufferize/Bufferize.h"
#include "shale/rewrite/RegionCleanup.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SmallVectorExtras.h>

namespace shale::bufferize {
namespace {

bool isMemRef(Value value) { return value.type().isMemRef(); }

struct Flow {
  Uses from;
  Values to;
};

/// Those of an op with regions, or of a branch.
SmallVector<Flow, 4> flowsOf(Op op) {
  SmallVector<Flow, 4> flows;
  if (op.def().flows)
    op.def().flows(op, [&](Uses from, Values to) { flows.push_back({from, to}); });
  if (op.def().forwarded)
    for (Edge &edge : op.edges())
      flows.push_back({op.def().forwarded(op, edge.index()), edge.target->arguments()});
  return flows;
}

/// A value that owns its allocation if `flag` holds, or always if that is null.
struct Owner {
  Value buffer, flag;
};
using Owners = SmallVector<Owner, 4>;

class Deallocator {
public:
  Deallocator(func::Func function, const Managed *managed, const DenseSet<const Use *> &givenAway)
      : function(function), managed(managed), givenAway(givenAway) {}

  void run() {
    Rewriter rewriter(function.context());
    eraseUnreachableBlocks(function, rewriter);
    bool allocates = false;
    function.body().walk(
        [&](Op op) { allocates |= llvm::any_of(op.results(), [&](Value v) { return isAllocation(v); }); });
    if (allocates)
      function.walk([&](Op op) { addFlags(op); });
    function.body().walk([&](Op op) { findAliases(op); });
    visit(function.body());
  }

private:
  struct Facts {
    /// A value that is certainly a view of the same allocation.
    Value same;
    /// Towards the representative of the values that may share an allocation.
    Value mayAlias;
    /// The block argument or result that says whether this one owns its allocation.
    Value flag;
    /// Of a representative: the program frees or keeps the allocation itself, or holds its address.
    bool isUnmanaged = false, hasAddressTaken = false;
  };

  bool isAllocation(Value value) const {
    Op op = value.producer();
    if (managed)
      return managed->buffers.contains(value);
    return isMemRef(value) &&
           op.is(memref::alloc, memref::realloc, bufferization::clone, func::call, func::callIndirect);
  }

  Value follow(Value value, function_ref<Value(Value)> next, Value Facts::*shortcut) {
    ValueList path;
    while (Value further = next(value))
      path.push_back(std::exchange(value, further));
    for (Value passed : path)
      facts[passed].*shortcut = value;
    return value;
  }

  Value rootOf(Value start) {
    auto next = [&](Value value) {
      Op op = value.producer();
      bool isView = !facts[value].same && op && op.has(ViewLike) && value.index() == 0;
      return isView ? op.operand(0) : facts[value].same;
    };
    return follow(start, next, &Facts::same);
  }

  Value classOf(Value value) {
    return follow(value, [&](Value member) { return facts[member].mayAlias; }, &Facts::mayAlias);
  }

  void unite(Value a, Value b) {
    if (a = classOf(a), b = classOf(b); a == b)
      return;
    facts[b].mayAlias = a;
    facts[a].isUnmanaged |= facts[b].isUnmanaged;
    facts[a].hasAddressTaken |= facts[b].hasAddressTaken;
  }

  Value noOwnership() {
    if (!never) {
      Builder start = Builder(function).atStart(function.entryBlock());
      never = arith::boolean(start, false);
    }
    return never;
  }

  /// Whether a result is the same allocation on every path. If so, records that.
  bool passesThrough(Op op, ArrayRef<Flow> flows, unsigned index) {
    if (op.is(scf::while_))
      return false;
    Value carried = op.has(Loop) ? op.entryBlock().arguments().takeBack(op.numResults())[index] : Value(), origin;
    for (const Flow &flow : flows) {
      Value root = rootOf(flow.from[index].get());
      if (root != carried && ((origin && root != origin) || op.encloses(root)))
        return false;
      origin = root == carried ? origin : root;
    }
    if (carried)
      facts[carried].same = origin;
    facts[op.result(index)].same = origin;
    return true;
  }

  void addBlockFlags(Block &block) {
    ValueList buffers = llvm::filter_to_vector(block.arguments(), isMemRef);
    if (buffers.empty() || !hasOnlyKnownBranches(block))
      return;
    for (Value buffer : buffers)
      facts[buffer].flag = block.addArgument(function.context().i1, buffer.location());
    for (Edge &edge : block.predecessors()) {
      ValueList passed = Values(edge.branch().def().forwarded(edge.branch(), edge.index())).toList();
      passed.append(buffers.size(), noOwnership());
      edge.branch().def().setForwarded(edge.branch(), edge.index(), passed);
    }
  }

  /// Adds a flag, false for now, beside each buffer that flows through the op's regions.
  void addFlags(Op op) {
    for (Region *region : op.regions())
      for (Block &block : region->blocks())
        if (!block.isEntry())
          addBlockFlags(block);
    if (!op.def().flows || (llvm::none_of(op.results(), isMemRef) && llvm::none_of(op.operands(), isMemRef)))
      return;
    SmallVector<Flow, 4> flows = flowsOf(op);
    SmallBitVector isSteady(op.numResults());
    for (Value result : llvm::make_filter_range(op.results(), isMemRef))
      isSteady[result.index()] = passesThrough(op, flows, result.index());
    auto needingFlags = [&](Values list) {
      SmallVector<unsigned> positions;
      for (auto [index, value] : llvm::enumerate(list))
        if (isMemRef(value) && (index >= isSteady.size() || !isSteady[index]))
          positions.push_back(index);
      return positions;
    };
    if (llvm::all_of(flows, [&](const Flow &flow) { return needingFlags(flow.to).empty(); }))
      return;

    Type flagType = function.context().i1;
    llvm::SmallMapVector<Op, unsigned, 4> added;
    for (const Flow &flow : flows) {
      SmallVector<unsigned> positions = needingFlags(flow.to);
      if (positions.empty())
        continue;
      added[flow.from.front().user()] = positions.size();
      for (unsigned position : positions)
        if (Value target = flow.to[position]; target.isArgument() && !facts[target].flag)
          facts[target].flag = target.block()->addArgument(flagType, op.location());
    }
    for (auto [sender, count] : added) {
      ValueList operands = sender.operands().toList();
      operands.append(count, noOwnership());
      sender.setOperands(operands);
    }

    SmallVector<unsigned> positions = needingFlags(op.results());
    Types types = op.results().types();
    types.append(positions.size(), flagType);
    Op wider = Builder(op).rebuild(op, op.operands(), types);
    for (auto [old, result] : llvm::zip(op.results(), wider.results())) {
      old.replaceUsesWith(result);
      facts[result].same = std::exchange(facts[old].same, result);
    }
    for (auto [position, flag] : llvm::zip(positions, wider.results().dropFront(op.numResults())))
      facts[wider.result(position)].flag = flag;
    op.erase();
  }

  bool returnsOwned(unsigned index) const { return !managed || managed->results.find(function)->second[index]; }

  bool letsEscape(Use &use) const {
    Op op = use.user();
    if (managed && managed->handedOver.contains(use.get()))
      return true;
    if (op.is(func::return_))
      return !returnsOwned(use.index());
    if (op == op.block()->terminator() || !op.edges().empty())
      return !op.def().forwarded && (op.has(Unregistered) || !op.parent().def().flows);
    return takesOver(use) || givenAway.contains(&use) || op.is(bufferization::dealloc, bufferization::toTensor);
  }

  void findAliases(Op op) {
    if (op.def().flows || op.def().forwarded)
      for (const Flow &flow : flowsOf(op))
        for (auto [use, target] : llvm::zip(flow.from, flow.to))
          if (isMemRef(target))
            unite(use.get(), target);
    for (Use &use : op.operandUses()) {
      if (!isMemRef(use.get()))
        continue;
      facts[classOf(use.get())].isUnmanaged |= letsEscape(use);
      facts[classOf(use.get())].hasAddressTaken |= op.is(memref::extractAlignedPointer);
      bool passesOn = !op.def().flows && (!op.has(ViewLike) || use.index() == 0);
      for (Value result : passesOn ? op.results() : Values())
        if (isMemRef(result) && !isAllocation(result))
          unite(use.get(), result);
    }
  }

  void addOwners(Values values, Owners &owners) {
    for (Value value : llvm::make_filter_range(values, isMemRef))
      if ((facts[value].flag || (!value.isArgument() && isAllocation(value))) && !facts[classOf(value)].isUnmanaged)
        owners.push_back({value, facts[value].flag});
  }

  void visit(Region &region) {
    if (region.empty())
      return;
    struct Visit {
      Block *block;
      Owners owners;
    };
    // A block inherits the owners of those that dominate it. The tree is read before any edge is split.
    bool isOneBlock = region.hasOneBlock();
    dominance.isReachable(region.back());
    std::vector<Visit> pending{{&region.front(), {}}};
    while (!pending.empty()) {
      auto [block, owners] = std::move(pending.back());
      pending.pop_back();
      addOwners(block->arguments(), owners);
      for (Op op : block->ops()) {
        if (!op.has(IsolatedFromAbove))
          for (Region *inner : op.regions())
            visit(*inner);
        addOwners(op.results(), owners);
      }
      if (isOneBlock)
        freeAfterLastUses(*block, owners);
      else
        for (Block *child : dominance.children(*block))
          pending.push_back({child, owners});
      if (Op terminator = block->terminator())
        leave(terminator, owners);
    }
  }

  /// Frees, and takes out of `owners`, those whose allocations the terminator cannot see.
  void freeAfterLastUses(Block &block, Owners &owners) {
    if (owners.empty())
      return;
    DenseMap<Value, Op> lastUses;
    for (Op op : block.ops())
      op.walk([&](Op inner) {
        for (Values values : {inner.operands(), inner.results()})
          for (Value value : llvm::make_filter_range(values, isMemRef))
            lastUses[classOf(value)] = op;
      });
    llvm::erase_if(owners, [&](const Owner &owner) {
      Op last = lastUses.lookup(classOf(owner.buffer));
      if (last == block.terminator() || facts[classOf(owner.buffer)].hasAddressTaken)
        return false;
      Builder b(function.context(), owner.buffer.location());
      b.moveTo(&block, last ? last.next() : block.front());
      freeIf(b, owner.buffer, owner.flag);
      return true;
    });
  }

  /// Hands ownership to the values that are passed on, and frees the rest. Returns a flag for each of `passed`.
  ValueList handOver(Builder &b, Values passed, Owners owners) {
    auto flagOf = [&](const Owner &owner) { return owner.flag ? owner.flag : arith::boolean(b, true); };
    llvm::SmallDenseMap<Value, SmallVector<Owner *, 1>> candidates;
    llvm::SmallDenseMap<Value, Owner *> byBuffer;
    for (Owner &owner : owners) {
      candidates[classOf(owner.buffer)].push_back(&owner);
      byBuffer[owner.buffer] = &owner;
    }
    ValueList flags(passed.size());
    for (auto [value, flag] : llvm::zip(passed, flags)) {
      if (!isMemRef(value))
        continue;
      Value root = rootOf(value);
      ArrayRef<Owner *> possible = candidates[classOf(value)];
      Owner *own = byBuffer.lookup(root);
      bool isOutside = !b.block()->region()->contains(root.region());
      if (own && (!facts[root].flag || possible.size() == 1)) {
        if (std::exchange(own->buffer, Value()))
          flag = flagOf(*own);
        continue;
      }
      for (Owner *owner : isOutside ? ArrayRef<Owner *>() : possible) {
        if (!owner->buffer)
          continue;
        Value had = flagOf(*owner), taken = had;
        if (owner == own) {
          owner->buffer = {};
        } else {
          auto address = [&](Value buffer) { return b.create(memref::extractAlignedPointer, {buffer}); };
          Value isSame = b.create(arith::cmpI, {arith::IntPredicate::Eq, address(owner->buffer), address(value)});
          taken = b.createOrFold(arith::andI, {isSame, had});
          owner->flag = b.create(arith::xOrI, {had, taken});
        }
        flag = flag ? b.create(arith::orI, {flag, taken}) : taken;
      }
    }
    for (const Owner &owner : owners)
      if (owner.buffer)
        freeIf(b, owner.buffer, owner.flag);
    return flags;
  }

  void leaveThrough(Op terminator, Flow flow, const Owners &owners) {
    Builder b(terminator);
    // A buffer without a flag is one that came from outside.
    ValueList passed;
    SmallVector<Use *> flagUses;
    for (auto [use, target] : llvm::zip(flow.from, flow.to)) {
      if (Value flag = isMemRef(target) ? facts[target].flag : Value()) {
        passed.push_back(use.get());
        flagUses.push_back(&flow.from[flag.index() - flow.to.front().index()]);
      }
    }
    for (auto [use, flag] : llvm::zip(flagUses, handOver(b, passed, owners)))
      if (flag)
        use->set(flag);
  }

  void leaveFunction(Op terminator, const Owners &owners) {
    Builder b(terminator);
    ValueList flags = handOver(b, terminator.operands(), owners);
    for (auto [use, flag] : llvm::zip(terminator.operandUses(), flags)) {
      Value buffer = use.get();
      bool isOwned = flag && arith::is(flag, arith::Special::AllOnes);
      if (!isMemRef(buffer) || isOwned || !returnsOwned(use.index()) ||
          (!managed && facts[classOf(buffer)].isUnmanaged))
        continue;
      auto copy = [&](Builder &inner) {
        return ValueList{inner.create(bufferization::clone, {buffer, buffer.type()})};
      };
      use.set(
          flag ? scf::buildIfElse(b, flag, [&](Builder &) { return ValueList{buffer}; }, copy).result() : copy(b)[0]);
    }
  }

  void leave(Op terminator, const Owners &owners) {
    if (terminator.is(func::return_))
      return leaveFunction(terminator, owners);
    // An unknown op may still use a buffer in its regions, or after it has branched.
    bool isOpaque = terminator.edges().empty() ? !terminator.has(Terminator) && !terminator.regions().empty()
                                               : !terminator.def().setForwarded;
    if (owners.empty() || isOpaque)
      return;
    if (terminator.edges().empty()) {
      SmallVector<Flow, 4> flows =
          terminator.parent().def().flows ? flowsOf(terminator.parent()) : SmallVector<Flow, 4>();
      auto *flow =
          llvm::find_if(flows, [&](const Flow &f) { return !f.from.empty() && f.from.front().user() == terminator; });
      return leaveThrough(terminator, flow == flows.end() ? Flow() : *flow, owners);
    }
    for (Edge &edge : terminator.edges()) {
      Block *target = edge.target;
      Owners ending = llvm::filter_to_vector<4>(owners, [&](const Owner &owner) {
        return owner.buffer.block() == target || !dominance.dominates(*owner.buffer.block(), *target);
      });
      if (ending.empty())
        continue;
      Op branch = terminator;
      if (terminator.edges().size() > 1) {
        Block &between = Block::create(function.context());
        target->region()->insert(between, target);
        branch = Builder(terminator)
                     .atEnd(between)
                     .create(cf::br, {target, terminator.def().forwarded(terminator, edge.index())});
        terminator.def().setForwarded(terminator, edge.index(), {});
        edge.set(&between);
      }
      leaveThrough(branch, flowsOf(branch).front(), ending);
    }
  }

  func::Func function;
  const Managed *managed;
  const DenseSet<const Use *> &givenAway;
  SideTable<Facts> facts;
  Dominance dominance;
  Value never;
};

} // namespace

bool takesOver(Use &use) {
  Op op = use.user();
  if (use.index() != 0 || !isMemRef(use.get()))
    return false;
  bool isStored = op.numOperands() > 1 && isMemRef(op.operand(1)) && op.operand(1).type().element() == use.get().type();
  return isStored || op.is(memref::dealloc, memref::realloc);
}

void deallocate(func::Func function, const Managed *managed, const DenseSet<const Use *> &givenAway) {
  if (!function.isDeclaration())
    Deallocator(function, managed, givenAway).run();
}

} // namespace shale::bufferize
