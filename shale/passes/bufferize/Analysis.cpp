// Decides which writes happen in place.
//
// Ops are numbered in program order and visited once. Tensors that may share a buffer form a class, which keeps the
// reads of its members that are still to come. A write is in place unless one of those would see it.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/bufferization/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/ir/Dominance.h"
#include "shale/passes/bufferize/Aliases.h"

namespace shale::bufferize {
namespace {

/// A write gives up and copies after passing over this many harmless reads, or this many levels of views.
constexpr unsigned searchLimit = 256;
constexpr size_t sparesTried = 4;

/// A write, and the tensor that results from it.
using Writer = std::pair<Use *, Tensor>;

struct Span {
  unsigned start = 0, end = 0;
  bool contains(unsigned time) const { return start <= time && time <= end; }
};

bool isWithin(const Place *place, const Place *whole, function_ref<bool(const shaped::Window &)> test) {
  for (unsigned depth = 0; place && depth < searchLimit; place = place->whole, ++depth)
    if (place->whole == whole)
      return place->slice && test(place->slice.window());
  return false;
}

class Analysis : Aliases {
public:
  Analysis(Op root, Program &program) : root(root), program(program) {}

  Plan run() {
    number(root);
    findReadViews();
    if (root.is(func::func) && program.options.convertsSignatures)
      defineArguments(func::Func(root));
    for (Region *region : root.regions())
      visit(*region);
    if (root.is(func::func) && program.options.convertsSignatures)
      program.summaries.find(root)->second =
          summarize(func::Func(root), *this, [&](Value argument) { return isRead(argument); });
    for (const auto &writers : llvm::make_second_range(sharedHomes))
      share(writers);
    return std::move(plan);
  }

private:
  static SmallVector<Block *> blocksInOrder(Region &region) {
    return region.hasOneBlock() ? SmallVector<Block *>{&region.front()} : reversePostorder(region);
  }

  void number(Op op) {
    spans[op].start = ++now;
    for (Region *region : op.regions())
      for (Block *block : blocksInOrder(*region))
        for (Op inner : block->ops())
          number(inner);
    spans[op].end = op.regions().empty() ? now : ++now;
    if (program.roleOf(op) == Role::Views)
      views.push_back(op);
  }

  bool isRead(Use &use) {
    bool isViewed = use.index() == 0 && program.roleOf(use.user()) == Role::Views;
    return isViewed ? isViewRead[use.user()] : program.reads(use);
  }

  bool isRead(Value value) {
    return llvm::any_of(value.uses(), [&](Use &use) { return isRead(use); });
  }

  void findReadViews() {
    for (Op view : llvm::reverse(views))
      isViewRead[view] = isRead(view.result());
  }

  void define(Value value, const Tensor &tensor) {
    tensors[value] = tensor;
    AliasClass &aliases = classOf(tensor);
    for (Use &use : value.uses()) {
      Read read{spans[use.user()].start, &use, false};
      for (Op around = use.user(); around.parentRegion() != value.region();)
        if (around = around.parent(); program.roleOf(around) != Role::Chooses && !around.is(scf::inParallel))
          read = {spans[around].end, &use, true};
      if (program.roleOf(use.user()) != Role::Measures)
        aliases.lastUse = std::max({aliases.lastUse, read.time, spans[use.user()].end});
      if (!tensor.isUndefined && isRead(use))
        aliases.reads.push_back(read);
    }
  }

  bool isHarmless(const Read &read, Use &write, const Place *written) {
    auto spansRead = [&](Span span) { return span.contains(read.time); };
    if (llvm::any_of(otherBranches, spansRead))
      return true;
    if (read.repeats)
      return false;
    const Place *place = tensors[read.use->get()].place;
    if (read.use == &write ||
        (read.use->user() == write.user() && place == written && worksElementByElement(*read.use, write)))
      return true;
    // An insertion does not read what it replaces.
    if (std::optional<shaped::Window> replaced = insertedWindow(*read.use))
      return isWithin(written, place, [&](const shaped::Window &window) { return window.provablyEquals(*replaced); });

    auto slice = read.use->user().as(tensor::extractSlice);
    if (!slice && !place->slice)
      return false;
    const Place *whole = slice ? place : place->whole;
    auto isApart = [&](const shaped::Window &window) {
      return window.isDisjointFrom((slice ? slice : place->slice).window());
    };
    std::optional<shaped::Window> inserted = insertedWindow(write);
    return inserted && written == whole ? isApart(*inserted) : isWithin(written, whole, isApart);
  }

