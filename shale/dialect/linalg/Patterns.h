// The canonicalization patterns that passes other than canonicalize use too.
#pragma once

#include "shale/dialect/linalg/Structured.h"
#include "shale/rewrite/Greedy.h"

namespace shale::linalg {

/// Those that hold for all structured ops, pack and unpack: they make sizes static, and erase empty loop nests.
void addDialectPatterns(PatternSet &patterns);
/// Those that move a linalg.fill past its user, or make the user unnecessary.
void addFillPatterns(PatternSet &patterns);

/// A linalg.generic or broadcast that only hands on its operands' elements.
bool eraseIdentity(Structured op, Rewriter &rewriter);

/// Makes a pack or an unpack use the sources of casts that only forget sizes.
bool tileBeforeCasts(Op op, Rewriter &rewriter);

} // namespace shale::linalg
