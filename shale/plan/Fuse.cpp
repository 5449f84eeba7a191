// Decides which tensors are stored. Every other one is computed inside the one kernel that uses it.
#include "shale/plan/Cost.h"

namespace shale::plan {
namespace {

/// Bounds the size of a kernel's code, and the depth of recursion over it.
constexpr size_t maxInlinedNodes = 400;

/// A kernel while producers are still joining it.
struct Group {
  Kernel kernel;
  /// All variables so far, by number.
  Exprs vars;
  /// What each fused Load stands for.
  DenseMap<Expr, Expr> inlined;
  size_t nodes = 0;
  bool hasReduction = false, hasContraction = false, hasChoice = false, readsWholeInput = false;
};

/// A Load, which runs once for each value of the variables in `context`.
struct Access {
  Group *group;
  Expr load;
  VarSet context;
};

struct Facts {
  SmallVector<Access, 2> accesses;
  bool isStored = false;
  /// It is a plain reduction, or is computed from one element by element.
  bool isSummary = false;
};

/// Whether different values of the variables provably give different indices.
bool isInjective(ArrayRef<Expr> indices, ArrayRef<Expr> vars) {
  return llvm::all_of(indices, [&](Expr index) {
    Exprs used(llvm::make_filter_range(vars, [&](Expr var) { return index.uses(var); }));
    if (!llvm::all_of(used, [&](Expr var) { return isLinearIn(index, var) && !strideOf(index, var)->free; }))
      return false;
    sortBy(used, [&](Expr var) { return estimate(strideOf(index, var)); });
    for (size_t i = 1; i < used.size(); ++i) {
      Expr gap = strideOf(index, used[i]) - strideOf(index, used[i - 1]) * largestExtent(used[i - 1].extent());
      if (gap.known().value_or(-1) < 0)
        return false;
    }
    return true;
  });
}

class Fuser {
public:
  explicit Fuser(Graph &graph) : graph(graph), factors(factorDimensions(graph)) {}

  std::vector<Kernel> run() {
    SmallVector<Tensor *> order(llvm::make_pointer_range(graph.tensors));
    for (Tensor *tensor : order)
      facts[tensor].isSummary = tensor->body && isSummary(*tensor);
    markRowMajor(order);
    for (Tensor *tensor : llvm::reverse(order))
      decide(*tensor);
    std::vector<Kernel> kernels;
    for (Group &group : llvm::reverse(groups)) {
      group.kernel.value = Rewrite([&](Expr expr, Rewrite &resolve) {
        Expr body = group.inlined.lookup(expr);
        return body ? resolve(body) : Expr();
      })(group.kernel.value);
      kernels.push_back(std::move(group.kernel));
    }
    return kernels;
  }

private:
  bool isSummary(const Tensor &tensor) {
    if (Exprs reductions = collect(tensor.body, Kind::Reduce); !reductions.empty())
      return llvm::none_of(reductions, isContraction);
    return llvm::any_of(collect(tensor.body, Kind::Load),
                        [&](Expr load) { return load->free == tensor.body->free && facts[&load.tensor()].isSummary; });
  }

  /// Results and what is reshaped may have no choice of layout, and so cannot live inside another tensor.
  void markRowMajor(ArrayRef<Tensor *> order) {
    for (Tensor *tensor : order) {
      if (tensor->reshaped)
        rowMajor.insert(tensor->reshaped);
      if (tensor->isResult)
        rowMajor.insert(tensor);
    }
  }

  void storeRowMajor(Tensor &tensor) {
    facts[&tensor].isStored = true;
    if (tensor.strides.empty())
      tensor.strides = tensor.denseStrides();
  }

  void decide(Tensor &tensor) {
    if (tensor.isResult)
      storeRowMajor(tensor);
    Facts known = facts.lookup(&tensor);
    if (!known.isStored && known.accesses.empty())
      return;
    if (tensor.reshaped)
      storeRowMajor(*tensor.reshaped);
    for (const Tensor::Piece &piece : llvm::reverse(tensor.pieces))
      place(piece, tensor);
    if (tensor.body && (known.isStored || !tryInline(tensor, known)))
      startKernel(tensor);
  }

  /// Has the piece computed straight into `whole`, or else copied there.
  void place(const Tensor::Piece &piece, Tensor &whole) {
    Tensor *source = piece.source;
    // A fill is repeated here, so that it runs after the piece that should choose the layout.
    bool isComputed = source->body ? source->body->readsMemory : !source->pieces.empty();
    bool isCopied = !isComputed || source->host || rowMajor.contains(source);
    if (isCopied) {
      source = &graph.addCopy(*source);
      source->locations = whole.locations;
    }
    source->host = &whole.storage();
    source->offsets = piece.offsets;
    for (auto [offset, outer] : llvm::zip(source->offsets, whole.offsets))
      offset = offset + outer;
    facts[source].isStored = true;
    if (isCopied)
      startKernel(*source);
  }

  void startKernel(Tensor &tensor) {
    if (tensor.isUndefined || graph.count(tensor).known() == 0)
      return;
    Group &group = groups.emplace_back();
    group.kernel.result = &tensor;
    auto factored = factors.find(&tensor);
    for (auto [dimension, size] : llvm::enumerate(tensor.sizes)) {
      Expr index = graph.pool.index(0);
      for (Expr part : factored == factors.end() ? ArrayRef(size) : ArrayRef(factored->second[dimension]))
        if (part.known() != 1)
          index = index * part + group.vars.emplace_back(variable(group.vars.size(), part));
      group.kernel.indices.push_back(index);
    }
    group.kernel.vars = group.vars;
    group.kernel.value = instantiate(group, tensor, group.kernel.indices, setOf(group.vars));
  }

