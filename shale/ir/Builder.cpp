// Creates, copies and folds ops.
#include "shale/ir/Builder.h"

#include "shale/ir/Evaluator.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace shale {
namespace {

using Form = FieldValue::Form;

void setField(OpState &state, const Field &field, const FieldValue &argument) {
  FieldId id = state.def.idOf(field);
  Handle handle(static_cast<const Node *>(argument.pointer));
  switch (field.kind) {
  case FieldKind::Operand:
  case FieldKind::OptionalOperand:
    return state.add(id, Value(static_cast<ValueData *>(const_cast<void *>(argument.pointer))));
  case FieldKind::Operands: return state.add(id, argument.values);
  case FieldKind::MixedList: return state.setMixed(id, argument.array<Mixed>());
  case FieldKind::Result:
  case FieldKind::OptionalResult: return state.resultTypes.push_back(handle.cast<Type>());
  case FieldKind::Results: return llvm::append_range(state.resultTypes, argument.array<Type>());
  case FieldKind::Successor:
    return state.successors.push_back(static_cast<Block *>(const_cast<void *>(argument.pointer)));
  case FieldKind::Successors: return llvm::append_range(state.successors, argument.array<Block *>());
  case FieldKind::Region: return;
  case FieldKind::Regions:
    if (argument.number > 0)
      state.region(id.slot + argument.number - 1);
    return;
  case FieldKind::Attribute:
    switch (argument.form) {
    case Form::Number: return state.setNumber(id, argument.number);
    case Form::Flag: return state.set(id, UnitAttr::get(state.context));
    case Form::Array: return state.set(id, DenseArrayAttr::ofI64(state.context, argument.array<int64_t>()));
    default: return state.set(id, handle.cast<Attr>());
    }
  }
}

const OpDef *constantOpFor(Attr value, Type type, const OpDef *origin) {
  static const SmallVector<const OpDef *> constants =
      llvm::to_vector(llvm::make_filter_range(OpDef::all(), [](const OpDef *def) { return def->holds != nullptr; }));
  const OpDef *shared = nullptr;
  for (const OpDef *def : constants) {
    bool isOwn = origin && def->dialect() == origin->dialect();
    if ((isOwn || (!shared && def->has(SharedConstant))) && def->holds(value, type)) {
      if (isOwn || !origin)
        return def;
      shared = def;
    }
  }
  return shared;
}

bool moveConstantsLast(Op op) {
  auto isVariable = [](Value value) { return !value.constant(); };
  if (std::is_partitioned(op.operands().begin(), op.operands().end(), isVariable))
    return false;
  ValueList operands, constants;
  std::partition_copy(op.operands().begin(), op.operands().end(), std::back_inserter(operands),
                      std::back_inserter(constants), isVariable);
  operands.append(constants);
  op.setOperands(operands);
  return true;
}

Value foldByTraits(Op op) {
  if (op.numOperands() == 0 || op.numResults() != 1)
    return {};
  Value first = op.operand(0);
  if (op.has(Idempotent) && (op.numOperands() == 1 ? first.producer().is(op.def()) : first == op.operand(1)))
    return first;
  return op.has(Involution) && first.producer().is(op.def()) ? first.producer().operand(0) : Value();
}

/// An op of a family leaves this to its own hooks, which know the cases that MLIR does not fold.
bool foldByEvaluator(Op op, SmallVectorImpl<Folded> &results) {
  const Evaluator *evaluator = op.def().evaluator;
  if (!evaluator || op.def().family)
    return false;
  auto constants = llvm::map_to_vector(op.operands(), [](Value operand) { return operand.constant(); });
  if (llvm::is_contained(constants, Attr()))
    return false;
  llvm::append_range(results, evaluateConstants(*evaluator, constants, op.operands().types(), op.results().types(),
                                                evaluator->modifiers ? evaluator->modifiers(op) : Modifiers()));
  return !results.empty();
}

/// A fold may not give a value of another type, nor the op's own result, which a graph region allows it to use.
bool isReplacement(Op op, SmallVectorImpl<Folded> &results) {
  bool isValid = results.size() == op.numResults() && llvm::all_of(llvm::zip(results, op.results()), [&](auto pair) {
                   auto [folded, result] = pair;
                   return folded.constant ||
                          (folded.value && folded.value.type() == result.type() && folded.value.producer() != op);
                 });
  if (!isValid)
    results.clear();
  return isValid;
}

} // namespace

