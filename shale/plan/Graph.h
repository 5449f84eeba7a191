// A run of tensor ops in normal form, and the kernels that are planned for it.
#pragma once

#include "shale/plan/Expr.h"
#include "shale/plan/Options.h"

#include <llvm/ADT/MapVector.h>

namespace shale::plan {

/// Exactly one of `input`, `constant`, `body`, `reshaped` and `pieces` gives its elements.
struct Tensor {
  /// A tensor that fills a window of a larger one.
  struct Piece {
    Tensor *source;
    Exprs offsets;
  };

  Type element;
  Exprs sizes;
  /// Of the ops that it stands for.
  SmallVector<Location, 1> locations;

  /// A value of the program: a dense tensor, or a flat memref.
  Value input;
  DenseAttr constant;
  /// The element at `vars()`. Variables with higher numbers belong to reductions.
  Expr body;
  /// The tensor that has the same elements in row-major order.
  Tensor *reshaped = nullptr;
  /// They do not overlap. What none of them covers is undefined.
  std::vector<Piece> pieces;

  /// If its pieces amount to another tensor's elements with zeros around and between them.
  struct Spread {
    Tensor *source = nullptr;
    SmallVector<int64_t, 4> offsets, strides;
  } spread;

  /// Any elements will do.
  bool isUndefined = false;
  /// The program needs it, in storage that the program provides.
  bool isResult = false;

  /// The tensor whose storage it lives in, if not its own, and where in that it starts.
  Tensor *host = nullptr;
  Exprs offsets;
  /// Of its storage. Empty until a layout is chosen.
  Exprs strides;
  /// The address of its first element, if that is not 0.
  Expr start;

  Exprs vars() const { return variablesFor(sizes); }
  /// Whether it is filled with one scalar.
  bool isUniform() const { return body && !body->free && !body->readsMemory && !body->mayTrap; }
  /// The tensor that owns its memory.
  Tensor &storage() { return reshaped ? *reshaped : host ? *host : *this; }
  /// Lays it out densely, with the dimension `innermost` last and the rest in order.
  Exprs denseStrides(std::optional<unsigned> innermost = {}) const;
};

/// A loop nest that stores one tensor.
struct Kernel {
  Tensor *result;
  /// Its own variables, and from them an index for each dimension of the result.
  Exprs vars, indices;
  Expr value;
  /// If not empty, the leading variables for each value of which a reduction is computed once and then spread.
  VarSet rowVars = 0;
  SmallVector<Location, 4> locations;
};

/// A kernel with its layouts chosen, over flat addresses.
struct Nest {
  /// Outermost first.
  Exprs vars;
  /// The variable that vectors run along; null if only reductions use vectors.
  Expr lane;
  uint16_t lanes = 0;
  Expr place, value;
  VarSet rowVars = 0;
  /// Estimated, for one core.
  double cycles = 0;
  SmallVector<Location, 4> locations;
};

/// Nests that make one kernel. If there are several, each task runs them all, on one block.
struct Chain {
  SmallVector<Nest, 1> nests;
  /// Picks the block. Null for a single nest, which is divided into tasks later.
  Expr task;
  /// How many Scratch buffers it has so far.
  int64_t scratches = 0;
  /// An index, 1 if the kernel is to run and 0 if another version of it is. Null if there is no other.
  Expr isChosen;
};

/// A kernel in its final form. Equal bodies need only one function.
struct Call {
  /// A Loop over tasks, whose only leaves from outside are Parameters.
  Expr body;
  /// The Symbol, Offset or Buffer for each Parameter.
  Exprs arguments;
  Location location;
  /// Only if the options ask for it.
  KernelReport report;
};

class Graph {
public:
  Graph(Pool &pool, const Options &options) : pool(pool), options(options) {}

