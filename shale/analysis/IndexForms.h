// Indices and sizes as linear forms, and proofs about their signs.
#pragma once

#include "shale/dialect/arith/Ops.h"
#include "shale/ir/Affine.h"

#include <deque>

namespace shale {

/// A constant plus multiples of the unknowns of one IndexForms.
struct Linear {
  struct Term {
    unsigned unknown;
    int64_t factor;
  };

  Linear(int64_t constant = 0) : constant(constant) {}
  static Linear ofUnknown(unsigned unknown);

  std::optional<int64_t> asConstant() const { return terms.empty() ? std::optional(constant) : std::nullopt; }
  int64_t factorOf(unsigned unknown) const;
  Linear substituted(unsigned unknown, const Linear &value) const;

  friend Linear operator+(const Linear &a, const Linear &b);
  friend Linear operator-(const Linear &a, const Linear &b) { return a + b * -1; }
  Linear operator*(int64_t factor) const;

  /// In rising order of unknown.
  SmallVector<Term, 2> terms;
  int64_t constant;
  /// A number in it has overflowed, so it proves nothing.
  bool hasWrapped = false;
  /// A value that holds it, if one is known.
  Value origin;
};

/// Sees through index arithmetic, `dim` ops and size hooks. It assumes that the program's own index arithmetic does
/// not overflow, and that each op whose result it is asked about had valid operands.
class IndexForms {
public:
  /// One counter of a loop. The loop is empty unless `first <= last`.
  struct Counter {
    unsigned unknown;
    Linear first, last;
    /// Otherwise `last` is only a bound.
    bool reachesLast = true;
  };
  /// The form of an arith.select. `condition` is 1 or 0.
  struct Choice {
    Linear condition, ifTrue, ifFalse;
  };

  /// An integer narrower than an index is sign-extended.
  Linear of(Mixed index);
  SmallVector<Linear, 4> of(Values indices);
  Linear sizeOf(Value shaped, unsigned dimension);
  Linear elementCount(Value ranked);
  /// What the producer's size hook says, even where the type has a static size.
  std::optional<Linear> computedSize(Value result, unsigned dimension);
  /// `inputs` has `numDims` dimensions, then the symbols.
  Linear evaluate(AffineExpr expr, ArrayRef<Linear> inputs, unsigned numDims);
  /// `kind` is that of a binary affine expression.
  Linear combine(NodeKind kind, const Linear &lhs, const Linear &rhs);
  Linear multiply(const Linear &lhs, const Linear &rhs) { return combine(NodeKind::AffineMul, lhs, rhs); }
  Linear least(const Linear &a, const Linear &b);

  /// The counters of an scf or affine loop, a structured op or a tensor.generate; nothing for other ops.
  std::optional<SmallVector<Counter, 2>> countersOf(Op loop);
  std::optional<Choice> asChoice(const Linear &form);

  bool provesNonNegative(const Linear &form);
  /// Whether a form that has a value inside `loop` can be computed before it.
  bool isInvariant(const Linear &form, Op loop) const;
  /// Computes it as an index.
  Value materialize(Builder &builder, const Linear &form);

private:
  enum class Kind : uint8_t { Opaque, Size, Truth, Counter, Binary, Least, Greatest, Choice };
  /// Its operands have only earlier unknowns.
  struct Unknown {
    Kind kind;
    SmallVector<Linear, 0> operands;
    /// Itself, or for Size and Truth its source. Null for what is computed from the operands alone.
    Value value;
    unsigned dimension = 0;
    NodeKind operation = NodeKind::AffineMul;
    arith::IntPredicate predicate = {};
    Op loop;
    /// How many unknowns computing it takes.
    unsigned weight = 1;
  };

  Linear add(Unknown unknown);
  Linear remember(Value value, unsigned dimension, Kind fallback, function_ref<std::optional<Linear>()> derive);
  std::optional<Linear> derive(Value index);
  std::optional<Linear> deriveArithmetic(Op op, const OpDef &def);
  Linear truthOf(Value condition);
  Linear extreme(Kind kind, AffineMap map, Values inputs);
  Counter addCounter(Op loop, Value counter, const Linear &first, const Linear &end, const Linear &step);
  std::optional<SmallVector<Counter, 2>> findCounters(Op loop);
  unsigned weightOf(const Linear &form) const;
  bool prove(const Linear &form, int &budget);
  Value materialize(Builder &builder, const Unknown &unknown);
  Value materializeTruth(Builder &builder, const Unknown &truth);

  std::deque<Unknown> unknowns;
  DenseMap<std::pair<Value, unsigned>, Linear> known;
  DenseMap<Op, std::optional<SmallVector<Counter, 2>>> loops;
  unsigned depth = 0;
};

} // namespace shale
