// What vector ops mean lane by lane, which folding, lowering and the interpreter share; and builders of common ops.
// A scalable dimension counts as its least size here.
#pragma once

#include "shale/dialect/vector/Ops.h"

namespace shale::vector {

using Position = SmallVector<int64_t, 6>;

/// Empty for a scalar.
inline ArrayRef<int64_t> lengthsOf(Type type) { return encoded(type.shape()); }
inline bool isScalable(Type type) { return type.isVector() && !isFixed(type); }
/// 1 for a scalar.
inline int64_t laneCount(Type type) { return type.elementCount().value(); }

/// The row-major number of the first lane at `position`, which may leave out trailing dimensions.
int64_t laneAt(ArrayRef<int64_t> position, ArrayRef<int64_t> lengths);
Position positionOf(int64_t lane, ArrayRef<int64_t> lengths);
/// The inverse of a permutation.
Position inverted(ArrayRef<int64_t> permutation);
/// The dimensions below `rank` that are not listed, in order.
Position otherDimensions(unsigned rank, ArrayRef<int64_t> listed);

/// A lane of one of an op's operands. A scalar has one lane.
struct Lane {
  unsigned operand;
  /// poisonIndex if the result's lane is poison.
  int64_t index;
};
using LaneMap = std::function<Lane(int64_t)>;

/// Whether the op only rearranges its operands' lanes: broadcast, shape_cast, transpose, shuffle, interleave,
/// deinterleave, from_elements, to_elements, and the three kinds of extract and insert.
bool movesLanes(Op op);
/// For such an op: where each lane of a result comes from. `dynamic` gives the values of the position operands of an
/// extract or insert; a position outside the vector gives poison.
LaneMap laneMapOf(Op op, unsigned result = 0, ArrayRef<int64_t> dynamic = {});

/// The arith op behind a combiner, as a kind for arith::combiner and arith::identity. Nothing if it does not apply to
/// these elements.
std::optional<arith::AtomicKind> atomicKind(Combiner kind, Type element);
/// Fails if it does not apply.
Value combine(Builder &builder, Combiner kind, Value lhs, Value rhs, arith::FastMath flags = arith::FastMath::None);
/// The constant that leaves every value unchanged, signed zeros and NaN included.
Value neutral(Builder &builder, Combiner kind, Type type);

/// The vector that has these dimensions of `type`, in this order.
VectorType withDimensions(VectorType type, ArrayRef<int64_t> dimensions);
/// `type` without its first `count` dimensions; its element if that leaves none.
Type innerType(Type type, unsigned count);
/// Whether vector.broadcast takes one type to the other.
bool canBroadcast(Type from, VectorType to);
/// The type of the mask that vector.mask needs around `op`; null if the op cannot be masked.
Type maskTypeOf(Op op);
/// For each dimension of a transfer's mask, the dimension of the vector that it governs.
Position maskDimensions(AffineMap map);
VectorType transferMaskType(VectorType type, AffineMap map);

// These make nothing where the op would fold.
Value extractAt(Builder &builder, Value source, ArrayRef<int64_t> position);
Value insertAt(Builder &builder, Value value, Value dest, ArrayRef<int64_t> position);
Value broadcastTo(Builder &builder, Value source, Type type);
Value reshape(Builder &builder, Value source, Type type);
Value permute(Builder &builder, Value source, ArrayRef<int64_t> permutation);
/// Broadcasts and transposes `source` into a vector of `type`, of which its dimensions become `dimensions`.
Value spread(Builder &builder, Value source, ArrayRef<int64_t> dimensions, VectorType type);

enum class MaskState : uint8_t { Unknown, AllOff, AllOn };
MaskState stateOf(Value mask);

} // namespace shale::vector
