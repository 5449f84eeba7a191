// Turns tensors into buffers, and frees buffers.
#pragma once

#include "shale/dialect/func/Ops.h"

namespace shale::bufferize {

enum class Layouts : uint8_t { Inferred, Identity, Dynamic };

struct Options {
  bool convertsSignatures = true;
  /// Of signatures. Inferred gives arguments a dynamic layout, and results that of what is returned.
  Layouts boundaries = Layouts::Inferred;
  /// Of the tensors that come from ops that stay as they are.
  Layouts unknown = Layouts::Dynamic;
  bool allowsUnknownOps = false;
  bool copiesBeforeWrites = false;
  /// The names of the functions for which that holds in any case.
  SmallVector<StringRef> copyingFunctions;
  /// If not empty, ops of other dialects stay as they are.
  SmallVector<StringRef> dialects;
  int64_t alignment = 64;
  /// Also frees each buffer that stands for a tensor, and leaves the program's own memrefs alone.
  bool deallocates = false;
  /// Hears why each copy is made.
  std::function<void(const Error &)> explain;
};

/// A function's argument is updated in place unless it has `bufferization.writable = false`.
void run(Op root, const Options &options);

/// Which buffers `deallocate` is responsible for, when that is not all of them.
struct Managed {
  /// Results of allocations and calls.
  DenseSet<Value> buffers;
  /// Those that the program holds as memrefs of its own, and so may keep.
  DenseSet<Value> handedOver;
  /// For each function, the results that its caller will own.
  DenseMap<Op, SmallBitVector> results;
};

/// Frees each allocation after its last use, unless the function frees it itself or stores it away. A caller owns
/// every buffer that it gets back, so a function returns a copy of one that it does not own.
/// `givenAway` has the operands of calls that do either for it.
void deallocate(func::Func function, const Managed *managed, const DenseSet<const Use *> &givenAway = {});
/// Whether the op frees this buffer, or stores it in memory.
bool takesOver(Use &use);

/// A buffer with the sizes of the unranked `like`, as a view of the one that `allocateFlat` makes.
Value allocateUnranked(Builder &builder, Value like, function_ref<Value(Value count)> allocateFlat);

/// Frees the allocation that `buffer` is a view of, if `condition` holds.
void freeIf(Builder &builder, Value buffer, Value condition);

} // namespace shale::bufferize
