// The language that kernels are planned in: interned scalar expressions over loop variables, and loops around them.
#pragma once

#include "shale/dialect/arith/Ops.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/Allocator.h>

#include <deque>

namespace shale::plan {

class Expr;
class Pool;
struct Tensor;
using Exprs = SmallVector<Expr, 6>;

/// A bit for each variable, then one for the origin of each, then one for all accumulators.
using VarSet = uint64_t;
/// A kernel's own variables are numbered below this. Scheduling takes the numbers from here to `taskVar`.
inline constexpr unsigned maxVars = 24;
inline constexpr unsigned taskVar = 30;
inline constexpr unsigned originShift = 32;
inline constexpr VarSet accumulatorBit = VarSet{1} << 63;

enum class Kind : uint8_t {
  Constant,    ///< A scalar attribute that is not an index.
  Symbol,      ///< A scalar value of the program.
  Offset,      ///< The index `number`, which a kernel is passed rather than compiled for.
  Parameter,   ///< Argument `number` of a finished kernel.
  Var,         ///< Variable `number`, from 0 to below its operand.
  Origin,      ///< The first value that variable `number` has in the current tile.
  Length,      ///< How many values variable `number` has in the current tile.
  Accumulator, ///< The running value `number` of the enclosing Reduce.
  Term,        ///< `number` times its operands. With Sum, this is the normal form of index arithmetic.
  Sum,         ///< Of two or more unlike terms.
  Apply,       ///< A scalar operation, or a check, which has no type.
  After,       ///< Its second operand, once the check or Prefetch that is its first has run.
  Choice,      ///< Of its later operands, the one that the first picks: a variable whose loop is wholly unrolled.
  Fallback,    ///< Its second operand, but where the first is true the third: an Apply that is seldom needed.
  Dot,         ///< Its third operand plus the products of the `number` parts of two i32s; see DotProducts.cpp.
  Reduce,      ///< `number` variables, then initial values, then as many updates. Gives the first accumulator.
  Load,        ///< An element of a tensor, by its indices. Choosing layouts turns it into a Read.
  Read,        ///< A buffer and an address. Further operands are variables that the buffer's contents depend on.
  Buffer,      ///< The storage of a tensor.
  Table,       ///< A buffer that holds its first operand for all values of the others. Rewrites treat it as a leaf.
  Scratch,     ///< Buffer `number` of a task, of as many elements as its operand says.
  Prefetch,    ///< A buffer and an address, which need not be inside it. For writing if `number` is 1.
  Store,       ///< A Read that names a place, and the value to put there.
  Loop,        ///< A variable, its first value, its end, then statements.
};

/// A scalar op without its operands.
struct Operation {
  const OpDef *def;
  SmallVector<Attr, 2> attributes;
  /// Only of a check.
  Location location;

  /// `result` is null for a check.
  Op create(Builder &builder, Values operands, Type result) const;
};

/// How a loop covers its variable: `unroll` copies of its body at a time, each on `lanes` values if that is not 0.
struct Tile {
  uint16_t unroll = 1;
  uint16_t lanes = 0;

  int64_t unit() const { return std::max<int64_t>(lanes, 1); }
  int64_t step() const { return unroll * unit(); }
  bool operator==(const Tile &) const = default;
};

struct ExprData {
  Kind kind;
  /// Of a buffer, the type of its elements.
  Type type;
  ArrayRef<Expr> operands;
  int64_t number = 0;
  const void *reference = nullptr;
  /// Of a Loop, or of the last variable of a Reduce.
  Tile tile;
  /// Of a buffer: whole vectors may be accessed past the ends of its rows.
  bool isPadded = false;

  // These follow from the rest.
  Pool *pool = nullptr;
  uint32_t id = 0;
  /// Nodes in the tree once sharing is expanded; saturates.
  uint32_t weight = 1;
  VarSet free = 0;
  /// It holds a check or a division that may fail.
  bool mayTrap = false;
  /// Given its variables, it can be computed at compile time.
  bool isKnown = true;
  bool readsMemory = false;
};

/// A nullable handle. Equal expressions of one pool are the same handle.
class Expr {
public:
  Expr() = default;
  explicit Expr(const ExprData *data) : data(data) {}
  explicit operator bool() const { return data != nullptr; }
  bool operator==(const Expr &) const = default;
  const ExprData *operator->() const { return data; }
  const ExprData *get() const { return data; }
  Expr operator[](unsigned index) const { return data->operands[index]; }

