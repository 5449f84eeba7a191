// Proves requirements, hoists them out of loops, and emits what is left as shale.check ops.
#include "shale/passes/checks/Checker.h"

#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/check/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/vector/Ops.h"
#include "shale/ir/Effects.h"

namespace shale {

/// How many loops a check may leave.
static constexpr unsigned maxHoists = 16;

void Checker::startAt(Op checked) {
  op = checked;
  anchor = op.parent().is(scf::inParallel, vector::mask) ? op.parent() : op;
}

Builder Checker::builder() const { return Builder(op).before(anchor); }

/// Whether nothing that it does could be seen if the program then failed, as printing could.
bool Checker::isQuiet(Op other) {
  if (auto found = quiet.find(other); found != quiet.end())
    return found->second;
  bool result = true;
  bool isKnown =
      visitOwnEffects(other, [&](Effect effect, Value memory) { result &= memory || effect == Effect::Read; });
  result = other.is(check::check) || (result && (isKnown || other.has(RecursiveEffects) || other.has(Terminator)));
  for (Region *region : other.regions())
    for (Block &block : region->blocks())
      result = result && llvm::all_of(block.ops(), [&](Op inner) { return isQuiet(inner); });
  return other.regions().empty() ? result : bool(quiet[other] = result);
}

/// Moves a requirement out of the loop around it, as that of the iteration that comes closest to failing it.
bool Checker::hoist(Requirement &requirement) {
  Op loop = requirement.anchor.parent();
  auto counters = loop ? forms.countersOf(loop) : std::nullopt;
  if (!counters || !isQuiet(loop))
    return false;
  Requirement moved = requirement;
  moved.anchor = loop;
  SmallVector<Linear *, 8> parts{&moved.lhs, &moved.rhs};
  llvm::append_range(parts, llvm::make_pointer_range(moved.shown));
  for (const IndexForms::Counter &counter : *counters) {
    int64_t slope = (moved.rhs - moved.lhs).factorOf(counter.unknown);
    if (slope != 0 && (moved.relation != Relation::AtMost || (slope < 0 && !counter.reachesLast)))
      return false;
    for (Linear *part : parts)
      *part = part->substituted(counter.unknown, slope < 0 ? counter.last : counter.first);
    if (Linear span = counter.last - counter.first; !forms.provesNonNegative(span))
      moved.guards.push_back(span);
  }
  llvm::append_range(parts, llvm::make_pointer_range(moved.guards));
  for (Linear *part : parts) {
    if (!forms.isInvariant(*part, loop))
      return false;
    part->origin = {};
  }
  requirement = std::move(moved);
  return true;
}

std::optional<Checker::Requirement> Checker::place(Relation relation, const Linear &lhs, const Linear &rhs,
                                                   ArrayRef<Linear> shown, Guards guards) {
  Linear margin = rhs - lhs;
  if (relation == Relation::Equal ? margin.asConstant() == 0 : forms.provesNonNegative(margin))
    return std::nullopt;
  Requirement requirement{relation, lhs, rhs, SmallVector<Linear, 4>(shown), {}, anchor};
  for (const Linear &guard : guards) {
    if (forms.provesNonNegative(-1 - guard))
      return std::nullopt;
    if (!forms.provesNonNegative(guard))
      requirement.guards.push_back(guard);
  }
  for (unsigned hoists = 0; hoists < maxHoists && hoist(requirement);)
    ++hoists;
  return requirement;
}

/// False if the same is already checked in a block that holds this place.
bool Checker::isNew(const Requirement &requirement) {
  SmallVector<int64_t, 16> key{int64_t(requirement.relation)};
  auto describe = [&](const Linear &form) {
    key.append({form.constant, int64_t(form.terms.size())});
    for (auto [unknown, factor] : form.terms)
      key.append({unknown, factor});
  };
  describe(requirement.lhs);
  describe(requirement.rhs);
  llvm::for_each(requirement.guards, describe);
  Block *&block = checkedIn[StringRef(reinterpret_cast<const char *>(key.data()), key.size_in_bytes())];
  if (block && block->ancestorOf(requirement.anchor))
    return false;
  block = requirement.anchor.block();
  return true;
}

void Checker::emit(const std::optional<Requirement> &requirement, const llvm::Twine &message) {
  if (!requirement || !isNew(*requirement))
    return;
  using arith::IntPredicate;
  Builder at = Builder(op).before(requirement->anchor);
  auto compare = [&](IntPredicate predicate, const Linear &lhs, const Linear &rhs) {
    return at.createOrFold(arith::cmpI, {predicate, forms.materialize(at, lhs), forms.materialize(at, rhs)});
  };
  constexpr IntPredicate predicates[] = {IntPredicate::Sle, IntPredicate::Eq, IntPredicate::Ult};
  Value holds = compare(predicates[unsigned(requirement->relation)], requirement->lhs, requirement->rhs);
  for (const Linear &guard : requirement->guards)
    holds = at.createOrFold(arith::orI, {holds, compare(IntPredicate::Slt, guard, 0)});
  ValueList shown;
  for (const Linear &form : requirement->shown)
    shown.push_back(forms.materialize(at, form));
  require(at, holds, message, shown);
}

void Checker::requireAtMost(const Linear &lesser, const Linear &greater, const llvm::Twine &message,
                            ArrayRef<Linear> shown, Guards guards) {
  emit(place(Relation::AtMost, lesser, greater, shown, guards), message);
}

void Checker::requireEqual(const Linear &a, const Linear &b, const llvm::Twine &message, Guards guards) {
  emit(place(Relation::Equal, a, b, {a, b}, guards), message);
}

void Checker::requireBelow(const Linear &index, const Linear &size, const llvm::Twine &message, Guards guards) {
  // A choice that is made outside the loop, as in a broadcast of dynamic size, is checked for each arm.
  if (auto choice = forms.asChoice(index); choice && forms.isInvariant(choice->condition, anchor.parent())) {
    SmallVector<Linear, 4> more(guards);
    more.push_back(choice->condition - 1);
    requireBelow(choice->ifTrue, size, message, more);
    more.back() = choice->condition * -1;
    return requireBelow(choice->ifFalse, size, message, more);
  }
  auto low = place(Relation::AtMost, 0, index, {index, size}, guards);
  auto high = place(Relation::AtMost, index + 1, size, {index, size}, guards);
  if (high && high->anchor == anchor) {
    // One comparison checks both ends.
    high->relation = Relation::BelowUnsigned;
    high->lhs = index;
    low.reset();
  }
  emit(low, message);
  emit(high, message);
}

void Checker::require(Builder &at, Value condition, const llvm::Twine &message, Values shown) const {
  check::require(at, condition, ("'" + op.opName() + "' " + message).str(), shown);
}

} // namespace shale
