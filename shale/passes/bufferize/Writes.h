// Decides whether a write happens in place.
//
// Ops are numbered in program order and visited once. Tensors that may share a buffer form a class, which keeps the
// reads of its members that are still to come. A write is in place unless one of those would see it.
#pragma once

#include "shale/passes/bufferize/Aliases.h"

namespace shale::bufferize {

/// The reachable blocks, in the order in which they are numbered.
SmallVector<Block *> blocksInOrder(Region &region);

/// A walk over the ops inside `root` keeps `now` and the members below up to date, and defines each tensor.
class Writes : public Aliases {
public:
  Writes(Op root, Program &program);

  /// Also records the value's reads.
  void define(Value value, const Tensor &tensor);
  /// For a new tensor without contents, before any write to it.
  void noteEmpty(Value value);
  /// The tensor that results from writing through this operand.
  Tensor write(Use &use);
  Tensor giveNewBuffer(Use &use, const Tensor &tensor, const Note &reason);
  /// Whether an insertion's source already is where it would go.
  bool isInPlaceAlready(Use &write, const Place *written);
  /// Whether anything needs its elements, directly or through views.
  bool isRead(Value value);
  Plan finish();

protected:
  /// The numbers of an op and of all that is inside it.
  struct Span {
    unsigned start = 0, end = 0;
    bool contains(unsigned time) const { return start <= time && time <= end; }
  };

  Op root;
  Program &program;
  Plan plan;
  SideTable<Span> spans;
  /// Buffers from before this time are shared with iterations that may run at once or in any order.
  unsigned sharedBefore = 0;
  /// The later branches of the conditionals around the current op.
  SmallVector<Span> otherBranches;

private:
  /// A write, and the tensor that results from it.
  using Writer = std::pair<Use *, Tensor>;

  void number(Op op);
  void findReadViews();
  bool isRead(Use &use);
  bool isHarmless(const Read &read, Use &write, const Place *written);
  std::optional<Note> findObstacle(Use &write, const Tensor &tensor);
  std::optional<Tensor> findSpare(Use &use);
  bool isSharedHome(Value value);
  bool endsBy(const Tensor &tensor, Use &later);
  bool capturesFrom(Op op, AliasClass &aliases);
  void share(ArrayRef<Writer> writers);

  bool alwaysCopies = false;
  std::vector<Op> views;
  SideTable<bool> isViewRead;
  /// For a tensor, the writes to it that were given a buffer of their own.
  DenseMap<Value, SmallVector<Writer, 1>> standIns, sharedHomes;
};

} // namespace shale::bufferize
