// A vector as the list of its rows.
#include "shale/dialect/llvm/Rows.h"

#include "shale/dialect/vector/Expand.h"

namespace shale::llvmir {

ValueList rowsOf(Lowering &l, Value original) {
  ValueList level = {l.lowered(original)};
  while (isArray(level.front().type())) {
    ValueList next;
    for (Value array : level)
      next.append(l.members(array));
    level = std::move(next);
  }
  return level;
}

Value fromRows(Lowering &l, Type type, ValueList rows) {
  for (int64_t length : llvm::reverse(outerLengths(type))) {
    ValueList arrays;
    for (size_t first = 0; first < rows.size(); first += length)
      arrays.push_back(l.aggregate(arrayType(length, rows[0].type()), Values(rows).slice(first, length)));
    rows = std::move(arrays);
  }
  return rows.front();
}

Value buildRows(Lowering &l, Type type, function_ref<Value(ArrayRef<int64_t> position)> makeRow) {
  ValueList rows;
  vector::forEachPosition(l.location, outerLengths(type), [&](ArrayRef<int64_t> at) { rows.push_back(makeRow(at)); });
  return fromRows(l, type, rows);
}

Value laneNumbers(Lowering &l, Type row) {
  return l.literal(DenseAttr::fromIntegers(row, llvm::to_vector(llvm::seq(vector::laneCount(row)))));
}

Value firstLanes(Lowering &l, int64_t length, Mixed size) {
  Type numbers = VectorType::get({length}, l.context().i32);
  if (size.isLiteral()) {
    SmallVector<int64_t> bits(length);
    std::fill_n(bits.begin(), std::clamp<int64_t>(size.literal(), 0, length), 1);
    return l.literal(DenseAttr::fromIntegers(numbers.withElement(l.context().i1), bits));
  }
  // Once the size is clamped, the lanes can be compared as i32.
  Value clamped = l.intrinsic("llvm.smax", {size.value(), l.integer(0)}, l.i64);
  clamped = l.resize(l.intrinsic("llvm.smin", {clamped, l.integer(length)}, l.i64), numbers.element());
  return l.create(iCmp, {arith::IntPredicate::Slt, laneNumbers(l, numbers), l.splat(numbers, clamped)});
}

Value mapEachLane(Lowering &l, Op op, function_ref<Value(Type, Values)> body) {
  constexpr int64_t mostUnrolled = 32;
  Type type = op.result().type(), element = loweredType(type.element());
  int64_t count = vector::laneCount(type);
  // A vector packs its lanes' bits, where memory pads an odd width.
  if (count <= mostUnrolled || !l.canBranch() || 8 * bytesOf(element) != element.width())
    return l.mapRows(loweredType(type), l.lowered(op.operands()),
                     [&](Type row, Values rows) { return l.mapLanes(row, rows, body); });

  Value scratch = l.scratch(arrayType(count * op.numOperands(), element));
  int64_t next = 0;
  auto nextRow = [&] { return l.offsetBy(scratch, std::exchange(next, next + rowLength(type)), element); };
  for (Value operand : op.operands())
    for (Value row : rowsOf(l, operand))
      l.storeTo(nextRow(), row);
  l.repeat({l.integer(0)}, [&](ValueList &carried) {
    Value first = l.offsetBy(scratch, carried[0], element);
    ValueList lanes;
    for (int64_t operand : llvm::seq(op.numOperands()))
      lanes.push_back(l.loadFrom(l.offsetBy(first, operand * count, element), element));
    l.storeTo(first, body(element, lanes));
    carried = {l.integer(l.sum(carried[0], 1))};
    return l.create(iCmp, {arith::IntPredicate::Slt, carried[0], l.integer(count)});
  });
  next = 0;
  return buildRows(l, type, [&](ArrayRef<int64_t>) { return l.loadFrom(nextRow(), rowType(type)); });
}

} // namespace shale::llvmir
