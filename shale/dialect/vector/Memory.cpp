// Vector loads and stores: plain, masked, compressed and indexed.
#include "shale/dialect/shaped/Specs.h"
#include "shale/dialect/vector/Common.h"

namespace shale::vector {
namespace {

bool hasUnitInnerStride(Type base) {
  std::optional<StridedLayout> layout = base.cast<MemRefType>().strided();
  return layout && (layout->strides.empty() || layout->strides.back() == 1);
}

/// Whether a plain load or store of `type` is valid on this memref.
bool allowsPlainAccess(Type base, Type type) {
  return base.element().isVector() ||
         (type.rank() <= base.rank() && (sameLaneCount(type, type.element()) || hasUnitInnerStride(base)));
}

template <typename View> void verifyAccess(View op, Value vector) {
  Type element = op.base().type().element();
  op.require(element == vector.type().element() || (element == vector.type() && op.is(load, store)), "accesses ",
             op.base().type(), " with ", vector.type(), ", whose elements are of another type");
  shaped::requireIndices(op, op.base(), op.indices());
  int64_t alignment = op.alignment().value_or(1);
  op.require(alignment > 0 && llvm::isPowerOf2_64(alignment), "needs an alignment that is a power of two, not ",
             alignment);
}

template <typename View> void verifyPlain(View op, Value vector) {
  verifyAccess(op, vector);
  op.require(allowsPlainAccess(op.base().type(), vector.type()), "needs a memref with at least the rank of ",
             vector.type(), " and an innermost stride of 1, but has ", op.base().type());
}

template <typename View> void verifyMasked(View op, Value vector) {
  verifyAccess(op, vector);
  Type mask = op.mask().type();
  op.require(mask.shape() == vector.type().shape(), "has a mask of type ", mask, " for ", vector.type());
  op.require(!op.is(expandLoad, compressStore) || isFixed(mask), "cannot take the scalable mask ", mask);
}

template <typename View> void verifyIndexed(View op, Value vector) {
  verifyMasked(op, vector);
  op.require(op.offsets().type().shape() == vector.type().shape(), "has indices of type ", op.offsets().type(), " for ",
             vector.type());
}

void verifyScatter(Scatter op) {
  verifyIndexed(op, op.value());
  op.require(!op.updated() || op.updated().type() == op.base().type(), "has a result of another type than its base");
}

/// Only a cast that hides no needed stride can go.
template <typename View> bool absorbCastOfBase(View op, Value vector) {
  shaped::Cast cast = op.base().producer().template as<shaped::Cast>();
  return cast && cast.source().type().template is<MemRefType>() &&
         allowsPlainAccess(cast.source().type(), vector.type()) && shaped::skipMemRefCasts(op);
}

template <typename View> bool isUnmasked(View op, Value vector) {
  bool isPackedAlike = vector.type().rank() == 1 || op.is(maskedLoad, maskedStore);
  return stateOf(op.mask()) == MaskState::AllOn && isPackedAlike && allowsPlainAccess(op.base().type(), vector.type());
}

template <typename View> bool dropIdleLoad(View op, Rewriter &rewriter) {
  return stateOf(op.mask()) == MaskState::AllOff && !maskOf(op) && rewriter.replace(op, op.passThrough());
}

template <typename View> bool dropIdleStore(View op, Rewriter &rewriter) {
  return stateOf(op.mask()) == MaskState::AllOff && rewriter.replace(op, Values(op.base()).takeFront(op.numResults()));
}

bool unmaskLoad(MaskedLoad op, Rewriter &rewriter) {
  return isUnmasked(op, op.result()) && rewriter.replace(op, load, {op.base(), op.indices(), op.result().type()});
}

bool unmaskStore(MaskedStore op, Rewriter &rewriter) {
  return isUnmasked(op, op.value()) && rewriter.replace(op, store, {op.value(), op.base(), op.indices()});
}

/// Whether the lanes of a gather or scatter are neighbours in a memref.
template <typename View> bool isContiguous(View op) {
  Value offsets = op.offsets();
  Type base = op.base().type();
  if (!base.isMemRef() || !hasUnitInnerStride(base) || offsets.type().rank() != 1 || !isFixed(offsets.type()) ||
      maskOf(op))
    return false;
  auto dense = offsets.constant().as<DenseAttr>();
  return offsets.producer(step) || (dense && llvm::all_of(llvm::seq(dense.size()), [&](int64_t lane) {
                                      return dense.bits(lane).trySExtValue() == lane;
                                    }));
}

bool gatherContiguous(Gather op, Rewriter &rewriter) {
  return isContiguous(op) && rewriter.replace(op, maskedLoad, {op.base(), op.indices(), op.mask(), op.passThrough()});
}

bool scatterContiguous(Scatter op, Rewriter &rewriter) {
  return isContiguous(op) && rewriter.replace(op, maskedStore, {op.base(), op.indices(), op.mask(), op.value()});
}

OpSpec maskedLoadSpec(StringRef name, Hook<bool(Op)> foldInPlace) {
  return {
      .name = name,
      .syntax = "$base `[` $indices `]` `,` $mask `,` $passThrough attr-dict `:` type($base) `,` type($mask) `,` "
                "type($passThrough) `into` type($result)",
      .verify = [](MaskedLoad op) { verifyMasked(op, op.result()); },
      .foldInPlace = foldInPlace,
      .simplify = {unmaskLoad, dropIdleLoad<MaskedLoad>},
  };
}

OpSpec maskedStoreSpec(StringRef name, Hook<bool(Op)> foldInPlace) {
  return {
      .name = name,
      .syntax =
          "$base `[` $indices `]` `,` $mask `,` $value attr-dict `:` type($base) `,` type($mask) `,` type($value)",
      .verify = [](MaskedStore op) { verifyMasked(op, op.value()); },
      .foldInPlace = foldInPlace,
      .simplify = {unmaskStore, dropIdleStore<MaskedStore>},
  };
}

} // namespace

const Def<Load> load({
    .name = "vector.load",
    .syntax = "$base `[` $indices `]` attr-dict `:` type($base) `,` type($result)",
    .verify = [](Load op) { verifyPlain(op, op.result()); },
    .foldInPlace = [](Load op) { return absorbCastOfBase(op, op.result()); },
});

const Def<Store> store({
    .name = "vector.store",
    .syntax = "$value `,` $base `[` $indices `]` attr-dict `:` type($base) `,` type($value)",
    .verify = [](Store op) { verifyPlain(op, op.value()); },
    .foldInPlace = [](Store op) { return absorbCastOfBase(op, op.value()); },
});

const Def<MaskedLoad> maskedLoad(maskedLoadSpec("vector.maskedload", shaped::skipMemRefCasts));
const Def<MaskedLoad> expandLoad(maskedLoadSpec("vector.expandload", nullptr));
const Def<MaskedStore> maskedStore(maskedStoreSpec("vector.maskedstore", shaped::skipMemRefCasts));
const Def<MaskedStore> compressStore(maskedStoreSpec("vector.compressstore", nullptr));

const Def<Gather> gather({
    .name = "vector.gather",
    .syntax = "$base `[` $indices `]` `[` $offsets `]` `,` $mask `,` $passThrough attr-dict `:` type($base) `,` "
              "type($offsets) `,` type($mask) `,` type($passThrough) `into` type($result)",
    .verify = [](Gather op) { verifyIndexed(op, op.result()); },
    .simplify = {dropIdleLoad<Gather>, gatherContiguous},
});

const Def<Scatter> scatter({
    .name = "vector.scatter",
    .syntax = "$base `[` $indices `]` `[` $offsets `]` `,` $mask `,` $value attr-dict `:` type($base) `,` "
              "type($offsets) `,` type($mask) `,` type($value) (`->` type($updated)^)?",
    .verify = verifyScatter,
    .simplify = {dropIdleStore<Scatter>, scatterContiguous},
});

} // namespace shale::vector
