// Chooses the block of a reduction's results that is kept in registers.
#pragma once

#include "shale/plan/Graph.h"

namespace shale::plan {

/// By variable number.
using Tiles = std::array<Tile, taskVar>;

/// Tiles for the nest's variables, by a model of the innermost loop of `reduction`, which reads panels of
/// `panelDepth` rows.
Tiles chooseRegisterTile(const Nest &nest, Expr reduction, double panelDepth, const Target &target);

} // namespace shale::plan
