// The stated limits on input, and on what a rewrite may expand.
#pragma once

#include <cstdint>

namespace shale::limits {

/// Regions, types, attributes, literals and affine expressions, counted through aliases.
inline constexpr unsigned nesting = 4096;
inline constexpr unsigned integerWidth = (1U << 24) - 1;
/// The most elements that a fold expands a splat to.
inline constexpr int64_t foldedElements = int64_t{1} << 20;
/// The widest integer on which a superlinear fold is tried.
inline constexpr unsigned costlyFoldWidth = 65536;
inline constexpr unsigned composedAffineNodes = 10000;
/// The most nodes that inlining or expanding aliases may produce.
inline constexpr unsigned expandedNodes = 10000000;

} // namespace shale::limits
