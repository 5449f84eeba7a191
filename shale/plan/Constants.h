// Computes and lays out at compile time whatever depends only on constants.
#pragma once

#include "shale/plan/Graph.h"

namespace shale::plan {

/// Replaces each largest part of `value` that is known at compile time by a Read of a Table, which is dense over its
/// variables in the order of `vars`.
Expr extractTables(Expr value, ArrayRef<Expr> vars);

/// How a Table is stored: as rows of `columns` elements, cut into panels of `width` columns that follow each other.
/// The last panel is filled up with zeros.
struct Panels {
  int64_t columns, width;
};

/// The number of elements in a Table.
int64_t tableSize(Expr table);
/// A constant of rank 1 that holds a Table, with room to read a whole vector at any element.
/// `isFinal` says that compiled code will read it, and not only later planning.
DenseAttr fillTable(Expr table, Panels panels, bool isFinal = false);

/// The Buffer of that constant, for compiled code. Each is made once.
Expr tableBuffer(Graph &graph, Expr table, Panels panels);

} // namespace shale::plan
