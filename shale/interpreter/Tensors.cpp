// The meanings of tensor ops, and of the ops that tensors and memrefs share.
#include "shale/interpreter/Machine.h"

#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/dialect/vector/Ops.h"

namespace shale::interpreter {
namespace {

/// Checks `view` against the result's type. A stride that cannot matter becomes the one that the type states.
void give(Op op, View view, Machine &machine) {
  Type type = op.result().type();
  checkFits(view, type);
  if (auto layout = type.is<MemRefType>() ? type.cast<MemRefType>().strided() : std::nullopt)
    for (auto [stride, stated] : llvm::zip(view.strides, layout->strides))
      stride = stated.isStatic() ? wrappingMultiply(stated.value(), view.elementBytes) : stride;
  machine[op.result()] = std::move(view);
}

template <typename Slicing> View windowOf(Slicing op, const View &whole, Machine &machine) {
  return whole.slice(machine.numbers(op.offsets()), machine.numbers(op.sizes()), machine.numbers(op.strides()))
      .without(op.dropped());
}

void runDim(shaped::Dim op, Machine &machine) {
  const View &source = machine.view(op.source());
  int64_t index = machine.number(op.index());
  if (index < 0 || index >= source.rank())
    undefined("asks for dimension ", index, " of a value of rank ", source.rank());
  machine[op.result()] = Datum::of(source.sizes[index]);
}

void runCollapse(shaped::Collapse op, Machine &machine) {
  const View &source = machine.view(op.source());
  View result = source.permuted({});
  for (const shaped::Group &group : op.groups()) {
    View part = source.permuted(group);
    part.elementBytes = part.strides.back();
    for (auto [size, stride] : llvm::zip(part.sizes, part.strides))
      part.elementBytes = size == 1 ? part.elementBytes : stride;
    if (op.is(memref::collapseShape) && !source.isEmpty() && !part.isPacked())
      undefined("cannot join dimensions [", group, "], which are not contiguous");
    result.sizes.push_back(part.count());
    result.strides.push_back(part.elementBytes);
  }
  give(op, op.is(memref::collapseShape) ? result : source.reshaped(result.sizes), machine);
}

void runExpand(shaped::Expand op, Machine &machine) {
  const View &source = machine.view(op.source());
  View result = source;
  result.sizes = machine.numbers(op.outputShape());
  result.strides.assign(result.rank(), source.elementBytes);
  for (auto [dimension, group] : llvm::enumerate(op.groups())) {
    ArrayRef<int64_t> sizes = ArrayRef(result.sizes).slice(group.front(), group.size());
    if (countOf(sizes) != source.sizes[dimension])
      undefined("cannot split dimension ", dimension, ", whose size is ", source.sizes[dimension], ", into ",
                describe(sizes));
    llvm::copy(View::over({}, 0, source.strides[dimension], sizes).strides, &result.strides[group.front()]);
  }
  if (source.rank() == 0 && result.count() != 1)
    undefined("cannot split one element into ", describe(result.sizes));
  give(op, std::move(result), machine);
}

/// Every element of a tensor or memref of integers.
Indices integersIn(Value value, Machine &machine) {
  View view = machine.view(value).copied();
  checkDefined(view, "depends on");
  Encoding encoding(value.type().element());
  return Indices(llvm::map_range(llvm::seq(view.count()), [&](int64_t at) {
    return encoding.loadBits(view.data() + at * view.elementBytes).sextOrTrunc(64).getSExtValue();
  }));
}

void runReshape(Op op, Machine &machine) {
  const View &source = machine.view(op.operand(0));
  if (op.is(memref::reshape) && !source.isPacked())
    undefined("needs a source whose elements are contiguous");
  give(op, source.reshaped(integersIn(op.operand(1), machine)), machine);
}

const Meaning sharedOps[] = {
    {{&tensor::cast, &tensor::bitcast, &memref::cast, &memref::memorySpaceCast},
     [](Op op, Machine &machine) { give(op, machine.view(op.operand(0)), machine); }},
    {{&tensor::dim, &memref::dim}, runDim},
    {{&tensor::rank, &memref::rank},
     [](Op op, Machine &machine) { machine[op.result()] = Datum::of(machine.view(op.operand(0)).rank()); }},
    {{&tensor::extractSlice, &memref::subView},
     [](shaped::Slice op, Machine &machine) {
       machine[op.result()] = windowOf(op, machine.view(op.source()), machine);
     }},
    {{&tensor::collapseShape, &memref::collapseShape}, runCollapse},
    {{&tensor::expandShape, &memref::expandShape}, runExpand},
    {{&tensor::reshape, &memref::reshape}, runReshape},
    {{&tensor::extract, &memref::load},
     [](Op op, Machine &machine) {
       const View &source = machine.view(op.operand(0));
       machine[op.result()] =
           machine.load(source, source.checkedOffsetOf(machine.numbers(op.operands().dropFront())), op.result().type());
     }},
};

View allocateResult(Op op, ArrayRef<int64_t> sizes) {
  return View::allocate(bytesOf(op.result().type().element()), sizes);
}

void repeat(Op op, const View &element, ArrayRef<int64_t> sizes, Machine &machine) {
  countOf(sizes);
  machine[op.result()] = element.broadcast(sizes);
}

void runInsert(tensor::Insert op, Machine &machine) {
  View dest = machine.updatable(op.dest());
  machine.store(machine[op.scalar()], dest, dest.checkedOffsetOf(machine.numbers(op.indices())), op.scalar().type());
  machine[op.result()] = std::move(dest);
}

void runInsertSlice(tensor::InsertSlice op, Machine &machine) {
  View source = machine.view(op.source());
  View dest = op.result() ? machine.updatable(op.dest()) : unshared(std::move(machine[op.dest()]));
  copy(source, windowOf(op, dest, machine));
  machine[op.result() ? op.result() : op.dest()] = std::move(dest);
}

void runFromElements(Op op, Machine &machine) {
  View result = allocateResult(op, lengthsOf(op.result().type()));
  for (auto [index, element] : llvm::enumerate(op.operands()))
    machine.store(machine[element], result, int64_t(index) * result.elementBytes, element.type());
  machine[op.result()] = std::move(result);
}

/// Sets each element that `isWanted` to what the op's body yields for its indices.
void generate(Op op, const View &result, Machine &machine, function_ref<bool(ArrayRef<int64_t>)> isWanted = {}) {
  forEachIndex(result.sizes, [&](ArrayRef<int64_t> index) {
    if (isWanted && !isWanted(index))
      return;
    for (auto [argument, number] : llvm::zip(op.entryBlock().arguments(), index))
      machine[argument] = Datum::of(number);
    machine.store(machine.run(op.entryBlock())[0], result, result.offsetOf(index), op.result().type().element());
  });
}

void runGenerate(tensor::Generate op, Machine &machine) {
  View result = allocateResult(op, machine.numbers(op.sizes()));
  generate(op, result, machine);
  machine[op.result()] = std::move(result);
}

void runPad(tensor::Pad op, Machine &machine) {
  View source = machine.view(op.source());
  Indices low = machine.numbers(op.low()), high = machine.numbers(op.high()), sizes;
  for (auto [before, size, after] : llvm::zip(low, source.sizes, high)) {
    if (before < 0 || after < 0)
      undefined("pads by ", std::min(before, after), ", which is negative");
    sizes.push_back(wrappingAdd(wrappingAdd(before, size), after));
  }
  View result = allocateResult(op, sizes);
  if (Value padding = op.uniformValue(); padding && op.entryBlock().hasOneOp() && !op.encloses(padding))
    copy(machine.single(padding).broadcast(sizes), result);
  else
    generate(op, result, machine, [&](ArrayRef<int64_t> index) {
      return llvm::any_of(llvm::seq(index.size()),
                          [&](size_t at) { return index[at] < low[at] || index[at] >= low[at] + source.sizes[at]; });
    });
  copy(source, result.slice(low, source.sizes));
  give(op, std::move(result), machine);
}

void runConcat(tensor::Concat op, Machine &machine) {
  Indices sizes = machine.view(op.operand(0)).sizes, start(sizes.size());
  for (Value input : op.inputs().dropFront())
    sizes[op.dim()] = wrappingAdd(sizes[op.dim()], machine.view(input).sizes[op.dim()]);
  View result = allocateResult(op, sizes);
  for (Value input : op.inputs()) {
    sizes[op.dim()] = machine.view(input).sizes[op.dim()];
    copy(machine.view(input), result.slice(start, sizes));
    start[op.dim()] += sizes[op.dim()];
  }
  give(op, std::move(result), machine);
}

/// What a gather reads or a scatter writes: for each tuple of coordinates, a slice of `whole`.
struct Coordinates {
  Coordinates(Value indices, ArrayRef<int64_t> dims, const View &whole, Type gathered, Machine &machine)
      : dims(dims), whole(whole), numbers(integersIn(indices, machine)), tuples(machine.view(indices).sizes),
        lengths(whole.sizes), dropped(whole.rank()) {
    if (int64_t length = tuples.pop_back_val(); length != int64_t(dims.size()))
      undefined("has tuples of ", counted(length, "coordinate"), " for ", counted(dims.size(), "dimension"));
    for (int64_t dimension : dims) {
      lengths[dimension] = 1;
      dropped[dimension] = gathered.rank() < tuples.size() + whole.rank();
    }
  }
  Indices gatheredSizes() const { return joined(tuples, shaped::without(lengths, dropped)); }
  void forEach(function_ref<void(ArrayRef<int64_t>, const View &)> visit) const {
    const int64_t *next = numbers.data();
    forEachIndex(tuples, [&](ArrayRef<int64_t> tuple) {
      Indices start(whole.rank());
      for (int64_t dimension : dims)
        start[dimension] = *next++;
      visit(tuple, whole.slice(start, lengths).without(dropped));
    });
  }

