// Lowers the memref ops that make and free buffers: on the heap, on the stack and as globals.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/llvm/Descriptors.h"
#include "shale/dialect/memref/Layout.h"
#include "shale/dialect/memref/Ops.h"

namespace shale::llvmir {
namespace {

using arith::IntPredicate;

/// A frame beyond this might step over the margin that the runtime keeps at the end of the stack.
constexpr int64_t uncheckedFrameBytes = 256 << 10;
/// What malloc gives, and so what a buffer has unless it asks for more.
constexpr int64_t defaultAlignment = 16;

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

/// A new buffer's descriptor, without its pointers, and the memory that it needs.
struct Placement {
  Descriptor parts;
  /// Their product is the number of elements.
  MixedList span;
  /// How many of those come before the base pointer, for negative strides to reach.
  Mixed lead = 0;
};

Placement place(Lowering &l, memref::Alloc op) {
  auto type = op.result().type().cast<MemRefType>();
  Descriptor parts = dense(l, {}, {}, loweredIndices(l, op.sizes()));
  if (type.hasIdentityLayout())
    return {parts, parts.sizes};
  parts.strides.clear();
  for (AffineExpr expr : memref::offsetAndStrides(type))
    parts.strides.push_back(expr.isConstant() ? expr.value()
                                              : l.loweredIndex(affine::expand(l, expr, {}, op.symbols())));
  parts.offset = parts.strides.front();
  parts.strides.erase(parts.strides.begin());
  auto ifPositive = [&](Mixed number) -> Mixed {
    if (number.isLiteral())
      return std::max<int64_t>(number.literal(), 0);
    return l.intrinsic("llvm.smax", {number.value(), l.integer(0)}, l.i64);
  };
  Mixed end = l.sum(parts.offset, 1), lead = l.product(parts.offset, -1);
  for (auto [size, stride] : llvm::zip(parts.sizes, parts.strides)) {
    Mixed last = ifPositive(l.sum(size, -1));
    end = l.sum(end, l.product(last, ifPositive(stride)));
    lead = l.sum(lead, l.product(last, ifPositive(l.product(stride, -1))));
  }
  lead = ifPositive(lead);
  return {parts, {l.sum(lead, end)}, lead};
}

/// One of MLIR's replaceable allocation functions, or the C library's.
std::string allocatorName(Lowering &l, StringRef generic, StringRef standard) {
  return l.options().usesGenericAllocator ? concat("_mlir_memref_to_llvm_", generic) : standard.str();
}

/// The memory starts where its elements do, so a bare pointer to them can be freed.
Value allocate(Lowering &l, Mixed bytes, int64_t alignment) {
  if (l.options().usesRuntime)
    return l.callExternal("shaleAllocate", {l.integer(bytes), l.integer(alignment), l.place()}, l.pointer);
  if (alignment <= defaultAlignment)
    return l.callExternal(allocatorName(l, "alloc", "malloc"), l.integer(bytes), l.pointer);
  Value rounded = l.create(and_, {l.integer(l.sum(bytes, alignment - 1)), l.integer(-alignment)});
  return l.callExternal(allocatorName(l, "aligned_alloc", "aligned_alloc"), {l.integer(alignment), rounded}, l.pointer);
}

void release(Lowering &l, Value allocated) {
  if (l.options().usesRuntime)
    l.callExternal("shaleFree", {allocated, l.place()});
  else
    l.callExternal(allocatorName(l, "free", "free"), allocated);
}

bool lowerAlloc(memref::Alloc op, Lowering &l) {
  auto [parts, span, lead] = place(l, op);
  parts.allocated = allocate(l, bufferBytes(l, span, elementOf(op)), op.alignment().value_or(0));
  parts.aligned = l.offsetBy(parts.allocated, lead, elementOf(op));
  return l.finish(op, parts);
}

bool lowerAlloca(memref::Alloc op, Lowering &l) {
  auto [parts, span, lead] = place(l, op);
  Mixed bytes = bufferBytes(l, span, elementOf(op));
  int64_t alignment = op.alignment().value_or(defaultAlignment);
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
  parts.aligned = l.offsetBy(parts.aligned, lead, elementOf(op));
  return l.finish(op, parts);
}

bool lowerRealloc(memref::Realloc op, Lowering &l) {
  Descriptor old = l.descriptor(op.source());
  Mixed size = op.dynamicSize() ? l.loweredIndex(op.dynamicSize()) : op.result().type().size(0).value();
  Value memory = allocate(l, bufferBytes(l, size, elementOf(op)), op.alignment().value_or(0));
  Value kept = l.intrinsic("llvm.smin", {l.integer(size), l.integer(old.sizes[0])}, l.i64);
  moveBytes(l, memory, old.aligned, l.product(kept, bytesOf(elementOf(op))));
  release(l, old.allocated);
  return l.finish(op, dense(l, memory, memory, size));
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

/// Where a global's layout puts its elements in its array. Each number counts elements.
struct GlobalLayout {
  explicit GlobalLayout(MemRefType type) : shape(type.shape()), parts(*type.strided()) {
    parts.offset = parts.offset.isStatic() ? parts.offset : 0;
    Size below = 0, extent = 1;
    for (auto [size, stride] : llvm::zip(shape, parts.strides))
      if (stride.isStatic() && size != 0) {
        Size reach = (size - 1) * std::abs(stride.value());
        extent = extent + reach;
        below = below + (stride.value() < 0 ? reach : 0);
      }
    // A stride that the type leaves open steps over all that is placed so far.
    for (auto [size, stride] : llvm::reverse(llvm::zip(shape, parts.strides)))
      if (stride.isDynamic())
        stride = std::exchange(extent, extent * size);
    int64_t first = (parts.offset - below).value();
    lead = std::max<int64_t>(-first, 0);
    length = type.elementCount() == 0 ? 0 : (extent + std::max<int64_t>(first, 0)).value();
  }

  bool isRowMajor() const { return length == 0 || (parts.offset == 0 && parts.strides == rowMajorStrides(shape)); }

  /// Of the element with this row-major number.
  int64_t positionOf(int64_t number) const {
    int64_t position = lead + parts.offset.value();
    for (auto [size, stride] : llvm::reverse(llvm::zip(shape, parts.strides)))
      position += std::exchange(number, number / size.value()) % size.value() * stride.value();
    return position;
  }

  Shape shape;
  StridedLayout parts;
  /// What comes before the base pointer, for negative strides to reach.
  int64_t lead = 0;
  int64_t length = 0;
};

/// The global's whole array, with zeros in the gaps.
DenseAttr arranged(memref::Global op, DenseAttr value, const GlobalLayout &layout) {
  if (layout.isRowMajor())
    return value;
  Type type = TensorType::get(Size(layout.length), value.type().element());
  if (value.isSplat())
    return value.reshaped(type);
  constexpr int64_t mostGapBytes = 1 << 30;
  auto bytes = int64_t(storageBytes(type.element()));
  op.require(layout.length - value.size() <= mostGapBytes / bytes,
             "cannot be lowered, since its layout leaves more than ", mostGapBytes, " bytes of gaps");
  SmallVector<char, 0> data(layout.length * bytes);
  for (int64_t number : llvm::seq(value.size()))
    llvm::copy(value.elementBytes(number), &data[layout.positionOf(number) * bytes]);
  return DenseAttr::fromBuffer(type, std::move(data));
}

bool lowerGlobal(memref::Global op, Lowering &l) {
  if (!loweredType(op.type()))
    return false;
  GlobalLayout layout(op.type());
  Type type = arrayType(layout.length, loweredType(op.type().element()));
  Attr value = op.isExternal() ? Attr() : zeroAttr.get<Attr>(l.context());
  if (isElements(op.initialValue())) {
    DenseAttr elements = toDense(op.initialValue());
    if (!elements)
      op.fail("cannot be lowered, since the file does not hold the data of ", op.initialValue());
    elements = flattened(arranged(op, elements, layout));
    type = arrayType(elements.size(), elements.type().element());
    if (elements.size() != 0 && !(elements.isSplat() && elements.bits(0).isZero()))
      value = elements;
  }
  bool isPrivate = value && visibility(op) != Visibility::Public;
  l.replaceSymbol(
      op, Builder(l.context(), l.location)
              .create(global, {op.name(), {}, TypeAttr::get(type), value, op.isConstant(), isPrivate, op.alignment()}));
  return true;
}

bool lowerGetGlobal(memref::GetGlobal op, Lowering &l) {
  GlobalLayout layout(op.result().type().cast<MemRefType>());
  Value data = l.offsetBy(l.create(addressOf, {op.name(), l.pointer}), layout.lead, elementOf(op));
  return l.finish(op, Descriptor{l.zeroOf(l.pointer), data, layout.parts.offset.value(), mix(layout.shape, {}),
                                 mix(layout.parts.strides, {})});
}

bool lowerAllocaScope(memref::AllocaScope op, Lowering &l) {
  Value saved = l.intrinsic("llvm.stacksave", {}, l.pointer);
  ValueList results = l.inlineBody(op.entryBlock(), op);
  l.intrinsic("llvm.stackrestore", saved);
  return l.replace(op, results);
}

} // namespace

void addAllocationRules(Rules &rules) {
  rules.add(memref::alloc, lowerAlloc);
  rules.add(memref::alloca_, lowerAlloca);
  rules.add(memref::allocaScope, lowerAllocaScope);
  rules.add(memref::realloc, lowerRealloc);
  rules.add(memref::global, lowerGlobal);
  rules.add(memref::getGlobal, lowerGetGlobal);
  rules.add(memref::dealloc, [](memref::Dealloc op, Lowering &l) {
    release(l, pointersOf(l, op.memref()).allocated);
    return l.finish(op);
  });
}

} // namespace shale::llvmir
