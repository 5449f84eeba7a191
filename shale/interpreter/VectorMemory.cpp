// The meanings of the ops that move vectors to and from tensors and memrefs.
#include "shale/dialect/affine/Ops.h"
#include "shale/interpreter/Vectors.h"

namespace shale::interpreter {
namespace {

using namespace vector;

bool isSet(const View &mask, ArrayRef<int64_t> lane) {
  int64_t offset = mask.offsetOf(lane);
  if (uint8_t taint = mask.buffer->taintAt(offset))
    undefined("has a mask whose lane [", lane, "] is ", describe(taint));
  return mask.buffer->data[offset] != 0;
}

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

} // namespace
} // namespace shale::interpreter
