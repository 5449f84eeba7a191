// What the rules for memref ops share.
#include "shale/dialect/llvm/Descriptors.h"

#include "shale/dialect/memref/Ops.h"

namespace shale::llvmir {

MixedList loweredIndices(Lowering &l, ArrayRef<Mixed> indices) {
  return llvm::map_to_vector<4>(indices, [&](Mixed index) { return l.loweredIndex(index); });
}

Value compare(Lowering &l, arith::IntPredicate predicate, Mixed a, Mixed b) {
  return l.create(iCmp, {predicate, l.integer(a), l.integer(b)});
}

Mixed choose(Lowering &l, Value condition, Mixed yes, Mixed no) {
  return yes == no ? yes : l.create(select, {condition, l.integer(yes), l.integer(no)});
}

Mixed productOf(Lowering &l, Mixed scale, ArrayRef<Mixed> sizes) {
  for (Mixed size : sizes)
    scale = l.product(scale, size);
  return scale;
}

Descriptor dense(Lowering &l, Value allocated, Value aligned, ArrayRef<Mixed> sizes) {
  return {allocated, aligned, 0, MixedList(sizes), l.denseStrides(sizes)};
}

Value wordAddress(Lowering &l, Value unranked, Mixed word) {
  return l.offsetBy(l.member(l.lowered(unranked), 1), word, l.i64);
}

Descriptor pointersOf(Lowering &l, Value memref) {
  if (memref.type().isRanked())
    return l.descriptor(memref);
  return {l.loadFrom(wordAddress(l, memref, allocatedAt), l.pointer),
          l.loadFrom(wordAddress(l, memref, alignedAt), l.pointer)};
}

bool mayEscape(Value memref) {
  llvm::SmallSetVector<Value, 8> views;
  views.insert(memref);
  for (size_t next = 0; next < views.size(); ++next)
    for (Use &use : views[next].uses()) {
      if (use.user().has(Terminator) || (use.user().is(memref::store) && use.index() == 0))
        return true;
      views.insert_range(
          llvm::make_filter_range(use.user().results(), [](Value result) { return result.type().isMemRef(); }));
    }
  return false;
}

Value toUnranked(Lowering &l, Value packed, bool escapes) {
  Type sizes = memberType(packed.type(), sizesAt);
  if (memberCount(packed.type()) == 2)
    return packed;
  Value slot = escapes ? l.create(alloca_, {l.integer(1), TypeAttr::get(packed.type()), {}, l.pointer})
                       : l.stackSlot(packed.type());
  l.storeTo(slot, packed);
  return l.aggregate(structType(l.context(), {l.i64, l.pointer}), {l.integer(sizes ? memberCount(sizes) : 0), slot});
}

void moveBytes(Lowering &l, Value to, Value from, Mixed bytes) {
  l.intrinsic("llvm.memmove", {to, from, l.integer(bytes), l.number(l.context().i1, 0)});
}

} // namespace shale::llvmir
