// Reads pads, concatenations and insertions as tensors that are made of pieces.
#include "shale/plan/Import.h"

namespace shale::plan {

/// The two side by side. Asking twice gives one tensor, so that growing concatenations share their start.
Tensor &Importer::join(Tensor &first, Tensor &second, unsigned axis, Op op) {
  Tensor *&joined = joins[{&first, &second, axis}];
  if (!joined) {
    joined = &graph.add(first.element, first.sizes, op.location());
    joined->sizes[axis] = first.sizes[axis] + second.sizes[axis];
    joined->pieces = {{&first, Exprs(first.sizes.size(), pool.index(0))}};
    joined->pieces.push_back({&second, joined->pieces[0].offsets});
    joined->pieces[1].offsets[axis] = first.sizes[axis];
  }
  return *joined;
}

/// An op that puts tensors into a larger one.
Tensor *Importer::assemble(Op op) {
  if (!op.is(tensor::pad, tensor::concat, tensor::insertSlice))
    return nullptr;
  SmallVector<Tensor *> inputs;
  for (Value operand : op.operands())
    if (operand.type().isTensor() && !inputs.emplace_back(tensorFor(operand)))
      return nullptr;
  Tensor *source = inputs[0];
  if (auto concat = op.as(tensor::concat)) {
    for (Tensor *next : llvm::drop_begin(inputs))
      source = &join(*source, *next, concat.dim(), op);
    return source;
  }
  if (auto pad = op.as(tensor::pad)) {
    Exprs low = scalars(pad.low()), high = scalars(pad.high()), sizes;
    for (auto [before, size, after] : llvm::zip(low, source->sizes, high)) {
      if (before.known().value_or(0) < 0 || after.known().value_or(0) < 0)
        return nullptr;
      sizes.push_back(before + size + after);
    }
    Value border = pad.uniformValue();
    if (!border || (pad.encloses(border) && !border.constant().is<IntegerAttr, FloatAttr>()))
      return nullptr;
    return &graph.surround(*source, low, sizes, scalar(border), op.location());
  }

  auto insertion = op.as(tensor::insertSlice);
  if (insertion.dropped().any())
    return nullptr;
  return insertion.window().hasUnitStrides() ? insert(insertion, *source, *inputs[1])
                                             : spreadOut(insertion, *source, *inputs[1]);
}

/// An insertion with static strides into a fill: each element is padded to a whole stride, and then all of them are.
Tensor *Importer::spreadOut(tensor::InsertSlice op, Tensor &source, Tensor &dest) {
  Exprs offsets = scalars(op.offsets()), strides = scalars(op.strides()), single, padded, merged, used;
  Tensor::Spread spread{&source};
  for (auto [size, offset, stride] : llvm::zip(source.sizes, offsets, strides)) {
    if (!offset.known() || !(stride.known() > 0) || (stride.known() > 1 && !(size.known() > 1)))
      return nullptr;
    single.append({size, pool.index(1)});
    padded.append({size, stride});
    merged.push_back(size * stride);
    used.push_back((size + -1) * stride + 1);
    spread.offsets.push_back(*offset.known());
    spread.strides.push_back(*stride.known());
  }
  if (!dest.isUniform() || single.size() >= maxVars)
    return nullptr;
  Location location = op.location();
  Tensor &cells =
      graph.surround(*reshape(source, single, op), Exprs(single.size(), pool.index(0)), padded, dest.body, location);
  Tensor &inside = graph.define(used, graph.load(graph.reshape(cells, merged, location), variablesFor(used)), location);
  Tensor &whole = graph.surround(inside, offsets, dest.sizes, dest.body, location);
  if (dest.body == pool.constant(zeroOf(dest.element)))
    whole.spread = spread;
  return &whole;
}

/// An insertion into a fill, or one of a series that fills a tensor.empty along one axis.
Tensor *Importer::insert(tensor::InsertSlice op, Tensor &source, Tensor &dest) {
  Exprs offsets = scalars(op.offsets());
  SmallVector<unsigned> partial;
  for (auto [axis, size] : llvm::enumerate(scalars(op.sizes()))) {
    equate(size, source.sizes[axis]);
    if (offsets[axis].known() != 0 || canonical(size) != canonical(dest.sizes[axis]))
      partial.push_back(axis);
  }
  if (partial.empty())
    return &source;
  unsigned axis = partial[0];
  Prefix prefix = prefixes.lookup(&dest);
  if (partial.size() == 1 && dest.isUndefined && offsets[axis].known() == 0)
    prefix = {&source, axis};
  else if (partial.size() == 1 && prefix.filled && prefix.axis == axis &&
           canonical(offsets[axis]) == canonical(prefix.filled->sizes[axis]))
    prefix.filled = &join(*prefix.filled, source, axis, op);
  else if (dest.isUniform())
    return &graph.surround(source, offsets, dest.sizes, dest.body, op.location());
  else
    return nullptr;
  if (canonical(prefix.filled->sizes[axis]) == canonical(dest.sizes[axis]))
    return prefix.filled;
  Tensor &whole = graph.add(dest.element, dest.sizes, op.location());
  whole.pieces = {{prefix.filled, Exprs(offsets.size(), pool.index(0))}};
  prefixes[&whole] = prefix;
  return &whole;
}

} // namespace shale::plan
