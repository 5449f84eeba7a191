// What the planner believes that things cost, in cycles of one core.
#pragma once

#include "shale/plan/Graph.h"

namespace shale::plan {

/// Loads with a stride of up to this many elements are made from whole vectors and shuffles.
inline constexpr int64_t maxShuffledStride = 4;

/// Of an addition, a multiply-add or a load.
inline constexpr double simpleCost = 0.5;
/// A task shorter than this is not worth waking another core for.
inline constexpr double shortestTask = 4000;

/// Of one Apply, on a vector or on a scalar.
double operationCost(Expr apply);
/// Of the operations in an expression outside its reductions, once.
double operationsCost(Expr expr);
/// Of a whole nest.
double nestCost(const Nest &nest);

/// For a Read whose elements along `lane` are far apart, the one of `vars` along which they are adjacent, so that
/// square blocks can be transposed in registers. Otherwise null.
Expr transposedVar(Expr read, Expr lane, ArrayRef<Expr> vars);
/// For an address with a short stride along `lane`, the one of `vars` that fills the gaps. Otherwise null.
Expr wovenVar(Expr address, Expr lane, ArrayRef<Expr> vars);
/// Whether a Read is of adjacent elements along `var`.
bool isContiguous(Expr read, Expr var);
/// How many of its elements a cache line holds.
int64_t elementsInLine(Expr read);
/// A Read of vectors in a reduction whose windows along `tap` are short and overlap from one `row` to the next, if any.
Expr slidingRead(Expr reduction, Expr tap, Expr row, Expr lane);
/// The variables that must be wholly unrolled.
VarSet choosingVars(Expr value);
/// The variables that the extent of a reduction depends on, which cannot be tiled.
VarSet boundingVars(Expr value);
/// The nest's variables, then those of its reductions.
Exprs allVars(ArrayRef<Expr> vars, Expr value);

} // namespace shale::plan
