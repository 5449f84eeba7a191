// Computes affine expressions and index ops with arith ops.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/arith/Ops.h"

namespace shale::affine {
namespace {

using namespace arith;

Value remainder(Builder &b, Value lhs, Value rhs, Value zero, Overflow flags) {
  Value signedRest = b.create(remSI, {lhs, rhs});
  Value negative = b.create(cmpI, {IntPredicate::Slt, signedRest, zero ? zero : b.indexConstant(0)});
  return b.create(arith::select, {negative, b.create(addI, {signedRest, rhs, flags}), signedRest});
}

Value floorQuotient(Builder &b, Value lhs, Value rhs) {
  Value zero = b.indexConstant(0), minusOne = b.indexConstant(-1);
  Value negative = b.create(cmpI, {IntPredicate::Slt, lhs, zero});
  auto flipIfNegative = [&](Value value) {
    return b.create(arith::select, {negative, b.create(subI, {minusOne, value}), value});
  };
  return flipIfNegative(b.create(divSI, {flipIfNegative(lhs), rhs}));
}

Value ceilQuotient(Builder &b, Value lhs, Value rhs) {
  Value zero = b.indexConstant(0), one = b.indexConstant(1);
  Value small = b.create(cmpI, {IntPredicate::Sle, lhs, zero});
  Value magnitude = b.create(arith::select, {small, b.create(subI, {zero, lhs}), b.create(subI, {lhs, one})});
  Value quotient = b.create(divUI, {magnitude, rhs}); // The least index has no signed magnitude.
  return b.create(arith::select, {small, b.create(subI, {zero, quotient}), b.create(addI, {quotient, one})});
}

/// The products of each tail of `basis`, longest first.
ValueList stridesOf(Builder &b, ArrayRef<Mixed> basis, Overflow flags) {
  ValueList strides;
  Value dynamic;
  uint64_t fixed = 1;
  for (Mixed size : llvm::reverse(basis)) {
    if (size.isLiteral())
      fixed *= size.literal();
    else
      dynamic = dynamic ? b.create(mulI, {dynamic, size.value(), flags}) : size.value();
    Value constant = dynamic && fixed == 1 ? Value() : b.indexConstant(static_cast<int64_t>(fixed));
    strides.push_back(!constant ? dynamic : dynamic ? b.create(mulI, {dynamic, constant, flags}) : constant);
  }
  return ValueList(llvm::reverse(strides));
}

ValueList expandDelinearize(Builder &b, Delinearize op) {
  if (op.numResults() <= 1)
    return ValueList(op.numResults(), op.linear());
  ValueList strides = stridesOf(b, ArrayRef(op.basis()).take_back(op.numResults() - 1), Overflow::Both);
  Value zero = b.indexConstant(0);
  ValueList results{b.create(floorDivSI, {op.linear(), strides.front()})};
  for (auto [index, stride] : llvm::enumerate(strides)) {
    Value rest = remainder(b, op.linear(), stride, zero, Overflow::Nsw);
    results.push_back(index + 1 == strides.size() ? rest : b.create(divSI, {rest, strides[index + 1]}));
  }
  return results;
}

/// How many of the loops around `op`, from the innermost, `value` is defined outside of.
unsigned invariantLoops(Value value, Op op) {
  unsigned count = 0;
  for (Op loop = op.enclosing(Loop); loop && !loop.encloses(value); loop = loop.enclosing(Loop))
    ++count;
  return count;
}

Value expandLinearize(Builder &b, Linearize op) {
  if (op.indices().empty())
    return b.indexConstant(0);
  ValueList strides = stridesOf(b, ArrayRef(op.basis()).take_back(op.indices().size() - 1),
                                op.isDisjoint() ? Overflow::Both : Overflow::Nsw);
  // Terms that vary least come first, so that their sum can be hoisted.
  SmallVector<std::pair<std::pair<int, size_t>, Value>> terms;
  for (auto [position, index] : llvm::enumerate(op.indices()))
    terms.push_back({{-static_cast<int>(invariantLoops(index, op)), position},
                     position == strides.size() ? index : b.create(mulI, {index, strides[position], Overflow::Nsw})});
  llvm::sort(terms, llvm::less_first());
  Value sum = terms.front().second;
  for (const auto &term : llvm::drop_begin(terms))
    sum = b.create(addI, {sum, term.second, Overflow::Nsw});
  return sum;
}

} // namespace

Value expand(Builder &b, AffineExpr expr, Values dims, Values symbols) {
  auto leaf = [&](AffineExpr input) {
    return input.isConstant() ? b.indexConstant(input.value()) : (input.isDim() ? dims : symbols)[input.position()];
  };
  return expr.reduce<Value>(leaf, [&](AffineExpr binary, Value lhs, Value rhs) -> Value {
    if (binary.isSum())
      return b.create(addI, {lhs, rhs});
    if (binary.isProduct())
      return b.create(mulI, {lhs, rhs, Overflow::Nsw});
    if (binary.rhs().isConstant() && binary.rhs().value() < 0)
      fail(b.location, "cannot compute ", binary, ", whose divisor is negative");
    if (binary.kind() == NodeKind::AffineMod)
      return remainder(b, lhs, rhs, {}, Overflow::None);
    return binary.kind() == NodeKind::AffineFloorDiv ? floorQuotient(b, lhs, rhs) : ceilQuotient(b, lhs, rhs);
  });
}

ValueList expand(Builder &builder, AffineMap map, Values inputs) {
  ValueList results;
  for (AffineExpr result : map.results())
    results.push_back(expand(builder, result, inputs.takeFront(map.numDims()), inputs.dropFront(map.numDims())));
  return results;
}

ValueList expand(Builder &builder, Op op) {
  if (op.is(delinearize))
    return expandDelinearize(builder, Delinearize(op));
  if (op.is(linearize))
    return {expandLinearize(builder, Linearize(op))};
  return {expandExtreme(builder, Apply(op).map(), op.operands(), op.is(max))};
}

Value expandExtreme(Builder &builder, AffineMap map, Values inputs, bool isMax) {
  ValueList values = expand(builder, map, inputs);
  Value extreme = values.front();
  for (Value value : llvm::drop_begin(values))
    extreme = builder.create(isMax ? maxSI : minSI, {extreme, value});
  return extreme;
}

} // namespace shale::affine
