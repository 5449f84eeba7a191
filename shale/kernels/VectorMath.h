// Math functions as a few vector instructions each.
#pragma once

#include "shale/plan/Expr.h"
#include "shale/plan/Options.h"

namespace shale::kernels {

/// Replaces most math functions in `root` by polynomials that are within 4 ULP,
/// and right on NaN, infinities, signed zeros and subnormals.
plan::Expr expandMath(plan::Expr root, const plan::Target &target);

} // namespace shale::kernels
