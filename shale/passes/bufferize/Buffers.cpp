// The memref form of each tensor op.
#include "shale/passes/bufferize/Buffers.h"

#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/bufferization/Ops.h"
#include "shale/dialect/linalg/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/shaped/Specs.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/rewrite/Rewriter.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace shale::bufferize {

Value Globals::get(Builder &builder, Attr value, MemRefType type, int64_t alignment) {
  Op table = builder.position().enclosing(SymbolTable);
  if (!table)
    fail(builder.location, "this constant needs a global, but is in no module");
  if (scanned.insert(table).second)
    for (Op op : table.entryBlock().ops())
      if (auto global = op.as(memref::global);
          global && global.isConstant() && global.initialValue() && !memorySpaceOf(global.type()))
        names.try_emplace({table, global.initialValue(), global.alignment().value_or(0)}, global.name());

  StringAttr &name = names[{table, value, alignment}];
  if (!name) {
    std::string sizes = llvm::join(llvm::map_range(type.shape(), [](Size size) { return concat(size); }), "x");
    name = freshSymbolName(table, concat("__constant_", sizes, "x", type.element()));
    builder.atStart(table.entryBlock())
        .create(memref::global, {name, StringAttr::get(builder.context(), "private"), TypeAttr::get(type), value, true,
                                 alignment ? std::optional(alignment) : std::nullopt});
  }
  return builder.create(memref::getGlobal, {SymbolRefAttr::get(name), type});
}

Type bufferType(Type tensor, Layouts layouts, Attr memorySpace) {
  if (!tensor.isRanked())
    return UnrankedMemRefType::get(tensor.element(), memorySpace);
  Type dense = MemRefType::get(tensor.shape(), tensor.element(), Attr(), memorySpace);
  return layouts == Layouts::Dynamic ? shaped::withDynamicLayout(dense) : dense;
}

Value Buffers::allocate(Type shaped, Values dynamicSizes, Attr memorySpace) {
  if (!shaped.isRanked())
    fail(location, "this needs a new buffer, but ", shaped, " has no rank");
  Value buffer = create(memref::alloc, {bufferType(shaped, Layouts::Identity, memorySpace),
                                        dynamicSizes,
                                        {},
                                        options.alignment ? std::optional(options.alignment) : std::nullopt});
  if (options.deallocates)
    managed.buffers.insert(buffer);
  return buffer;
}

Mixed Buffers::sizeOf(Value buffer, unsigned dimension) {
  Size size = buffer.type().size(dimension);
  return size.isStatic() ? Mixed(size.value()) : create(memref::dim, {buffer, indexConstant(dimension)});
}

MixedList Buffers::sizesOf(Value buffer) {
  return llvm::map_to_vector<4>(llvm::seq(buffer.type().rank()), [&](unsigned at) { return sizeOf(buffer, at); });
}

Value Buffers::allocateUninitialized(Value like) {
  Type type = like.type();
  if (auto alloc = like.producer(memref::alloc))
    return allocate(type, alloc.dynamicSizes(), memorySpaceOf(type));
  if (auto part = like.producer(memref::subView))
    return allocate(type, dynamicsOf(part.sizes()), memorySpaceOf(type));
  return allocateLike(like);
}

Value Buffers::allocateLike(Value like) {
  Type type = like.type();
  if (type.isRanked())
    return allocate(type, dynamicsOf(sizesOf(like)), memorySpaceOf(type));
  if (auto cast = like.producer(memref::cast))
    return create(memref::cast, {allocateLike(cast.source()), type});
  return allocateUnranked(
      *this, like, [&](Value count) { return allocate(type.withShape(Size::dynamic()), count, memorySpaceOf(type)); });
}

Value Buffers::copyOf(Value source) {
  Value copy = allocateLike(source);
  create(memref::copy, {source, copy});
  return copy;
}

Value Buffers::as(Value buffer, Type type) {
  auto from = buffer.type().as<MemRefType>(), to = type.as<MemRefType>();
  auto knownLayout = [](MemRefType memref) { return memref.strided().value_or(StridedLayout{Size::dynamic(), {}}); };
  auto fits = [](Size have, Size want) { return want.isDynamic() || have == want; };
  if (from && memorySpaceOf(from) != memorySpaceOf(type)) {
    Value source = std::exchange(buffer, allocate(from, dynamicsOf(sizesOf(buffer)), memorySpaceOf(type)));
    create(memref::copy, {source, buffer});
  } else if (from && to && from != to && from.layout()) {
    StridedLayout have = knownLayout(from), want = knownLayout(to);
    bool isDenseEnough = to.layout() || shaped::areTrailingDimsContiguous(from, from.rank());
    if (!isDenseEnough || !fits(have.offset, want.offset) || !llvm::equal(have.strides, want.strides, fits))
      buffer = copyOf(buffer);
  }
  if (buffer.type() != type && !shaped::areCastCompatible(buffer.type(), type))
    fail(location, "a buffer of type ", buffer.type(), " cannot be passed as ", type);
  return shaped::castTo(*this, buffer, type);
}

