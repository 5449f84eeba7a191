// The memref dialect's ops. Those that tensor has too, and helpers for sizes, are in shaped/Ops.h.
#pragma once

#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/shaped/Ops.h"
#include "shale/ir/Affine.h"

namespace shale::memref {

using Cast = shaped::Cast;
using Dim = shaped::Dim;
using Rank = shaped::Rank;
using SubView = shaped::Slice;
using CollapseShape = shaped::Collapse;
using ExpandShape = shaped::Expand;

inline constexpr TypeRule StridedMemRef{"a ranked memref with strides", [](Type type) {
                                          return type.is<MemRefType>() && type.cast<MemRefType>().strided();
                                        }};
inline constexpr TypeRule FlatMemRef{"a memref of rank 1",
                                     [](Type type) { return type.isMemRef() && type.rank() == 1; }};
inline constexpr TypeRule StaticMemRef{"a memref with a static shape",
                                       [](Type type) { return type.isMemRef() && type.hasStaticShape(); }};
inline constexpr TypeRule AtomicMemRef{"a ranked memref of signless integers or floats", [](Type type) {
                                         return type.is<MemRefType>() &&
                                                (type.element().isSignless() || type.element().isFloat());
                                       }};
inline constexpr AttrRule Alignment{
    "an i64 that is a power of two",
    [](Attr attr) { return rule::isI64(attr) && attr.integer(0) > 0 && llvm::isPowerOf2_64(attr.integer(0)); },
    AttrSyntax::Untyped, &Context::i64};

/// alloc and alloca.
struct Alloc : Op {
  SHALE_FIELDS(Alloc, (Result, result, RankedMemRef, allocates), (Operands, dynamicSizes, Index),
               (Operands, symbols, Index), (OptionalInteger, alignment, Alignment))

  MixedList sizes() const { return mix(result().type().shape(), dynamicSizes()); }
};

struct Realloc : Op {
  SHALE_FIELDS(Realloc, (Result, result, FlatMemRef, allocates), (Operand, source, FlatMemRef, frees),
               (OptionalOperand, dynamicSize, Index), (OptionalInteger, alignment, Alignment))
};

struct Dealloc : Op {
  SHALE_FIELDS(Dealloc, (Operand, memref, AnyMemRef, frees))
};

struct AllocaScope : Op {
  SHALE_FIELDS(AllocaScope, (Results, outputs), (Body, body, oneBlock))
};

struct AllocaScopeReturn : Op {
  SHALE_FIELDS(AllocaScopeReturn, (Operands, values))
};

struct Global : Op {
  SHALE_FIELDS(Global, (Attribute<StringAttr>, name, "sym_name", SymbolName),
               (Attribute<StringAttr>, visibility, "sym_visibility", optional), (Attribute<TypeAttr>, typeAttr, "type"),
               (Attribute<>, initialValue, "initial_value", optional), (Flag, isConstant, "constant"),
               (OptionalInteger, alignment, Alignment))

  MemRefType type() const { return typeAttr().value().as<MemRefType>(); }
  /// It has no initial value; a unit attribute means that it is defined but uninitialized.
  bool isExternal() const { return !initialValue(); }
};

struct GetGlobal : Op {
  SHALE_FIELDS(GetGlobal, (Attribute<SymbolRefAttr>, name, FlatSymbol), (Result, result, StaticMemRef))

  /// Null if the name is no global's.
  Global target() const;
};

struct Load : Op {
  SHALE_FIELDS(Load, (Operand, memref, RankedMemRef, reads), (Operands, indices, Index),
               (Bool, isNontemporal, "nontemporal", absentMeans(0)), (OptionalInteger, alignment, Alignment),
               (Result, result, elementOf("memref")))
};

struct Store : Op {
  SHALE_FIELDS(Store, (Operand, value, elementOf("memref")), (Operand, memref, RankedMemRef, writes),
               (Operands, indices, Index), (Bool, isNontemporal, "nontemporal", absentMeans(0)),
               (OptionalInteger, alignment, Alignment))
};

struct Copy : Op {
  SHALE_FIELDS(Copy, (Operand, source, AnyMemRef, reads), (Operand, target, AnyMemRef, writes))
};

struct Prefetch : Op {
  SHALE_FIELDS(Prefetch, (Operand, memref, RankedMemRef, writes), (Operands, indices, Index), (Bool, isWrite),
               (Integer, localityHint, I32Attr), (Bool, isDataCache))
};

struct AtomicRMW : Op {
  SHALE_FIELDS(AtomicRMW, (Enum<arith::AtomicKind>, kind, integerEnum(arith::atomicKinds)),
               (Operand, value, elementOf("memref")), (Operand, memref, AtomicMemRef, readsAndWrites),
               (Operands, indices, Index), (Result, result, elementOf("memref")))
};

/// The body takes the current value and yields the new one.
struct GenericAtomicRMW : Op {
  SHALE_FIELDS(GenericAtomicRMW, (Operand, memref, AtomicMemRef, readsAndWrites), (Operands, indices, Index),
               (Result, result, elementOf("memref")), (Body, body, oneBlock))
};

struct AtomicYield : Op {
  SHALE_FIELDS(AtomicYield, (Operand, value))
};

/// A memref, and the indices of one of its elements.
struct Address {
  Value memref;
  Values indices;
};

struct DmaStart : Op {
  SHALE_FIELDS(DmaStart, (Operands, inputs))