  /// Whether an insertion's source already is where it would go.
  bool isInPlaceAlready(Use &write, const Place *written) {
    std::optional<shaped::Window> window = insertedWindow(write);
    const Place *source = window ? tensorOf(write.user().operand(0)).place : nullptr;
    return source && source->whole == written && source->slice && source->slice.window().provablyEquals(*window);
  }

  /// Why the write cannot be in place, if it cannot.
  std::optional<Note> findObstacle(Use &write, const Tensor &tensor) {
    AliasClass &aliases = classOf(tensor);
    if (program.options.copiesBeforeWrites)
      return Note{{}, "copy-before-write is set"};
    if (!aliases.isWritable)
      return Note{write.get().location(), "its buffer may be a constant's, or not ours to change"};
    if (tensor.privateSince < sharedBefore)
      return Note{write.get().location(), "its buffer is shared with other iterations"};
    if (aliases.claim && aliases.claim->user() == write.user())
      return Note{{}, concat("operand ", aliases.claim->index(), " is written to the same buffer")};
    if (isInPlaceAlready(write, tensor.place))
      return std::nullopt;
    unsigned passed = 0;
    for (size_t index = aliases.reads.size(); index-- > 0;) {
      Read read = aliases.reads[index];
      if (read.time < now) {
        std::swap(aliases.reads[index], aliases.reads.back());
        aliases.reads.pop_back();
      } else if (++passed > searchLimit || !isHarmless(read, write, tensor.place)) {
        return Note{read.use->user().location(), read.repeats ? "each iteration needs the old contents here"
                                                              : "the old contents are still needed here"};
      }
    }
    return std::nullopt;
  }

  Tensor giveNewBuffer(Use &use, const Tensor &tensor, const Note &reason) {
    bool copies = !tensor.isUndefined && program.reads(use);
    plan.fresh[&use] = copies ? Plan::Fresh::Copy : Plan::Fresh::Uninitialized;
    if (copies && program.options.explain)
      program.options.explain(use.user().error("works on a copy of ", use.get()).note(reason.location, reason.message));
    return newBuffer();
  }

  /// A buffer that stood in for the same tensor before, and whose contents are no longer needed.
  std::optional<Tensor> findSpare(Use &use) {
    for (const auto &[earlier, tensor] : llvm::reverse(ArrayRef(standIns[use.get()]).take_back(sparesTried))) {
      if (earlier->user().block()->ancestorOf(use.user()) && !findObstacle(use, tensor)) {
        plan.reused[&use] = earlier;
        return tensor;
      }
    }
    return std::nullopt;
  }

  /// Whether a tensor without contents is only a home for several results, all made in its own block.
  bool isSharedHome(Value value) {
    unsigned writes = 0;
    for (Use &use : value.uses()) {
      Role role = program.roleOf(use.user());
      if (role != Role::Measures &&
          (role != Role::Updates || !program.writes(use) || use.user().block() != value.block()))
        return false;
      writes += role == Role::Updates;
    }
    return writes > 1 && !program.options.copiesBeforeWrites;
  }

  /// Whether the op of `later` is at most the last to use `tensor`, and finishes with each element before writing it.
  bool endsBy(const Tensor &tensor, Use &later) {
    AliasClass &aliases = classOf(tensor);
    return aliases.isWritable && aliases.lastUse <= spans[later.user()].end &&
           llvm::all_of(later.user().operandUses(),
                        [&](Use &read) {
                          const Tensor &other = tensors[read.get()];
                          return !other.aliases || &classOf(other) != &aliases ||
                                 (other.place == tensor.place && !program.writes(read) &&
                                  worksElementByElement(read, later));
                        }) &&
           (later.user().regions().empty() || !capturesFrom(later.user(), aliases));
  }