Value Buffers::slice(Value whole, const shaped::Window &window, const SmallBitVector &dropped) {
  if (!whole.type().cast<MemRefType>().strided())
    fail(location, "a buffer of type ", whole.type(), " has no strides, so cannot be sliced");
  // The verifier takes an empty slice at the very end only if its offsets are values.
  shaped::Window accepted = window;
  if (!window.fitsIn(whole.type().shape()))
    for (Mixed &offset : accepted.offsets)
      offset = materialize(offset);
  return shaped::createSlice(*this, whole, accepted, accepted.typeIn(whole.type(), dropped));
}

void Buffers::generate(Value buffer, function_ref<Value(Builder &, Values)> element, bool usesIndices) {
  Builder body = atEnd(create(linalg::map, {{}, buffer}).payload().addBlock(buffer.type().element(), location));
  ValueList indices;
  for (unsigned dimension = 0; usesIndices && dimension < buffer.type().rank(); ++dimension)
    indices.push_back(body.create(linalg::index, {int64_t{dimension}}));
  body.create(linalg::yield, {element(body, indices)});
}

void Buffers::generateFrom(Value buffer, Block &source) {
  generate(buffer, [&](Builder &body, Values indices) {
    Op yield = source.back();
    Rewriter(body).inlineBlock(source, *body.block(), {}, indices);
    yield.erase();
    return yield.operand(0);
  });
}

Value Buffers::fromElements(Op op) {
  Type type = op.result().type();
  Value buffer = allocate(type, {});
  int64_t longest = 0;
  for (Size size : op.numOperands() ? type.shape() : Shape())
    longest = std::max(longest, size.value());
  ValueList constants;
  for (int64_t index = 0; index < longest; ++index)
    constants.push_back(indexConstant(index));
  for (auto [position, element] : llvm::enumerate(op.operands())) {
    ValueList indices(type.rank());
    for (int64_t rest = position, dimension = type.rank(); dimension-- > 0; rest /= type.size(dimension).value())
      indices[dimension] = constants[rest % type.size(dimension).value()];
    create(memref::store, {element, buffer, indices});
  }
  return buffer;
}

Value Buffers::concatenate(Op op) {
  Type type = op.result().type();
  ValueList sizes;
  for (auto [dimension, size] : llvm::enumerate(type.shape()))
    if (size.isDynamic())
      sizes.push_back(materialize(shaped::resolveSize(*this, op.result(), dimension).value()));
  Value buffer = allocate(type, sizes);
  int64_t axis = tensor::Concat(op).dim();
  shaped::Window window = shaped::Window::atOrigin(sizesOf(buffer));
  AffineExprs terms = affineSymbols(context(), 2);
  for (Value input : op.operands()) {
    window.sizes[axis] = sizeOf(input, axis);
    create(memref::copy, {input, slice(buffer, window)});
    window.offsets[axis] = affine::foldedApply(*this, terms[0] + terms[1], {window.offsets[axis], window.sizes[axis]});
  }
  return buffer;
}

Value Buffers::pad(Op op) {
  tensor::Pad pad(op);
  Type type = op.result().type();
  MixedList low = shaped::foldConstants(pad.low(), true), high = shaped::foldConstants(pad.high(), true);
  AffineExprs terms = affineSymbols(context(), 3);
  AffineMap sum = AffineMap::get(0, 3, terms[0] + terms[1] + terms[2]);
  auto dynamic =
      llvm::make_filter_range(llvm::seq(type.rank()), [&](unsigned at) { return type.size(at).isDynamic(); });
  // MLIR leaves these sums behind, unused, and its users' tests expect them.
  for (unsigned at : dynamic)
    create(
        affine::apply,
        {sum, {create(memref::dim, {pad.source(), indexConstant(at)}), materialize(low[at]), materialize(high[at])}});
  MixedList sizes;
  for (unsigned at : dynamic)
    sizes.push_back(affine::foldedApply(*this, sum, {sizeOf(pad.source(), at), low[at], high[at]}));
  Value buffer = allocate(type, materialize(sizes));
  generateFrom(buffer, pad.entryBlock());
  shaped::Window window = shaped::Window::atOrigin(sizesOf(pad.source()));
  window.offsets = low;
  create(memref::copy, {pad.source(), slice(buffer, window)});
  return buffer;
}

