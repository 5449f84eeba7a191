// Turns a planned kernel into scf loops over 1-D vectors.
#pragma once

#include "shale/plan/Expr.h"
#include "shale/plan/Options.h"

namespace shale::kernels {

using plan::Expr;
using plan::Exprs;
using plan::Kind;
using plan::VarSet;

/// Emits the body of a plan::Call, given a value for each of its parameters.
void emitKernel(Builder &builder, Expr body, Values parameters, const plan::Target &target);

/// Each expression is emitted once for each position in the tiles of the variables that it depends on, in the
/// outermost loop that defines them all. That alone makes a register tile of a matrix product: a row's element is
/// broadcast once, a column's vector is loaded once, and only the multiply-add is repeated for every pair.
/// An expression is a vector if one of its variables runs along lanes.
class Emitter {
public:
  Emitter(Builder &builder, Values parameters, const plan::Target &target);

  Value evaluate(Expr expr);
  /// Runs the statements of one task.
  void runTask(Expr loop, Value task);

private:
  using Body = function_ref<ValueList(Values carried)>;

  /// A variable in the current tile of its loop.
  struct Binding {
    unsigned level = 0;
    Expr var;
    plan::Tile tile;
    /// The number of its values, and, if that is static, of those in its last vector unless that is full.
    Expr length, lastLanes;
    /// Which of the `tile.unroll` copies is being emitted.
    unsigned position = 0;
  };

  struct Scope {
    /// In `places`.
    unsigned place;
    DenseMap<std::pair<const void *, uint64_t>, Value> values;
  };

  // Expressions: Emitter.cpp.
  VarSet dependencies(Expr expr) const;
  unsigned levelOf(Expr expr) const;
  Binding *laneOf(Expr expr);
  Builder &builderFor(Expr expr) { return places[scopes[levelOf(expr)].place]; }
  Value &slotOf(Expr expr);
  Value remember(unsigned level, const void *key, uint64_t tag, function_ref<Value(Builder &)> make);
  Value constant(Attr scalar, unsigned lanes);
  Value spread(Expr expr, const Binding *lane);
  Value compute(Expr expr);
  Value computeIndex(Expr expr);
  Value computeOperation(Expr expr);
  Value dot(Expr expr);
  Value fallBack(Expr expr);
  void check(Expr expr, Values operands, Binding &lane);
  void forEachPosition(VarSet vars, function_ref<void()> visit);

  // Memory: Access.cpp.
  Expr activeLanes(const Binding &lane) const;
  Value mask(Expr active, unsigned lanes);
  Expr pinned(Expr address);
  Value load(Expr read);
  Value loadRun(Expr read, Expr address, Expr count, unsigned lanes);
  Value loadStrided(Expr read, Expr address, int64_t stride, Expr count, unsigned lanes);
  Value loadTransposed(Expr read, Binding &lane, Binding &rows, Expr count);
  Value gather(Expr read, Binding &lane);
  Value prefetch(Expr expr);
  void store(Expr place, Expr element);
  void storeInPieces(Value value, Value buffer, Value index, Expr count);
  void storeStrided(Expr place, Expr element, int64_t stride, Binding &lane);

  // Loops: Loops.cpp.
  void run(Expr statement);
  void interleave(Expr expr, VarSet vars);
  Value reduce(Expr reduction);
  ValueList reduceOver(Expr reduction, ArrayRef<Expr> vars, Values accumulators);
  ValueList update(Expr reduction, Values accumulators);
  ValueList tiles(Expr var, Expr begin, Expr end, plan::Tile tile, Values carried, Body body, uint16_t tailVectors = 1);
  ValueList loop(Binding binding, Expr begin, Expr end, Values carried, Body body);
  ValueList enter(Binding binding, Value origin, unsigned place, Values carried, Body body);
  /// Emits into the block of `op`, while what is hoisted goes before it.
  void inside(Op op, function_ref<void(unsigned place)> emit);

  Values parameters;
  const plan::Target &target;
  /// Where the next op of each open block goes.
  std::deque<Builder> places;
  std::vector<Scope> scopes;
  std::array<Binding, plan::originShift> bindings;
  /// What the accumulators of the innermost open reduction depend on.
  VarSet accumulated = 0;
  /// Nothing is hoisted above this level: the loop there holds checks, and may not run at all.
  unsigned floor = 0;
  /// By the number of a Scratch.
  ValueList scratches;
};

} // namespace shale::kernels
