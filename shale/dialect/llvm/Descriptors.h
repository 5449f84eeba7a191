// What the rules for memref ops share. A parameter named `memref` or `unranked` is an original value.
#pragma once

#include "shale/dialect/llvm/Lowering.h"

namespace shale::llvmir {

MixedList loweredIndices(Lowering &l, ArrayRef<Mixed> indices);
Value compare(Lowering &l, arith::IntPredicate predicate, Mixed a, Mixed b);
Mixed choose(Lowering &l, Value condition, Mixed yes, Mixed no);
Mixed productOf(Lowering &l, Mixed scale, ArrayRef<Mixed> sizes);

inline Type elementOf(Value memref) { return loweredType(memref.type().element()); }
inline Value firstElement(Lowering &l, Value memref) { return l.address(memref, {}); }
/// Row-major, from offset 0.
Descriptor dense(Lowering &l, Value allocated, Value aligned, ArrayRef<Mixed> sizes);
/// The two ranges may overlap.
void moveBytes(Lowering &l, Value to, Value from, Mixed bytes);

/// An unranked memref points to the words of a ranked one's descriptor.
Value wordAddress(Lowering &l, Value unranked, Mixed word);
/// Only the pointers, of a memref that may be unranked.
Descriptor pointersOf(Lowering &l, Value memref);
/// Whether a memref, or a view of it, may outlive one iteration of the loop that makes it.
bool mayEscape(Value memref);
/// Puts a packed descriptor on the stack, to be pointed to.
Value toUnranked(Lowering &l, Value packed, bool escapes);

} // namespace shale::llvmir
