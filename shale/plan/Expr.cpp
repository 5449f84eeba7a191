// Interning, normal forms and traversal of planner expressions.
#include "shale/plan/Expr.h"

#include "shale/dialect/math/Ops.h"
#include "shale/plan/Graph.h"

namespace shale::plan {
namespace {

/// Clear of the keys that DenseMap reserves.
uint64_t keyOf(llvm::hash_code hash) { return uint64_t(hash) >> 1; }

bool isPositive(Expr expr) {
  if (expr.applies(arith::maxSI))
    return isPositive(expr[0]) || isPositive(expr[1]);
  if (expr.is(Kind::Constant))
    return expr.attr().cast<IntegerAttr>().value().isStrictlyPositive();
  return expr.known() > 0;
}

void deriveFacts(ExprData &data) {
  Expr self(&data);
  if (data.kind == Kind::Table)
    return;
  uint64_t weight = 1;
  for (Expr operand : data.operands) {
    weight += operand->weight;
    data.free |= operand->free;
    data.mayTrap |= operand->mayTrap;
    data.isKnown &= operand->isKnown;
    data.readsMemory |= operand->readsMemory;
  }
  data.weight = std::min<uint64_t>(weight, 1 << 30);
  switch (data.kind) {
  case Kind::Var:
    data.isKnown = self.extent().known().has_value();
    data.free = VarSet{1} << data.number;
    data.weight = 1;
    break;
  case Kind::Origin:
  case Kind::Length:
    data.free = VarSet{1} << (data.number + originShift);
    data.isKnown = false;
    break;
  case Kind::Accumulator:
    data.free = accumulatorBit;
    data.isKnown = false;
    break;
  case Kind::Reduce:
    for (Expr var : self.vars())
      data.free |= var.extent()->free;
    data.free &= ~(setOf(self.vars()) | accumulatorBit);
    data.isKnown = false;
    break;
  case Kind::Apply:
    data.mayTrap |= !data.type || isDivision(self);
    data.isKnown &= !data.mayTrap && self.operation().def->evaluator;
    break;
  case Kind::Load:
  case Kind::Buffer:
    data.readsMemory = true;
    data.isKnown &= bool(self.tensor().constant);
    break;
  case Kind::Read:
    data.readsMemory = true;
    data.isKnown &= self[0].is(Kind::Buffer);
    break;
  case Kind::Choice:
  case Kind::Offset:
  case Kind::Symbol:
  case Kind::Parameter: data.isKnown = false; break;
  default: break;
  }
}

} // namespace

Op Operation::create(Builder &builder, Values operands, Type result) const {
  OpState state(builder.context(), *def, location ? location : builder.location);
  state.setOperands(operands);
  for (auto [slot, attribute] : llvm::enumerate(attributes))
    state.set({.attrSlot = uint8_t(slot)}, attribute);
  if (result)
    state.resultTypes.push_back(result);
  return builder.create(state);
}

Expr Pool::intern(const ExprData &parts) {
  llvm::hash_code hash = llvm::hash_combine(parts.kind, parts.type.node(), parts.number, parts.reference);
  for (Expr operand : parts.operands)
    hash = llvm::hash_combine(hash, operand->id);
  auto &alike = byHash[keyOf(hash)];
  for (Expr other : alike)
    if (other->kind == parts.kind && other->type == parts.type && other->number == parts.number &&
        other->reference == parts.reference && other->tile == parts.tile && other->isPadded == parts.isPadded &&
        other->operands == parts.operands)
      return other;
  ArrayRef<Expr> operands = parts.operands;
  auto *data = new (arena)
      ExprData{parts.kind, parts.type, operands.copy(arena), parts.number, parts.reference, parts.tile, parts.isPadded,
               this,       count++};
  deriveFacts(*data);
  return alike.emplace_back(data);
}

Expr Pool::constant(Attr scalar) {
  if (scalar.is<ArrayAttr>())
    return intern({Kind::Constant, ComplexType::get(scalar.child<Attr>(0).type()), {}, 0, scalar.node()});
  if (scalar.type().isIndex())
    return index(scalar.cast<IntegerAttr>().signedValue());
  return intern({Kind::Constant, scalar.type(), {}, 0, scalar.node()});
}

Expr Pool::apply(Op op, ArrayRef<Expr> operands) {
  Operation operation{&op.def(), {}, op.numResults() ? Location() : op.location()};
  for (uint8_t slot = 0; slot < op.def().numAttributes; ++slot)
    operation.attributes.push_back(op.attribute({.attrSlot = slot}));
  return apply(operation, operands, op.numResults() ? op.result().type() : Type());
}

Expr Pool::apply(const Operation &operation, ArrayRef<Expr> operands, Type type) {
  auto &alike = operationsByHash[keyOf(llvm::hash_combine(operation.def, operation.location.offset()))];
  const auto *found = llvm::find_if(alike, [&](const Operation *other) {
    return other->def == operation.def && other->attributes == operation.attributes &&
           other->location == operation.location;
  });
  if (found == alike.end())
    found = &alike.emplace_back(&operations.emplace_back(operation));
  return intern({Kind::Apply, type, operands, 0, *found});
}

Expr Expr::with(ArrayRef<Expr> operands) const {
  if (operands == data->operands)
    return *this;
  if (is(Kind::Term))
    return pool().product(operands) * data->number;
  if (is(Kind::Sum))
    return pool().sum(operands);
  if (is(Kind::Var))
    return variable(data->number, operands[0]);
  if (is(Kind::Reduce)) {
    size_t count = updates().size();
    Expr rebuilt =
        reduce(operands.take_front(data->number), operands.slice(data->number, count), operands.take_back(count));
    return data->tile == Tile() ? rebuilt : rebuilt.with(data->tile);
  }
  ExprData parts = *data;
  parts.operands = operands;
  return pool().intern(parts);
}

Expr Expr::with(Tile tile) const {
  ExprData parts = *data;
  parts.tile = tile;
  return pool().intern(parts);
}

Expr variable(unsigned number, Expr extent) {
  return extent.known() == 1 ? extent.pool().index(0) : extent.pool().intern({Kind::Var, extent->type, extent, number});
}

Exprs variablesFor(ArrayRef<Expr> sizes) {
  Exprs list;
  for (Expr size : sizes)
    list.push_back(variable(list.size(), size));
  return list;
}

Expr originOf(Expr var) { return var.pool().intern({Kind::Origin, var->type, {}, var->number}); }
Expr lengthOf(Expr var) { return var.pool().intern({Kind::Length, var->type, {}, var->number}); }

VarSet setOf(ArrayRef<Expr> exprs) {
  VarSet set = 0;
  for (Expr expr : exprs)
    set |= expr->free;
  return set;
}

Expr apply(const OpDef &def, ArrayRef<Expr> operands, Type type) {
  return operands[0].pool().apply({&def}, operands, type ? type : operands.back()->type);
}

Expr compare(const OpDef &def, uint8_t predicate, Expr a, Expr b) {
  Context &context = a.pool().context;
  return a.pool().apply({&def, {def.fields[0].attrFor(context, predicate)}}, {a, b}, context.i1);
}

bool isDivision(Expr apply) {
  using namespace arith;
  const OpDef *divisions[] = {&divSI, &divUI, &remSI, &remUI, &ceilDivSI, &ceilDivUI, &floorDivSI};
  return llvm::is_contained(divisions, apply.operation().def) && !isPositive(apply[1]);
}

Expr read(Expr buffer, Expr address, ArrayRef<Expr> anchors) {
  Exprs operands{buffer, address};
  llvm::append_range(operands, anchors);
  return buffer.pool().intern({Kind::Read, buffer->type, operands});
}

Expr store(Expr place, Expr value) { return place.pool().intern({Kind::Store, {}, {place, value}}); }

Expr loop(Expr var, Tile tile, ArrayRef<Expr> body, Expr begin, Expr end) {
  Exprs operands{var, begin ? begin : var.pool().index(0), end ? end : var.extent()};
  llvm::append_range(operands, body);
  return var.pool().intern({.kind = Kind::Loop, .operands = operands, .tile = tile});
}

Expr reduce(ArrayRef<Expr> vars, ArrayRef<Expr> inits, ArrayRef<Expr> updates) {
  Exprs operands(llvm::make_filter_range(vars, [](Expr var) { return var.is(Kind::Var); }));
  if (llvm::any_of(operands, [](Expr var) { return var.extent().known() == 0; }))
    return inits[0];
  if (operands.empty())
    return Rewrite([&](Expr expr, Rewrite &) {
      return expr.is(Kind::Accumulator) ? inits[expr->number] : expr->free & accumulatorBit ? Expr() : expr;
    })(updates[0]);
  auto count = int64_t(operands.size());
  llvm::append_range(operands, inits);
  llvm::append_range(operands, updates);
  return inits[0].pool().intern({Kind::Reduce, inits[0]->type, operands, count});
}

const OpDef *combinerOf(Expr reduction) {
  auto accumulates = [](Expr expr) { return (expr->free & accumulatorBit) != 0; };
  Expr update = reduction.updates()[0];
  while (update.is(Kind::After) && !accumulates(update[0]))
    update = update[1];
  if (reduction.updates().size() != 1 || !update.is(Kind::Apply) || llvm::count_if(update->operands, accumulates) != 1)
    return nullptr;
  if (update.applies(math::fma))
    return update[2].is(Kind::Accumulator) ? &arith::addF : nullptr;
  const OpDef *def = update.operation().def;
  return arith::atomicKindOf(*def) && (update[0].is(Kind::Accumulator) || update[1].is(Kind::Accumulator)) ? def
                                                                                                           : nullptr;
}

Expr identityOf(Expr reduction) {
  const OpDef *combiner = combinerOf(reduction);
  return reduction.pool().constant(combiner == &arith::addF
                                       ? FloatAttr::get(reduction->type, -0.0)
                                       : arith::identity(*arith::atomicKindOf(*combiner), reduction->type));
}

Expr Rewrite::operator()(Expr expr) {
  if (Expr result = done.lookup(expr))
    return result;
  Expr result = hook(expr, *this);
  if (!result)
    result = inside(expr);
  return done[expr] = result;
}

Exprs Rewrite::operator()(ArrayRef<Expr> exprs) {
  return Exprs(llvm::map_range(exprs, [&](Expr expr) { return (*this)(expr); }));
}

Expr substitute(Expr expr, ArrayRef<Expr> from, ArrayRef<Expr> to) {
  return Rewrite([&](Expr part, Rewrite &) {
    const Expr *found = llvm::find(from, part);
    return found == from.end() ? Expr() : to[found - from.begin()];
  })(expr);
}

bool isFunctionOf(Expr expr, Expr part) {
  return !substitute(expr, part, expr.pool().intern({Kind::Parameter, part->type}))->free;
}

void walk(ArrayRef<Expr> roots, function_ref<bool(Expr)> visit) {
  llvm::SmallDenseSet<Expr, 32> seen;
  SmallVector<Expr, 32> pending(llvm::reverse(roots));
  while (!pending.empty()) {
    Expr expr = pending.pop_back_val();
    if (seen.insert(expr).second && visit(expr) && !expr.is(Kind::Table))
      llvm::append_range(pending, llvm::reverse(expr->operands));
  }
}

Exprs collect(ArrayRef<Expr> roots, function_ref<bool(Expr)> test) {
  Exprs found;
  walk(roots, [&](Expr expr) {
    if (!test(expr))
      return true;
    found.push_back(expr);
    return false;
  });
  return found;
}

Exprs collect(ArrayRef<Expr> roots, Kind kind) {
  return collect(roots, [&](Expr expr) { return expr.is(kind); });
}

Value emitSize(Builder &builder, Expr size, function_ref<Value(Expr)> leaf) {
  if (size.is(Kind::Symbol))
    return leaf(size);
  ValueList operands;
  for (Expr operand : size->operands)
    operands.push_back(emitSize(builder, operand, leaf));
  if (size.is(Kind::Apply))
    return size.operation().create(builder, operands, size->type);
  if (size.is(Kind::Term) && (size->number != 1 || operands.empty()))
    operands.push_back(builder.indexConstant(size->number));
  Value total = operands[0];
  for (Value operand : llvm::drop_begin(operands))
    total = builder.create(size.is(Kind::Sum) ? arith::addI : arith::mulI, {total, operand});
  return total;
}

} // namespace shale::plan
