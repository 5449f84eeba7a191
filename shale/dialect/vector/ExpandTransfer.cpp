// Expands transfers into rows, and rows into loops.
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/dialect/vector/Common.h"
#include "shale/dialect/vector/Expand.h"

namespace shale::vector {
namespace {

/// A place in the base, moved along some of the transfer's dimensions.
struct Cursor {
  explicit Cursor(const Transfer &transfer) : transfer(transfer), indices(transfer.indices.toList()) {}

  void require(Builder &builder, Value more) {
    condition = condition ? builder.createOrFold(arith::andI, {condition, more}) : more;
  }
  void advance(Builder &builder, unsigned dim, Value distance) {
    unsigned input = transfer.map.dimPosition(dim);
    indices[input] = builder.createOrFold(arith::addI, {indices[input], distance});
    if (!transfer.isInBounds(dim))
      require(builder, builder.createOrFold(arith::cmpI, {arith::IntPredicate::Slt, indices[input],
                                                          shaped::createDim(builder, transfer.base, input)}));
  }
  /// What `access` gives where the condition holds, and elsewhere `unchanged`. Both are null for a store to a memref.
  Value guard(Builder &builder, Value unchanged, function_ref<Value(Builder &)> access) const {
    if (!condition || condition.constantInt())
      return condition && condition.constantInt() == 0 ? unchanged : access(builder);
    if (!unchanged)
      return scf::buildIf(builder, condition, [&](Builder &inside) { access(inside); }), Value();
    return scf::buildIfElse(
        builder, condition, [&](Builder &inside) { return ValueList{access(inside)}; },
        [&](Builder &) { return ValueList{unchanged}; });
  }

  const Transfer &transfer;
  ValueList indices;
  /// Whether the place may be accessed; null if it always may.
  Value condition;
};

Value loadElement(Builder &builder, Value base, Values indices) {
  if (base.type().isTensor())
    return builder.create(tensor::extract, {base, indices});
  return builder.create(memref::load, {base, indices});
}

/// `updated` is the tensor so far, or null for a memref; so is the result.
Value storeElement(Builder &builder, Value element, Value base, Value updated, Values indices) {
  if (updated)
    return builder.create(tensor::insert, {element, updated, indices});
  builder.create(memref::store, {element, base, indices});
  return {};
}

ValueList listOf(Value value) { return value ? ValueList{value} : ValueList(); }

} // namespace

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
    Cursor cursor(transfer);
    for (auto [dim, distance] : llvm::zip(outer, position))
      cursor.advance(builder, dim, builder.indexConstant(distance));
    Value mask = transfer.mask ? extractAt(builder, transfer.mask, position) : Value();
    if (!usesScf && cursor.condition) {
      Value isInside = broadcastTo(builder, std::exchange(cursor.condition, {}), rowType.withElement(context.i1));
      mask = mask ? builder.createOrFold(arith::andI, {mask, isInside}) : isInside;
    }
    auto readRow = [&](Builder &inside) -> Value {
      if (movesVectors)
        return loadElement(inside, transfer.base, cursor.indices);
      return inside.create(transferRead,
                           {transfer.base, cursor.indices, read.padding(), rowMap, rowInBounds, rowType, mask});
    };
    auto writeRow = [&](Builder &inside) {
      Value row = extractAt(inside, lanes, position);
      if (movesVectors)
        return storeElement(inside, row, transfer.base, updated, cursor.indices);
      return inside
          .create(transferWrite, {row, updated ? updated : transfer.base, cursor.indices, rowMap, rowInBounds, mask})
          .updated();
    };
    if (read)
      lanes = insertAt(builder, cursor.guard(builder, padding, readRow), lanes, position);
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
  Value start = read ? broadcastTo(builder, read.padding(), transfer.type) : op.numResults() ? transfer.base : Value();
  auto step = [&](Builder &body, Value lane, Values carried) {
    Cursor cursor(transfer);
    cursor.advance(body, 0, lane);
    if (transfer.mask)
      cursor.require(body, body.create(extract, {transfer.mask, {lane}}));
    Value current = start ? carried.front() : Value();
    return listOf(cursor.guard(body, current, [&](Builder &inside) -> Value {
      if (read)
        return inside.create(insert, {loadElement(inside, transfer.base, cursor.indices), current, {lane}});
      return storeElement(inside, inside.create(extract, {op.operand(0), {lane}}), transfer.base, current,
                          cursor.indices);
    }));
  };
  Value zero = builder.indexConstant(0), end = builder.indexConstant(transfer.type.lanes());
  return Op(scf::buildFor(builder, zero, end, builder.indexConstant(1), listOf(start), step)).results().toList();
}

} // namespace shale::vector
