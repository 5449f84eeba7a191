// Which values may be the dimensions and symbols of a map.
#include "shale/dialect/affine/Simplify.h"

namespace shale::affine {
namespace {

bool isTopLevel(Value value) {
  Op parent = value.block() ? value.block()->parent() : Op();
  return parent && parent.has(AffineScope);
}

/// Whether `test` holds for `root` and for every value that it asks for, each tested once.
bool holdsThroughout(Value root, function_ref<bool(Value, ValueList &)> test) {
  ValueList pending;
  if (!test(root, pending))
    return false;
  llvm::SmallDenseSet<Value, 8> seen;
  while (!pending.empty())
    if (Value value = pending.pop_back_val(); seen.insert(value).second && !test(value, pending))
      return false;
  return true;
}

/// Whether the size that `dim` asks for is fixed, given that the values added to `needed` are.
bool isFixedSize(Op dim, ValueList &needed) {
  Value source = dim.operand(0);
  if (isTopLevel(source))
    return true;
  while (source.producer() && source.producer().opName() == "memref.cast")
    source = source.producer().operand(0);
  Op maker = source.producer();
  std::optional<int64_t> index = dim.operand(1).constantInt();
  if (!maker || !index || *index < 0 || *index >= source.type().rank() ||
      !llvm::is_contained({"memref.alloc", "memref.view", "memref.subview"}, maker.opName()))
    return false;
  if (source.type().size(*index).isStatic())
    return true;
  const Field *sizes = maker.def().attributeField("static_sizes");
  Values dynamics = sizes ? maker.operandUses(maker.def().idOf(*sizes))
                          : maker.operands().dropFront(maker.opName() == "memref.view" ? 2 : 0);
  needed.push_back(dynamics[countDynamic(source.type().shape().take_front(*index))]);
  return true;
}

/// What the affine rules call pure, which includes divisions that are not safe to hoist.
bool countsAsPure(Op op) {
  return isEffectFree(op) && (isSpeculatable(op) || op.def().dialect() == "affine" ||
                              llvm::is_contained({"arith.remsi", "arith.remui", "arith.floordivsi"}, op.opName()));
}

/// Whether one of its latest users has already been checked for it, which spares following a long chain again.
bool isVerifiedSubscript(Value value) {
  constexpr unsigned mostTried = 4;
  unsigned tried = 0;
  for (Use &use : value.uses()) {
    if (use.user().data()->isVerified && use.user().is(load, store, vectorLoad, vectorStore) && use.index() != 0)
      return true;
    if (++tried == mostTried)
      break;
  }
  return false;
}

} // namespace

Region *scopeOf(Region *region) {
  for (; region && region->parent(); region = region->parent().parentRegion())
    if (region->parent().has(AffineScope))
      return region;
  return nullptr;
}

bool isValidSymbol(Value root, Region *scope) {
  return holdsThroughout(root, [&](Value value, ValueList &needed) {
    if (!value.type().isIndex())
      return false;
    Op op = value.producer();
    if ((op && op.has(ConstantLike)) || (scope && value.region() && value.region()->contains(scope)))
      return true;
    if (!op)
      return false;
    if (op.has(DimLike))
      return isFixedSize(op, needed);
    llvm::append_range(needed, op.operands());
    return countsAsPure(op);
  });
}

bool isValidDim(Value root, Region *scope) {
  return holdsThroughout(root, [&](Value value, ValueList &needed) {
    Op op = value.producer();
    if (op.is(apply, linearize, delinearize) && value.region() != scope) {
      if (!isVerifiedSubscript(value))
        llvm::append_range(needed, op.operands());
      return true;
    }
    bool isCounter = !op && (loopOf(value) || value.block()->parent().is(parallel));
    return (isCounter && value.type().isIndex()) || isValidSymbol(value, scope);
  });
}

bool isSymbolWhereDefined(Value value) {
  return isTopLevel(value) || (!value.isArgument() && isValidSymbol(value, scopeOf(value.region())));
}

} // namespace shale::affine
