// Generates statements on memrefs, whose views alias each other.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/linalg/Structured.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/interpreter/generate/Writer.h"

namespace shale::generator {

Item Writer::anyBuffer() {
  if (auto found = find([](const Item &item) { return item.type().isMemRef(); }); found && !random.oneIn(8))
    return *found;
  Lengths lengths = anyLengths();
  Type element = anyElement();
  Value buffer = memref::createAlloc(b, sizesFor(lengths), element);
  b.create(linalg::fill, {tame(element), buffer});
  return add(buffer, lengths);
}

void Writer::bufferView() { viewOf(anyBuffer()); }

void Writer::bufferElement() {
  Item buffer = anyBuffer();
  if (buffer.rank() > 0 && (buffer.isEmpty() || random.oneIn(6))) {
    add(b.create(memref::dim, {buffer.value, index(random.below(buffer.rank()))}));
  } else if (random.oneIn(2)) {
    add(b.create(memref::load, {buffer.value, positionIn(buffer.lengths)}));
  } else if (random.oneIn(4)) {
    Value copy = memref::createAlloc(b, sizesFor(buffer.lengths), buffer.element());
    b.create(memref::copy, {buffer.value, copy});
    add(copy, buffer.lengths);
  } else {
    b.create(memref::store, {tame(buffer.element()), buffer.value, positionIn(buffer.lengths)});
  }
}

void Writer::bufferLoop() {
  Item buffer = anyBuffer();
  Value operand = tame(buffer.element());
  // Each element depends only on itself, so the order is free.
  auto update = [&](Builder &body, Values at) {
    within(body, [&] {
      Value element = b.create(memref::load, {buffer.value, at});
      Value position =
          at.empty() ? operand : arith::convert(b, arith::convert(b, at.back(), context.i8), buffer.element());
      b.create(memref::store, {combine(combine(element, operand), position), buffer.value, at});
      return ValueList();
    });
  };
  ValueList upper = b.materialize(shaped::sizesOf(b, buffer.value));
  ValueList lower(upper.size(), index(0)), steps(upper.size(), index(1));
  if (buffer.rank() > 0 && random.oneIn(2))
    scf::buildParallel(b, lower, upper, steps, update);
  else
    scf::buildLoopNest(b, lower, upper, steps, update);
}

void Writer::affineLoop() {
  Item buffer = anyBuffer();
  if (buffer.rank() == 0 || buffer.isEmpty())
    return;
  Value operand = tame(buffer.element());
  // Iterations read what earlier ones wrote.
  auto someElement = [&] {
    AffineExprs subscripts;
    for (auto [dimension, length] : llvm::enumerate(buffer.lengths)) {
      AffineExpr counter = AffineExpr::dim(context, dimension);
      subscripts.push_back(
          random.pick({counter, counter, counter.floorDiv(2), (counter + 1) % length, counter * -1 + (length - 1)}));
    }
    return AffineMap::get(context, buffer.rank(), 0, subscripts);
  };
  MixedList lower;
  Lengths steps;
  for (int64_t length : buffer.lengths) {
    lower.push_back(mixed(random.oneIn(3) ? random.between(0, length) : 0));
    steps.push_back(random.between(1, 2));
  }
  affine::buildLoopNest(b, lower, sizesFor(buffer.lengths), steps, [&](Builder &body, Values at) {
    within(body, [&] {
      Value element = b.create(affine::load, {buffer.value, someElement(), at});
      b.create(affine::store, {combine(element, operand), buffer.value, someElement(), at});
      return ValueList();
    });
  });
}

} // namespace shale::generator
