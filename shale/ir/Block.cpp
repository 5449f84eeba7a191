// The lists of ops in blocks and of blocks in regions.
#include "shale/ir/Dominance.h"
#include "shale/ir/SymbolIndex.h"

namespace shale {
namespace {

/// The room left between the orders of neighbouring ops, for later insertions.
constexpr uint32_t orderSpacing = 256;

void markChanged(Op op) {
  if (op)
    op.data()->markChanged();
}

} // namespace

Block &Block::create(Context &context) {
  auto *block = context.arena().allocate<Block>();
  block->context = &context;
  block->number = context.takeIds(1);
  return *block;
}

Value Block::addArgument(Type type, Location location) { return insertArgument(argumentCount, type, location); }

void Block::addArguments(ArrayRef<Type> types, Location location) {
  for (Type type : types)
    addArgument(type, location);
}

Value Block::insertArgument(unsigned index, Type type, Location location) {
  Arena &arena = context->arena();
  if (argumentCount == argumentCapacity) {
    argumentCapacity = std::max(3U, 2 * argumentCapacity);
    argumentData = std::copy_n(argumentData, argumentCount, arena.allocate<Value>(argumentCapacity)) - argumentCount;
  }
  for (unsigned later = argumentCount++; later > index; --later) {
    argumentData[later] = argumentData[later - 1];
    argumentData[later].data()->index = later;
  }
  auto *data = arena.allocate<ArgumentData>();
  *data = {{type, nullptr, context->takeIds(1), index, true}, this, location};
  markChanged(parent());
  return argumentData[index] = Value(data);
}

void Block::eraseArguments(function_ref<bool(unsigned)> shouldErase) {
  ValueList kept;
  for (Value argument : arguments())
    if (!shouldErase(argument.index()))
      kept.push_back(argument);
  argumentCount = 0;
  for (Value argument : kept) {
    argument.data()->index = argumentCount;
    argumentData[argumentCount++] = argument;
  }
  markChanged(parent());
}

Op Block::terminator() const { return last && (back().has(Terminator) || back().has(Unregistered)) ? back() : Op(); }

Op Block::ancestorOf(Op op) const {
  while (op && op.block() != this)
    op = op.parent();
  return op;
}

void Block::insert(Op op, Op position) {
  if (op == position)
    return;
  assert(!position || position.block() == this);
  if (op.block())
    op.detach();
  OpData *data = op.data(), *next = position.data(), *before = next ? next->previous : last;
  data->block = this;
  data->next = next;
  data->previous = before;
  (before ? before->next : first) = data;
  (next ? next->previous : last) = data;
  // Only appending numbers an op at once. An order of 0 is filled in when it is asked for.
  bool isAppended = !next && (!before || (before->order && before->order < UINT32_MAX - orderSpacing));
  data->order = isAppended ? (before ? before->order : 0) + orderSpacing : 0;
  data->isVerified = false;
  markChanged(parent());
  SymbolIndex::update(op, true);
}

void Block::renumberAround(OpData *op) {
  // Doubles a window of ops until it can be spread out, the more thinly the larger it is.
  OpData *low = op, *high = op;
  uint64_t count = 1;
  for (;;) {
    for (; low->previous && !low->previous->order; ++count)
      low = low->previous;
    for (; high->next && !high->next->order; ++count)
      high = high->next;
    uint64_t floor = low->previous ? low->previous->order : 0, ceiling = high->next ? high->next->order : UINT32_MAX;
    uint64_t step = std::min<uint64_t>((ceiling - floor) / (count + 1), orderSpacing);
    if (step > 2 * uint64_t(llvm::Log2_64(count)) || (!low->previous && !high->next)) {
      for (OpData *each = low; each != high->next; each = each->next)
        each->order = floor += step;
      return;
    }
    for (uint64_t more = count; more > 0; --more) {
      count += (low->previous ? 1 : 0) + (high->next ? 1 : 0);
      low = low->previous ? low->previous : low;
      high = high->next ? high->next : high;
    }
  }
}

Block &Block::splitAt(Op op) {
  Block &rest = create(*context);
  owner->insert(rest, following);
  while (op)
    rest.insert(std::exchange(op, op.next()));
  return rest;
}

void Block::detach() {
  if (!owner)
    return;
  markChanged(parent());
  (preceding ? preceding->following : owner->first) = following;
  (following ? following->preceding : owner->last) = preceding;
  owner = nullptr;
}

void Block::erase() {
  detach();
  for (Op op : opsReversed())
    op.erase();
}

void Block::walk(function_ref<void(Op)> visit) const {
  for (Op op : ops())
    if (!op.isErased())
      op.walk(visit);
}

Region &Region::create(Context &context) {
  auto *region = context.arena().allocate<Region>();
  region->context = &context;
  return *region;
}

unsigned Region::index() const { return llvm::find(parent().regions(), this) - parent().regions().begin(); }

bool Region::contains(const Region *other) const {
  while (other && other != this)
    other = other->owner ? other->parent().parentRegion() : nullptr;
  return other != nullptr;
}

Block &Region::addBlock(ArrayRef<Type> argumentTypes, Location location) {
  Block &block = Block::create(*context);
  block.addArguments(argumentTypes, location);
  insert(block);
  return block;
}

void Region::insert(Block &block, Block *position) {
  if (&block == position)
    return;
  block.detach();
  block.owner = this;
  block.following = position;
  block.preceding = position ? position->preceding : last;
  (block.preceding ? block.preceding->following : first) = &block;
  (position ? position->preceding : last) = &block;
  markChanged(parent());
}

void Region::takeBlocks(Region &other, Block *position) {
  for (Block &block : other.blocks())
    insert(block, position);
}

void Region::cloneBlocks(const Region &other, Mapping &mapping) {
  for (Block &block : other.blocks()) {
    Block &copy = addBlock();
    mapping.map(&block, &copy);
    for (Value argument : block.arguments())
      if (!mapping.contains(argument))
        mapping.map(argument, copy.addArgument(argument.type(), argument.location()));
  }
  for (Block &block : other.blocks())
    for (Op op : block.ops())
      mapping[&block]->insert(op.clone(mapping));

  // A use may have been copied before its definition.
  if (other.empty() || (other.hasOneBlock() && hasDominance(other)))
    return;
  for (Block &block : other.blocks())
    mapping[&block]->walk([&](Op op) {
      for (Use &use : op.operandUses())
        if (other.contains(use.get().region()))
          use.set(mapping[use.get()]);
    });
}

void Region::clear() {
  for (Block &block : blocks())
    block.erase();
}

void Region::walk(function_ref<void(Op)> visit) const {
  for (Block &block : blocks())
    block.walk(visit);
}

} // namespace shale
