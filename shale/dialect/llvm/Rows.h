// A vector as the list of its rows, for the rules that lower one.
#pragma once

#include "shale/dialect/llvm/Lowering.h"
#include "shale/dialect/vector/Lanes.h"

namespace shale::llvmir {

// Of an original vector type. One of rank 0 has one row of one lane.
inline ArrayRef<int64_t> outerLengths(Type type) { return vector::lengthsOf(type).drop_back(type.rank() != 0); }
inline int64_t rowLength(Type type) { return type.rank() ? vector::lengthsOf(type).back() : 1; }
inline Type rowType(Type type) { return VectorType::get({rowLength(type)}, loweredType(type.element())); }

/// The rows of an original vector, in order.
ValueList rowsOf(Lowering &l, Value original);
/// The vector of an original type that has these rows.
Value fromRows(Lowering &l, Type type, ValueList rows);
Value buildRows(Lowering &l, Type type, function_ref<Value(ArrayRef<int64_t> position)> makeRow);

/// The row 0, 1, 2 and so on.
Value laneNumbers(Lowering &l, Type row);
/// The mask of the first `size` lanes of a row.
Value firstLanes(Lowering &l, int64_t length, Mixed size);

/// What `body` makes of each lane of the op's operands, which have its result's type. A large vector takes a
/// loop, since LLVM is slow on many calls in a row.
Value mapEachLane(Lowering &l, Op op, function_ref<Value(Type scalar, Values lanes)> body);

} // namespace shale::llvmir
