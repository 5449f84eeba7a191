// Reads a run of ops into a graph. Named ops, generics, reshapes, slices and pads all end up as index arithmetic.
#pragma once

#include "shale/dialect/linalg/Structured.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/plan/Graph.h"

namespace shale::plan {

/// Whether the op only tests its first operand, and stops the program if that is false.
bool isCheck(Op op);

/// The graph's kernels may run at any point after the ops that it has absorbed and after their run-time checks.
class Importer {
public:
  /// A value that the rest of the program uses.
  struct Result {
    Value value;
    Exprs sizes;
    /// Has the same elements in row-major order.
    Tensor *tensor;
  };

  Importer(Graph &graph, Op first) : graph(graph), pool(graph.pool), builder(first) {}

  /// Makes an op on tensors part of the graph, if it can be and is more than a view of a value from outside.
  bool absorb(Op op);
  /// For a structured op on memrefs: the tensor that writes its init, or null.
  Tensor *absorbOnBuffers(linalg::Structured op);
  /// Whether the value is the result of an absorbed op.
  bool isPending(Value value) const { return value.producer() && absorbed.contains(value.producer()); }
  /// An index or other scalar, in terms of values that are not pending.
  Expr scalar(Value value, unsigned depth = 0);
  /// Of a ranked tensor, or a memref with strides. Null if it cannot be planned.
  Tensor *tensorFor(Value value, unsigned depth = 0);
  /// Marks the results, and makes sizes that must be equal the same expression.
  SmallVector<Result> finish();

  Graph &planned() const { return graph; }
  ArrayRef<Op> ops() const { return absorbed.getArrayRef(); }

private:
  /// The part of a tensor.empty that a chain of insertions has filled, from its start along one axis.
  struct Prefix {
    Tensor *filled;
    unsigned axis;
  };

  Expr sizeValue(Value value, unsigned depth = 0);
  Expr computedSize(Value value, unsigned depth);
  Exprs shapeOf(tensor::Reshape op);
  Exprs scalars(ArrayRef<Mixed> list);
  void equate(Expr a, Expr b);
  Expr canonical(Expr expr);
  Tensor *external(Value value);
  Tensor *view(Op op, unsigned depth);
  Tensor *reshape(Tensor &source, ArrayRef<Expr> sizes, Op op);
  Tensor *assemble(Op op);
  Tensor *spreadOut(tensor::InsertSlice op, Tensor &source, Tensor &dest);
  Tensor *insert(tensor::InsertSlice op, Tensor &source, Tensor &dest);
  Tensor &join(Tensor &first, Tensor &second, unsigned axis, Op op);
  Tensor *structuredResult(linalg::Structured op, unsigned init);
  Exprs translateBody(Block &body, ArrayRef<Expr> arguments, ArrayRef<Expr> loops);
  Expr translate(Op op, ArrayRef<Expr> operands, ArrayRef<Expr> loops);

  Graph &graph;
  Pool &pool;
  /// Before the op that is being absorbed.
  Builder builder;
  llvm::SetVector<Op> absorbed;
  DenseMap<Value, Tensor *> tensors;
  DenseMap<Value, Expr> knownScalars, computedSizes;
  /// Sizes of tensors, which are not negative.
  DenseSet<Expr> dimensions;
  DenseMap<Expr, Expr> equalSizes;
  DenseMap<Tensor *, Prefix> prefixes;
  DenseMap<std::tuple<Tensor *, Tensor *, unsigned>, Tensor *> joins;
};

} // namespace shale::plan
