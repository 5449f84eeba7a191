// Decides whether a write happens in place.
#include "shale/passes/bufferize/Writes.h"

#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/ir/Dominance.h"

namespace shale::bufferize {
namespace {

/// A write gives up and copies after passing over this many harmless reads, or this many levels of views.
constexpr unsigned searchLimit = 256;
constexpr size_t sparesTried = 4;

bool isWithin(const Place *place, const Place *whole, function_ref<bool(const shaped::Window &)> test) {
  for (unsigned depth = 0; place && depth < searchLimit; place = place->whole, ++depth)
    if (place->whole == whole)
      return place->slice && test(place->slice.window());
  return false;
}

} // namespace

Writes::Writes(Op root, Program &program) : root(root), program(program) {
  const Options &options = program.options;
  alwaysCopies = options.copiesBeforeWrites ||
                 (root.is(func::func) && llvm::is_contained(options.copyingFunctions, func::Func(root).name().text()));
  number(root);
  findReadViews();
}

SmallVector<Block *> blocksInOrder(Region &region) {
  return region.hasOneBlock() ? SmallVector<Block *>{&region.front()} : reversePostorder(region);
}

void Writes::number(Op op) {
  spans[op].start = ++now;
  for (Value operand : op == root ? Values() : op.operands())
    if (Op producer = isTensor(operand) ? operand.producer() : Op(); producer && spans[producer].end == 0)
      op.require(program.roleOf(op) == Role::Unknown || program.roleOf(producer) == Role::Unknown, "uses ", operand,
                 " before its definition, but ops on buffers run in order");
  for (Region *region : op == root || !op.has(IsolatedFromAbove) ? op.regions() : ArrayRef<Region *>())
    for (Block *block : blocksInOrder(*region))
      for (Op inner : block->ops())
        number(inner);
  spans[op].end = op.regions().empty() ? now : ++now;
  if (program.roleOf(op) == Role::Views)
    views.push_back(op);
}

bool Writes::isRead(Use &use) {
  bool isViewed = use.index() == 0 && program.roleOf(use.user()) == Role::Views;
  return isViewed ? isViewRead[use.user()] : program.reads(use);
}

bool Writes::isRead(Value value) {
  return llvm::any_of(value.uses(), [&](Use &use) { return isRead(use); });
}

void Writes::findReadViews() {
  for (Op view : llvm::reverse(views))
    isViewRead[view] = isRead(view.result());
}

void Writes::define(Value value, const Tensor &tensor) {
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

bool Writes::isHarmless(const Read &read, Use &write, const Place *written) {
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

bool Writes::isInPlaceAlready(Use &write, const Place *written) {
  std::optional<shaped::Window> window = insertedWindow(write);
  const Place *source = window ? tensorOf(write.user().operand(0)).place : nullptr;
  return source && source->whole == written && source->slice && source->slice.window().provablyEquals(*window);
}

/// Why the write cannot be in place, if it cannot.
std::optional<Note> Writes::findObstacle(Use &write, const Tensor &tensor) {
  AliasClass &aliases = classOf(tensor);
  if (alwaysCopies)
    return Note{{}, "the options ask for a copy before each write"};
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

Tensor Writes::giveNewBuffer(Use &use, const Tensor &tensor, const Note &reason) {
  bool copies = !tensor.isUndefined && program.reads(use);
  plan.fresh[&use] = copies ? Plan::Fresh::Copy : Plan::Fresh::Uninitialized;
  if (copies && program.options.explain)
    program.options.explain(use.user().error("works on a copy of ", use.get()).note(reason.location, reason.message));
  return newBuffer();
}

/// A buffer that stood in for the same tensor before, and whose contents are no longer needed.
std::optional<Tensor> Writes::findSpare(Use &use) {
  for (const auto &[earlier, tensor] : llvm::reverse(ArrayRef(standIns[use.get()]).take_back(sparesTried))) {
    if (earlier->user().block()->ancestorOf(use.user()) && !findObstacle(use, tensor)) {
      plan.reused[&use] = earlier;
      return tensor;
    }
  }
  return std::nullopt;
}

/// Whether a tensor without contents is only a home for several results, all made in its own block.
bool Writes::isSharedHome(Value value) {
  unsigned writes = 0;
  for (Use &use : value.uses()) {
    Role role = program.roleOf(use.user());
    if (role != Role::Measures &&
        (role != Role::Updates || !program.writes(use) || use.user().block() != value.block()))
      return false;
    writes += role == Role::Updates;
  }
  return writes > 1 && !alwaysCopies;
}

/// Whether the op of `later` is at most the last to use `tensor`, and finishes with each element before writing it.
bool Writes::endsBy(const Tensor &tensor, Use &later) {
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

bool Writes::capturesFrom(Op op, AliasClass &aliases) {
  return !op.walkPreorder([&](Op inner) {
    auto isMember = [&](Value value) { return tensors[value].aliases && &classOf(tensors[value]) == &aliases; };
    return inner != op && llvm::any_of(inner.operands(), isMember) ? Walk::Stop : Walk::Continue;
  });
}

/// Each writer to a shared home was taken to have a buffer of its own. From the last back, as in MLIR, each whose
/// result is finished with in time gets the home instead.
void Writes::share(ArrayRef<Writer> writers) {
  Use *next = nullptr;
  for (const auto &[use, tensor] : llvm::reverse(writers)) {
    if (!next || (next->user() != use->user() && endsBy(tensor, *next)))
      next = use;
    else
      plan.fresh[use] = Plan::Fresh::Uninitialized;
  }
}

Tensor Writes::write(Use &use) {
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

void Writes::noteEmpty(Value value) {
  if (isSharedHome(value))
    sharedHomes.try_emplace(value);
}

Plan Writes::finish() {
  for (const auto &writers : llvm::make_second_range(sharedHomes))
    share(writers);
  return std::move(plan);
}

} // namespace shale::bufferize
