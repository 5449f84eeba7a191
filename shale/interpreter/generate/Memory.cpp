// Generates statements on memrefs, whose views alias each other.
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

} // namespace shale::generator
