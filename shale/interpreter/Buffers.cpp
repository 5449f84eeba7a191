// The meanings of the ops that allocate, free and access memory.
#include "shale/interpreter/Machine.h"

#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/bufferization/Ops.h"
#include "shale/dialect/memref/Layout.h"
#include "shale/dialect/memref/Ops.h"

namespace shale::interpreter {
namespace {

using Kind = Buffer::Kind;

// Allocation.

/// Gives the op's result new memory, with a copy of `contents` if there are any.
const View &allocateResult(Op op, ArrayRef<int64_t> sizes, Machine &machine, const View *contents = nullptr,
                           ArrayRef<int64_t> symbols = {}) {
  View view = allocateMemRef(op.result().type(), sizes, symbols);
  view.buffer->madeBy = op;
  view.buffer->isOwed = op.is(memref::alloc, memref::realloc, bufferization::clone);
  machine.liveBuffers += view.buffer->isOwed;
  checkFits(view, op.result().type());
  if (contents) {
    copy(*contents, view);
    view.buffer->settle();
  }
  return *(machine[op.result()] = std::move(view)).view;
}

void runAlloc(memref::Alloc op, Machine &machine) {
  const View &view = allocateResult(op, machine.numbers(op.sizes()), machine, nullptr, machine.numbers(op.symbols()));
  if (op.is(memref::alloca_))
    machine.addToScope(view.buffer);
}

void release(Op op, Buffer &buffer, Machine &machine) {
  if (buffer.kind != Kind::Heap)
    undefined("frees memory that ", buffer.kind == Kind::Stack ? "is on the stack" : "is a global or a constant");
  if (buffer.releasedBy)
    throw Stop{Ending::Undefined, "frees memory twice", {{buffer.releasedBy.location(), "it was first freed here"}}};
  buffer.release(op);
  machine.liveBuffers -= buffer.isOwed;
}

void runRealloc(memref::Realloc op, Machine &machine) {
  View old = machine.view(op.source());
  int64_t size = op.dynamicSize() ? machine.number(op.dynamicSize()) : op.result().type().size(0).value();
  const View &fresh = allocateResult(op, size, machine);
  int64_t kept = std::min(size, old.sizes[0]);
  copy(old.slice(0, kept), fresh.slice(0, kept));
  release(op, *old.buffer, machine);
}

void runGetGlobal(memref::GetGlobal op, Machine &machine) {
  memref::Global global = op.target();
  std::optional<Datum> &memory = machine.kept[global];
  if (global.isExternal())
    unsupported("refers to @", global.name().text(), ", which is defined elsewhere");
  if (!memory) {
    Datum initial = global.initialValue().is<UnitAttr>() ? Datum() : constantOf(global.initialValue(), global.type());
    memory = allocateResult(op, lengthsOf(global.type()), machine, initial.view.get());
    memory->view->buffer->kind = global.isConstant() ? Kind::Constant : Kind::Global;
    memory->view->buffer->madeBy = global;
  }
  machine[op.result()] = *memory;
}

// Accesses.

void storeElement(Value value, Value memref, ArrayRef<int64_t> indices, Machine &machine) {
  const View &target = machine.view(memref);
  machine.store(machine[value], target, target.checkedOffsetOf(indices), value.type());
}

void runAffineLoad(affine::Load op, Machine &machine) {
  const View &source = machine.view(op.memref());
  machine[op.result()] =
      machine.load(source, source.checkedOffsetOf(machine.evaluate(op.map(), op.inputs())), op.result().type());
}

/// The result is the old element, which `update` replaces.
template <typename Atomic> void updateElement(Atomic op, Machine &machine, function_ref<Datum(const Datum &)> update) {
  View target = machine.view(op.memref());
  int64_t offset = target.checkedOffsetOf(machine.numbers(op.indices()));
  machine[op.result()] = machine.load(target, offset, op.result().type());
  machine.store(update(machine[op.result()]), target, offset, op.result().type());
}

void runAtomic(memref::AtomicRMW op, Machine &machine) {
  updateElement(op, machine, [&](const Datum &) {
    const OpDef *combiner = arith::combiner(op.kind());
    if (!combiner)
      return machine[op.value()];
    Type type = op.value().type();
    View updated = mapElements(*combiner, {machine.single(op.result()), machine.single(op.value())}, {type, type});
    return machine.load(updated, updated.offset, type);
  });
}

/// Copies at once. `striding`, a stride and a number of elements for each, applies to the slower memory.
void transfer(std::array<Value, 2> memrefs, std::array<Indices, 2> starts, Value elements, Values striding,
              Machine &machine) {
  auto spaceOf = [](Value memref) {
    auto space = memorySpaceOf(memref.type()).as<IntegerAttr>();
    return space ? space.signedValue() : 0;
  };
  int64_t count = machine.number(elements), run = striding.empty() ? count : machine.number(striding[1]);
  if (count == 0)
    return;
  if (run <= 0 || count % run != 0)
    undefined("cannot copy ", count, " elements in runs of ", run);
  View sides[2];
  for (unsigned side : {0, 1}) {
    const View &whole = machine.view(memrefs[side]);
    sides[side] = View::over(whole.buffer, whole.checkedOffsetOf(starts[side]), whole.elementBytes, {count / run, run});
  }
  if (sides[0].elementBytes != sides[1].elementBytes)
    unsupported("copies between elements of different sizes");
  if (View &slower = sides[spaceOf(memrefs[1]) < spaceOf(memrefs[0])]; !striding.empty())
    slower.strides[0] = wrappingMultiply(machine.number(striding[0]), slower.elementBytes);
  copy(sides[0], sides[1]);
}

void runDma(memref::DmaStart op, Machine &machine) {
  transfer({op.source().memref, op.target().memref},
           {machine.numbers(op.source().indices), machine.numbers(op.target().indices)}, op.count(), op.striding(),
           machine);
}

void runAffineDma(Op op, Machine &machine) {
  SmallVector<affine::Access, 3> accesses = affine::accessesOf(op);
  Values rest = op.operands();
  for (const affine::Access &access : accesses)
    rest = rest.dropFront(1 + access.inputs.size());
  auto start = [&](unsigned side) { return machine.evaluate(accesses[side].map, accesses[side].inputs); };
  transfer({accesses[0].memref, accesses[1].memref}, {start(0), start(1)}, rest[0], rest.dropFront(), machine);
}

// Views.

void runReinterpretCast(memref::ReinterpretCast op, Machine &machine) {
  View view = machine.view(op.source());
  view.offset = wrappingAdd(view.base, wrappingMultiply(machine.number(op.offsets()[0]), view.elementBytes));
  view.sizes = machine.numbers(op.sizes());
  view.strides = machine.numbers(op.strides());
  for (int64_t &stride : view.strides)
    stride = wrappingMultiply(stride, view.elementBytes);
  view.count();
  machine[op.result()] = std::move(view);
}

void runView(memref::ByteView op, Machine &machine) {
  Indices sizes = machine.numbers(op.sizes());
  int64_t elementBytes = bytesOf(op.result().type().element());
  View bytes = machine.view(op.source()).slice(machine.number(op.byteShift()), countOf({countOf(sizes), elementBytes}));
  View view = View::over(bytes.buffer, bytes.offset, elementBytes, sizes);
  view.base = view.offset;
  machine[op.result()] = std::move(view);
}

void runMetadata(memref::ExtractStridedMetadata op, Machine &machine) {
  View view = machine.view(op.source()), base = view.permuted({});
  auto inElements = [&](int64_t bytes) { return Datum::of(bytes / std::max<int64_t>(view.elementBytes, 1)); };
  base.offset = base.base;
  Data results{base, inElements(view.offset - view.base)};
  for (int64_t size : view.sizes)
    results.push_back(Datum::of(size));
  llvm::append_range(results, llvm::map_range(view.strides, inElements));
  machine.set(op.results(), std::move(results));
}

/// Addresses are made up, so that a run can be repeated.
void runPointer(Op op, Machine &machine) {
  const View &view = machine.view(op.operand(0));
  if (view.buffer->address == 0)
    view.buffer->address =
        std::exchange(machine.nextAddress, llvm::alignTo(machine.nextAddress + view.buffer->size + 1, 1 << 20));
  machine[op.result()] = Datum::of(view.buffer->address + view.base);
}

const Meaning memrefOps[] = {
    {{&memref::alloc, &memref::alloca_}, runAlloc},
    {memref::dealloc, [](Op op, Machine &machine) { release(op, *machine.view(op.operand(0)).buffer, machine); }},
    {memref::realloc, runRealloc},
    {memref::getGlobal, runGetGlobal},
    {memref::allocaScope,
     [](Op op, Machine &machine) {
       machine.inAllocationScope(op, [&] { machine.set(op.results(), machine.run(op.region())); });
     }},
    {memref::store,
     [](memref::Store op, Machine &machine) {
       storeElement(op.value(), op.memref(), machine.numbers(op.indices()), machine);
     }},
    {affine::store,
     [](affine::Store op, Machine &machine) {
       storeElement(op.value(), op.memref(), machine.evaluate(op.map(), op.inputs()), machine);
     }},
    {affine::load, runAffineLoad},
    {memref::copy,
     [](memref::Copy op, Machine &machine) { copy(machine.view(op.source()), machine.view(op.target())); }},
    {memref::atomicRMW, runAtomic},
    {memref::genericAtomicRMW,
     [](memref::GenericAtomicRMW op, Machine &machine) {
       updateElement(op, machine, [&](const Datum &old) { return machine.run(op.body(), {old})[0]; });
     }},
    {memref::dmaStart, runDma},
    {affine::dmaStart, runAffineDma},
    {{&memref::prefetch, &affine::prefetch, &memref::dmaWait, &affine::dmaWait, &bufferization::deallocTensor},
     [](Op, Machine &) {}},
    {{&memref::assumeAlignment, &memref::distinctObjects},
     [](Op op, Machine &machine) { machine.set(op.results(), machine[op.operands()]); }},
    {memref::transpose,
     [](memref::Transpose op, Machine &machine) {
       machine[op.result()] = machine.view(op.source()).permuted(op.permutation().dimPositions());
     }},
    {memref::reinterpretCast, runReinterpretCast},
    {memref::view, runView},
    {memref::extractStridedMetadata, runMetadata},
    {memref::extractAlignedPointer, runPointer},
};

// Between tensors and buffers. A tensor never shares elements with a memref.

void runAllocTensor(bufferization::AllocTensor op, Machine &machine) {
  Type type = op.result().type();
  if (op.copy())
    machine[op.result()] = machine.take(op.copy());
  else
    machine[op.result()] =
        View::allocate(bytesOf(type.element()), machine.numbers(mix(type.shape(), op.dynamicSizes())), Uninitialised);
}

void runCopyToBuffer(Op op, Machine &machine) {
  const View &source = machine.view(op.operand(0));
  const View &fresh = allocateResult(op, source.sizes, machine, &source);
  if (auto toBuffer = op.as(bufferization::toBuffer); toBuffer && toBuffer.isReadOnly())
    fresh.buffer->kind = Kind::Constant;
}

void runMaterialize(bufferization::MaterializeInDestination op, Machine &machine) {
  View source = machine.view(op.source()), dest = op.result() ? machine.updatable(op.dest()) : machine.view(op.dest());
  copy(source, dest);
  if (op.result())
    machine[op.result()] = std::move(dest);
}

void runDealloc(bufferization::Dealloc op, Machine &machine) {
  llvm::SmallSetVector<Buffer *, 8> owned;
  for (auto [memref, condition] : llvm::zip(op.memrefs(), op.conditions()))
    if (machine.isTrue(condition))
      owned.insert(machine.view(memref).buffer.get());
  DenseSet<Buffer *> retained;
  for (auto [result, memref] : llvm::zip(op.results(), op.retained()))
    machine[result] = Datum::of(owned.contains(*retained.insert(machine.view(memref).buffer.get()).first));
  for (Buffer *buffer : owned)
    if (!retained.contains(buffer))
      release(op, *buffer, machine);
}

const Meaning bufferizationOps[] = {
    {bufferization::allocTensor, runAllocTensor},
    {{&bufferization::clone, &bufferization::toBuffer}, runCopyToBuffer},
    {bufferization::toTensor,
     [](Op op, Machine &machine) { machine[op.result()] = machine.view(op.operand(0)).copied(); }},
    {bufferization::materializeInDestination, runMaterialize},
    {bufferization::dealloc, runDealloc},
};

} // namespace

View allocateMemRef(Type type, ArrayRef<int64_t> sizes, ArrayRef<int64_t> symbols) {
  int64_t elementBytes = bytesOf(type.element());
  auto memref = type.as<MemRefType>();
  // Nothing can observe a layout that has no strides.
  std::optional<StridedLayout> layout = memref && memref.layout() ? memref.strided() : std::nullopt;
  if (!layout || sizes.size() != type.rank())
    return View::allocate(elementBytes, sizes, Uninitialised);

  View view = View::over({}, 0, elementBytes, sizes);
  bool hasSymbols = !symbols.empty() && !memref.hasIdentityLayout();
  Indices terms;
  if (hasSymbols)
    terms = evaluateMap(AffineMap::get(type.context(), 0, symbols.size(), memref::offsetAndStrides(memref)), symbols);
  else
    for (Size term : llvm::concat<const Size>(Shape(layout->offset), Shape(layout->strides)))
      terms.push_back(term.isStatic() ? term.value() : 0);
  view.offset = wrappingMultiply(terms.front(), elementBytes);
  for (auto [stride, term] : llvm::zip(view.strides, llvm::drop_begin(terms)))
    stride = wrappingMultiply(term, elementBytes);
  if (view.count() == 0) {
    view.buffer = std::make_shared<Buffer>(0, Clean);
    return view;
  }
  for (unsigned dimension : llvm::reverse(llvm::seq(view.rank())))
    if (auto [first, end] = view.extent(); layout->strides[dimension].isDynamic() && !hasSymbols)
      view.strides[dimension] = end - first;
  auto [first, end] = view.extent();
  view.base = -std::min<int64_t>(first, 0);
  view.offset += view.base;
  view.buffer = std::make_shared<Buffer>(end + view.base, Uninitialised);
  return view;
}

} // namespace shale::interpreter