/// An unranked buffer may have any layout, unless its producer says otherwise.
static bool isDense(Value buffer) {
  while (!buffer.type().isRanked() && buffer.producer(memref::cast))
    buffer = buffer.producer().operand(0);
  return buffer.type().isRanked() ? buffer.type().cast<MemRefType>().hasIdentityLayout()
                                  : bool(buffer.producer(memref::reshape));
}

Value Buffers::view(Op op) {
  Value source = op.operand(0);
  Type type = op.result().type(), from = source.type();
  if (auto extract = op.as(tensor::extractSlice))
    return slice(source, extract.window(), shaped::droppedDims(op.statics(extract.sizesField), type.shape()).value());
  if (auto expand = op.as(tensor::expandShape))
    return shaped::createExpand(*this, source, expand.groups(), shaped::expandedSizes(expand),
                                shaped::expandedType(from, type.shape(), expand.groups()));
  if (auto collapse = op.as(tensor::collapseShape)) {
    auto joinsOnlyUnits = [&](const shaped::Group &group) {
      return llvm::count_if(group, [&](int64_t dimension) { return from.size(dimension) != 1; }) <= 1;
    };
    if (!shaped::collapsedType(from, collapse.groups(), !llvm::all_of(collapse.groups(), joinsOnlyUnits)))
      source = copyOf(source);
    return shaped::createCollapse(*this, source, collapse.groups());
  }
  if (op.is(tensor::reshape)) {
    if (!isDense(source))
      source = copyOf(source);
    return create(memref::reshape, {source, op.operand(1), bufferType(type, Layouts::Identity, memorySpaceOf(from))});
  }
  bool keepsLayout = from.isRanked() && type.isRanked();
  return shaped::castTo(*this, source,
                        keepsLayout ? from.withShape(type.shape())
                                    : bufferType(type, Layouts::Dynamic, memorySpaceOf(from)));
}

Value Buffers::convert(Op op) {
  if (op.is(bufferization::deallocTensor)) {
    if (!options.deallocates)
      create(memref::dealloc, {op.operand(0)});
    return {};
  }
  Type type = op.result().type();
  if (op.is(tensor::dim))
    return create(memref::dim, {op.operand(0), op.operand(1)});
  if (op.is(tensor::rank))
    return create(memref::rank, {op.operand(0)});
  if (op.is(tensor::extract))
    return create(memref::load, {op.operand(0), op.operands().dropFront()});
  if (op.is(arith::constant))
    return globals.get(*this, op.result().constant(), bufferType(type, Layouts::Identity).cast<MemRefType>(),
                       options.alignment);
  if (auto toTensor = op.as(bufferization::toTensor))
    return toTensor.isRestrict() ? toTensor.buffer() : copyOf(toTensor.buffer());
  if (op.is(bufferization::toBuffer)) {
    Value buffer = as(op.operand(0), type);
    if (options.deallocates)
      managed.handedOver.insert(buffer);
    return buffer;
  }
  if (op.is(tensor::empty))
    return op.isUsed() ? allocate(type, op.operands()) : Value();
  if (auto alloc = op.as(bufferization::allocTensor)) {
    Value source = alloc.copy();
    if (!op.isUsed())
      return {};
    Attr space = alloc.memorySpace() || !source ? alloc.memorySpace() : memorySpaceOf(source.type());
    Value buffer = allocate(type, source ? dynamicsOf(sizesOf(source)) : alloc.dynamicSizes().toList(), space);
    if (source)
      create(memref::copy, {source, buffer});
    return buffer;
  }
  if (auto splat = op.as(tensor::splat)) {
    Value buffer = allocate(type, splat.dynamicSizes());
    generate(buffer, [&](Builder &, Values) { return splat.input(); }, false);
    return buffer;
  }
  if (op.is(tensor::generate)) {
    Value buffer = allocate(type, op.operands());
    generateFrom(buffer, op.entryBlock());
    return buffer;
  }
  if (op.is(tensor::fromElements))
    return fromElements(op);
  if (op.is(tensor::concat))
    return concatenate(op);
  return op.is(tensor::pad) ? pad(op) : view(op);
}

bool Buffers::convertUpdate(Op op) {
  if (auto insert = op.as<tensor::InsertSlice>()) {
    auto dropped = shaped::droppedDims(op.statics(insert.sizesField), insert.source().type().shape());
    create(memref::copy, {insert.source(), slice(insert.dest(), insert.window(), dropped.value())});
  } else if (op.is(tensor::insert)) {
    create(memref::store, {op.operand(0), op.operand(1), op.operands().dropFront(2)});
  } else if (op.is(bufferization::materializeInDestination)) {
    create(memref::copy, {op.operand(0), op.operand(1)});
  } else {
    return false;
  }
  return true;
}

} // namespace shale::bufferize
