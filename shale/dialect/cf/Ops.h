// Branches between blocks, and assertions.
#pragma once

#include "shale/ir/Builder.h"

namespace shale::cf {

struct Assert : Op {
  SHALE_FIELDS(Assert, (Operand, condition, I1), (Attribute<StringAttr>, message, "msg"))
};

struct Branch : Op {
  SHALE_FIELDS(Branch, (Successor, target), (Operands, arguments))
};

struct CondBranch : Op {
  SHALE_FIELDS(CondBranch, (Operand, condition, I1), (Successor, trueTarget), (Operands, trueArguments),
               (Successor, falseTarget), (Operands, falseArguments),
               (Attribute<DenseArrayAttr>, weights, "branch_weights", I32Array, optional))
};

/// Successor 0 is the default, and successor `i + 1` is case `i`.
struct Switch : Op {
  SHALE_FIELDS(Switch, (Operand, flag, AnyInteger), (Successor, defaultTarget), (Operands, defaultArguments),
               (Attribute<DenseAttr>, caseValues, "case_values", optional), (Successors, caseTargets),
               (Operands, caseArguments),
               (Attribute<DenseArrayAttr>, caseArgumentCounts, "case_operand_segments", I32Array))

  unsigned numCases() const { return caseTargets().size(); }
  APInt caseValue(unsigned index) const { return caseValues().bits(index); }
};

extern const Def<Assert> assert_;
extern const Def<Branch> br;
extern const Def<CondBranch> condBr;
extern const Def<Switch> switch_;

/// Where a branch goes, and what it passes.
struct Jump {
  Block *target = nullptr;
  ValueList arguments;
  bool operator==(const Jump &) const = default;
};

/// One for each successor of a branch of this dialect.
SmallVector<Jump, 2> jumpsOf(Op branch);
/// The successor that a branch of this dialect takes when its first operand is `selector`.
unsigned successorFor(Op branch, const APInt &selector);

/// `jumps` has the default, then one for each of `values`.
Switch buildSwitch(Builder &builder, Value flag, ArrayRef<APInt> values, ArrayRef<Jump> jumps);

} // namespace shale::cf
