// Turns what an op requires of its indices and sizes into the fewest checks, as far out of loops as they can go.
#pragma once

#include "shale/analysis/IndexForms.h"

#include <llvm/ADT/Twine.h>

namespace shale {

/// Give it the ops of a function in order. A message follows the op's name, and has a {} for each value shown.
class Checker {
public:
  /// Forms that must all be at least zero for a requirement to apply.
  using Guards = ArrayRef<Linear>;

  IndexForms forms;

  /// The op that the next requirements are of.
  void startAt(Op checked);
  /// Inserts where that op's checks go if they cannot be hoisted.
  Builder builder() const;

  void requireAtMost(const Linear &lesser, const Linear &greater, const llvm::Twine &message, ArrayRef<Linear> shown,
                     Guards guards = {});
  /// The message shows both.
  void requireEqual(const Linear &a, const Linear &b, const llvm::Twine &message, Guards guards = {});
  /// `index` is below `size` and not negative. The message shows both.
  void requireBelow(const Linear &index, const Linear &size, const llvm::Twine &message, Guards guards = {});
  void requireIndex(Value shaped, unsigned dimension, const Linear &index, Guards guards = {}) {
    requireBelow(index, forms.sizeOf(shaped, dimension), outside(dimension), guards);
  }
  /// The message for an index and a size.
  static std::string outside(unsigned dimension) {
    return concat("reaches index {} of dimension ", dimension, ", whose size is {}");
  }
  /// For a condition that is no linear form.
  void require(Builder &at, Value condition, const llvm::Twine &message, Values shown = {}) const;

private:
  enum class Relation : uint8_t { AtMost, Equal, BelowUnsigned };
  struct Requirement {
    Relation relation;
    Linear lhs, rhs;
    SmallVector<Linear, 4> shown, guards;
    /// It is checked before this op.
    Op anchor;
  };

  std::optional<Requirement> place(Relation relation, const Linear &lhs, const Linear &rhs, ArrayRef<Linear> shown,
                                   Guards guards);
  bool hoist(Requirement &requirement);
  bool isQuiet(Op other);
  bool isNew(const Requirement &requirement);
  void emit(const std::optional<Requirement> &requirement, const llvm::Twine &message);

  Op op, anchor;
  DenseMap<Op, bool> quiet;
  /// Where each requirement was last checked.
  llvm::StringMap<Block *> checkedIn;
};

/// For each kind of op, the function that states its requirements.
struct CheckRules : OpTable<Hook<void(Op, Checker &)>> {
  void add(std::initializer_list<const OpDef *> defs, Hook<void(Op, Checker &)> rule) {
    for (const OpDef *def : defs)
      (*this)[*def] = rule;
  }
};

void addIndexRules(CheckRules &rules);
void addVectorRules(CheckRules &rules);

/// An access to one element, or to a vector of `type` that starts there.
void requireAccess(Checker &c, Value base, ArrayRef<Linear> indices, Type type);

} // namespace shale