  bool capturesFrom(Op op, AliasClass &aliases) {
    return !op.walkPreorder([&](Op inner) {
      auto isMember = [&](Value value) { return tensors[value].aliases && &classOf(tensors[value]) == &aliases; };
      return inner != op && llvm::any_of(inner.operands(), isMember) ? Walk::Stop : Walk::Continue;
    });
  }

  /// Each writer to a shared home was taken to have a buffer of its own. From the last back, as in MLIR, each whose
  /// result is finished with in time gets the home instead.
  void share(ArrayRef<Writer> writers) {
    Use *next = nullptr;
    for (const auto &[use, tensor] : llvm::reverse(writers)) {
      if (!next || (next->user() != use->user() && endsBy(tensor, *next)))
        next = use;
      else
        plan.fresh[use] = Plan::Fresh::Uninitialized;
    }
  }

  /// The tensor that results from writing through this operand.
  Tensor write(Use &use) {
    Tensor tensor = tensorOf(use.get());
    if (auto home = sharedHomes.find(use.get()); home != sharedHomes.end()) {
      tensor = newBuffer();
      // Of one op's operands, the first has the best claim.
      auto *later = llvm::partition_point(home->second, [&](const Writer &w) { return w.first->user() != use.user(); });
      home->second.insert(later, {&use, tensor});
    } else if (std::optional<Note> obstacle = findObstacle(use, tensor)) {
      std::optional<Tensor> spare = tensor.isUndefined || !program.reads(use) ? findSpare(use) : std::nullopt;
      tensor = spare ? *spare : giveNewBuffer(use, tensor, *obstacle);
      if (!spare)
        standIns[use.get()].emplace_back(&use, tensor);
    }
    classOf(tensor).isWritten = true;
    classOf(tensor).claim = &use;
    tensor.isUndefined = false;
    return tensor;
  }

  /// One for each operand: what the op sees there, after any write. Other types get an empty entry.
  SmallVector<Tensor, 4> takeOperands(Op op) {
    SmallVector<Tensor, 4> taken(op.numOperands());
    for (Use &use : op.operandUses())
      if (isTensor(use.get()))
        taken[use.index()] = program.writes(use) ? write(use) : tensorOf(use.get());
    return taken;
  }

  /// Something that the analysis does not follow may refer to the buffer from now on.
  void freeze(const Tensor &tensor) {
    if (tensor.aliases)
      classOf(tensor).isWritable = false;
  }

  void visit(Region &region) {
    SmallVector<Block *> blocks = blocksInOrder(region);
    bool hasCycle = llvm::any_of(blocks, [&](Block *block) {
      return llvm::any_of(block->successors(),
                          [&](Edge &edge) { return spans[edge.target->front()].start <= spans[block->back()].start; });
    });
    for (Block *block : blocks) {
      unsigned outer = std::exchange(sharedBefore, hasCycle ? spans[block->front()].start : sharedBefore);
      for (Op op : block->ops())
        visit(op);
      sharedBefore = outer;
    }
  }

  void visit(Op op) {
    now = spans[op].start;
    Role role = program.roleOf(op);
    if (op.regions().empty() && !hasTensors(op))
      return;
    if (op.is(tensor::parallelInsertSlice))
      return visitParallelInsert(op);
    SmallVector<Tensor, 4> operands = takeOperands(op);
    if (role == Role::Iterates)
      return op.is(scf::forall) ? visitForall(scf::Forall(op), operands) : visitLoop(op, operands);
    if (role == Role::Chooses)
      return visitChoice(op, operands);
    if (!op.regions().empty() && !op.has(IsolatedFromAbove)) {
      unsigned outer = std::exchange(sharedBefore, op.is(scf::inParallel) ? sharedBefore : now + 1);
      for (Region *region : op.regions())
        visit(*region);
      sharedBefore = outer;
    }
    defineResults(op, role, operands);
  }

