// --convert-bufferization-to-memref: lowers clones and conditional deallocations.
#include "shale/dialect/bufferization/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/shaped/Specs.h"
#include "shale/passes/bufferize/Bufferize.h"
#include "shale/rewrite/Pass.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace shale::bufferize {
namespace {

/// A buffer whose static strides or offset a plain allocation would not have. The rest are those of `like`.
Value allocateStrided(Builder &b, MemRefType type, Value like) {
  auto parts = b.create(memref::extractStridedMetadata, {like});
  auto stated = [](Shape statics, Values values) {
    return shaped::withStaticSizes(MixedList(values.begin(), values.end()), statics);
  };
  StridedLayout layout = type.strided().value();
  MixedList offset = stated(layout.offset, parts.offset()), strides = stated(layout.strides, parts.strides());
  Value one = b.indexConstant(1), length = b.createOrFold(arith::addI, {b.materialize(offset[0]), one});
  for (auto [size, stride] : llvm::zip(parts.sizes(), b.materialize(strides))) {
    Value reach = b.createOrFold(arith::mulI, {b.createOrFold(arith::subI, {size, one}), stride});
    length = b.createOrFold(arith::addI, {length, b.createOrFold(arith::maxSI, {reach, b.indexConstant(0)})});
  }
  return b.create(memref::reinterpretCast, {memref::createAlloc(b, Mixed(length), type.element(), type.memorySpace()),
                                            offset, stated(type.shape(), parts.sizes()), strides, type});
}

/// A new buffer of `type` with the sizes of `like`.
Value allocateAs(Builder &b, Type type, Value like) {
  if (auto cast = like.producer(memref::cast); cast && !like.type().isRanked())
    like = cast.source();
  if (!type.isRanked() && like.type().isRanked())
    return shaped::castTo(b, allocateAs(b, shaped::withoutLayout(like.type()), like), type);
  if (!type.isRanked())
    return allocateUnranked(b, like, [&](Value count) {
      return memref::createAlloc(b, Mixed(count), type.element(), memorySpaceOf(type));
    });
  auto allocate = [&](Type plain) -> Value {
    ValueList sizes;
    for (auto [dimension, size] : llvm::enumerate(plain.shape()))
      if (size.isDynamic())
        sizes.push_back(shaped::createDim(b, like, dimension));
    return b.create(memref::alloc, {plain, sizes});
  };
  auto ranked = type.cast<MemRefType>();
  if (!ranked.strided()) {
    if (ranked.layoutMap().numSymbols() > 0)
      fail(b.location, "this needs a copy of a ", type, ", but the symbols of its layout are not known");
    return allocate(type);
  }
  Type dense = shaped::withoutLayout(type);
  if (dense == type || (shaped::areCastCompatible(dense, type) && shaped::isAtLeastAsStatic(dense, type)))
    return shaped::castTo(b, allocate(dense), type);
  return allocateStrided(b, ranked,
                         like.type().isRanked() ? like : shaped::castTo(b, like, shaped::withDynamicLayout(type)));
}

bool lowerClone(bufferization::Clone op, Rewriter &rewriter) {
  Value copy = allocateAs(rewriter, op.result().type(), op.source());
  rewriter.create(memref::copy, {op.source(), copy});
  return rewriter.replace(op, copy);
}

bool lowerDealloc(bufferization::Dealloc op, Rewriter &b) {
  auto address = [&](Value buffer) -> Value { return b.create(memref::extractAlignedPointer, {buffer}); };
  ValueList retained = llvm::map_to_vector(op.retained(), address), earlier;
  ValueList results(retained.size(), arith::boolean(b, false));
  ValueList freed;
  for (auto [buffer, condition] : llvm::zip(op.memrefs(), op.conditions())) {
    Value pointer = op.numOperands() > 2 ? address(buffer) : Value(), frees = condition;
    auto matches = [&](Value other) -> Value {
      return b.create(arith::cmpI, {arith::IntPredicate::Eq, pointer, other});
    };
    auto unless = [&](Value reason) {
      frees = b.createOrFold(arith::andI, {frees, b.createOrFold(arith::xOrI, {reason, arith::boolean(b, true)})});
    };
    for (auto [other, result] : llvm::zip(retained, results)) {
      Value isRetained = matches(other);
      result = b.createOrFold(arith::orI, {result, b.createOrFold(arith::andI, {isRetained, condition})});
      unless(isRetained);
    }
    for (auto [other, wasFreed] : llvm::zip(earlier, freed))
      unless(b.createOrFold(arith::andI, {matches(other), wasFreed}));
    earlier.push_back(pointer);
    freed.push_back(frees);
  }
  for (auto [buffer, frees] : llvm::zip(op.memrefs(), freed))
    scf::buildIf(b, frees, [&](Builder &inner) { inner.create(memref::dealloc, {buffer}); });
  return b.replace(op, results);
}

const PassDef pass({
    .name = "convert-bufferization-to-memref",
    .summary = "Lower bufferization.clone and bufferization.dealloc",
    .run =
        [](Op root, const PassOptions &) {
          applyOnce(root, PatternSet().add(bufferization::clone, lowerClone).add(bufferization::dealloc, lowerDealloc));
        },
});

} // namespace

Value allocateUnranked(Builder &builder, Value like, function_ref<Value(Value count)> allocateFlat) {
  Value rank = builder.create(memref::rank, {like}), one = builder.indexConstant(1);
  Value sizes = memref::createAlloc(builder, Mixed(rank), builder.context().index);
  Value count = scf::buildFor(builder, builder.indexConstant(0), rank, one, one,
                              [&](Builder &b, Value dimension, Values product) {
                                Value size = b.create(memref::dim, {like, dimension});
                                b.create(memref::store, {size, sizes, dimension});
                                return ValueList{b.create(arith::mulI, {product[0], size})};
                              });
  Value buffer = builder.create(memref::reshape, {allocateFlat(count), sizes, like.type()});
  builder.create(memref::dealloc, {sizes});
  return buffer;
}

void freeIf(Builder &builder, Value buffer, Value condition) {
  auto free = [&](Builder &b) {
    auto type = buffer.type().as<MemRefType>();
    bool mayBeView = !buffer.producer().is(memref::alloc) && type && type.layout() && type.strided();
    b.create(memref::dealloc, {mayBeView ? b.create(memref::extractStridedMetadata, {buffer}).base() : buffer});
  };
  if (condition)
    scf::buildIf(builder, condition, free);
  else
    free(builder);
}

} // namespace shale::bufferize
