// Which tensors of a function share a buffer, and where in it they are.
#include "shale/passes/bufferize/Aliases.h"

namespace shale::bufferize {

AliasClass &classOf(const Tensor &tensor) {
  AliasClass *found = tensor.aliases;
  for (; found->merged; found = found->merged)
    if (found->merged->merged)
      found->merged = found->merged->merged;
  return *found;
}

const Place *Aliases::sliceOf(const Place *whole, shaped::Slice slice) {
  bool isAllOfWhole = whole->slice && slice.source().type() == slice.result().type() &&
                      slice.window().provablyEquals(shaped::Window::atOrigin(whole->slice.sizes()));
  return isAllOfWhole ? whole : newPlace({whole, slice});
}

Tensor Aliases::foreignBuffer(bool isWritable, bool isDense) {
  classes.emplace_back().isWritable = isWritable;
  return {&classes.back(), newPlace({.isDense = isDense}), 0};
}

Tensor Aliases::either(const Tensor &a, const Tensor &b) {
  AliasClass *large = &classOf(a), *small = &classOf(b);
  if (large->reads.size() < small->reads.size())
    std::swap(large, small);
  if (large != small) {
    small->merged = large;
    large->reads.append(small->reads);
    large->lastUse = std::max(large->lastUse, small->lastUse);
    large->isWritable &= small->isWritable;
    large->isWritten |= small->isWritten;
  }
  const Place &x = *a.place, &y = *b.place;
  bool isOnePlace =
      &x == &y || (x.slice && y.slice && x.whole == y.whole && x.slice.window().provablyEquals(y.slice.window()));
  return {large, isOnePlace ? &x : newPlace({.isDense = x.isDense && y.isDense}),
          std::min(a.privateSince, b.privateSince), a.isUndefined && b.isUndefined};
}

Tensor Aliases::tensorOf(Value value) {
  Tensor &tensor = tensors[value];
  if (!tensor.aliases)
    tensor = foreignBuffer(false);
  return tensor;
}

} // namespace shale::bufferize