  Address source() const { return addressAt(0); }
  Address target() const { return addressAt(after(0)); }
  Value count() const { return operand(after(after(0))); }
  Address tag() const { return addressAt(after(after(0)) + 1); }
  /// Nothing, or the stride and the number of elements for each stride.
  Values striding() const { return inputs().dropFront(after(after(after(0)) + 1)); }

private:
  unsigned after(unsigned memref) const { return memref + 1 + operand(memref).type().rank(); }
  Address addressAt(unsigned at) const { return {operand(at), inputs().slice(at + 1, operand(at).type().rank())}; }
};

struct DmaWait : Op {
  SHALE_FIELDS(DmaWait, (Operand, tag, RankedMemRef), (Operands, indices, Index), (Operand, count, Index))
};

struct AssumeAlignment : Op {
  SHALE_FIELDS(AssumeAlignment, (Operand, source, RankedMemRef), (Integer, alignment, I32Attr),
               (Result, result, sameAs("source")))
};

/// Each output is the input at its position.
struct DistinctObjects : Op {
  SHALE_FIELDS(DistinctObjects, (Operands, inputs, RankedMemRef), (Results, outputs))
};

struct MemorySpaceCast : Op {
  SHALE_FIELDS(MemorySpaceCast, (Operand, source, AnyMemRef), (Result, result, AnyMemRef))
};

/// There is exactly one offset.
struct ReinterpretCast : Op {
  SHALE_FIELDS(ReinterpretCast, (Operand, source, AnyMemRef), (Mixeds, offsets, "static_offsets"),
               (Mixeds, sizes, "static_sizes"), (Mixeds, strides, "static_strides"), (Result, result, StridedMemRef))
};

struct Reshape : Op {
  SHALE_FIELDS(Reshape, (Operand, source, AnyMemRef), (Operand, shape, FlatMemRef, reads), (Result, result, AnyMemRef))
};

/// The result type can be left out.
struct Transpose : Op {
  SHALE_FIELDS(Transpose, (Operand, source, StridedMemRef), (Attribute<AffineMap>, permutation),
               (Result, result, StridedMemRef))
};

/// memref.view: part of a buffer of bytes, as another type.
struct ByteView : Op {
  SHALE_FIELDS(ByteView, (Operand, source, FlatMemRef), (Operand, byteShift, Index), (Operands, dynamicSizes, Index),
               (Result, result, RankedMemRef))

  MixedList sizes() const { return mix(result().type().shape(), dynamicSizes()); }
};

/// The result types can be left out.
struct ExtractStridedMetadata : Op {
  SHALE_FIELDS(ExtractStridedMetadata, (Operand, source, StridedMemRef), (Result, base), (Result, offset, Index),
               (Results, sizes, Index), (Results, strides, Index))
};

struct ExtractAlignedPointer : Op {
  SHALE_FIELDS(ExtractAlignedPointer, (Operand, source, AnyMemRef), (Result, result, Index))
};

extern const Def<Alloc> alloc, alloca_;
extern const Def<AllocaScope> allocaScope;
extern const Def<AllocaScopeReturn> allocaScopeReturn;
extern const Def<AssumeAlignment> assumeAlignment;
extern const Def<AtomicRMW> atomicRMW;
extern const Def<AtomicYield> atomicYield;
extern const Def<ByteView> view;
extern const Def<Cast> cast;
extern const Def<CollapseShape> collapseShape;
extern const Def<Copy> copy;
extern const Def<Dealloc> dealloc;
extern const Def<Dim> dim;
extern const Def<DistinctObjects> distinctObjects;
extern const Def<DmaStart> dmaStart;
extern const Def<DmaWait> dmaWait;
extern const Def<ExpandShape> expandShape;
extern const Def<ExtractAlignedPointer> extractAlignedPointer;
extern const Def<ExtractStridedMetadata> extractStridedMetadata;
extern const Def<GenericAtomicRMW> genericAtomicRMW;
extern const Def<GetGlobal> getGlobal;
extern const Def<Global> global;
extern const Def<Load> load;
extern const Def<MemorySpaceCast> memorySpaceCast;
extern const Def<Prefetch> prefetch;
extern const Def<Rank> rank;
extern const Def<Realloc> realloc;
extern const Def<ReinterpretCast> reinterpretCast;
extern const Def<Reshape> reshape;
extern const Def<Store> store;
extern const Def<SubView> subView;
extern const Def<Transpose> transpose;

/// A buffer with no layout.
Value createAlloc(Builder &builder, ArrayRef<Mixed> sizes, Type element, Attr memorySpace = {},
                  std::optional<int64_t> alignment = {});
/// The memref of rank 0 that extract_strided_metadata gives as the base of one of this type.
MemRefType baseType(Type memref);
/// `value` before every view and cast of it.
Value skipViews(Value value);

} // namespace shale::memref
