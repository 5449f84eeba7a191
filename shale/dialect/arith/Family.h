// Turns one row of a table into the definition of a scalar op. Other dialects may build theirs the same way.
#pragma once

#include "shale/dialect/arith/Ops.h"
#include "shale/ir/Evaluator.h"
#include "shale/rewrite/Rewriter.h"

namespace shale::arith {

/// What sets one scalar op apart from its family. Its folds are tried in the order of these members.
struct Row {
  StringRef name;
  Trait traits = NoTraits;
  Evaluator evaluate;
  /// `x op unit` is x.
  Special rightUnit = Special::None;
  /// `x op absorbing` is absorbing.
  Special rightAbsorbing = Special::None;
  Hook<Folded(Op)> identities;
  /// Which constant operands --canonicalize evaluates, if not all.
  bool (*foldsConstants)(Op) = nullptr;
  /// Whether a poison operand folds the result to poison.
  bool foldsPoison = true;
  Hook<bool(Op)> foldInPlace;
  std::vector<Pattern> simplify;
};

/// Adds the row to what the family's ops share: their traits, syntax and verifier.
OpSpec scalarOp(Row row, OpSpec family);

inline constexpr Trait Mappable = Pure | Elementwise | SameShapes;

// The families whose operands and result have one type.
OpSpec intBinary(Row row);
OpSpec floatUnary(Row row, TypeRule operand = rule::FloatLike);
OpSpec floatBinary(Row row, TypeRule operand = rule::FloatLike);

/// The constant results of an op whose operands are all constant; otherwise empty. Promises such as nsw are ignored.
SmallVector<Attr, 2> evaluateOperands(Op op);

// For Row::foldsConstants.
inline bool never(Op) { return false; }
/// The integers are not so wide that multiplying them is costly.
bool whenNarrow(Op op);

/// Checks that a cast keeps everything but the element type.
void verifySameContainer(Op op);

inline Value operandOf(Value value, unsigned index = 0) { return value.producer().operand(index); }
/// The operand of the binary `op` that stands beside `value`; null if `op` is null or does not use `value`.
Value otherOperand(Op op, Value value);
/// Tries `rule(a, b)` on a binary op's operands in both orders.
Folded eitherOrder(Op op, function_ref<Folded(Value, Value)> rule);
/// For Row::identities: `x op x` is x.
inline Folded foldRepeated(Op op) { return op.operand(0) == op.operand(1) ? op.operand(0) : Value(); }
/// The x of `x ^ -1`; otherwise null.
Value complemented(Value value);

} // namespace shale::arith
