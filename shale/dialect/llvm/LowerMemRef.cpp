// Lowers memref ops to arithmetic on descriptors, loads, stores and calls of an allocator.
#include "shale/dialect/builtin/Ops.h"
#include "shale/dialect/llvm/Lowering.h"
#include "shale/dialect/memref/Ops.h"

namespace shale::llvmir {
namespace {

using arith::IntPredicate;

/// A frame beyond this might step over the margin that the runtime keeps at the end of the stack.
constexpr int64_t uncheckedFrameBytes = 256 << 10;

Type elementOf(Value memref) { return loweredType(memref.type().element()); }

MixedList loweredIndices(Lowering &l, ArrayRef<Mixed> indices) {
  return llvm::map_to_vector<4>(indices, [&](Mixed index) { return l.loweredIndex(index); });
}

Value compare(Lowering &l, IntPredicate predicate, Mixed a, Mixed b) {
  return l.create(iCmp, {predicate, l.integer(a), l.integer(b)});
}

Mixed choose(Lowering &l, Value condition, Mixed yes, Mixed no) {
  return yes == no ? yes : l.create(select, {condition, l.integer(yes), l.integer(no)});
}

Mixed productOf(Lowering &l, Mixed scale, ArrayRef<Mixed> sizes) {
  for (Mixed size : sizes)
    scale = l.product(scale, size);
  return scale;
}

Descriptor dense(Lowering &l, Value allocated, Value aligned, ArrayRef<Mixed> sizes) {
  return {allocated, aligned, 0, MixedList(sizes), l.denseStrides(sizes)};
}

Value firstElement(Lowering &l, Value memref) { return l.address(memref, {}); }

/// An unranked memref points to the words of a ranked one's descriptor.
Value wordAddress(Lowering &l, Value unranked, Mixed word) {
  return l.offsetBy(l.member(l.lowered(unranked), 1), word, l.i64);
}

/// Only the pointers, of a memref that may be unranked.
Descriptor pointersOf(Lowering &l, Value memref) {
  if (memref.type().isRanked())
    return l.descriptor(memref);
  return {l.loadFrom(wordAddress(l, memref, 0), l.pointer), l.loadFrom(wordAddress(l, memref, 1), l.pointer)};
}

/// Whether a memref, or a view of it, may outlive one iteration of the loop that makes it.
bool mayEscape(Value memref) {
  llvm::SmallSetVector<Value, 8> views;
  views.insert(memref);
  for (size_t next = 0; next < views.size(); ++next)
    for (Use &use : views[next].uses()) {
      if (use.user().has(Terminator) || (use.user().is(memref::store) && use.index() == 0))
        return true;
      views.insert_range(
          llvm::make_filter_range(use.user().results(), [](Value result) { return result.type().isMemRef(); }));
    }
  return false;
}

/// Puts a packed descriptor on the stack, to be pointed to.
Value toUnranked(Lowering &l, Value packed, bool escapes) {
  Type sizes = memberType(packed.type(), 3);
  if (memberCount(packed.type()) == 2)
    return packed;
  Value slot = escapes ? l.create(alloca_, {l.integer(1), TypeAttr::get(packed.type()), {}, l.pointer})
                       : l.stackSlot(packed.type());
  l.storeTo(slot, packed);
  return l.aggregate(structType(l.context(), {l.i64, l.pointer}), {l.integer(sizes ? memberCount(sizes) : 0), slot});
}

/// The bytes in a buffer of these sizes. For the runtime, a negative size or an overflow gives a negative number.
Mixed bufferBytes(Lowering &l, ArrayRef<Mixed> sizes, Type element) {
  int64_t fixed = bytesOf(element);
  for (Mixed size : sizes)
    if (size.isLiteral() && (size.literal() < 0 || llvm::MulOverflow(fixed, size.literal(), fixed)))
      return -1;
  Mixed bytes = fixed;
  Value signs;
  for (Value size : dynamicsOf(sizes)) {
    if (!l.options().usesRuntime) {
      bytes = l.product(bytes, size);
      continue;
    }
    Type pair = structType(l.context(), {l.i64, l.context().i1});
    Value product = l.intrinsic("llvm.umul.with.overflow", {l.integer(bytes), size}, pair);
    bytes = choose(l, l.member(product, 1), -1, l.member(product, 0));
    signs = signs ? l.create(or_, {signs, size}) : size;
  }
  return signs ? choose(l, compare(l, IntPredicate::Slt, signs, 0), -1, bytes) : bytes;
}

/// The descriptor of a new buffer, without its pointers, and the sizes whose product is the elements that it spans.
std::pair<Descriptor, MixedList> layOut(Lowering &l, memref::Alloc op) {
  auto type = op.result().type().cast<MemRefType>();
  Descriptor parts = dense(l, {}, {}, loweredIndices(l, op.sizes()));
  if (!type.layout())
    return {parts, parts.sizes};
  // The layout's symbols are its dynamic offset, then its dynamic strides.
  StridedLayout layout = *type.strided();
  layout.strides.insert(layout.strides.begin(), layout.offset);
  if (op.symbols().size() != countDynamic(layout.strides))
    op.fail("cannot be lowered: its symbols are not simply the dynamic offset and strides of ", type);
  parts.strides = loweredIndices(l, mix(layout.strides, op.symbols()));
  parts.offset = parts.strides.front();
  parts.strides.erase(parts.strides.begin());
  Mixed span = l.sum(parts.offset, 1);
  for (auto [size, stride] : llvm::zip(parts.sizes, parts.strides))
    if (size.isLiteral() && stride.isLiteral())
      span = l.sum(span, std::max<int64_t>(size.literal() - 1, 0) * std::max<int64_t>(stride.literal(), 0));
    else
      span =
          l.sum(span, l.intrinsic("llvm.smax", {l.integer(l.product(l.sum(size, -1), stride)), l.integer(0)}, l.i64));
  return {parts, {span}};
}

/// Sets the pointers.
void allocate(Lowering &l, Descriptor &parts, Mixed bytes, int64_t alignment) {
  constexpr int64_t mallocAlignment = 16;
  if (l.options().usesRuntime) {
    parts.allocated = parts.aligned =
        l.callExternal("shaleAllocate", {l.integer(bytes), l.integer(alignment), l.place()}, l.pointer);
    return;
  }
  int64_t slack = alignment > mallocAlignment ? alignment - 1 : 0;
  parts.allocated = parts.aligned = l.callExternal("malloc", l.integer(l.sum(bytes, slack)), l.pointer);
  if (slack) {
    Value negated = l.create(sub, {l.integer(0), l.create(ptrToInt, {parts.allocated, l.i64})});
    parts.aligned = l.offsetBy(parts.allocated, l.create(and_, {negated, l.integer(slack)}), l.context().i8);
  }
}

void release(Lowering &l, Value allocated) {
  l.options().usesRuntime ? l.callExternal("shaleFree", {allocated, l.place()}) : l.callExternal("free", allocated);
}

bool lowerAlloc(memref::Alloc op, Lowering &l) {
  auto [parts, span] = layOut(l, op);
  allocate(l, parts, bufferBytes(l, span, elementOf(op)), op.alignment().value_or(0));
  return l.finish(op, parts);
}

bool lowerAlloca(memref::Alloc op, Lowering &l) {
  auto [parts, span] = layOut(l, op);
  Mixed bytes = bufferBytes(l, span, elementOf(op));
  int64_t alignment = op.alignment().value_or(16);
  bool isSmall =
      bytes.isLiteral() && uint64_t(bytes.literal()) + l.frameBytes() <= uncheckedFrameBytes && bytes.literal() >= 0;
  if (isSmall && l.scope.has(FunctionLike) && (op.block() == &l.scope.entryBlock() || !mayEscape(op))) {
    parts.aligned = l.stackSlot(l.context().i8, bytes.literal(), alignment);
  } else {
    if (l.options().usesRuntime)
      bytes = l.callExternal("shaleReserveStack", {l.integer(bytes), l.place()}, l.i64);
    parts.aligned = l.create(alloca_, {l.integer(bytes), TypeAttr::get(l.context().i8), alignment, l.pointer});
  }
  parts.allocated = l.zeroOf(l.pointer);
  return l.finish(op, parts);
}

void moveBytes(Lowering &l, Value to, Value from, Mixed bytes) {
  l.intrinsic("llvm.memmove", {to, from, l.integer(bytes), l.number(l.context().i1, 0)});
}

bool lowerRealloc(memref::Realloc op, Lowering &l) {
  Descriptor old = l.descriptor(op.source());
  Mixed size = op.dynamicSize() ? l.loweredIndex(op.dynamicSize()) : op.result().type().size(0).value();
  Descriptor parts = dense(l, {}, {}, size);
  allocate(l, parts, bufferBytes(l, size, elementOf(op)), op.alignment().value_or(0));
  Value kept = l.intrinsic("llvm.smin", {l.integer(size), l.integer(old.sizes[0])}, l.i64);
  moveBytes(l, parts.aligned, old.aligned, l.product(kept, bytesOf(elementOf(op))));
  release(l, old.allocated);
  return l.finish(op, parts);
}

/// From the first packed descriptor to the second.
void copyStrided(Lowering &l, Values sides, int64_t elementBytes) {
  ValueList arguments = {l.integer(elementBytes)};
  for (Value packed : sides) {
    Value unranked = toUnranked(l, packed, false);
    arguments.push_back(l.stackSlot(unranked.type()));
    l.storeTo(arguments.back(), unranked);
  }
  l.callExternal("memrefCopy", arguments);
}

bool lowerCopy(memref::Copy op, Lowering &l) {
  auto isDense = [](Value memref) {
    auto type = memref.type().as<MemRefType>();
    return type && (!type.layout() || shaped::areTrailingDimsContiguous(type, type.rank()));
  };
  int64_t bytes = bytesOf(elementOf(op.source()));
  if (isDense(op.source()) && isDense(op.target())) {
    Value to = firstElement(l, op.target()), from = firstElement(l, op.source());
    moveBytes(l, to, from, productOf(l, bytes, l.descriptor(op.source()).sizes));
    return l.finish(op);
  }
  copyStrided(l, l.lowered(op.operands()), bytes);
  return l.finish(op);
}

/// The same elements as a flat list of scalars that LLVM has.
DenseAttr flattened(DenseAttr value) {
  Type element = value.type().element();
  if (!element.isComplex())
    return value.reshaped(TensorType::get(Size(value.size()), loweredType(element)));
  Type parts = TensorType::get(Size(value.size()) * 2, loweredType(element.child<Type>(0)));
  size_t bytes = storageBytes(element);
  return DenseAttr::get(parts, Blob::create(value.context(), value.size() * bytes, [&](char *data) {
                          for (int64_t index : llvm::seq(value.size()))
                            llvm::copy(value.elementBytes(index), data + index * bytes);
                        }));
}

bool lowerGlobal(memref::Global op, Lowering &l) {
  if (!loweredType(op.type()))
    return false;
  Type type = arrayType(op.type().elementCount().value(), loweredType(op.type().element()));
  Attr value = op.isExternal() ? Attr() : zeroAttr.get<Attr>(l.context());
  if (isElements(op.initialValue())) {
    DenseAttr elements = toDense(op.initialValue());
    if (!elements)
      op.fail("cannot be lowered, since the file does not hold the data of ", op.initialValue());
    elements = flattened(elements);
    type = arrayType(elements.size(), elements.type().element());
    if (elements.size() != 0 && !(elements.isSplat() && elements.bits(0).isZero()))
      value = elements;
  }
  Global made = Builder(l.context(), l.location)
                    .create(global, {op.name(),
                                     {},
                                     TypeAttr::get(type),
                                     value,
                                     op.isConstant(),
                                     value && visibility(op) != Visibility::Public,
                                     op.alignment()});
  Block &block = *op.block();
  Op next = op.next();
  op.erase();
  block.insert(made, next);
  return true;
}

bool lowerGetGlobal(memref::GetGlobal op, Lowering &l) {
  Value data = l.create(addressOf, {op.name(), l.pointer});
  return l.finish(op, dense(l, l.zeroOf(l.pointer), data, mix(op.result().type().shape(), {})));
}

bool lowerCast(Op op, Lowering &l) {
  Value source = op.operand(0);
  auto type = op.result().type().as<MemRefType>();
  if (!type)
    return l.finish(op, toUnranked(l, l.lowered(source), mayEscape(op)));
  if (source.type().isRanked())
    return l.finish(op, l.descriptor(source));
  return l.finish(op, l.loadFrom(wordAddress(l, source, 0), loweredType(type)));
}

bool lowerDim(memref::Dim op, Lowering &l) {
  Mixed index = l.loweredIndex(op.index());
  if (!op.source().type().isRanked())
    return l.finish(op, l.loadFrom(wordAddress(l, op.source(), l.sum(index, 3)), l.i64));
  Mixed result = 0;
  for (auto [dimension, size] : llvm::enumerate(l.descriptor(op.source()).sizes))
    if (!index.isLiteral())
      result = choose(l, compare(l, IntPredicate::Eq, index, dimension), size, result);
    else if (index == Mixed(dimension))
      result = size;
  return l.finish(op, l.integer(result));
}

bool lowerSubView(memref::SubView op, Lowering &l) {
  Descriptor parts = l.descriptor(op.source());
  for (auto [stride, offset, step] : llvm::zip(parts.strides, op.offsets(), op.strides())) {
    parts.offset = l.sum(parts.offset, l.product(l.loweredIndex(offset), stride));
    stride = l.product(stride, l.loweredIndex(step));
  }
  SmallBitVector dropped = op.dropped();
  parts.sizes = shaped::without(loweredIndices(l, op.sizes()), dropped);
  parts.strides = shaped::without(parts.strides, dropped);
  return l.finish(op, parts);
}

bool lowerCollapse(memref::CollapseShape op, Lowering &l) {
  Descriptor source = l.descriptor(op.source()), parts{source.allocated, source.aligned, source.offset};
  for (const shaped::Group &group : op.groups()) {
    parts.sizes.push_back(productOf(l, 1, ArrayRef(source.sizes).slice(group.front(), group.size())));
    // The stride of a dimension of size 1 means nothing, so take that of the innermost other one.
    Mixed stride = source.strides[group.front()];
    for (int64_t dimension : llvm::drop_begin(group)) {
      Mixed size = source.sizes[dimension], inner = source.strides[dimension];
      stride = size == Mixed(1)   ? stride
               : size.isLiteral() ? inner
                                  : choose(l, compare(l, IntPredicate::Eq, size, 1), stride, inner);
    }
    parts.strides.push_back(stride);
  }
  if (!op.result().type().cast<MemRefType>().layout())
    parts.strides = l.denseStrides(parts.sizes);
  return l.finish(op, parts);
}

bool lowerExpand(memref::ExpandShape op, Lowering &l) {
  Descriptor source = l.descriptor(op.source());
  Descriptor parts = dense(l, source.allocated, source.aligned, loweredIndices(l, op.outputShape()));
  parts.offset = source.offset;
  for (auto [group, stride] : llvm::zip(op.groups(), source.strides))
    for (int64_t dimension : llvm::reverse(group)) {
      parts.strides[dimension] = stride;
      stride = l.product(stride, parts.sizes[dimension]);
    }
  return l.finish(op, parts);
}

bool lowerTranspose(memref::Transpose op, Lowering &l) {
  Descriptor source = l.descriptor(op.source()), parts{source.allocated, source.aligned, source.offset};
  for (AffineExpr result : op.permutation().results()) {
    parts.sizes.push_back(source.sizes[result.position()]);
    parts.strides.push_back(source.strides[result.position()]);
  }
  return l.finish(op, parts);
}

bool lowerReshape(memref::Reshape op, Lowering &l) {
  Descriptor source = pointersOf(l, op.source()), shape = l.descriptor(op.shape());
  Type sizeType = elementOf(op.shape());
  auto sizeAt = [&](Mixed dimension) {
    Value at = l.offsetBy(firstElement(l, op.shape()), l.product(dimension, shape.strides[0]), sizeType);
    return l.resize(l.loadFrom(at, sizeType), l.i64);
  };
  Type type = op.result().type();
  MixedList sizes;
  for (auto [dimension, size] : llvm::enumerate(type.shape()))
    sizes.push_back(size.isStatic() ? Mixed(size.value()) : sizeAt(dimension));
  Descriptor parts = dense(l, source.allocated, source.aligned, sizes);
  if (type.isRanked())
    return l.finish(op, parts);
  if (!l.canBranch())
    return false;

  Value rank = l.integer(shape.sizes[0]);
  Value words = l.create(alloca_, {l.descriptorBytes(rank), TypeAttr::get(l.context().i8), 8, l.pointer});
  l.storeTo(words, l.pack(parts));
  Block &before = *op.block();
  l.repeat({rank, l.integer(1)}, [&](ValueList &carried) {
    Mixed dimension = l.sum(carried[0], -1);
    Value size = sizeAt(dimension), at = l.offsetBy(words, l.sum(dimension, 3), l.i64);
    l.storeTo(at, size);
    l.storeTo(l.offsetBy(at, rank, l.i64), carried[1]);
    carried = {dimension.value(), l.integer(l.product(carried[1], size))};
    return compare(l, IntPredicate::Sgt, dimension, 0);
  });
  // A rank of 0 skips the loop.
  auto enter = cf::Branch(before.back());
  l.moveBefore(enter);
  l.create(condBr, {compare(l, IntPredicate::Sgt, rank, 0), enter.target(), enter.arguments(), op.block()});
  enter.erase();
  l.moveBefore(op);
  return l.finish(op, l.aggregate(loweredType(type), {rank, words}));
}

/// Retries `update`, which makes ops on original values, until no other thread has come between.
bool lowerAtomic(Op op, Lowering &l, Value memref, Values indices, function_ref<Value(Value)> update) {
  Type original = op.result().type(), type = loweredType(original),
       bits = IntegerType::get(l.context(), 8 * bytesOf(type));
  if (!l.canBranch())
    return false;
  auto convert = [&](Value value, Type to) {
    return value.type().isFloat() != to.isFloat() ? l.create(bitcast, {value, to}) : l.resize(value, to, false);
  };
  Value at = l.address(memref, indices, true), result;
  l.repeat({l.loadFrom(at, bits)}, [&](ValueList &carried) {
    Value old = convert(carried[0], type);
    Value updated = l.lowered(update(type == original ? old : l.create(builtin::unrealizedCast, {old, {original}})));
    result = old;
    Value outcome = l.create(cmpXchg, {at, carried[0], convert(updated, bits)});
    carried = {l.member(outcome, 0)};
    return l.create(xor_, {l.member(outcome, 1), l.number(l.context().i1, 1)});
  });
  return l.finish(op, result);
}

bool lowerAllocaScope(memref::AllocaScope op, Lowering &l) {
  Value saved = l.intrinsic("llvm.stacksave", {}, l.pointer);
  ValueList results = l.inlineBody(op.entryBlock(), op);
  l.intrinsic("llvm.stackrestore", saved);
  return l.replace(op, results);
}

bool lowerMetadata(memref::ExtractStridedMetadata op, Lowering &l) {
  Descriptor parts = l.descriptor(op.source());
  l.map(op.base(), Descriptor{parts.allocated, parts.aligned});
  l.map(op.offset(), l.integer(parts.offset));
  for (auto [result, part] : llvm::zip(op.results().dropFront(2), llvm::concat<Mixed>(parts.sizes, parts.strides)))
    l.map(result, l.integer(part));
  return l.finish(op);
}

/// A transfer is complete when it starts. Its stride applies to the side with the lower memory space, the slower one.
bool lowerDma(memref::DmaStart op, Lowering &l) {
  auto spaceOf = [](memref::Address side) {
    auto space = memorySpaceOf(side.memref.type()).as<IntegerAttr>();
    return space ? space.signedValue() : 0;
  };
  int64_t bytes = bytesOf(elementOf(op.source().memref));
  if (bytes != bytesOf(elementOf(op.target().memref)))
    return false;
  Mixed count = l.loweredIndex(op.count()), rows = 1, run = count, stride = count;
  if (!op.striding().empty()) {
    stride = l.loweredIndex(op.striding()[0]);
    run = l.intrinsic("llvm.smax", {l.lowered(op.striding()[1]), l.integer(1)}, l.i64);
    rows = l.create(sDiv, {l.integer(count), l.integer(run)});
  }
  bool targetIsSlower = spaceOf(op.target()) < spaceOf(op.source());
  auto describe = [&](memref::Address side, bool isSlower) {
    Value start = l.address(side.memref, side.indices);
    return l.pack({start, start, 0, {rows, run}, {isSlower ? stride : run, 1}});
  };
  copyStrided(l, {describe(op.source(), !targetIsSlower), describe(op.target(), targetIsSlower)}, bytes);
  return l.finish(op);
}

} // namespace

void addMemRefRules(Rules &rules) {
  rules.add(memref::alloc, lowerAlloc);
  rules.add(memref::alloca_, lowerAlloca);
  rules.add(memref::allocaScope, lowerAllocaScope);
  rules.add(memref::realloc, lowerRealloc);
  rules.add(memref::copy, lowerCopy);
  rules.add(memref::global, lowerGlobal);
  rules.add(memref::getGlobal, lowerGetGlobal);
  rules.add(memref::cast, lowerCast);
  rules.add(memref::memorySpaceCast, lowerCast);
  rules.add(memref::assumeAlignment, lowerCast);
  rules.add(memref::dim, lowerDim);
  rules.add(memref::subView, lowerSubView);
  rules.add(memref::collapseShape, lowerCollapse);
  rules.add(memref::expandShape, lowerExpand);
  rules.add(memref::transpose, lowerTranspose);
  rules.add(memref::reshape, lowerReshape);
  rules.add(memref::extractStridedMetadata, lowerMetadata);
  rules.add(memref::dmaStart, lowerDma);
  rules.add(memref::dmaWait, [](Op op, Lowering &l) { return l.finish(op); });
  rules.add(memref::distinctObjects, [](Op op, Lowering &l) { return l.replace(op, op.operands().toList()); });
  rules.add(memref::dealloc, [](memref::Dealloc op, Lowering &l) {
    release(l, pointersOf(l, op.memref()).allocated);
    return l.finish(op);
  });
  rules.add(memref::load, [](memref::Load op, Lowering &l) {
    Value at = l.address(op.memref(), op.indices(), true);
    return l.finish(op, l.loadFrom(at, elementOf(op.memref()), op.alignment(), op.isNontemporal()));
  });
  rules.add(memref::store, [](memref::Store op, Lowering &l) {
    Value at = l.address(op.memref(), op.indices(), true);
    l.storeTo(at, l.lowered(op.value()), op.alignment(), op.isNontemporal());
    return l.finish(op);
  });
  rules.add(memref::prefetch, [](memref::Prefetch op, Lowering &l) {
    Type i32 = l.context().i32;
    l.intrinsic("llvm.prefetch", {l.address(op.memref(), op.indices()), l.number(i32, op.isWrite()),
                                  l.number(i32, op.localityHint()), l.number(i32, op.isDataCache())});
    return l.finish(op);
  });
  rules.add(memref::atomicRMW, [](memref::AtomicRMW op, Lowering &l) {
    return lowerAtomic(op, l, op.memref(), op.indices(),
                       [&](Value old) { return arith::combine(l, op.kind(), old, op.value()); });
  });
  rules.add(memref::genericAtomicRMW, [](memref::GenericAtomicRMW op, Lowering &l) {
    return lowerAtomic(op, l, op.memref(), op.indices(), [&](Value old) {
      Value updated = l.cloneBody(op.entryBlock(), old)[0];
      op.body().clear();
      return updated;
    });
  });
  rules.add(memref::rank, [](memref::Rank op, Lowering &l) {
    Type type = op.source().type();
    return l.finish(op, type.isRanked() ? l.integer(type.rank()) : l.member(l.lowered(op.source()), 0));
  });
  rules.add(memref::reinterpretCast, [](memref::ReinterpretCast op, Lowering &l) {
    Descriptor source = pointersOf(l, op.source());
    return l.finish(op, Descriptor{source.allocated, source.aligned, l.loweredIndex(op.offsets()[0]),
                                   loweredIndices(l, op.sizes()), loweredIndices(l, op.strides())});
  });
  rules.add(memref::view, [](memref::ByteView op, Lowering &l) {
    Value start = l.address(op.source(), op.byteShift());
    return l.finish(op, dense(l, l.descriptor(op.source()).allocated, start, loweredIndices(l, op.sizes())));
  });
  rules.add(memref::extractAlignedPointer, [](memref::ExtractAlignedPointer op, Lowering &l) {
    return l.finish(op, l.create(ptrToInt, {pointersOf(l, op.source()).aligned, l.i64}));
  });
}

} // namespace shale::llvmir
