// Reads, changes, copies and walks operations.
#include "shale/ir/Builder.h"
#include "shale/ir/SymbolIndex.h"

namespace shale {

Error Op::errorWith(ArrayRef<Piece> pieces) const {
  return {location(), concat("'", opName(), "' ") + Piece::join(pieces)};
}

void Op::failWith(ArrayRef<Piece> pieces) const { throw errorWith(pieces); }

void Op::spliceOperands(unsigned group, unsigned start, unsigned count, Values values) const {
  ValueList tail = values.toList();
  if (tail.size() == count) {
    for (auto [use, value] : llvm::zip(operandUses().drop_front(start), tail))
      use.set(value);
    return;
  }
  assert(pointer->hasGroups && "only variadic operands change in number");
  for (unsigned later = group; later < def().numOperandFields; ++later)
    pointer->groupEnds()[later] += values.size() - count;
  llvm::append_range(tail, operands().dropFront(start + count));
  if (start + tail.size() > numOperands()) {
    tail.insert(tail.begin(), operands().begin(), operands().begin() + start);
    start = 0;
  }
  for (Use &use : operandUses().drop_front(start))
    use.unlink();
  if (tail.size() > numOperands())
    pointer->operands = context().arena().allocate<Use>(tail.size());
  pointer->numOperands = start + tail.size();
  for (auto [use, value] : llvm::zip(operandUses().drop_front(start), tail)) {
    use.owner = pointer;
    use.link(value);
  }
  pointer->markChanged();
}

void Op::setOperands(FieldId field, Values values) const {
  Uses old = operandUses(field);
  spliceOperands(field.slot, old.data() - pointer->operands, old.size(), values);
}

void Op::setOperands(Values values) const {
  unsigned group = 0;
  for (const Field &field : def().fields)
    if (holdsOperands(field.kind) && field.kind != FieldKind::Operand)
      group = def().idOf(field).slot;
  spliceOperands(group, 0, numOperands(), values);
}

void Op::eraseOperands(function_ref<bool(unsigned)> shouldErase) const {
  SmallBitVector erased(numOperands());
  for (unsigned index = 0; index < numOperands(); ++index)
    erased[index] = shouldErase(index);
  if (erased.none())
    return;
  assert(pointer->hasGroups);
  unsigned index = 0, kept = 0;
  for (uint32_t &end : MutableArrayRef(pointer->groupEnds(), def().numOperandFields)) {
    for (; index < end; ++index) {
      Value value = operand(index);
      if (erased[index] || kept != index)
        pointer->operands[index].unlink();
      if (!erased[index] && kept++ != index)
        pointer->operands[kept - 1].link(value);
    }
    end = kept;
  }
  pointer->numOperands = kept;
  pointer->markChanged();
}

Values Op::results(FieldId wanted) const {
  const OpDef &definition = def();
  if (definition.numResultFields == 1)
    return results();
  unsigned variadics = definition.numVariadicResults, start = 0;
  unsigned each = variadics ? (numResults() + variadics - definition.numResultFields) / variadics : 0;
  auto lengthOf = [&](const Field &field) { return field.kind == FieldKind::Result ? 1 : each; };
  for (const Field &field : definition.fields.take_front(wanted.index))
    if (holdsResults(field.kind))
      start += lengthOf(field);
  return results().slice(start, lengthOf(definition.fields[wanted.index]));
}

void Op::setAttribute(FieldId id, Attr value) const {
  const Field &field = def().fields[id.index];
  SymbolIndex::update(*this, false);
  pointer->attribute(id.attrSlot) = !value && field.initial.isStored ? field.defaultAttr(context()) : value;
  SymbolIndex::update(*this, true);
  pointer->markChanged();
}

void Op::setMixed(FieldId field, ArrayRef<Mixed> list) const {
  setAttribute(field, DenseArrayAttr::ofI64(context(), encoded(staticsOf(list))));
  setOperands(field, dynamicsOf(list));
}

void Op::setExtraAttrs(DictAttr attrs) const {
  pointer->extraAttrs = attrs ? attrs : context().emptyDictionary;
  pointer->markChanged();
}

Attr Op::findAttr(StringRef name) const {
  const Field *field = has(Unregistered) ? nullptr : def().attributeField(name);
  return field ? attribute(def().idOf(*field)) : extraAttrs().lookup(name);
}

void Op::setAttr(StringRef name, Attr value) const {
  if (const Field *field = has(Unregistered) ? nullptr : def().attributeField(name))
    setAttribute(def().idOf(*field), value);
  else
    setExtraAttrs(extraAttrs().with(context(), name, value));
}

Op Op::enclosing(Trait traits) const {
  Op op = parent();
  while (op && !op.has(traits))
    op = op.parent();
  return op;
}

Op Op::enclosingOf(const OpDef &definition) const {
  Op op = parent();
  while (op && !op.is(definition))
    op = op.parent();
  return op;
}

bool Op::contains(Op other) const {
  while (other && other != *this && other.block() != block())
    other = other.parent();
  return other == *this;
}

bool Op::encloses(Value value) const { return value.block() && contains(value.block()->parent()); }

bool Op::isBefore(Op other) const {
  assert(block() && block() == other.block());
  if (!pointer->order)
    block()->renumberAround(pointer);
  if (!other.pointer->order)
    block()->renumberAround(other.pointer);
  return pointer->order < other.pointer->order;
}

void Op::moveBefore(Op other) const { other.block()->insert(*this, other); }

void Op::moveAfter(Op other) const { other.block()->insert(*this, other.next()); }

void Op::detach() const {
  Block *owner = block();
  if (!owner)
    return;
  SymbolIndex::update(*this, false);
  pointer->markRewired();
  (pointer->previous ? pointer->previous->next : owner->first) = pointer->next;
  (pointer->next ? pointer->next->previous : owner->last) = pointer->previous;
  pointer->block = nullptr;
}

void Op::erase() const {
  detach();
  walk([](Op op) {
    for (Use &use : op.operandUses()) {
      // The value stays readable, through a use that is linked only to itself.
      Value value = use.get();
      use.unlink();
      use.value = value;
      use.following = nullptr;
      use.previous = &use.following;
    }
    for (Edge &edge : op.edges())
      edge.set(nullptr);
    op.pointer->isErased = true;
  });
}

Op Op::copyWith(Values operands) const {
  assert(operands.size() == numOperands());
  Context &context = this->context();
  const char *first = reinterpret_cast<const char *>(pointer) - def().numAttributes * sizeof(Attr);
  size_t groupBytes = pointer->hasGroups ? llvm::alignTo(def().numOperandFields * sizeof(uint32_t), alignof(Use)) : 0;
  size_t size = reinterpret_cast<const char *>(pointer->groupEnds()) + groupBytes - first;
  char *start = context.arena().allocate<char>(size + numOperands() * sizeof(Use));
  std::memcpy(start, first, size);

  auto *data = reinterpret_cast<OpData *>(start + def().numAttributes * sizeof(Attr));
  data->previous = data->next = nullptr;
  data->block = nullptr;
  data->operands = reinterpret_cast<Use *>(start + size);
  data->id = context.takeIds(1 + numResults());
  for (unsigned index = 0; index < numResults(); ++index) {
    data->results()[index].firstUse = nullptr;
    data->results()[index].id = data->id + 1 + index;
  }
  bool hasValidFields = pointer->hasValidFields && !isErased();
  for (unsigned index = 0; index < numOperands(); ++index) {
    hasValidFields = hasValidFields && operands[index].type() == operand(index).type();
    data->operands[index].owner = data;
    data->operands[index].link(operands[index]);
  }
  for (unsigned index = 0; index < data->numRegions; ++index) {
    hasValidFields &= region(index).empty();
    (data->regions()[index] = &Region::create(context))->owner = data;
  }
  for (unsigned index = 0; index < data->numSuccessors; ++index) {
    data->edges()[index] = {.owner = data};
    data->edges()[index].set(successor(index));
  }
  data->isVerified = data->isErased = false;
  data->hasValidFields = hasValidFields;
  return Op(data);
}

Op Op::clone(Mapping &mapping) const {
  Op copy = copyWith(mapping.lookup(operands()));
  for (Edge &edge : copy.edges())
    edge.set(mapping[edge.target]);
  mapping.map(results(), copy.results());
  for (auto [source, target] : llvm::zip(regions(), copy.regions())) {
    // An earlier copy of this op may have left its arguments in the mapping.
    for (Block &block : source->blocks())
      for (Value argument : block.arguments())
        mapping.forget(argument);
    target->cloneBlocks(*source, mapping);
  }
  return copy;
}

void Op::walk(function_ref<void(Op)> visit) const {
  for (Region *region : regions())
    region->walk(visit);
  visit(*this);
}

bool Op::walkPreorder(function_ref<Walk(Op)> visit) const {
  if (Walk next = visit(*this); next != Walk::Continue)
    return next != Walk::Stop;
  for (Region *region : regions())
    for (Block &block : region->blocks())
      for (Op op : block.ops())
        if (!op.isErased() && !op.walkPreorder(visit))
          return false;
  return true;
}

void Edge::set(Block *block) {
  if (target) {
    *previous = next;
    if (next)
      next->previous = previous;
  }
  target = block;
  owner->markChanged();
  if (!block)
    return;
  previous = &block->firstEdge;
  next = std::exchange(block->firstEdge, this);
  if (next)
    next->previous = &next;
}

} // namespace shale
