// Answers questions about effects from ops' definitions.
#include "shale/ir/Effects.h"

namespace shale {
namespace {

/// Whether `test` holds for the op and, where effects are recursive, for the ops inside. The last ops are tried first,
/// since that is where a loop stores its results.
template <typename Test> bool holdsThroughout(Op op, const Test &test) {
  if (!test(op))
    return false;
  if (op.has(RecursiveEffects))
    for (Region *region : op.regions())
      for (Block &block : region->blocks())
        for (Op inner : block.opsReversed())
          if (!holdsThroughout(inner, test))
            return false;
  return true;
}

} // namespace

bool visitOwnEffects(Op op, AddEffect visit) {
  const OpDef &def = op.def();
  if (!def.declaresEffects)
    return (def.traits & (KnownEffects | RecursiveEffects)) != 0;
  for (const Field &field : def.fields) {
    if (field.effect == Effect::None)
      continue;
    FieldId id = def.idOf(field);
    for (Value value : holdsOperands(field.kind) ? Values(op.operandUses(id)) : op.results(id))
      if (value.type().isMemRef())
        visit(field.effect, value);
  }
  if (def.effects)
    def.effects(op, visit);
  return true;
}

bool visitEffects(Op op, AddEffect visit) {
  return op.walkPreorder([&](Op inner) {
    if (!visitOwnEffects(inner, visit))
      return Walk::Stop;
    return inner.has(RecursiveEffects) ? Walk::Continue : Walk::SkipRegions;
  });
}

bool hasOnlyEffects(Op op, Effect allowed) {
  return holdsThroughout(op, [&](Op inner) {
    if (neverHasEffects(inner))
      return true;
    bool isAllowed = true;
    return visitOwnEffects(inner,
                           [&](Effect effect, Value) { isAllowed &= (uint8_t(effect) & ~uint8_t(allowed)) == 0; }) &&
           isAllowed;
  });
}

static bool mayDifferInSize(Values operands) {
  return !llvm::all_equal(operands) &&
         llvm::count_if(operands, [](Value operand) { return !operand.type().hasStaticShape(); }) > 1;
}

bool isSpeculatable(Op op) {
  return holdsThroughout(op, [](Op inner) {
    const OpDef &def = inner.def();
    if (def.speculatable)
      return def.speculatable(inner);
    // An op on tensors or memrefs alike touches memory, perhaps out of bounds, only when it is given a memref.
    return def.has(Speculatable) && (!def.declaresEffects || hasOnlyEffects(inner, Effect::None)) &&
           !(def.has(Elementwise) && mayDifferInSize(inner.operands()));
  });
}

bool isRemovable(Op op) {
  if ((op.def().traits & (Terminator | Symbol)) != 0)
    return false;
  return holdsThroughout(op, [](Op inner) {
    if (neverHasEffects(inner))
      return true;
    bool isHarmless = true;
    auto allocatesOwnResult = [&](Value value) {
      bool allocates = false;
      if (value && value.producer() == inner)
        visitOwnEffects(inner,
                        [&](Effect effect, Value other) { allocates |= effect == Effect::Allocate && other == value; });
      return allocates;
    };
    return visitOwnEffects(inner,
                           [&](Effect effect, Value value) {
                             isHarmless = isHarmless && (effect == Effect::Read || allocatesOwnResult(value));
                           }) &&
           isHarmless;
  });
}

} // namespace shale
