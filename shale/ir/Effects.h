// What ops do to memory, and so whether they may be removed, merged or moved.
#pragma once

#include "shale/ir/OpDef.h"

namespace shale {

constexpr bool includes(Effect effects, Effect any) { return (uint8_t(effects) & uint8_t(any)) != 0; }

/// Reports the op's own effects. False if they are unknown.
bool visitOwnEffects(Op op, AddEffect visit);
/// The same, with those of the ops inside if it has RecursiveEffects.
bool visitEffects(Op op, AddEffect visit);

/// Whether it is known to have no effect but those in `allowed`.
bool hasOnlyEffects(Op op, Effect allowed);
/// Whether all ops of its kind have no effects.
inline bool neverHasEffects(Op op) {
  return (op.def().traits & (KnownEffects | RecursiveEffects)) == KnownEffects && !op.def().declaresEffects;
}
inline bool isEffectFree(Op op) { return neverHasEffects(op) || hasOnlyEffects(op, Effect::None); }
/// Whether it and the ops inside it are defined for all operands.
bool isSpeculatable(Op op);
inline bool isPure(Op op) { return isEffectFree(op) && isSpeculatable(op); }

/// Whether it could go if its results were unused: it only reads, or allocates its own results.
bool isRemovable(Op op);
inline bool isDead(Op op) { return !op.isUsed() && isRemovable(op); }

} // namespace shale