  Pool &pool() const { return *data->pool; }
  bool is(Kind kind) const { return data->kind == kind; }
  bool applies(const OpDef &def) const { return is(Kind::Apply) && operation().def == &def; }
  /// Whether it depends on any free variable of `other`.
  bool uses(Expr other) const { return other && (data->free & other->free) != 0; }
  /// The value of a constant index.
  std::optional<int64_t> known() const {
    return is(Kind::Term) && data->operands.empty() ? std::optional(data->number) : std::nullopt;
  }

  Attr attr() const { return Attr(static_cast<const Node *>(data->reference)); }
  Value value() const { return Value(static_cast<ValueData *>(const_cast<void *>(data->reference))); }
  const Operation &operation() const { return *static_cast<const Operation *>(data->reference); }
  Tensor &tensor() const { return *static_cast<Tensor *>(const_cast<void *>(data->reference)); }
  Expr extent() const { return (*this)[0]; }
  // The parts of a Reduce.
  ArrayRef<Expr> vars() const { return data->operands.take_front(data->number); }
  ArrayRef<Expr> inits() const { return data->operands.slice(data->number, updates().size()); }
  ArrayRef<Expr> updates() const { return data->operands.take_back((data->operands.size() - data->number) / 2); }

  /// The same node over other operands, simplified.
  Expr with(ArrayRef<Expr> operands) const;
  Expr with(Tile tile) const;

private:
  const ExprData *data = nullptr;
};

} // namespace shale::plan

template <> struct llvm::DenseMapInfo<shale::plan::Expr> {
  using Expr = shale::plan::Expr;
  using Pointer = DenseMapInfo<const shale::plan::ExprData *>;
  static Expr getEmptyKey() { return Expr(Pointer::getEmptyKey()); }
  static Expr getTombstoneKey() { return Expr(Pointer::getTombstoneKey()); }
  static unsigned getHashValue(Expr expr) { return Pointer::getHashValue(expr.get()); }
  static bool isEqual(Expr a, Expr b) { return a == b; }
};

namespace shale::plan {

/// Owns expressions.
class Pool {
public:
  explicit Pool(Context &context) : context(context) {}

  Expr intern(const ExprData &parts);
  Expr index(int64_t value) { return intern({Kind::Term, context.index, {}, value}); }
  Expr constant(Attr scalar);
  Expr symbol(Value value) { return intern({Kind::Symbol, value.type(), {}, 0, value.data()}); }
  Expr accumulator(unsigned number, Type type) { return intern({Kind::Accumulator, type, {}, number}); }
  /// What `op` does, to other operands.
  Expr apply(Op op, ArrayRef<Expr> operands);
  Expr apply(const Operation &operation, ArrayRef<Expr> operands, Type type);
  Expr sum(ArrayRef<Expr> terms);
  Expr product(ArrayRef<Expr> factors);

