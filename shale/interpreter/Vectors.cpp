// The meanings of the ops that rearrange, compute with and print vectors, with a vscale of 1.
#include "shale/interpreter/Vectors.h"

#include "shale/dialect/math/Ops.h"
#include "shale/runtime/Builtins.h"

namespace shale::interpreter {
namespace {

using namespace vector;

// Rearranging.

/// Nothing if it is out of bounds, which gives poison.
template <typename Positioned> std::optional<Indices> positionOf(Positioned op, const View &whole, Machine &machine) {
  Indices position;
  for (auto [entry, size] : llvm::zip(op.position(), whole.sizes))
    if ((!entry.isLiteral() && machine[entry.value()].taint) ||
        uint64_t(position.emplace_back(machine.number(entry))) >= uint64_t(size))
      return std::nullopt;
  return position;
}

void runExtract(Extract op, Machine &machine) {
  const View &source = machine.view(op.source());
  std::optional<Indices> position = positionOf(op, source, machine);
  machine.setElements(op.result(), position ? source.at(*position).reshaped(lengthsOf(op.result().type()))
                                            : allocateLike(op.result(), Poison));
}

void runInsert(Insert op, Machine &machine) {
  View value = machine.elements(op.value()), dest = machine.updatable(op.dest());
  std::optional<Indices> position = positionOf(op, dest, machine);
  if (position)
    copy(value, dest.at(*position));
  machine[op.result()] = position ? dest : allocateLike(op.result(), Poison);
}

void extractPart(Op op, Indices start, Machine &machine) {
  const View &source = machine.view(op.operand(0));
  start.resize(source.rank());
  machine[op.result()] = source.slice(start, lengthsOf(op.result().type()));
}

void insertPart(Op op, ArrayRef<int64_t> start, Machine &machine) {
  View value = machine.view(op.operand(0)), dest = machine.updatable(op.operand(1));
  size_t leading = dest.rank() - value.rank();
  copy(value, dest.at(start.take_front(leading)).slice(start.drop_front(leading), value.sizes));
  machine[op.result()] = std::move(dest);
}

View atLeastOneDimension(const View &view) { return view.rank() == 0 ? view.broadcast(1) : view; }

void runShuffle(Shuffle op, Machine &machine) {
  View first = atLeastOneDimension(machine.view(op.first())), second = atLeastOneDimension(machine.view(op.second()));
  View result = allocateLike(op.result(), Poison);
  for (auto [lane, pick] : llvm::enumerate(op.picks()))
    if (pick != poisonIndex)
      copy(pick < first.sizes[0] ? first.at(pick) : second.at(pick - first.sizes[0]), result.at(int64_t(lane)));
  result.buffer->settle();
  machine[op.result()] = std::move(result);
}

/// The even or the odd lanes of the last dimension.
View alternate(View view, int64_t parity) {
  view.offset += parity * view.strides.back();
  view.sizes.back() /= 2;
  view.strides.back() *= 2;
  return view;
}

void runInterleave(Op op, Machine &machine) {
  View result = allocateLike(op.result());
  for (unsigned side : {0, 1})
    copy(atLeastOneDimension(machine.view(op.operand(side))), alternate(result, side));
  machine[op.result()] = std::move(result);
}

/// Lane 0 holds the lowest bits.
void runBitcast(Op op, Machine &machine) {
  View source = machine.view(op.operand(0)).packed(), result = allocateLike(op.result());
  Encoding from(op.operand(0).type().element()), to(op.result().type().element());
  int64_t fromWidth = op.operand(0).type().element().width(), toWidth = op.result().type().element().width();
  spend(result.count());
  for (int64_t lane = 0, count = result.count(); lane < count; ++lane) {
    Int bits = Int::getZero(toWidth);
    uint8_t taint = Clean;
    for (int64_t done = 0, length = 0; done < toWidth; done += length) {
      int64_t bit = lane * toWidth + done, offset = source.offset + bit / fromWidth * from.bytes;
      length = std::min(fromWidth - bit % fromWidth, toWidth - done);
      bits.insertBits(from.loadBits(source.buffer->data + offset).extractBits(length, bit % fromWidth), done);
      taint |= source.buffer->taintAt(offset);
    }
    to.storeBits(bits, result.data() + lane * to.bytes);
    result.buffer->setTaint(lane * to.bytes, to.bytes, taint);
  }
  machine[op.result()] = std::move(result);
}

void runToElements(Op op, Machine &machine) {
  View source = machine.view(op.operand(0)).packed();
  for (Value result : op.results())
    machine[result] = machine.load(source, source.offset + result.index() * source.elementBytes, result.type());
}

void runStep(Op op, Machine &machine) {
  View result = allocateLike(op.result());
  forEachIndex(result.sizes, [&](ArrayRef<int64_t> lane) {
    machine.store(Datum::of(lane[0]), result, result.offsetOf(lane), op.result().type().element());
  });
  machine[op.result()] = std::move(result);
}

void makeMask(Op op, ArrayRef<int64_t> bounds, Machine &machine) {
  View result = allocateLike(op.result()), lanes = atLeastOneDimension(result);
  forEachIndex(lanes.sizes, [&](ArrayRef<int64_t> lane) {
    lanes.buffer->data[lanes.offsetOf(lane)] = char(llvm::equal(lane, bounds, std::less()));
  });
  machine[op.result()] = std::move(result);
}

const Meaning rearranging[] = {
    {broadcast,
     [](Op op, Machine &machine) {
       machine[op.result()] = machine.elements(op.operand(0)).broadcast(lengthsOf(op.result().type()));
     }},
    {shapeCast,
     [](Op op, Machine &machine) {
       machine[op.result()] = machine.view(op.operand(0)).reshaped(lengthsOf(op.result().type()));
     }},
    {transpose, [](Transpose op,
                   Machine &machine) { machine[op.result()] = machine.view(op.source()).permuted(op.permutation()); }},
    {extract, runExtract},
    {insert, runInsert},
    {extractSlice, [](ExtractSlice op, Machine &machine) { extractPart(op, op.offsets().toIntegers(), machine); }},
    {insertSlice, [](InsertSlice op, Machine &machine) { insertPart(op, op.offsets().toIntegers(), machine); }},
    {scalableExtract, [](ScalableExtract op, Machine &machine) { extractPart(op, {op.position()}, machine); }},
    {scalableInsert, [](ScalableInsert op, Machine &machine) { insertPart(op, op.position(), machine); }},
    {shuffle, runShuffle},
    {interleave, runInterleave},
    {deinterleave,
     [](Op op, Machine &machine) {
       for (Value result : op.results())
         machine[result] = alternate(machine.view(op.operand(0)), result.index());
     }},
    {bitcast, runBitcast},
    {toElements, runToElements},
    {step, runStep},
    {vscale, [](Op op, Machine &machine) { machine[op.result()] = Datum::of(1); }},
    {createMask, [](Op op, Machine &machine) { makeMask(op, machine.numbers(op.operands()), machine); }},
    {constantMask, [](ConstantMask op, Machine &machine) { makeMask(op, op.sizes(), machine); }},
};

// Arithmetic.

/// The scalar op that works on the same bits; the arith ops take them whatever their signedness.
const OpDef &combinerOf(Combiner kind, Type element) { return *arith::combiner(*atomicKind(kind, element)); }

void runReduction(Reduction op, Machine &machine) {
  Type element = op.result().type();
  const View &source = machine.view(op.source());
  std::optional<View> mask = outerMask(op, machine), start;
  if (op.acc()) {
    start = machine.single(op.acc());
  } else if (mask) {
    // A sum of no lanes is +0, but +0 would not leave a sum of -0 as it is.
    bool isAnySet = false;
    forEachIndex(mask->sizes,
                 [&](ArrayRef<int64_t> lane) { isAnySet = isAnySet || mask->buffer->data[mask->offsetOf(lane)] != 0; });
    arith::AtomicKind kind = *atomicKind(op.kind(), element);
    Attr neutral =
        kind == arith::AtomicKind::AddF && isAnySet ? FloatAttr::get(element, -0.0) : arith::identity(kind, element);
    machine[op.result()] = constantOf(neutral, element);
    start = machine.single(op.result());
  }
  machine.setElements(op.result(), reduceElements(combinerOf(op.kind(), element), element, source,
                                                  dimensionsOf(source.rank()), start, mask));
}

void runMultiReduction(MultiReduction op, Machine &machine) {
  Type element = op.result().type().element();
  machine.setElements(op.result(), reduceElements(combinerOf(op.kind(), element), element, machine.view(op.source()),
                                                  op.dimensions(), machine.elements(op.acc()), outerMask(op, machine)));
}

void runScan(Scan op, Machine &machine) {
  Type element = op.source().type().element();
  View result = allocateLike(op.scanned()), total = machine.view(op.initial());
  Indices order = joined(op.dimension(), dimensionsOf(result.rank(), op.dimension()));
  View from = machine.view(op.source()).permuted(order), to = result.permuted(order);
  for (int64_t index = 0; index < from.sizes[0]; ++index) {
    if (index > 0)
      total =
          mapElements(combinerOf(op.kind(), element), {total, from.at(index - !op.isInclusive())}, {element, element});
    else if (op.isInclusive())
      total = from.at(index);
    copy(total, to.at(index));
  }
  machine.set(op.results(), {result, total});
}

const OpDef &multiplierOf(Type element) { return combinerOf(Combiner::Mul, element); }

void runOuterProduct(OuterProduct op, Machine &machine) {
  Type element = op.result().type().element();
  ArrayRef<int64_t> sizes = lengthsOf(op.result().type());
  View lhs = machine.view(op.lhs()).spread(sizes, int64_t{0}), rhs = machine.elements(op.rhs()).broadcast(sizes);
  bool fuses = op.acc() && element.isFloat() && op.kind() == Combiner::Add;
  View result = fuses ? mapElements(math::fma, {lhs, rhs, machine.view(op.acc())}, {element, element, element})
                      : mapElements(multiplierOf(element), {lhs, rhs}, {element, element});
  if (op.acc() && !fuses)
    result = mapElements(combinerOf(op.kind(), element), {result, machine.view(op.acc())}, {element, element});
  if (std::optional<View> mask = outerMask(op, machine); mask && op.acc())
    result = selectElements(*mask, result, machine.view(op.acc()), element);
  machine[op.result()] = std::move(result);
}

void runContract(Contract op, Machine &machine) {
  Type element = op.result().type().element();
  ArrayRef<int64_t> domain = op.domain(element).lengths();
  auto factor = [&](unsigned side) {
    Type given = op.operand(side).type().element();
    View view = machine.view(op.operand(side));
    if (given.isFloat() != element.isFloat() && given.isFloat())
      unsupported("cannot accumulate ", given, " into ", element);
    if (given != element)
      view = mapElements(given.isFloat()     ? static_cast<const OpDef &>(arith::extF)
                         : element.isFloat() ? arith::siToFP
                                             : arith::extSI,
                         view, given, element);
    return view.spread(domain, op.maps()[side].dimPositions());
  };
  // The dimensions that the result lacks go first, and are combined away.
  Indices kept = op.maps()[2].dimPositions(), order = joined(dimensionsOf(domain.size(), kept), kept);
  Indices reduced = dimensionsOf(order.size() - kept.size());
  View lhs = factor(0).permuted(order), rhs = factor(1).permuted(order), total = machine.elements(op.acc());
  std::optional<View> mask = outerMask(op, machine);
  if (mask)
    mask = mask->permuted(order);
  if (kept.empty() || !element.isFloat() || op.kind() != Combiner::Add) {
    View products = mapElements(multiplierOf(element), {lhs, rhs}, {element, element});
    return machine.setElements(op.result(),
                               reduceElements(combinerOf(op.kind(), element), element, products, reduced, total, mask));
  }
  // A sum into a vector is a series of outer products, so its multiply-adds fuse too.
  forEachPosition(op.location(), ArrayRef(lhs.sizes).take_front(reduced.size()), [&](ArrayRef<int64_t> position) {
    auto slice = [&](View view) {
      for (int64_t index : position)
        view = view.at(index);
      return view;
    };
    View next = mapElements(math::fma, {slice(lhs), slice(rhs), total}, {element, element, element});
    total = mask ? selectElements(slice(*mask), next, total, element) : next;
  });
  machine.setElements(op.result(), total);
}

void runMask(Mask op, Machine &machine) {
  machine.set(op.results(), machine.run(op.body()));
  if (Value other = op.passThrough(); other && other.type().isVector())
    machine[op.result()] =
        selectElements(machine.view(op.mask()), machine.view(op.result()), machine.view(other), other.type().element());
}

const Meaning arithmetic[] = {
    {vector::fma,
     [](Fma op, Machine &machine) {
       machine[op.result()] = mapElements(
           math::fma, {machine.view(op.lhs()), machine.view(op.rhs()), machine.view(op.acc())}, op.operands().types());
     }},
    {reduction, runReduction},
    {multiReduction, runMultiReduction},
    {scan, runScan},
    {outerProduct, runOuterProduct},
    {contract, runContract},
    {mask, runMask},
};

// Printing.

void printNested(const View &view, Type element) {
  if (view.rank() == 0)
    return printScalar(scalarFromBits(element, Encoding(element).loadBits(view.data())));
  printText("( ");
  for (int64_t index = 0; index < view.sizes[0]; ++index) {
    printText(index > 0 ? ", " : "");
    printNested(view.at(index), element);
  }
  printText(" )");
}

const Meaning printing(print, [](Print op, Machine &machine) {
  if (op.text())
    return printText(op.text().text());
  if (Value source = op.source()) {
    if (!source.type().element().isIntOrIndexOrFloat() || (source.type().isShaped() && !source.type().isVector()))
      unsupported("cannot print a ", source.type());
    View view = machine.elements(source);
    checkDefined(view, "prints");
    spend(view.count());
    printNested(source.type().isVector() ? atLeastOneDimension(view) : view, source.type().element());
  }
  printText(std::array{"", "\n", ", ", "( ", " )"}[size_t(op.punctuation())]);
});

} // namespace
} // namespace shale::interpreter