FoldOutcome fold(Op op, SmallVectorImpl<Folded> &results) {
  const OpDef &def = op.def();
  auto foldsTo = [&](Folded folded) {
    if (!folded)
      return false;
    results.push_back(folded);
    return isReplacement(op, results);
  };
  results.clear();
  if ((def.fold && foldsTo(def.fold(op))) || (def.foldAll && def.foldAll(op, results) && isReplacement(op, results)))
    return FoldOutcome::Replaced;
  results.clear();
  if (foldByEvaluator(op, results))
    return FoldOutcome::Replaced;
  bool isUpdated = def.foldInPlace && def.foldInPlace(op);
  if (def.has(CastLike) && op.numOperands() > 0) {
    results.append(op.operands().begin(), op.operands().end());
    if (isReplacement(op, results))
      return FoldOutcome::Replaced;
  }
  if (def.has(Commutative) && moveConstantsLast(op))
    return FoldOutcome::Updated;
  if ((def.traits & (Idempotent | Involution)) && foldsTo(foldByTraits(op)))
    return FoldOutcome::Replaced;
  return isUpdated ? FoldOutcome::Updated : FoldOutcome::Unchanged;
}

void Builder::moveAfterDefinition(Value value) {
  if (Op producer = value.producer())
    moveAfter(producer);
  else
    moveToStart(*value.block());
}

Op Builder::buildFrom(const OpDef &def, ArrayRef<const FieldValue *> arguments) const {
  OpState state(context(), def, location);
  for (auto [field, argument] : llvm::zip(def.fields, arguments)) {
    bool needsList = field.presence == Presence::Required && field.attr.syntax == AttrSyntax::List;
    if (argument->form != Form::Absent)
      setField(state, field, *argument);
    else if (needsList)
      state.set(def.idOf(field), DenseArrayAttr::get(context().*field.attr.fixed, 0, {}));
  }
  return state.create();
}

Op Builder::createFrom(const OpDef &def, ArrayRef<const FieldValue *> arguments) {
  return insert(buildFrom(def, arguments));
}

Op Builder::insert(Op op) {
  if (!currentBlock)
    return op;
  // An erased op still knows what followed it.
  while (nextOp && nextOp.isErased())
    nextOp = nextOp.next();
  currentBlock->insert(op, nextOp);
  if (listener)
    listener->inserted(op);
  return op;
}

Value Builder::insertOrFold(Op op) {
  Builder quiet = *this;
  quiet.listener = nullptr;
  quiet.insert(op);
  SmallVector<Folded, 1> results;
  FoldOutcome outcome = op.has(ConstantLike) ? FoldOutcome::Unchanged : FoldOutcome::Updated;
  for (unsigned tries = 0; tries < 8 && outcome == FoldOutcome::Updated; ++tries)
    outcome = fold(op, results);
  if (outcome == FoldOutcome::Replaced) {
    Folded folded = results.front();
    if (Value value = folded.value ? folded.value : constant(folded.constant, op.result().type(), &op.def())) {
      op.erase();
      return value;
    }
  }
  if (listener && currentBlock)
    listener->inserted(op);
  return op;
}

Op Builder::clone(Op op, Mapping &mapping) {
  Op copy = insert(op.clone(mapping));
  if (listener && currentBlock && !copy.regions().empty())
    copy.walkPreorder([&](Op inner) {
      if (inner != copy)
        listener->inserted(inner);
      return Walk::Continue;
    });
  return copy;
}

Op Builder::clone(Op op) {
  Mapping mapping;
  return clone(op, mapping);
}

ValueList Builder::cloneBody(const Block &block, Values arguments) {
  Mapping mapping;
  mapping.map(block.arguments(), arguments);
  Op terminator = block.terminator();
  for (Op op : block.ops())
    if (op != terminator)
      clone(op, mapping);
  return terminator ? mapping.lookup(terminator.operands()) : ValueList();
}

Op Builder::rebuild(Op op, Values operands, ArrayRef<Type> resultTypes) {
  OpState state(op);
  state.resultTypes.assign(resultTypes.begin(), resultTypes.end());
  Op rebuilt = state.create();
  rebuilt.setOperands(operands);
  for (auto [source, target] : llvm::zip(op.regions(), rebuilt.regions()))
    target->takeBlocks(*source);
  return insert(rebuilt);
}

Value Builder::constant(Attr value, Type type, const OpDef *origin) {
  const OpDef *def =
      origin && origin->holds && origin->holds(value, type) ? origin : constantOpFor(value, type, origin);
  if (!def)
    return {};
  OpState state(context(), *def, location);
  state.set({}, value);
  state.resultTypes.push_back(type);
  return create(state);
}

ValueList Builder::materialize(ArrayRef<Mixed> sizes) {
  ValueList values;
  for (Mixed size : sizes)
    values.push_back(materialize(size));
  return values;
}

void ensureTerminator(Region &region, const OpDef &terminator, Context &context, Location location) {
  Block &block = region.empty() ? region.addBlock() : region.back();
  if (!block.empty() && block.back().has(Terminator))
    return;
  OpState state(context, terminator, location);
  Op op = state.create();
  for (Region *inner : op.regions())
    inner->addBlock();
  block.insert(op);
}

void buildImplicitBodies(Op root) {
  root.walk([](Op op) {
    if (op.def().buildBody)
      op.def().buildBody(op);
  });
}

} // namespace shale