  Context &context;
  /// A dynamic size, and what `estimate` takes it to be instead of the typical one.
  std::pair<Expr, double> assumed;

private:
  llvm::BumpPtrAllocator arena;
  DenseMap<uint64_t, SmallVector<Expr, 1>> byHash;
  DenseMap<uint64_t, SmallVector<const Operation *, 1>> operationsByHash;
  std::deque<Operation> operations;
  uint32_t count = 0;
};

// Index arithmetic. It wraps, as the index type does.
Expr operator+(Expr a, Expr b);
Expr operator*(Expr a, Expr b);
inline Expr operator+(Expr a, int64_t b) { return a + a.pool().index(b); }
inline Expr operator*(Expr a, int64_t b) { return a * a.pool().index(b); }
inline Expr operator-(Expr a, Expr b) { return a + b * -1; }
/// Of sizes, which are not negative.
Expr quotient(Expr a, Expr b);
inline Expr ceilQuotient(Expr a, Expr b) { return quotient(a + b + -1, b); }
/// Null unless `b` is one term that divides every term of `a`.
Expr exactQuotient(Expr a, Expr b);
Expr minimum(Expr a, Expr b);
Expr maximum(Expr a, Expr b);
/// How much of `extent` block number `block` covers, if all but the last cover `size`.
Expr blockExtent(Expr extent, Expr block, int64_t size);
/// The extent of the largest block, if `extent` is that of a block.
Expr largestExtent(Expr extent);
/// Only `index` itself if it is no Sum, and nothing if it is 0.
Exprs termsOf(Expr index);
/// What multiplies `var` in the terms that have it as a factor once.
Expr strideOf(Expr index, Expr var);
/// Whether `var` occurs in `index` only so.
bool isLinearIn(Expr index, Expr var);
/// The magnitude of a size or stride, with a typical number for whatever is dynamic.
double estimate(Expr index);
/// The estimated product of the extents of those of `vars` that are in `among`.
double volume(ArrayRef<Expr> vars, VarSet among = ~VarSet{0});

/// The constant 0 if the extent is 1.
Expr variable(unsigned number, Expr extent);
/// Numbered from 0.
Exprs variablesFor(ArrayRef<Expr> sizes);
Expr originOf(Expr var);
Expr lengthOf(Expr var);
VarSet setOf(ArrayRef<Expr> exprs);

/// With default attributes. A null `type` is that of the last operand.
Expr apply(const OpDef &def, ArrayRef<Expr> operands, Type type = {});
/// arith.cmpi or arith.cmpf.
Expr compare(const OpDef &def, uint8_t predicate, Expr a, Expr b);
inline Expr compareIndices(arith::IntPredicate predicate, Expr a, Expr b) {
  return compare(arith::cmpI, uint8_t(predicate), a, b);
}
/// Whether an Apply divides integers by what may be 0 or -1.
bool isDivision(Expr apply);
Expr read(Expr buffer, Expr address, ArrayRef<Expr> anchors = {});
Expr store(Expr place, Expr value);
/// Over the variable's whole extent, unless told otherwise.
Expr loop(Expr var, Tile tile, ArrayRef<Expr> body, Expr begin = {}, Expr end = {});
/// Simplified away if the variables have one value or none.
Expr reduce(ArrayRef<Expr> vars, ArrayRef<Expr> inits, ArrayRef<Expr> updates);
/// The associative and commutative op by which a Reduce takes in its terms; null if there is none.
const OpDef *combinerOf(Expr reduction);
/// What that op leaves others unchanged by.
Expr identityOf(Expr reduction);

/// Rebuilds expressions top-down, each node once. The hook returns a node's replacement, or null to go inside it.
class Rewrite {
public:
  using Hook = std::function<Expr(Expr, Rewrite &)>;
  explicit Rewrite(Hook hook) : hook(std::move(hook)) {}
  Expr operator()(Expr expr);
  Exprs operator()(ArrayRef<Expr> exprs);
  /// `expr` over its rewritten operands.
  Expr inside(Expr expr) { return expr.is(Kind::Table) ? expr : expr.with((*this)(expr->operands)); }

private:
  Hook hook;
  llvm::SmallDenseMap<Expr, Expr, 16> done;
};

/// Replaces all of `from` at once.
Expr substitute(Expr expr, ArrayRef<Expr> from, ArrayRef<Expr> to);
/// Whether `expr` depends on variables only through `part`.
bool isFunctionOf(Expr expr, Expr part);
/// Visits each node once, before its operands, which are skipped if `visit` returns false.
void walk(ArrayRef<Expr> roots, function_ref<bool(Expr)> visit);
/// The outermost nodes that pass a test.
Exprs collect(ArrayRef<Expr> roots, function_ref<bool(Expr)> test);
Exprs collect(ArrayRef<Expr> roots, Kind kind);

/// Sorts a short list by rising key, keeping the order of equals.
template <typename Key> void sortBy(MutableArrayRef<Expr> list, const Key &key) {
  for (Expr *next = list.begin(); next != list.end(); ++next)
    std::rotate(std::find_if(list.begin(), next, [&](Expr earlier) { return key(*next) < key(earlier); }), next,
                next + 1);
}

/// Emits arith ops for an expression of sizes. `leaf` gives the value of each Symbol.
Value emitSize(Builder &builder, Expr size, function_ref<Value(Expr)> leaf);

} // namespace shale::plan
