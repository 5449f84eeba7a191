// A builder that also replaces, erases and moves, and tells its listener.
#pragma once

#include "shale/ir/Builder.h"
#include "shale/ir/Effects.h"

namespace shale {

/// The methods that end a pattern return true, so that it can `return rewriter.replace(...)`.
class Rewriter : public Builder {
public:
  using Builder::Builder;
  explicit Rewriter(const Builder &builder) : Builder(builder) {}

  /// Continues before `op`, with its location.
  void startAt(Op op) {
    moveBefore(op);
    location = op.location();
  }

  /// Redirects the uses of each result, then erases the op.
  bool replace(Op op, Values replacements);
  template <typename View> bool replace(Op op, const Def<View> &def, const typename View::Arguments &arguments) {
    return replace(op, create(def, arguments));
  }
  /// Its results must be unused.
  bool erase(Op op);
  /// Call after changing an op in place.
  bool changed(Op op);
  bool setOperand(Use &use, Value value);

  void replaceUses(Value from, Value to);
  void replaceUses(Values from, Values to);
  void replaceUsesIf(Value from, Value to, function_ref<bool(Use &)> condition);
  void replaceUsesExcept(Value from, Value to, Op exception);

  /// Moves `op` before `position`, or to the end of `block` if that is null.
  void move(Op op, Block &block, Op position);
  void move(Op op, Op position) { move(op, *position.block(), position); }
  /// Moves all the ops of `source` likewise, gives its arguments these values, and erases it.
  void inlineBlock(Block &source, Block &block, Op position, Values arguments = {});
  void inlineBlock(Block &source, Op position, Values arguments = {}) {
    inlineBlock(source, *position.block(), position, arguments);
  }
  /// Inlines a block before `position` without its terminator, and returns what that was given.
  ValueList inlineBody(Block &source, Op position, Values arguments = {});
  void eraseBlock(Block &block);

  /// Folds `op` once, making constants before it. Returns whether anything changed.
  bool tryFold(Op op);
};

} // namespace shale
