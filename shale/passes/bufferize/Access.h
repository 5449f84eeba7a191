// What each op does with its tensors, as far as buffers are concerned.
#pragma once

#include "shale/dialect/shaped/Ops.h"
#include "shale/passes/bufferize/Bufferize.h"

namespace shale::bufferize {

enum class Role : uint8_t {
  /// It stays on tensors.
  Unknown,
  /// It looks only at sizes.
  Measures,
  /// It reads its operands and gives no tensor.
  Reads,
  /// Its result is a new buffer.
  Allocates,
  /// Its result is its first operand's buffer, or part of it.
  Views,
  /// Each tensor result is an operand, written to.
  Updates,
  /// Its results are some of its operands, or of what its regions yield.
  Chooses,
  /// Its regions run repeatedly on its inits.
  Iterates,
  /// It hands its operands to its parent or to a block.
  Passes,
  Calls,
  /// A constant, or a conversion between a tensor and a memref.
  Bridges,
};

/// What a caller needs to know of a function.
struct Summary {
  struct Result {
    /// Only the first of the results that share a buffer lists these.
    SmallVector<unsigned, 1> aliasedArguments;
    /// The first result that may share its buffer; perhaps itself.
    unsigned firstAlias = 0;
    /// The argument whose buffer it is, exactly.
    std::optional<unsigned> equalArgument;
    bool isWritable = false;
  };
  SmallBitVector reads, writes;
  SmallVector<Result, 1> results;
};

/// What bufferization knows about a whole module.
struct Program {
  const Options &options;
  /// For each function, and each indirect call.
  DenseMap<Op, Summary> summaries = DenseMap<Op, Summary>();

  Role roleOf(Op op) const;
  /// Whether the op needs the elements of this tensor. For a view, that depends on its users instead.
  bool reads(Use &use) const;
  /// Whether it changes the buffer that it is given.
  bool writes(Use &use) const;
  /// Of a direct or indirect call.
  const Summary &summaryOf(Op call) const;
};

/// For a function whose body is not known, or not yet. `function` is null if even that is not known.
Summary worstCase(ArrayRef<Type> inputs, ArrayRef<Type> results, func::Func function = {});

/// Whether the op Updates, under options that convert it.
bool updatesInPlace(Op op);

/// The operands that an op which Updates or Iterates turns into its results.
Uses destinations(Op op);

/// The terminators that give an op which Chooses its results.
SmallVector<Op, 2> exitsOf(Op op);
/// The window of its tensor that an insert_slice or parallel_insert_slice writes through this use.
std::optional<shaped::Window> insertedWindow(Use &use);

/// Whether an op that reads one buffer through `read` and writes it through `write` finishes with each element
/// before it writes that element.
bool worksElementByElement(Use &read, Use &write);

inline bool isTensor(Value value) { return value.type().isTensor(); }
inline bool hasTensors(Op op) { return llvm::any_of(op.operands(), isTensor) || llvm::any_of(op.results(), isTensor); }

/// What the analysis of one function decides.
struct Plan {
  enum class Fresh : uint8_t { No, Uninitialized, Copy };
  /// The operands that get a new buffer.
  DenseMap<const Use *, Fresh> fresh;
  /// The operands that get the buffer that was made for an earlier one.
  DenseMap<const Use *, const Use *> reused;
  /// The arguments of loops that are their init's buffer in every iteration.
  DenseSet<Value> steady;
};

/// Decides, in one pass over the ops inside `root`, which writes are in place. Sums up a function in `program`.
Plan analyze(Op root, Program &program);

/// Carries out a plan.
class Globals;
void rewrite(Op root, const Plan &plan, const Program &program, Globals &globals, Managed &managed);

} // namespace shale::bufferize