  /// A tensor is fused if that computes no element twice.
  bool tryInline(Tensor &tensor, const Facts &known) {
    auto [group, load, _] = known.accesses[0];
    VarSet used = load->free, parallel = setOf(group->kernel.vars);
    bool isPerRow = known.isSummary && canSpread(*group, used);
    Exprs reductions = collect(tensor.body, Kind::Reduce);
    for (const Access &access : known.accesses)
      if (access.group != group || access.load != load || (access.context != used && !isPerRow))
        return false;
    if (group->nodes > maxInlinedNodes || !isInjective(load->operands, group->vars) || !canChoose(*group, tensor, load))
      return false;
    size_t moreVars = 0;
    for (Expr reduction : reductions) {
      moreVars += reduction.vars().size();
      if (group->hasContraction || group->hasChoice || (used != parallel && !isPerRow))
        return false;
      if (isContraction(reduction) && (group->hasReduction || group->kernel.rowVars))
        return false;
    }
    if (group->vars.size() + moreVars > maxVars)
      return false;
    if (isPerRow && used != parallel)
      group->kernel.rowVars = used;
    group->inlined[load] = instantiate(*group, tensor, load->operands, used);
    return true;
  }

  /// A Choice needs a variable of its own, in a kernel that only maps, and vectors along the channels of all it reads.
  static bool canChoose(const Group &group, const Tensor &tensor, Expr load) {
    VarSet choosing = choosingVars(tensor.body);
    for (auto [var, index] : llvm::zip(tensor.vars(), load->operands))
      if ((var->free & choosing) && !(index.is(Kind::Var) && index.extent() == var.extent()))
        return false;
    return !choosing || !(group.hasReduction || group.readsWholeInput);
  }

  /// Whether a value for each of `rows` can be computed once, outside the kernel's other loops.
  static bool canSpread(const Group &group, VarSet rows) {
    constexpr double enoughRows = 4, shortRow = 8192;
    VarSet parallel = setOf(group.kernel.vars);
    if (rows == parallel)
      return true;
    bool areLeading = llvm::isMask_64(rows) && !(rows & ~parallel);
    if (!areLeading || group.hasContraction)
      return false;
    if (group.kernel.rowVars || group.hasReduction)
      return rows == group.kernel.rowVars;
    return volume(group.vars, rows) >= enoughRows || volume(group.vars, parallel) <= shortRow;
  }

  /// One of the kernel's indices or variables that runs up to `extent` and is not `taken`, or else a new variable.
  static Expr unusedIndex(Group &group, Expr extent, VarSet taken) {
    for (auto [index, size] : llvm::zip(group.kernel.indices, group.kernel.result->sizes))
      if (size == extent && !(index->free & taken))
        return index;
    for (Expr var : group.vars)
      if (var.extent() == extent && !(var->free & taken))
        return var;
    return extent.known() == 1 ? extent.pool().index(0) : group.vars.emplace_back(variable(group.vars.size(), extent));
  }

  /// The tensor's body at `indices`. A reduction runs over variables that the kernel already has where it can, so
  /// that what it shares with other loops is the same expression.
  Expr instantiate(Group &group, Tensor &tensor, ArrayRef<Expr> indices, VarSet context) {
    VarSet taken = context;
    Expr body = Rewrite([&](Expr expr, Rewrite &self) -> Expr {
      if (expr.is(Kind::Load))
        return graph.load(expr.tensor(), self(expr->operands));
      if (expr.is(Kind::Reduce)) {
        Exprs vars;
        for (Expr index : self(expr.vars()))
          llvm::append_range(vars, llvm::make_filter_range(group.vars, [&](Expr var) { return index.uses(var); }));
        Exprs inits = self(expr.inits());
        return reduce(vars, inits, self(expr.updates()));
      }
      if (!expr.is(Kind::Var))
        return {};
      if (size_t(expr->number) < indices.size())
        return indices[expr->number];
      Expr index = unusedIndex(group, self(expr.extent()), taken);
      taken |= index->free;
      return index;
    })(tensor.body);
    llvm::append_range(group.kernel.locations, tensor.locations);
    record(group, body, context);
    return body;
  }

  void record(Group &group, ArrayRef<Expr> roots, VarSet context) {
    walk(roots, [&](Expr expr) {
      group.nodes += expr.is(Kind::Apply) || expr.is(Kind::Load);
      group.hasChoice |= expr.is(Kind::Choice);
      if (expr.is(Kind::Load)) {
        facts[&expr.tensor()].accesses.push_back({&group, expr, context});
        group.readsWholeInput |= expr.tensor().input && expr->free == context;
      }
      if (!expr.is(Kind::Reduce))
        return true;
      group.hasReduction = true;
      group.hasContraction |= isContraction(expr);
      record(group, expr.inits(), context);
      record(group, expr.updates(), context | setOf(expr.vars()));
      return false;
    });
  }

  Graph &graph;
  DenseMap<const Tensor *, Factors> factors;
  DenseMap<Tensor *, Facts> facts;
  llvm::SetVector<Tensor *> rowMajor;
  /// The last to run comes first.
  std::deque<Group> groups;
};

} // namespace

std::vector<Kernel> fuse(Graph &graph) { return Fuser(graph).run(); }

} // namespace shale::plan
