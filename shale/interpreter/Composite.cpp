// The meanings of the linalg ops that are more than one nest of loops.
#include "shale/dialect/linalg/Structured.h"
#include "shale/dialect/math/Ops.h"
#include "shale/interpreter/Machine.h"
#include "shale/passes/Linalg.h"

namespace shale::interpreter {
namespace {

void runSoftmax(linalg::Softmax op, Machine &machine) {
  View input = machine.view(op.input()),
       output = op.numResults() ? machine.updatable(op.init()) : machine.view(op.init());
  Type type = op.input().type().element();
  if (!type.isFloat() || type != op.init().type().element())
    unsupported("has no meaning from ", type, " to ", op.init().type().element());
  Indices others = dimensionsOf(input.rank(), op.dimension());
  auto across = [&](const OpDef &combiner, const View &view) {
    return reduceElements(combiner, type, view, op.dimension()).spread(input.sizes, others);
  };
  if (!input.isEmpty()) {
    View powers =
        mapElements(math::exp, mapElements(arith::subF, {input, across(arith::maxNumF, input)}, {type, type}), type);
    input = mapElements(arith::divF, {powers, across(arith::addF, powers)}, {type, type});
  }
  copy(input, output);
  machine.set(op.results(), {output});
}

/// A pack or unpack copies between the plain tensor and a padded one, whose dimensions split into the tiled ones.
void runTiling(Op op, Machine &machine) {
  linalg::Tiling tiling(op);
  View plain = machine.view(tiling.plain), tiled = machine.view(tiling.tiled);
  Indices tiles = machine.numbers(tiling.tiles), padded(plain.rank()), order;
  for (unsigned dimension = 0; dimension < plain.rank(); ++dimension) {
    order.push_back(llvm::find(tiling.outerOrder, dimension) - tiling.outerOrder.begin());
    int64_t count = tiled.sizes[order.back()], tile = 1;
    if (size_t which = llvm::find(tiling.tiledDims, dimension) - tiling.tiledDims.begin(); which < tiles.size()) {
      tile = tiles[which];
      if (int64_t size = tiled.sizes[order.emplace_back(plain.rank() + which)]; tile != size || tile <= 0)
        undefined("has a tile of ", tile, " for a dimension of ", size);
    }
    padded[dimension] = countOf({count, tile});
    bool mayPad = op.is(linalg::unpack) || linalg::Pack(op).padding();
    if (count != llvm::divideCeilSigned(plain.sizes[dimension], tile) ||
        (!mayPad && padded[dimension] != plain.sizes[dimension]))
      undefined("has sizes that disagree: dimension ", dimension, " is ", plain.sizes[dimension], ", but there are ",
                counted(count, "tile"), " of ", tile);
  }
  Indices origin(plain.rank());
  if (op.is(linalg::unpack))
    return void(machine[op.result()] = tiled.permuted(order).reshaped(padded).slice(origin, plain.sizes));
  if (padded != plain.sizes) {
    View whole = machine.single(linalg::Pack(op).padding()).broadcast(padded).copied();
    copy(plain, whole.slice(origin, plain.sizes));
    plain = whole;
  }
  View result = View::allocate(plain.elementBytes, tiled.sizes), split = result.permuted(order);
  copy(plain.reshaped(split.sizes), split);
  machine[op.result()] = std::move(result);
}

/// The transforms are defined by the matrices of their decomposition, so this runs that, on a copy of the op.
void runWinograd(Op op, Machine &machine) {
  std::optional<Datum> &kept = machine.kept[op];
  if (!kept) {
    Block &block = Region::create(op.context()).addBlock(op.operands().types(), op.location());
    Rewriter rewriter(op.context(), op.location());
    rewriter.moveToEnd(block);
    Op copy = rewriter.clone(op);
    copy.setOperands(block.arguments());
    rewriter.create(linalg::yield, {copy.results()});
    rewriter.startAt(copy);
    if (!linalg::decompose(copy, rewriter))
      unsupported("has no meaning on (", op.operands().types(), ")");
    kept = Datum::of(std::bit_cast<int64_t>(block.region()));
  }
  machine.set(op.results(), machine.run(*std::bit_cast<Region *>(kept->words[0]), machine.take(op.operands())));
}

const Meaning linalgOps[] = {
    {linalg::softmax, runSoftmax},
    {{&linalg::pack, &linalg::unpack}, runTiling},
    {{&linalg::winogradFilter, &linalg::winogradInput, &linalg::winogradOutput}, runWinograd},
};

} // namespace
} // namespace shale::interpreter
