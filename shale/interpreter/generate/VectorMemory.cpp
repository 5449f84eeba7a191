// Generates statements that move vectors to and from tensors and memrefs.
#include "shale/dialect/vector/Ops.h"
#include "shale/interpreter/generate/Writer.h"

namespace shale::generator {

static bool hasLayout(const Item &item) { return item.type().isMemRef() && item.type().cast<MemRefType>().layout(); }

void Writer::transfer() {
  Item base = random.oneIn(2) ? anyTensor() : anyBuffer();
  if (base.isEmpty())
    return;
  // The vector runs along the base's last dimensions, or along any in any order.
  SmallVector<int64_t> along =
      random.oneIn(3) ? anyOrder(base.rank()) : llvm::to_vector(llvm::seq<int64_t>(base.rank()));
  along.erase(along.begin(), along.end() - random.between(base.rank() > 0, std::min(2U, base.rank())));
  ValueList position = positionIn(base.lengths);
  Lengths lengths;
  SmallVector<bool> inBounds;
  for (int64_t dimension : along) {
    int64_t available = base.lengths[dimension], offset = random.oneIn(2) ? 0 : random.below(available);
    lengths.push_back(available <= 6 && random.oneIn(2) ? available : random.between(1, 5));
    position[dimension] = index(offset);
    inBounds.push_back(offset + lengths.back() <= available && random.oneIn(2));
  }
  Value lanes;
  if (!lengths.empty() && random.oneIn(3))
    lanes = mask(llvm::is_sorted(along) ? lengths : Lengths(llvm::reverse(lengths)));
  AffineMap map = AffineMap::ofDims(context, base.rank(), along);
  if (random.oneIn(2)) {
    if (!lengths.empty() && random.oneIn(4)) {
      AffineExprs repeating(map.results());
      int64_t at = random.below(lengths.size() + 1);
      repeating.insert(repeating.begin() + at, AffineExpr::constant(context, 0));
      lengths.insert(lengths.begin() + at, random.between(1, 3));
      inBounds.insert(inBounds.begin() + at, true);
      map = AffineMap::get(context, base.rank(), 0, repeating);
    }
    Type type = VectorType::get(asShape(lengths), base.element());
    add(b.create(vector::transferRead,
                 {base.value, position, tame(base.element()), map, vector::boolList(context, inBounds), type, lanes}),
        lengths);
    return;
  }
  Type updated = base.type().isTensor() ? base.type() : Type();
  Op write = b.create(vector::transferWrite, {vector(lengths, base.element()).value, base.value, position, map,
                                              vector::boolList(context, inBounds), lanes, updated});
  if (updated)
    add(write, base.lengths);
}

void Writer::vectorAccess() {
  Item base = anyBuffer();
  if (base.isEmpty() || base.rank() == 0 || hasLayout(base))
    return;
  // All lanes are inside one row.
  int64_t length = random.between(1, std::min<int64_t>(base.lengths.back(), 5));
  ValueList position = positionIn(base.lengths);
  position.back() = index(random.between(0, base.lengths.back() - length));
  Item other = vector({length}, base.element());
  bool isCompact = random.oneIn(2);
  switch (random.below(5)) {
  case 0: add(b.create(vector::load, {base.value, position, other.type()}), length); return;
  case 1: b.create(vector::store, {other.value, base.value, position}); return;
  case 2:
    add(b.create(isCompact ? vector::expandLoad : vector::maskedLoad,
                 {base.value, position, mask(length), other.value}),
        length);
    return;
  case 3:
    b.create(isCompact ? vector::compressStore : vector::maskedStore,
             {base.value, position, mask(length), other.value});
    return;
  default:
    Value offsets = b.constant(DenseAttr::fromIntegers(VectorType::get(Size(length), context.i32), anyOrder(length)));
    if (random.oneIn(2))
      add(b.create(vector::gather, {base.value, position, offsets, mask(length), other.value}), length);
    else
      b.create(vector::scatter, {base.value, position, offsets, mask(length), other.value, Type()});
  }
}

} // namespace shale::generator
