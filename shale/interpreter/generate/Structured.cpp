// Generates linalg ops.
#include "shale/dialect/linalg/Structured.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/interpreter/generate/Writer.h"

namespace shale::generator {

SmallVector<int64_t> Writer::anyOrder(unsigned rank) {
  SmallVector<int64_t> order = llvm::to_vector(llvm::seq<int64_t>(rank));
  for (unsigned placed = 1; placed < rank; ++placed)
    std::swap(order[placed], order[random.below(placed + 1)]);
  return order;
}

void Writer::generic() {
  Item first = anyTensor();
  Type element = first.element();
  unsigned loops = first.rank();
  ValueList operands{first.value};
  linalg::Maps maps{AffineMap::identity(context, loops)};
  auto someLoops = [&](int64_t oneDroppedIn) {
    SmallVector<int64_t> kept;
    for (int64_t loop = 0; loop < loops; ++loop)
      if (!random.oneIn(oneDroppedIn))
        kept.insert(random.oneIn(4) ? kept.begin() : kept.end(), loop);
    maps.push_back(AffineMap::ofDims(context, loops, kept));
    return Lengths(maps.back().permute(ArrayRef(first.lengths)));
  };
  for (int64_t more = random.below(3); more > 0; --more)
    operands.push_back(tensor(someLoops(4), element).value);
  Lengths lengths = someLoops(5);
  bool reduces = lengths.size() < loops, readsInit = reduces || random.oneIn(4);
  Value init = readsInit || random.oneIn(4) ? tensor(lengths, element).value : emptyTensor(lengths, element);
  linalg::Iterators iterators;
  for (unsigned loop = 0; loop < loops; ++loop)
    iterators.push_back(maps.back().usesDim(loop) ? linalg::Iterator::Parallel : linalg::Iterator::Reduction);

  bool sums = reduces && !random.oneIn(3);
  auto compute = [&](Values elements) {
    Value value = elements[0];
    for (Value other : elements.dropFront().dropBack())
      value = combine(value, other);
    if (loops > 0 && random.oneIn(5)) {
      Value position = arith::convert(b, b.create(linalg::index, {random.below(loops)}), context.i8);
      value = combine(value, arith::convert(b, position, element));
    }
    if (reduces)
      return arith::combine(b,
                            element.isFloat() ? (sums ? arith::AtomicKind::AddF : arith::AtomicKind::MaximumF)
                                              : (sums ? arith::AtomicKind::AddI : arith::AtomicKind::MaxS),
                            value, elements.back());
    return readsInit ? combine(value, elements.back()) : value;
  };
  Value result = linalg::buildGeneric(b, operands, init, maps, iterators, [&](Builder &body, Values elements) {
    return within(body, [&] { return ValueList{compute(elements)}; });
  });
  if (sums)
    result = linalg::buildPointwise(b, result, result, [&](Builder &body, Values elements) {
      return within(body, [&] { return ValueList{clamped(elements[0])}; });
    });
  add(result, lengths);
}

void Writer::namedOp() {
  Item first = anyTensor();
  Type element = first.element();
  Lengths lengths = first.lengths;
  if (first.rank() == 2 && random.oneIn(2)) {
    lengths[1] = random.pick({0, 1, 3, 8, 19});
    Value rhs = tensor({first.lengths[1], lengths[1]}, element).value;
    Type exact = TensorType::get(asShape(lengths), element);
    Value init = shaped::castTo(b, tensor(lengths, element).value, exact);
    add(clamped(b.create(linalg::matmul, {.inputs = {first.value, rhs}, .inits = init, .outputs = {exact}})), lengths);
  } else if (first.type().hasStaticShape() && random.oneIn(2)) {
    add(combine(first.value, tensorOfType(first)), lengths);
  } else if (first.rank() >= 2) {
    SmallVector<int64_t> order = anyOrder(first.rank());
    AffineMap permutation = AffineMap::permutation(context, order);
    Value init = tensor::createEmpty(b, permutation.permute(ArrayRef(shaped::sizesOf(b, first.value))), element);
    add(b.create(linalg::transpose, {first.value, init, order, {init.type()}}), permutation.permute(ArrayRef(lengths)));
  } else {
    MixedList sizes = shaped::sizesOf(b, first.value);
    int64_t at = random.below(first.rank() + 1), length = random.below(4);
    sizes.insert(sizes.begin() + at, mixed(length));
    lengths.insert(lengths.begin() + at, length);
    Value init = tensor::createEmpty(b, sizes, element);
    add(b.create(linalg::broadcast, {first.value, init, {at}, {init.type()}}), lengths);
  }
}

void Writer::window() {
  Item image = anyTensor();
  if (image.rank() == 0 || image.isEmpty())
    return;
  // One dimension is read at `stride * position + dilation * tap`, where the tap is one more loop.
  unsigned rank = image.rank(), along = random.below(rank);
  int64_t stride = random.between(1, 2), dilation = random.between(1, 2);
  int64_t taps = random.between(1, std::min<int64_t>(3, (image.lengths[along] - 1) / dilation + 1));
  Lengths lengths = image.lengths;
  lengths[along] = (lengths[along] - 1 - (taps - 1) * dilation) / stride + 1;
  AffineMap kept = AffineMap::ofDims(context, rank + 1, llvm::to_vector(llvm::seq<int64_t>(rank)));
  AffineExprs sliding(kept.results());
  sliding[along] = sliding[along] * stride + AffineExpr::dim(context, rank) * dilation;
  linalg::Maps maps{AffineMap::get(context, rank + 1, 0, sliding), AffineMap::ofDims(context, rank + 1, {rank}), kept};
  linalg::Iterators iterators(rank, linalg::Iterator::Parallel);
  iterators.push_back(linalg::Iterator::Reduction);

  using Kind = arith::AtomicKind;
  bool pools = random.oneIn(2), isFloat = image.element().isFloat();
  ValueList inputs{image.value, tensor({taps}, image.element()).value};
  Value init =
      shaped::castTo(b, tensor(lengths, image.element()).value, TensorType::get(asShape(lengths), image.element()));
  Value result = linalg::buildGeneric(b, inputs, init, maps, iterators, [&](Builder &body, Values elements) {
    if (pools)
      return ValueList{arith::combine(body, isFloat ? Kind::MaximumF : Kind::MaxS, elements[0], elements[2])};
    Value product = arith::combine(body, isFloat ? Kind::MulF : Kind::MulI, elements[0], elements[1]);
    return ValueList{arith::combine(body, isFloat ? Kind::AddF : Kind::AddI, elements[2], product)};
  });
  add(clamped(result), lengths);
}

void Writer::twoResults() {
  Item source = anyTensor();
  AffineMap identity = AffineMap::identity(context, source.rank());
  AffineMap permuted = AffineMap::permutation(context, anyOrder(source.rank()));
  Lengths lengths(permuted.permute(ArrayRef(source.lengths)));
  ValueList inits{tensor(source.lengths, source.element()).value, tensor(lengths, source.element()).value};
  auto compute = [&](Builder &body, Values elements) {
    return within(body, [&] {
      Value first = combine(elements[0], random.pick(elements));
      return ValueList{first, random.oneIn(3) ? random.pick(elements) : combine(first, random.pick(elements))};
    });
  };
  Op op = linalg::buildGeneric(b, source.value, inits, {identity, identity, permuted},
                               linalg::Iterators(source.rank(), linalg::Iterator::Parallel), compute);
  add(op.result(0), source.lengths);
  add(op.result(1), lengths);
}

void Writer::pack() {
  Item plain = anyTensor();
  if (plain.rank() == 0 || plain.rank() > 3)
    return;
  SmallVector<int64_t> tiledDims = anyOrder(plain.rank());
  tiledDims.resize(random.between(1, std::min(2U, plain.rank())));
  Lengths counts = plain.lengths, tileLengths;
  bool isExact = true;
  for (int64_t dimension : tiledDims) {
    int64_t tile = tileLengths.emplace_back(random.between(1, 4));
    isExact &= counts[dimension] % tile == 0;
    counts[dimension] = llvm::divideCeilSigned(counts[dimension], tile);
  }
  SmallVector<int64_t> order = random.oneIn(2) ? anyOrder(plain.rank()) : SmallVector<int64_t>();
  Lengths lengths = order.empty() ? counts : Lengths(AffineMap::permutation(context, order).permute(ArrayRef(counts)));
  MixedList sizes = sizesFor(lengths), tiles = sizesFor(tileLengths);
  sizes.append(tiles);
  lengths.append(tileLengths);
  Value padding = isExact && random.oneIn(2) ? Value() : tame(plain.element());
  Value init = tensor::createEmpty(b, sizes, plain.element());
  Item packed = add(b.create(linalg::pack, {plain.value, init, padding, tiledDims, tiles, order}), lengths);
  if (random.oneIn(2)) {
    Value tiled = random.oneIn(2) ? packed.value : tensorOfType(packed);
    add(b.create(linalg::unpack, {tiled, emptyTensor(plain.lengths, plain.element()), tiledDims, tiles, order}),
        plain.lengths);
  }
}

void Writer::onBuffers() {
  Item source = anyBuffer();
  Value target = source.value;
  if (random.oneIn(2)) {
    target = memref::createAlloc(b, sizesFor(source.lengths), source.element());
    b.create(linalg::copy, {source.value, target});
    add(target, source.lengths);
  }
  Value operand = tame(source.element());
  linalg::buildPointwise(b, source.value, target, [&](Builder &body, Values elements) {
    return within(body, [&] { return ValueList{combine(elements[0], combine(elements[1], operand))}; });
  });
}

} // namespace shale::generator
