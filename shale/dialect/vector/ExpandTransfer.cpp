// Expands transfers into rows, and rows into loops.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/dialect/vector/Common.h"
#include "shale/dialect/vector/Expand.h"

namespace shale::vector {

static ValueList listOf(Value value) { return value ? ValueList{value} : ValueList(); }

void Cursor::require(Builder &builder, Value more) {
  condition = condition ? builder.createOrFold(arith::andI, {condition, more}) : more;
}

void Cursor::advance(Builder &builder, unsigned dim, Value distance, bool mayLeave) {
  Value size = mayLeave ? shaped::createDim(builder, base, dim) : Value();
  AffineExprs terms = affineDims(builder.context(), 2);
  indices[dim] =
      usesAffine
          ? affine::composedApply(builder, AffineMap::get(2, 0, terms[0] + terms[1]), {indices[dim], distance}).result()
          : builder.createOrFold(arith::addI, {indices[dim], distance});
  if (mayLeave)
    require(builder, builder.createOrFold(arith::cmpI, {arith::IntPredicate::Sgt, size, indices[dim]}));
}

Value Cursor::guard(Builder &builder, Value unchanged, function_ref<Value(Builder &)> access) const {
  if (!condition || condition.constantInt())
    return condition && condition.constantInt() == 0 ? unchanged : access(builder);
  if (!unchanged) {
    scf::buildIf(builder, condition, [&](Builder &inside) { access(inside); });
    return {};
  }
  return scf::buildIfElse(
      builder, condition, [&](Builder &inside) { return ValueList{access(inside)}; },
      [&](Builder &) { return ValueList{unchanged}; });
}

Value Cursor::load(Builder &builder, Value padding) const {
  return guard(builder, padding, [&](Builder &inside) -> Value {
    if (base.type().isTensor())
      return inside.create(tensor::extract, {base, indices});
    return inside.create(memref::load, {base, indices});
  });
}

Value Cursor::store(Builder &builder, Value element, Value updated) const {
  return guard(builder, updated, [&](Builder &inside) -> Value {
    if (updated)
      return inside.create(tensor::insert, {element, updated, indices});
    inside.create(memref::store, {element, base, indices});
    return {};
  });
}

bool isRowTransfer(const Transfer &transfer) {
  return transfer.base.type().element() == transfer.type.element() && transfer.type.rank() <= 1 &&
         (transfer.type.lanes() == 1 || transfer.map.result(0).isDim());
}

Expansion expandTransfer(Builder &builder, Op op, bool usesScf) {
  Transfer transfer(op);
  Context &context = op.context();
  Type element = transfer.base.type().element();
  bool movesVectors = element.isVector();
  if (isRowTransfer(transfer) || element != innerType(transfer.type, transfer.rank()) ||
      (movesVectors && !usesScf && !transfer.isInBounds()))
    return std::nullopt;

  // The lanes are moved in the base's order of dimensions, without those that are broadcast.
  Position order = maskDimensions(transfer.map), outer = order;
  AffineMap rowMap = transfer.map.withResults(AffineExpr::constant(context, 0));
  bool isRowInBounds = true;
  if (!movesVectors && !outer.empty()) {
    rowMap = transfer.map.selectResults(outer.back());
    isRowInBounds = transfer.isInBounds(outer.pop_back_val());
  }
  llvm::append_range(order, llvm::seq<int64_t>(transfer.rank(), transfer.type.rank()));
  VectorType type = order.empty() ? VectorType::get({1}, element) : withDimensions(transfer.type, order);
  Type rowType = innerType(type, outer.size());
  ArrayAttr rowInBounds = boolList(context, isRowInBounds);

  TransferRead read = op.as(transferRead);
  Value lanes = read ? builder.createOrFold(broadcast, {read.padding(), type}) : permute(builder, op.operand(0), order);
  Value padding = read ? broadcastTo(builder, read.padding(), rowType) : Value();
  Value updated = !read && op.numResults() ? transfer.base : Value();
  forEachPosition(op.location(), type.lengths().take_front(outer.size()), [&](ArrayRef<int64_t> position) {
    Cursor cursor(transfer.base, transfer.indices, usesScf);
    for (auto [dim, distance] : llvm::zip(outer, position))
      cursor.advance(builder, transfer.map.dimPosition(dim), builder.indexConstant(distance),
                     !transfer.isInBounds(dim));
    Value mask = transfer.mask ? extractAt(builder, transfer.mask, position) : Value();
    if (!usesScf && cursor.condition) {
      Value isInside = broadcastTo(builder, std::exchange(cursor.condition, {}), rowType.withElement(context.i1));
      mask = mask ? builder.createOrFold(arith::andI, {mask, isInside}) : isInside;
    }
    auto readRow = [&](Builder &inside) -> Value {
      return inside.create(transferRead,
                           {transfer.base, cursor.indices, read.padding(), rowMap, rowInBounds, rowType, mask});
    };
    auto writeRow = [&](Builder &inside) {
      Value row = extractAt(inside, lanes, position);
      return inside
          .create(transferWrite, {row, updated ? updated : transfer.base, cursor.indices, rowMap, rowInBounds, mask})
          .updated();
    };
    if (read)
      lanes = insertAt(builder, movesVectors ? cursor.load(builder, padding) : cursor.guard(builder, padding, readRow),
                       lanes, position);
    else if (movesVectors)
      updated = cursor.store(builder, extractAt(builder, lanes, position), updated);
    else
      updated = cursor.guard(builder, updated, writeRow);
  });
  if (!read)
    return listOf(updated);
  return ValueList{spread(builder, order.empty() ? extractAt(builder, lanes, 0) : lanes, order, transfer.type)};
}

Expansion loopOverRow(Builder &builder, Op op) {
  Transfer transfer(op);
  TransferRead read = op.as(transferRead);
  auto step = [&](Builder &body, Value lane, Values carried) {
    Cursor cursor(transfer.base, transfer.indices, /*usesAffine=*/true);
    cursor.advance(body, transfer.map.dimPosition(0), lane, !transfer.isInBounds(0));
    if (transfer.mask)
      cursor.require(body, body.create(extract, {transfer.mask, {lane}}));
    Value current = carried.empty() ? Value() : carried.front();
    if (!read)
      return listOf(cursor.store(body, body.create(extract, {op.operand(0), {lane}}), current));
    return listOf(cursor.guard(body, current, [&](Builder &inside) -> Value {
      return inside.create(insert, {Cursor(transfer.base, cursor.indices).load(inside, {}), current, {lane}});
    }));
  };
  Value zero = builder.indexConstant(0), end = builder.indexConstant(transfer.type.lanes());
  if (transfer.type.isScalable())
    end = builder.create(arith::mulI, {end, builder.create(vscale, {end.type()})});
  Value one = builder.indexConstant(1);
  Value start = read ? broadcastTo(builder, read.padding(), transfer.type) : op.numResults() ? transfer.base : Value();
  return Op(scf::buildFor(builder, zero, end, one, listOf(start), step)).results().toList();
}

} // namespace shale::vector
