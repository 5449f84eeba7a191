// --convert-bufferization-to-memref: lowers clones and conditional deallocations.
#include "shale/dialect/bufferization/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/passes/bufferize/Bufferize.h"
#include "shale/rewrite/Pass.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace shale::bufferize {
namespace {

/// A buffer of `source`'s type, whose static strides or offset a plain allocation would not have.
Value allocateStrided(Builder &b, Value source) {
  auto type = source.type().cast<MemRefType>();
  auto parts = b.create(memref::extractStridedMetadata, {source});
  Value one = b.indexConstant(1), length = b.createOrFold(arith::addI, {parts.offset(), one});
  for (auto [size, stride] : llvm::zip(parts.sizes(), parts.strides())) {
    Value reach = b.createOrFold(arith::mulI, {b.createOrFold(arith::subI, {size, one}), stride});
    length = b.createOrFold(arith::addI, {length, b.createOrFold(arith::maxSI, {reach, b.indexConstant(0)})});
  }
  auto stated = [](Shape statics, Values values) {
    MixedList list;
    for (auto [size, value] : llvm::zip(statics, values))
      list.push_back(size.isStatic() ? Mixed(size.value()) : Mixed(value));
    return list;
  };
  StridedLayout layout = type.strided().value();
  return b.create(memref::reinterpretCast, {memref::createAlloc(b, Mixed(length), type.element(), type.memorySpace()),
                                            stated(layout.offset, parts.offset()), stated(type.shape(), parts.sizes()),
                                            stated(layout.strides, parts.strides()), type});
}

/// A new buffer with the type and contents of `source`.
Value copyWithLayout(Builder &builder, Value source) {
  Type type = source.type();
  if (auto cast = source.producer(memref::cast); cast && !type.isRanked())
    return shaped::castTo(builder, copyWithLayout(builder, cast.source()), type);
  Value copy;
  if (!type.isRanked()) {
    copy = allocateUnranked(builder, source, [&](Value count) {
      return memref::createAlloc(builder, Mixed(count), type.element(), memorySpaceOf(type));
    });
  } else if (Type dense = shaped::withoutLayout(type); !type.cast<MemRefType>().strided()) {
    if (type.cast<MemRefType>().layoutMap().numSymbols() > 0)
      fail(builder.location, "this needs a copy of a ", type, ", but the symbols of its layout are not known");
    copy = builder.create(memref::alloc, {type, shaped::dynamicSizesOf(builder, source)});
  } else if (dense == type || (shaped::areCastCompatible(dense, type) && shaped::isAtLeastAsStatic(dense, type))) {
    copy =
        shaped::castTo(builder, builder.create(memref::alloc, {dense, shaped::dynamicSizesOf(builder, source)}), type);
  } else {
    copy = allocateStrided(builder, source);
  }
  builder.create(memref::copy, {source, copy});
  return copy;
}

bool lowerClone(bufferization::Clone op, Rewriter &rewriter) {
  return rewriter.replace(op, copyWithLayout(rewriter, shaped::castTo(rewriter, op.source(), op.result().type())));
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