  ArrayRef<int64_t> dims;
  View whole;
  Indices numbers, tuples, lengths;
  SmallBitVector dropped;
};

void runGather(tensor::Gather op, Machine &machine) {
  Coordinates coordinates(op.indices(), op.dims(), machine.view(op.source()), op.result().type(), machine);
  View result = allocateResult(op, coordinates.gatheredSizes());
  coordinates.forEach([&](ArrayRef<int64_t> tuple, const View &part) { copy(part, result.at(tuple)); });
  give(op, std::move(result), machine);
}

void runScatter(tensor::Scatter op, Machine &machine) {
  View source = machine.view(op.source());
  Coordinates coordinates(op.indices(), op.dims(), machine.updatable(op.dest()), op.source().type(), machine);
  if (source.sizes != coordinates.gatheredSizes())
    undefined("has a source of ", describe(source.sizes), ", but needs ", describe(coordinates.gatheredSizes()));
  DenseSet<int64_t> written;
  coordinates.forEach([&](ArrayRef<int64_t> tuple, const View &part) {
    if (!part.isEmpty() && !written.insert(part.offset).second)
      undefined("promises unique coordinates, but those at [", tuple, "] repeat");
    copy(source.at(tuple), part);
  });
  give(op, coordinates.whole, machine);
}

const Meaning tensorOps[] = {
    {tensor::empty,
     [](tensor::Empty op, Machine &machine) {
       repeat(op, View::allocate(bytesOf(op.result().type().element()), {}, Uninitialised), machine.numbers(op.sizes()),
              machine);
     }},
    {tensor::splat,
     [](tensor::Splat op, Machine &machine) {
       repeat(op, machine.single(op.input()), machine.numbers(op.sizes()), machine);
     }},
    {tensor::insert, runInsert},
    {{&tensor::insertSlice, &tensor::parallelInsertSlice}, runInsertSlice},
    {{&tensor::fromElements, &vector::fromElements}, runFromElements},
    {tensor::generate, runGenerate},
    {tensor::pad, runPad},
    {tensor::concat, runConcat},
    {tensor::gather, runGather},
    {tensor::scatter, runScatter},
};

} // namespace

void checkFits(const View &view, Type type) {
  if (!type.isRanked())
    return;
  if (!mayEqual(type.shape(), asShape(view.sizes)))
    undefined("has a value whose sizes are ", describe(view.sizes), ", which is not a ", type);
  auto memref = type.as<MemRefType>();
  std::optional<StridedLayout> layout = memref ? memref.strided() : std::nullopt;
  if (!layout || view.isEmpty() || view.elementBytes == 0)
    return;
  int64_t offset = (view.offset - view.base) / view.elementBytes;
  Indices strides(llvm::map_range(view.strides, [&](int64_t stride) { return stride / view.elementBytes; }));
  bool fits = layout->offset.mayEqual(offset) && (memref.layout() || view.isPacked());
  for (auto [size, stride, stated] : llvm::zip(view.sizes, strides, layout->strides))
    fits = fits && (size == 1 || stated.mayEqual(stride));
  if (!fits)
    undefined("has a value with strides [", strides, "] and offset ", offset, ", which is not a ", type);
}

} // namespace shale::interpreter
