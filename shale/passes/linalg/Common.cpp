// Builds the ops that --linalg-fuse-elementwise-ops and --linalg-fold-unit-extent-dims both make.
#include "shale/passes/linalg/Common.h"

namespace shale::linalg {

Structured OperandList::build(Rewriter &rewriter, ArrayRef<Iterator> iterators, Block &body) const {
  auto isKept = [&](Value argument) { return argument && argument.block() == &body; };
  SmallBitVector kept(body.numArguments());
  for (Value argument : llvm::make_filter_range(arguments, isKept))
    kept.set(argument.index());
  body.eraseArguments([&](unsigned index) { return !kept.test(index); });
  for (auto [position, old] : llvm::enumerate(arguments)) {
    if (isKept(old))
      continue;
    Value argument =
        body.insertArgument(position, elementInBody(values[position].type()), old ? old.location() : rewriter.location);
    if (old)
      rewriter.replaceUses(old, argument);
  }
  Structured op =
      buildGeneric(rewriter, Values(values).takeFront(numInputs), Values(values).dropFront(numInputs), maps, iterators);
  op.region().insert(body);
  return op;
}

bool givesEveryLoopASize(ArrayRef<AffineMap> maps, unsigned numLoops) {
  SmallBitVector sized(numLoops);
  for (AffineMap map : maps)
    for (AffineExpr expr : map.results())
      if (expr.isDim())
        sized.set(expr.position());
  return sized.all();
}

Value emptyLike(Builder &builder, Value tensor) {
  return builder.create(tensor::empty, {shaped::dynamicSizesOf(builder, tensor), tensor.type()});
}

void addOwnPatterns(PatternSet &patterns, std::initializer_list<const OpDef *> defs) {
  for (const OpDef *def : defs)
    for (Pattern pattern : def->simplify)
      patterns.addErased(*def, pattern);
}

Value padLike(Builder &builder, tensor::Pad pad, Value source, MixedList low, MixedList high, Type type) {
  // Constant amounts become literals, but not where they would give a size other than the one in `type`.
  for (auto [before, after, inner, size] : llvm::zip(low, high, source.type().shape(), type.shape())) {
    MixedList known = shaped::foldConstants({before, after});
    if (inner.isDynamic() || !dynamicsOf(known).empty() ||
        (size.isStatic() && __int128(known[0].literal()) + inner.value() + known[1].literal() == size.value()))
      std::tie(before, after) = std::pair(known[0], known[1]);
  }
  Value padding = pad.uniformValue();
  if (pad.encloses(padding))
    padding = builder.clone(padding.producer());
  return tensor::createPad(builder, source, low, high, padding, type, pad.nofold());
}

} // namespace shale::linalg
