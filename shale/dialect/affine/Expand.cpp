// Computes affine expressions and index ops with arith ops.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/arith/Ops.h"

namespace shale::affine {
namespace {

using namespace arith;

Value remainder(Builder &builder, Value lhs, Value rhs, Value zero, Overflow flags) {
  Value signedRest = builder.create(remSI, {lhs, rhs});
  Value negative = builder.create(cmpI, {IntPredicate::Slt, signedRest, zero ? zero : builder.indexConstant(0)});
  return builder.create(arith::select, {negative, builder.create(addI, {signedRest, rhs, flags}), signedRest});
}

Value floorQuotient(Builder &builder, Value lhs, Value rhs) {
  Value zero = builder.indexConstant(0), minusOne = builder.indexConstant(-1);
  Value negative = builder.create(cmpI, {IntPredicate::Slt, lhs, zero});
  auto flipIfNegative = [&](Value value) {
    return builder.create(arith::select, {negative, builder.create(subI, {minusOne, value}), value});
  };
  return flipIfNegative(builder.create(divSI, {flipIfNegative(lhs), rhs}));
}

Value ceilQuotient(Builder &builder, Value lhs, Value rhs) {
  Value zero = builder.indexConstant(0), one = builder.indexConstant(1);
  Value small = builder.create(cmpI, {IntPredicate::Sle, lhs, zero});
  Value magnitude =
      builder.create(arith::select, {small, builder.create(subI, {zero, lhs}), builder.create(subI, {lhs, one})});
  Value quotient = builder.create(divUI, {magnitude, rhs}); // The least index has no signed magnitude.
  return builder.create(arith::select,
                        {small, builder.create(subI, {zero, quotient}), builder.create(addI, {quotient, one})});
}

/// The products of each tail of `basis`, longest first.
ValueList stridesOf(Builder &builder, ArrayRef<Mixed> basis, Overflow flags) {
  ValueList strides;
  Value dynamic;
  uint64_t fixed = 1;
  for (Mixed size : llvm::reverse(basis)) {
    if (size.isLiteral())
      fixed *= size.literal();
    else
      dynamic = dynamic ? builder.create(mulI, {dynamic, size.value(), flags}) : size.value();
    Value constant = dynamic && fixed == 1 ? Value() : builder.indexConstant(static_cast<int64_t>(fixed));
    strides.push_back(!constant ? dynamic : dynamic ? builder.create(mulI, {dynamic, constant, flags}) : constant);
  }
  return ValueList(llvm::reverse(strides));
}

ValueList expandDelinearize(Builder &builder, Delinearize op) {
  if (op.numResults() <= 1)
    return ValueList(op.numResults(), op.linear());
  ValueList strides = stridesOf(builder, ArrayRef(op.basis()).take_back(op.numResults() - 1), Overflow::Both);
  Value zero = builder.indexConstant(0);
  ValueList results{builder.create(floorDivSI, {op.linear(), strides.front()})};
  for (auto [index, stride] : llvm::enumerate(strides)) {
    Value rest = remainder(builder, op.linear(), stride, zero, Overflow::Nsw);
    results.push_back(index + 1 == strides.size() ? rest : builder.create(divSI, {rest, strides[index + 1]}));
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

Value expandLinearize(Builder &builder, Linearize op) {
  if (op.indices().empty())
    return builder.indexConstant(0);
  ValueList strides = stridesOf(builder, ArrayRef(op.basis()).take_back(op.indices().size() - 1),
                                op.isDisjoint() ? Overflow::Both : Overflow::Nsw);
  // Terms that vary least come first, so that their sum can be hoisted.
  SmallVector<std::pair<std::pair<int, size_t>, Value>> terms;
  for (auto [position, index] : llvm::enumerate(op.indices()))
    terms.push_back(
        {{-static_cast<int>(invariantLoops(index, op)), position},
         position == strides.size() ? index : builder.create(mulI, {index, strides[position], Overflow::Nsw})});
  llvm::sort(terms, llvm::less_first());
  Value sum = terms.front().second;
  for (const auto &term : llvm::drop_begin(terms))
    sum = builder.create(addI, {sum, term.second, Overflow::Nsw});
  return sum;
}

} // namespace

Value expand(Builder &builder, AffineExpr expr, Values dims, Values symbols) {
  auto leaf = [&](AffineExpr input) {
    return input.isConstant() ? builder.indexConstant(input.value())
                              : (input.isDim() ? dims : symbols)[input.position()];
  };
  return expr.reduce<Value>(leaf, [&](AffineExpr binary, Value lhs, Value rhs) -> Value {
    if (binary.isSum())
      return builder.create(addI, {lhs, rhs});
    if (binary.isProduct())
      return builder.create(mulI, {lhs, rhs, Overflow::Nsw});
    if (binary.rhs().isConstant() && binary.rhs().value() < 0)
      fail(builder.location, "cannot compute ", binary, ", whose divisor is negative");
    if (binary.kind() == NodeKind::AffineMod)
      return remainder(builder, lhs, rhs, {}, Overflow::None);
    return binary.kind() == NodeKind::AffineFloorDiv ? floorQuotient(builder, lhs, rhs)
                                                     : ceilQuotient(builder, lhs, rhs);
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
