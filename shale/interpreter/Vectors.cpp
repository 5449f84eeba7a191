// The meanings of vector ops, with a vscale of 1.
#include "shale/interpreter/Machine.h"

#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/math/Ops.h"
#include "shale/dialect/vector/Expand.h"
#include "shale/runtime/Builtins.h"

namespace shale::interpreter {
namespace {

using namespace vector;

View allocateLike(Value value, uint8_t taint = Clean) {
  return View::allocate(bytesOf(value.type().element()), lengthsOf(value.type()), taint);
}

bool isSet(const View &mask, ArrayRef<int64_t> lane) {
  int64_t offset = mask.offsetOf(lane);
  if (uint8_t taint = mask.buffer->taintAt(offset))
    undefined("has a mask whose lane [", lane, "] is ", describe(taint));
  return mask.buffer->data[offset] != 0;
}

/// The mask of the vector.mask around `op`, if there is one.
std::optional<View> outerMask(Op op, Machine &machine) {
  Mask outer = maskOf(op);
  return outer ? std::optional(machine.view(outer.mask())) : std::nullopt;
}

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

// Memory.

/// Moves single elements between a vector and a tensor or memref. A write to a tensor gives the op's result.
class Traffic {
public:
  /// For a read, `lanes` gives the elements that are not read, if there can be any.
  Traffic(Op op, Value base, std::optional<View> lanes, bool writes, Machine &machine)
      : vector(!lanes   ? allocateLike(op.result())
               : writes ? *lanes
                        : lanes->copied()),
        memory(writes && base.type().isTensor() ? machine.updatable(base) : machine.view(base)), op(op), writes(writes),
        isTensor(base.type().isTensor()), machine(machine) {
    if (!memory.isEmpty())
      std::tie(first, end) = memory.extent();
  }

  /// An index may run past its dimension, into the next row, but not past the last element of all.
  void move(ArrayRef<int64_t> lane, ArrayRef<int64_t> indices) {
    int64_t offset = memory.offsetOf(indices), bytes = memory.elementBytes;
    bool mayHaveWrapped = llvm::any_of(indices, [&](int64_t index) { return index > end || index < -end; });
    if (offset < first || offset >= end || mayHaveWrapped || isTensor)
      memory.checkedOffsetOf(indices);
    memory.buffer->check(offset, bytes, writes);
    if (writes)
      copyBytes(*vector.buffer, vector.offsetOf(lane), *memory.buffer, offset, bytes);
    else
      copyBytes(*memory.buffer, offset, *vector.buffer, vector.offsetOf(lane), bytes);
  }
  void finish() {
    if (op.numResults() > 0)
      machine[op.result()] = std::move(writes ? memory : vector);
  }