  void defineResults(Op op, Role role, ArrayRef<Tensor> operands) {
    switch (role) {
    case Role::Allocates: {
      Tensor tensor = newBuffer();
      tensor.isUndefined =
          op.is(tensor::empty) || (op.is(bufferization::allocTensor) && !bufferization::AllocTensor(op).copy());
      if (tensor.isUndefined && isSharedHome(op.result()))
        sharedHomes.try_emplace(op.result());
      return define(op.result(), tensor);
    }
    case Role::Views: {
      Tensor view = operands[0];
      if (auto slice = op.as(tensor::extractSlice))
        view.place = sliceOf(view.place, slice);
      else if (!op.is(tensor::cast) || !op.operand(0).type().isRanked() || !op.result().type().isRanked())
        view.place = somewhereIn(view.place);
      return define(op.result(), view);
    }
    case Role::Updates: {
      unsigned next = 0;
      for (Use &init : destinations(op))
        if (isTensor(init.get()) && next < op.numResults())
          define(op.result(next++), operands[init.index()]);
      return;
    }
    case Role::Calls: return defineCallResults(op, operands);
    case Role::Bridges:
      if (auto toTensor = op.as(bufferization::toTensor))
        return define(op.result(), toTensor.isRestrict() ? foreignBuffer(toTensor.isWritable()) : newBuffer());
      return op.is(arith::constant) ? define(op.result(), foreignBuffer(false, true)) : freeze(operands[0]);
    case Role::Passes:
      if (!op.edges().empty())
        llvm::for_each(operands, [&](const Tensor &tensor) { freeze(tensor); });
      return;
    case Role::Unknown:
      if (!op.is(func::return_))
        llvm::for_each(operands, [&](const Tensor &tensor) { freeze(tensor); });
      return;
    default: return;
    }
  }

  void defineCallResults(Op call, ArrayRef<Tensor> operands) {
    const Summary &summary = program.summaryOf(call);
    bool isIdentity = program.options.boundaries == Layouts::Identity;
    for (auto [value, result] : llvm::zip(call.results(), summary.results)) {
      if (!isTensor(value))
        continue;
      Tensor tensor = foreignBuffer(result.isWritable, isIdentity);
      tensor.privateSince = now;
      for (unsigned argument : result.aliasedArguments)
        tensor = either(tensor, operands[argument]);
      if (result.firstAlias != value.index() && isTensor(call.result(result.firstAlias)))
        tensor = either(tensor, tensors[call.result(result.firstAlias)]);
      // An argument with another layout than the callee's is passed as a copy.
      if (result.equalArgument && (!isIdentity || operands[*result.equalArgument].place->isDense))
        tensor.place = operands[*result.equalArgument].place;
      define(value, tensor);
    }
  }

  void visitChoice(Op op, ArrayRef<Tensor> operands) {
    if (op.is(arith::select))
      return define(op.result(), either(operands[1], operands[2]));
    SmallVector<Op, 2> exits;
    for (Region *region : op.regions()) {
      if (region->empty())
        continue;
      otherBranches.push_back({spans[region->back().back()].end + 1, region->hasOneBlock() ? spans[op].end - 1 : 0});
      visit(*region);
      otherBranches.pop_back();
      for (Block &block : region->blocks())
        if (block.back().edges().empty())
          exits.push_back(block.back());
    }
    for (Value result : op.results()) {
      if (!isTensor(result) || exits.empty())
        continue;
      Tensor tensor = tensorOf(exits.front().operand(result.index()));
      for (Op exit : exits)
        tensor = either(tensor, tensorOf(exit.operand(result.index())));
      define(result, tensor);
    }
  }

  /// Runs a loop's block on `incoming`, and gives what it passes on. Each tensor passed on has a buffer to itself:
  /// the one that came in at its position, or one allocated in this iteration.
  SmallVector<Tensor, 4> visitIteration(Block &block, ArrayRef<Tensor> incoming, unsigned passedCount) {
    Values arguments = block.arguments().takeBack(incoming.size());
    for (auto [argument, tensor] : llvm::zip(arguments, incoming))
      if (isTensor(argument))
        define(argument, {tensor.aliases, somewhereIn(tensor.place), tensor.privateSince});
    visit(*block.region());

    SmallVector<Tensor, 4> outgoing(passedCount);
    for (auto [index, use] : llvm::enumerate(block.back().operandUses().take_back(passedCount))) {
      if (!isTensor(use.get()))
        continue;
      Tensor tensor = tensorOf(use.get());
      AliasClass &aliases = classOf(tensor);
      bool isUnclaimed = !aliases.claim || aliases.claim->user() != use.user();
      if (index < arguments.size() && isTensor(arguments[index]) && tensor.place == tensors[arguments[index]].place) {
        outgoing[index] = incoming[index];
      } else if (tensor.privateSince >= spans[block.front()].start && tensor.place->isDense && aliases.isWritable &&
                 isUnclaimed) {
        aliases.claim = &use;
        outgoing[index] = newBuffer();
      } else {
        outgoing[index] = giveNewBuffer(use, tensor, {{}, "the next iteration needs a buffer of its own for it"});
      }
    }
    return outgoing;
  }

