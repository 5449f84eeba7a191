// Structured control flow: loops and conditionals that hold regions.
#pragma once

#include "shale/ir/Builder.h"

namespace shale::scf {

struct Yield : Op {
  SHALE_FIELDS(Yield, (Operands, values))
};

struct For : Op {
  SHALE_FIELDS(For, (Operand, lower, SignlessOrIndex), (Operand, upper, SignlessOrIndex, sameAs("lower")),
               (Operand, step, SignlessOrIndex, sameAs("lower")), (Operands, inits), (Flag, isUnsigned, "unsignedCmp"),
               (Results, outputs), (Body, body, oneBlock))

  Value counter() const { return entryBlock().argument(0); }
  Values carried() const { return entryBlock().arguments().dropFront(); }
  Op yield() const { return entryBlock().back(); }
  /// Nothing unless it is constant and fits.
  std::optional<uint64_t> tripCount() const;
};

struct If : Op {
  SHALE_FIELDS(If, (Operand, condition, I1), (Results, outputs), (Body, thenRegion, oneBlock),
               (Body, elseRegion, atMostOneBlock))
};

struct Condition : Op {
  SHALE_FIELDS(Condition, (Operand, condition, I1), (Operands, values))
};

struct While : Op {
  SHALE_FIELDS(While, (Operands, inits), (Results, outputs), (Body, before, oneBlock), (Body, after, oneBlock))

  Condition condition() const { return Condition(before().front().back()); }
  Op yield() const { return after().front().back(); }
};

struct ExecuteRegion : Op {
  SHALE_FIELDS(ExecuteRegion, (Results, outputs), (Flag, noInline, "no_inline"), (Body, body, atLeastOneBlock))
};

/// Region 0 is the default, and region `i + 1` is case `i`.
struct IndexSwitch : Op {
  SHALE_FIELDS(IndexSwitch, (Operand, selector, Index), (Integers, cases), (Results, outputs),
               (Body, defaultRegion, oneBlock), (Bodies, caseRegions, oneBlock))

  Region &regionFor(int64_t selector) const;
};

/// Ends scf.parallel. Each value has a region, which combines two such values.
struct Reduce : Op {
  SHALE_FIELDS(Reduce, (Operands, values), (Bodies, combiners, oneBlock))
};

struct ReduceReturn : Op {
  SHALE_FIELDS(ReduceReturn, (Operand, value))
};

struct Parallel : Op {
  SHALE_FIELDS(Parallel, (Operands, lower, Index), (Operands, upper, Index), (Operands, steps, Index),
               (Operands, inits), (Results, outputs), (Body, body, oneBlock))

  Values counters() const { return entryBlock().arguments(); }
  Reduce reduce() const { return Reduce(entryBlock().back()); }
};

/// Ends scf.forall. The second operand of each op inside is the shared output that it writes.
struct InParallel : Op {
  SHALE_FIELDS(InParallel, (Body, body, oneBlock))
};

struct Forall : Op {
  SHALE_FIELDS(Forall, (Mixeds, lower, "staticLowerBound"), (Mixeds, upper, "staticUpperBound"),
               (Mixeds, steps, "staticStep"), (Operands, inits, RankedTensor),
               (Attribute<ArrayAttr>, mapping, optional), (Results, outputs), (Body, body, oneBlock))

  unsigned rank() const { return statics(lowerField).size(); }
  Values counters() const { return entryBlock().arguments().takeFront(rank()); }
  Values shared() const { return entryBlock().arguments().dropFront(rank()); }
  InParallel inParallel() const { return InParallel(entryBlock().back()); }
};

// Builder::create infers the results of for, parallel and forall from their inits.
extern const Def<Yield> yield;
extern const Def<For> for_;
extern const Def<If> if_;
extern const Def<Condition> condition;
extern const Def<While> while_;
extern const Def<ExecuteRegion> executeRegion;
extern const Def<IndexSwitch> indexSwitch;
extern const Def<Reduce> reduce;
extern const Def<ReduceReturn> reduceReturn;
extern const Def<Parallel> parallel;
extern const Def<InParallel> inParallel;
extern const Def<Forall> forall;

// Each callback fills a block through the builder that it is given, and returns what the block yields.

For buildFor(Builder &builder, Value lower, Value upper, Value step, Values inits,
             function_ref<ValueList(Builder &, Value counter, Values carried)> body);
For buildFor(Builder &builder, Value lower, Value upper, Value step, function_ref<void(Builder &, Value counter)> body);

/// With no bounds, `body` runs once, in place. Returns the final carried values.
ValueList buildLoopNest(Builder &builder, Values lower, Values upper, Values steps, Values inits,
                        function_ref<ValueList(Builder &, Values counters, Values carried)> body);
void buildLoopNest(Builder &builder, Values lower, Values upper, Values steps,
                   function_ref<void(Builder &, Values counters)> body);

/// Without reductions. There must be at least one counter.
Parallel buildParallel(Builder &builder, Values lower, Values upper, Values steps,
                       function_ref<void(Builder &, Values counters)> body);

If buildIf(Builder &builder, Value condition, function_ref<void(Builder &)> then,
           function_ref<void(Builder &)> otherwise = {});
/// Its results have the types of what `then` returns.
If buildIfElse(Builder &builder, Value condition, function_ref<ValueList(Builder &)> then,
               function_ref<ValueList(Builder &)> otherwise);

/// `before` returns the condition, then the values for `after` and the results.
While buildWhile(Builder &builder, Values inits, function_ref<ValueList(Builder &, Values)> before,
                 function_ref<ValueList(Builder &, Values)> after);

/// With its block's arguments and an empty terminator.
Forall buildForall(Builder &builder, ArrayRef<Mixed> lower, ArrayRef<Mixed> upper, ArrayRef<Mixed> steps, Values inits,
                   ArrayAttr mapping = {});

} // namespace shale::scf
