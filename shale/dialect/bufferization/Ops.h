// The ops that stand between tensors and buffers.
#pragma once

#include "shale/dialect/shaped/Ops.h"

namespace shale::bufferization {

struct AllocTensor : Op {
  SHALE_FIELDS(AllocTensor, (Result, result, AnyTensor), (Operands, dynamicSizes, Index),
               (OptionalOperand, copy, sameAs("result")), (OptionalOperand, sizeHint, Index),
               (Attribute<>, memorySpace, "memory_space", optional))
};

struct Clone : Op {
  SHALE_FIELDS(Clone, (Operand, source, AnyMemRef, reads), (Result, result, AnyMemRef, allocates))
};

/// It has a result, which can be left out, if the destination is a tensor.
struct MaterializeInDestination : Op {
  SHALE_FIELDS(MaterializeInDestination, (Operand, source, AnyTensor), (Operand, dest, AnyShaped, writes),
               (Flag, isRestrict, "restrict"), (Flag, isWritable, "writable"), (OptionalResult, result, AnyTensor))
};

struct DeallocTensor : Op {
  SHALE_FIELDS(DeallocTensor, (Operand, tensor, AnyTensor))
};

/// The result type can be left out.
struct ToTensor : Op {
  SHALE_FIELDS(ToTensor, (Operand, buffer, AnyMemRef, reads), (Flag, isRestrict, "restrict"),
               (Flag, isWritable, "writable"), (Result, result, AnyTensor))
};

struct ToBuffer : Op {
  SHALE_FIELDS(ToBuffer, (Operand, tensor, AnyTensor), (Result, result, AnyMemRef), (Flag, isReadOnly, "read_only"))
};

/// It has a result, which can be left out, for each retained memref.
struct Dealloc : Op {
  SHALE_FIELDS(Dealloc, (Operands, memrefs, AnyMemRef), (Operands, conditions, I1), (Operands, retained, AnyMemRef),
               (Results, updatedConditions, I1))
};

extern const Def<AllocTensor> allocTensor;
extern const Def<Clone> clone;
extern const Def<Dealloc> dealloc;
extern const Def<DeallocTensor> deallocTensor;
extern const Def<MaterializeInDestination> materializeInDestination;
extern const Def<ToBuffer> toBuffer;
extern const Def<ToTensor> toTensor;

/// The tensor type with a memref's shape and element, ranked or not.
Type tensorTypeOf(Type memref);
/// `buffer` as `type`: itself, a cast if that cannot fail at run time, or else a copy in a new allocation.
/// Null if the element types or ranks differ.
Value castOrCopy(Builder &builder, Value buffer, MemRefType type);

} // namespace shale::bufferization