  void visitLoop(Op loop, ArrayRef<Tensor> operands) {
    ArrayRef<Tensor> inits = operands.take_back(destinations(loop).size());
    Block &first = loop.entryBlock();
    SmallVector<Tensor, 4> results = visitIteration(first, inits, loop.numResults());
    SmallVector<Tensor, 4> again =
        loop.is(scf::while_) ? visitIteration(loop.entryBlock(1), results, inits.size()) : results;
    for (auto [index, argument] : llvm::enumerate(first.arguments().takeBack(inits.size()))) {
      if (!isTensor(argument))
        continue;
      bool isSteady = again[index].place == inits[index].place;
      if (isSteady)
        plan.steady.insert(argument);
      else if (index < results.size() && (!loop.is(scf::while_) || results[index].place == inits[index].place))
        results[index] = {inits[index].aliases, somewhereIn(inits[index].place), inits[index].privateSince};
    }
    for (auto [result, tensor] : llvm::zip(loop.results(), results))
      if (isTensor(result))
        define(result, tensor);
  }

  /// It always writes in place, one insertion after another, so a source that one of them could overwrite is copied.
  void visitParallelInsert(Op insert) {
    Use &source = insert.operandUses()[0], &dest = insert.operandUses()[1];
    auto forall = insert.enclosing(scf::forall);
    auto holdsSource = [&](Value shared) { return &classOf(tensorOf(shared)) == &classOf(tensorOf(source.get())); };
    if (forall && !isInPlaceAlready(dest, tensorOf(dest.get()).place) && llvm::any_of(forall.shared(), holdsSource))
      giveNewBuffer(source, tensorOf(source.get()), {forall.location(), "it is part of an output of this loop"});
  }

  void visitForall(scf::Forall forall, ArrayRef<Tensor> operands) {
    ArrayRef<Tensor> inits = operands.take_back(forall.numResults());
    unsigned outer = std::exchange(sharedBefore, now + 1);
    for (auto [argument, init] : llvm::zip(forall.shared(), inits)) {
      // Without an insertion to say which part is a thread's own, no part may be written.
      bool isInserted = llvm::any_of(
          argument.uses(), [&](Use &use) { return use.user().parent() == forall.inParallel() && insertedWindow(use); });
      define(argument, {init.aliases, init.place, isInserted ? sharedBefore : 0});
    }
    visit(forall.body());
    sharedBefore = outer;
    for (auto [result, init] : llvm::zip(forall.results(), inits))
      define(result, init);
  }

  void defineArguments(func::Func function) {
    for (Value argument : function.body().arguments()) {
      if (!isTensor(argument))
        continue;
      auto stated = function.argumentAttr(argument.index(), "bufferization.writable").as<IntegerAttr>();
      bool isDense = program.options.boundaries == Layouts::Identity &&
                     !function.argumentAttr(argument.index(), "bufferization.buffer_layout");
      define(argument, foreignBuffer(!stated || stated.unsignedValue() != 0, isDense));
    }
  }

  Op root;
  Program &program;
  Plan plan;
  /// Buffers from before this time are shared with iterations that may run at once or in any order.
  unsigned sharedBefore = 0;
  /// The later branches of the conditionals around the current op.
  SmallVector<Span> otherBranches;
  SideTable<Span> spans;
  SideTable<bool> isViewRead;
  /// For a tensor, the writes to it that were given a buffer of their own.
  DenseMap<Value, SmallVector<Writer, 1>> standIns, sharedHomes;
  std::vector<Op> views;
};

} // namespace

Plan analyze(Op root, Program &program) { return Analysis(root, program).run(); }

} // namespace shale::bufferize