  View vector, memory;

private:
  Op op;
  bool writes, isTensor;
  Machine &machine;
  int64_t first = 0, end = 0;
};

/// `value` is what is written, or what masked lanes of a read keep. With `offsets`, each lane is that far along the
/// last dimension.
void access(Op op, Value base, ArrayRef<int64_t> start, bool writes, Machine &machine, Value value = {},
            Value mask = {}, Value offsets = {}) {
  std::optional<View> lanes = value ? std::optional(machine.view(value)) : std::nullopt;
  if (base.type().element().isVector()) {
    const View &memory = machine.view(base);
    if (writes)
      return machine.store(machine[value], memory, memory.checkedOffsetOf(start), value.type());
    return void(machine[op.result()] = machine.load(memory, memory.checkedOffsetOf(start), op.result().type()));
  }
  std::optional<View> enabled = mask ? std::optional(machine.view(mask)) : std::nullopt, outer = outerMask(op, machine);
  Traffic traffic(op, base, lanes, writes, machine);
  if (!mask)
    traffic.memory.checkedOffsetOf(start);
  bool compresses = op.is(expandLoad, compressStore);
  int64_t moved = 0;
  forEachIndex(traffic.vector.sizes, [&](ArrayRef<int64_t> lane) {
    if ((enabled && !isSet(*enabled, lane)) || (outer && !isSet(*outer, lane)))
      return;
    Indices indices(start), distance(lane);
    if (offsets) {
      View offset = machine.view(offsets).at(lane);
      checkDefined(offset, "depends on");
      distance = {Encoding(offsets.type().element()).loadBits(offset.data()).sextOrTrunc(64).getSExtValue()};
    } else if (compresses) {
      distance = {moved++};
    }
    if (distance.size() > indices.size() && llvm::any_of(ArrayRef(distance).drop_back(indices.size()), std::identity()))
      undefined("is out of bounds: lane [", distance, "] has no element in memory of rank ", indices.size());
    for (auto [index, step] : llvm::zip(llvm::reverse(indices), llvm::reverse(distance)))
      index = wrappingAdd(index, step);
    traffic.move(lane, indices);
  });
  traffic.finish();
}

void runTransfer(Op op, Machine &machine) {
  Transfer transfer(op);
  bool writes = op.is(transferWrite);
  Indices start = machine.numbers(transfer.indices);
  ArrayRef<int64_t> sizes = transfer.type.lengths().take_front(transfer.rank());
  View lanes = writes ? machine.view(op.operand(0))
                      : machine.elements(TransferRead(op).padding()).broadcast(transfer.type.lengths());
  if (transfer.base.type().element().isVector())
    lanes = lanes.packed();

  Indices maskDims; // The mask's dimensions are in the base's order.
  for (unsigned dimension = 0; dimension < start.size(); ++dimension)
    if (std::optional<unsigned> result = transfer.map.resultOfDim(dimension))
      maskDims.push_back(*result);
  std::optional<View> mask = transfer.mask ? std::optional(machine.view(transfer.mask)) : outerMask(op, machine);
  if (mask)
    mask = (maskDims.empty() ? mask->permuted({}) : *mask).spread(sizes, maskDims);

  Traffic traffic(op, transfer.base, lanes, writes, machine);
  for (unsigned dimension = 0; !mask && dimension < start.size(); ++dimension) {
    // The promise holds even if another dimension leaves nothing to move.
    std::optional<unsigned> along = transfer.map.resultOfDim(dimension);
    if (along && !transfer.isInBounds(*along))
      continue;
    traffic.memory.checkIndex(dimension, start[dimension]);
    traffic.memory.checkIndex(dimension, start[dimension] + (along ? sizes[*along] - 1 : 0));
  }
  forEachIndex(sizes, [&](ArrayRef<int64_t> lane) {
    if (mask && !isSet(*mask, lane))
      return;
    Indices indices = start;
    for (auto [dimension, expr] : llvm::enumerate(transfer.map.results())) {
      if (!expr.isDim())
        continue;
      int64_t &index = indices[expr.position()];
      index = wrappingAdd(index, lane[dimension]);
      if (index >= traffic.memory.sizes[expr.position()] && !transfer.isInBounds(dimension))
        return;
    }
    traffic.memory.checkedOffsetOf(indices);
    traffic.move(lane, indices);
  });
  traffic.finish();
}

void runTypeCast(Op op, Machine &machine) {
  const View &source = machine.view(op.operand(0));
  Type type = op.result().type();
  View view = View::over(source.buffer, source.offset, bytesOf(type.element()), lengthsOf(type));
  view.base = view.offset;
  machine[op.result()] = std::move(view);
}

const Meaning memory[] = {
    {load, [](Load op, Machine &machine) { access(op, op.base(), machine.numbers(op.indices()), false, machine); }},
    {store, [](Store op,
               Machine &machine) { access(op, op.base(), machine.numbers(op.indices()), true, machine, op.value()); }},
    {affine::vectorLoad,
     [](affine::Load op, Machine &machine) {
       access(op, op.memref(), machine.evaluate(op.map(), op.inputs()), false, machine);
     }},
    {affine::vectorStore,
     [](affine::Store op, Machine &machine) {
       access(op, op.memref(), machine.evaluate(op.map(), op.inputs()), true, machine, op.value());
     }},
    {{&maskedLoad, &expandLoad},
     [](MaskedLoad op, Machine &machine) {
       access(op, op.base(), machine.numbers(op.indices()), false, machine, op.passThrough(), op.mask());
     }},
    {{&maskedStore, &compressStore},
     [](MaskedStore op, Machine &machine) {
       access(op, op.base(), machine.numbers(op.indices()), true, machine, op.value(), op.mask());
     }},
    {gather,
     [](Gather op, Machine &machine) {
       access(op, op.base(), machine.numbers(op.indices()), false, machine, op.passThrough(), op.mask(), op.offsets());
     }},
    {scatter,
     [](Scatter op, Machine &machine) {
       access(op, op.base(), machine.numbers(op.indices()), true, machine, op.value(), op.mask(), op.offsets());
     }},
    {{&transferRead, &transferWrite}, runTransfer},
    {typeCast, runTypeCast},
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
