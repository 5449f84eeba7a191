// Makes the buffers and memref ops that stand for tensors and tensor ops.
#pragma once

#include "shale/passes/bufferize/Access.h"

namespace shale::bufferize {

/// The constant globals of a module, one for each value.
class Globals {
public:
  Value get(Builder &builder, Attr value, MemRefType type, int64_t alignment);

private:
  DenseSet<Op> scanned;
  DenseMap<std::tuple<Op, Attr, int64_t>, StringAttr> names;
};

/// The memref type for a tensor type, with the identity layout unless `layouts` is Dynamic.
Type bufferType(Type tensor, Layouts layouts, Attr memorySpace = {});

class Buffers : public Builder {
public:
  Buffers(Context &context, const Options &options, Globals &globals, Managed &managed)
      : Builder(context), options(options), globals(globals), managed(managed) {}

  /// The buffer for the result of an op that Allocates, Views or Bridges, or what replaces the result of one that
  /// Measures or Reads; null if it has none. The op's tensor operands are buffers already.
  Value convert(Op op);
  /// Does the write of an op that is not just the same op on memrefs. False if it is.
  bool convertUpdate(Op op);

  /// A new buffer with the sizes of `like`.
  Value allocateUninitialized(Value like);
  Value copyOf(Value source);
  /// A cast, or a copy if the layout may not fit.
  Value as(Value buffer, Type type);

private:
  Value allocate(Type shaped, Values dynamicSizes, Attr memorySpace = {});
  /// As in MLIR, these do not fold a memref.dim.
  Mixed sizeOf(Value buffer, unsigned dimension);
  MixedList sizesOf(Value buffer);
  Value allocateLike(Value like);
  Value view(Op op);
  Value slice(Value whole, const shaped::Window &window, const SmallBitVector &dropped = {});
  Value fromElements(Op op);
  Value concatenate(Op op);
  Value pad(Op op);
  /// Sets each element to what `element` makes of its indices.
  void generate(Value buffer, function_ref<Value(Builder &, Values)> element, bool usesIndices = true);
  void generateFrom(Value buffer, Block &body);

  const Options &options;
  Globals &globals;
  Managed &managed;
};

} // namespace shale::bufferize