  /// Tensors are added after those that they are made from.
  Tensor &add(Type element, ArrayRef<Expr> sizes, ArrayRef<Location> locations = {});
  Tensor &define(ArrayRef<Expr> sizes, Expr body, Location location);
  /// A tensor of these sizes that has `inside` at `offsets`, and `border` everywhere else.
  Tensor &surround(Tensor &inside, ArrayRef<Expr> offsets, ArrayRef<Expr> sizes, Expr border, Location location);
  /// Stores a part of a body whose variables are `vars`, once for each value of those that it uses, and reads it back.
  Expr storePart(Expr part, ArrayRef<Expr> vars, Location location);
  Tensor &addCopy(Tensor &source);
  Tensor &reshape(Tensor &source, ArrayRef<Expr> sizes, Location location);
  /// The element at `indices`. Views, fills and small constant computations are looked through, and so is a reshape
  /// if each term of the indices falls within one dimension of its source.
  Expr load(Tensor &tensor, ArrayRef<Expr> indices);
  Expr buffer(Tensor &tensor);
  Expr count(const Tensor &tensor) { return pool.product(tensor.sizes); }
  /// Whether a reduction's terms may be combined in any order.
  bool mayReorder(Expr reduction) const;

  Pool &pool;
  const Options &options;
  std::deque<Tensor> tensors;
  /// The constant for each Table, by the columns and width of its panels.
  DenseMap<std::tuple<Expr, int64_t, int64_t>, Tensor *> tables;
};

/// Whether a reduction multiplies by an element that serves several of its results, as matrix products and
/// convolutions do.
bool isContraction(Expr reduction);

/// "lines 3, 7".
std::string sourceLines(Context &context, ArrayRef<Location> locations);

// The stages, in order.

// These take the body of a tensor of these sizes, and may return one that reads new tensors.
Expr useWinograd(Graph &graph, ArrayRef<Expr> sizes, Expr body, Location location);
Expr skipSpreadZeros(Graph &graph, ArrayRef<Expr> sizes, Expr body, Location location);
Expr useDotProducts(Graph &graph, ArrayRef<Expr> sizes, Expr body, Location location);
Expr splitDeepReduction(Graph &graph, ArrayRef<Expr> sizes, Expr body, Location location);
/// Indices of the tensor that `tensor` reshapes, for its element at `indices`; nothing if that would take divisions.
std::optional<Exprs> indicesInSource(Graph &graph, const Tensor &tensor, ArrayRef<Expr> indices);
/// For each dimension of a tensor, sizes whose product it is.
using Factors = SmallVector<Exprs, 4>;
/// The factors by which loops must go through each tensor to see through the reshapes that it is computed from.
DenseMap<const Tensor *, Factors> factorDimensions(Graph &graph);
/// The kernels that compute the graph's results, in an order in which they can run.
std::vector<Kernel> fuse(Graph &graph);
/// Chooses the layout of the kernel's result, if that is free, and the direction of its vectors. Other nests
/// convert an operand or the result if they cannot agree.
SmallVector<Nest, 2> layOut(Graph &graph, const Kernel &kernel);
/// Joins each pair of variables that run through memory as one would.
void mergeLoops(Nest &nest);
/// Merges the loops of a nest that `layOut` gave, gives its reductions their vectors, and estimates its cycles.
Nest finishNest(const Graph &graph, Nest nest);
/// Each chain has finished nests.
std::vector<Chain> formChains(Graph &graph, ArrayRef<Nest> nests);
/// Chooses tiles, loop order, packing and tasks. There is a second call if a dynamic size needs others when it is
/// small.
SmallVector<Call, 2> schedule(Graph &graph, const Chain &chain);

/// When each temporary tensor lives, and where.
struct MemoryPlan {
  struct Lifetime {
    /// Indices of calls.
    size_t first, last;
    /// In bytes. Without one, the tensor is allocated on its own.
    std::optional<int64_t> arenaOffset;
  };
  llvm::MapVector<Tensor *, Lifetime> temporaries;
  int64_t arenaBytes = 0;
};
MemoryPlan planMemory(Graph &graph, ArrayRef<Call> calls);

/// All stages.
std::vector<Call> planCalls(Graph &graph);

} // namespace shale::plan
