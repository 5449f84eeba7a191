// --lower-exported-ops: the ops that exporters write beside linalg, in terms of the other dialects.
#include "shale/dialect/bufferization/Ops.h"
#include "shale/dialect/linalg/Structured.h"
#include "shale/dialect/math/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/ml_program/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/dialect/tm_tensor/Ops.h"
#include "shale/passes/Loops.h"
#include "shale/passes/lower/Formula.h"
#include "shale/rewrite/Pass.h"

namespace shale {
namespace {

using formula::Term;
using LoopBody = function_ref<ValueList(Builder &, Values indices, Values carried)>;

/// A loop nest over every element of `tensor`, in row-major order.
ValueList forEachElement(Builder &b, Value tensor, Values inits, LoopBody body) {
  return forEachIndex(b, shaped::sizesOf(b, tensor), inits, body);
}

ValueList replacing(Values indices, unsigned dimension, Term index) {
  ValueList moved = indices.toList();
  moved[dimension] = index.value;
  return moved;
}

Term read(Builder &b, Value tensor, Values indices) { return {&b, b.create(tensor::extract, {tensor, indices})}; }
Value write(Term element, Value tensor, Values indices) {
  return element.builder->create(tensor::insert, {element.value, tensor, indices});
}
Term runBody(Builder &b, Op op, Values arguments) { return {&b, b.cloneBody(op.entryBlock(), arguments)[0]}; }

/// Multiplies the last two dimensions of `lhs` by those of `rhs`, which may be transposed.
Value multiplyMatrices(Builder &b, Value lhs, Value rhs, bool isTransposed) {
  Type element = lhs.type().element();
  unsigned rank = lhs.type().rank();
  MixedList sizes = shaped::sizesOf(b, lhs);
  sizes.back() = shaped::sizeOf(b, rhs, rank - (isTransposed ? 2 : 1));
  Value zeros = b.create(linalg::fill, {arith::zero(b, element), tensor::createEmpty(b, sizes, element)}).result();
  // The loops are the batches, the row, the column and the depth.
  AffineMap loops = AffineMap::identity(b.context(), rank + 1), right = loops.dropResult(rank - 2);
  auto order = llvm::to_vector(llvm::seq<int64_t>(rank));
  if (!isTransposed)
    std::swap(order[rank - 2], order[rank - 1]);
  linalg::Iterators iterators(rank, linalg::Iterator::Parallel);
  iterators.push_back(linalg::Iterator::Reduction);
  AffineMap maps[] = {loops.dropResult(rank - 1), AffineMap::permutation(b.context(), order).compose(right),
                      loops.dropResult(rank)};
  return linalg::buildGeneric(b, {lhs, rhs}, zeros, maps, iterators,
                              [](Builder &inside, Values elements) {
                                Term sum{&inside, elements[2]};
                                return ValueList{(sum + sum.with(elements[0]) * sum.with(elements[1])).value};
                              })
      .result();
}

ValueList lower(tmtensor::Attention op, Builder &b) {
  Value query = op.operand(0), products = multiplyMatrices(b, query, op.operand(1), true);
  Type element = query.type().element();
  int64_t last = query.type().rank() - 1;
  Term root = Term{&b, shaped::createDim(b, query, last)}.to(b.context().i64).to(element)(math::sqrt);
  Term scale = op.scale() ? root.number(op.scale().toDouble()) : root.number(1) / root;
  ValueList inputs = op.inputs().dropFront(2).toList();
  inputs[0] = products;
  Value scores = linalg::buildPointwise(b, inputs, products, [&](Builder &inside, Values elements) {
                   Term score = Term{&inside, elements[0]} * scale, mask = score.with(elements[1]);
                   if (inputs.size() == 1)
                     return ValueList{score.value};
                   Term never = score.number(-std::numeric_limits<double>::infinity());
                   return ValueList{(mask.isFloat() ? score + mask.to(element) : choose(mask, score, never)).value};
                 }).result();
  Value weights = b.create(linalg::softmax, {scores, scores, last}).result();
  return {shaped::castTo(b, multiplyMatrices(b, weights, op.operand(2), false), op.result().type())};
}

ValueList lower(tmtensor::Scan op, Builder &outside) {
  Value input = op.operand(0);
  return forEachElement(outside, input, op.inits(), [&](Builder &b, Values at, Values carried) {
    ValueList row = at.toList();
    row.erase(row.begin() + op.dimension());
    Term position{&b, at[op.dimension()]}, total = read(b, carried[1], row);
    auto first = [&](Builder &inside) { return ValueList{(op.isInclusive() ? read(inside, input, at) : total).value}; };
    auto later = [&](Builder &inside) {
      Term source = Term{&inside, position.value} - (op.isInclusive() ? 0 : 1);
      Term next = read(inside, input, replacing(at, op.dimension(), source));
      return ValueList{runBody(inside, op, {total.value, next.value}).value};
    };
    total = total.with(scf::buildIfElse(b, (position == 0).value, first, later).result());
    return ValueList{write(total, carried[0], at), write(total, carried[1], row)};
  });
}

ValueList lower(tmtensor::Scatter op, Builder &outside) {
  Value updates = op.operand(0), indices = op.operand(1);
  return forEachElement(outside, updates, op.inits(), [&](Builder &b, Values at, Values carried) {
    ValueList target(carried[0].type().rank() + 1 - at.size(), b.indexConstant(0));
    llvm::append_range(target, at.dropFront(1));
    for (auto [column, dimension] : llvm::enumerate(op.indexedDims())) {
      Term start = read(b, indices, {at[0], b.indexConstant(column)}).to(b.context().index);
      target[dimension] = (start + start.with(target[dimension])).value;
    }
    Term combined = runBody(b, op, {read(b, updates, at).value, read(b, carried[0], target).value});
    return ValueList{write(combined, carried[0], target)};
  });
}

/// One round of a merge sort: joins each two ordered runs of `width` elements.
ValueList mergeRuns(Builder &outside, tmtensor::Ordering op, Values sources, Value width, Value length) {
  // The loops carry the merged tensors, then the next position in the left run.
  ValueList inits;
  for (Value source : sources)
    inits.push_back(tensor::createEmpty(outside, shaped::sizesOf(outside, source), source.type().element()));
  inits.push_back(outside.indexConstant(0));
  MixedList sizes = shaped::sizesOf(outside, sources[0]);
  sizes.erase(sizes.begin() + op.dimension());
  sizes.push_back(length);
  auto mergeOne = [&](Builder &b, Values counters, Values carried) {
    Term position{&b, counters.back()}, run = position.with(width), size = position.with(length);
    ValueList at = counters.takeFront(counters.size() - 1).toList();
    at.insert(at.begin() + op.dimension(), position.value);
    Term start = position - position(arith::remUI, run * 2);
    Term middle = (start + run)(arith::minUI, size), end = (middle + run)(arith::minUI, size);
    Term left = choose(position == start, start, start.with(carried.back())), right = middle + position - left;
    ValueList pairs, merged;
    for (Value source : sources)
      for (Term side : {left, right})
        pairs.push_back(read(b, source, replacing(at, op.dimension(), side(arith::minUI, size - 1))).value);
    Term takesLeft = (right >= end) | ((left < middle) & runBody(b, op, pairs));
    for (size_t index : llvm::seq(sources.size()))
      merged.push_back(
          write(choose(takesLeft, left.with(pairs[2 * index]), left.with(pairs[2 * index + 1])), carried[index], at));
    merged.push_back(choose(takesLeft, left + 1, left).value);
    return merged;
  };
  ValueList merged = forEachIndex(outside, sizes, inits, mergeOne);
  merged.pop_back();
  return merged;
}

ValueList lowerSort(tmtensor::Ordering op, Builder &outside) {
  Value length = shaped::createDim(outside, op.operand(0), op.dimension());
  ValueList inits{outside.indexConstant(1)};
  llvm::append_range(inits, op.inits());
  auto isUnfinished = [&](Builder &b, Values carried) {
    ValueList forwarded{(Term{&b, carried[0]} < Term{&b, length}).value};
    llvm::append_range(forwarded, carried);
    return forwarded;
  };
  auto round = [&](Builder &b, Values carried) {
    ValueList next{(Term{&b, carried[0]} * 2).value};
    llvm::append_range(next, mergeRuns(b, op, carried.dropFront(1), carried[0], length));
    return next;
  };
  return scf::buildWhile(outside, inits, isUnfinished, round).results().dropFront(1).toList();
}

/// Each input moves along its row of the inits, and changes places with whatever it beats. Ties go to the earlier.
ValueList lowerTopK(tmtensor::Ordering op, Builder &outside) {
  Value kept = shaped::createDim(outside, op.inits()[0], op.dimension());
  return forEachElement(outside, op.operand(0), op.inits(), [&](Builder &each, Values at, Values best) {
    Term origin = op.inputs().size() == 2 ? read(each, op.operand(1), at)
                                          : Term{&each, at[op.dimension()]}.to(best[1].type().element());
    auto contend = [&](Builder &b, Value slot, Values carried) {
      Term value{&b, carried[2]}, position{&b, carried[3]};
      ValueList place = replacing(at, op.dimension(), value.with(slot));
      Term rival = read(b, carried[0], place), rivalPosition = read(b, carried[1], place);
      Term beats = runBody(b, op, {value.value, rival.value}), loses = runBody(b, op, {rival.value, value.value});
      Term wins = choose(beats == loses, position < rivalPosition, beats);
      return ValueList{write(choose(beats, value, rival), carried[0], place),
                       write(choose(wins, position, rivalPosition), carried[1], place),
                       choose(beats, rival, value).value, choose(wins, rivalPosition, position).value};
    };
    Op loop = scf::buildFor(each, each.indexConstant(0), kept, each.indexConstant(1),
                            {best[0], best[1], read(each, op.operand(0), at).value, origin.value}, contend);
    return loop.results().takeFront(2).toList();
  });
}

void lowerTMTensor(Op op) {
  Rewriter rewriter(op);
  if (auto attention = op.as(tmtensor::attention))
    rewriter.replace(op, lower(attention, rewriter));
  else if (auto scan = op.as(tmtensor::scan))
    rewriter.replace(op, lower(scan, rewriter));
  else if (auto scatter = op.as(tmtensor::scatter))
    rewriter.replace(op, lower(scatter, rewriter));
  else if (auto ordering = op.as<tmtensor::Ordering>())
    rewriter.replace(op, op.is(tmtensor::sort) ? lowerSort(ordering, rewriter) : lowerTopK(ordering, rewriter));
}

void lowerMLProgram(Op op) {
  Rewriter rewriter(op);
  auto bufferType = [](Type tensor) { return MemRefType::get(tensor.shape(), tensor.element()); };
  if (auto global = op.as(mlprogram::global)) {
    rewriter.create(memref::global,
                    {global.name(), global.visibility(), TypeAttr::get(bufferType(global.typeAttr().value())),
                     global.value() ? global.value() : UnitAttr::get(op.context()), !global.isMutable()});
    rewriter.erase(op);
  } else if (auto load = op.as<mlprogram::Load>()) {
    Type type = load.result().type();
    Value buffer = rewriter.create(memref::getGlobal, {load.global(), bufferType(type)});
    Value view = rewriter.create(bufferization::toTensor, {buffer, true, false, type});
    // A later store must not change what was loaded.
    rewriter.replace(op, op.is(mlprogram::load) ? rewriter.create(bufferization::allocTensor, {type, {}, view}) : view);
  } else if (auto store = op.as(mlprogram::store)) {
    Value buffer = rewriter.create(memref::getGlobal, {store.global(), bufferType(store.value().type())});
    rewriter.create(bufferization::materializeInDestination, {store.value(), buffer, false, true});
    rewriter.erase(op);
  }
}

const PassDef pass({.name = "lower-exported-ops",
                    .summary = "Turn tm_tensor ops into linalg and scf, and ml_program's globals into memrefs",
                    .scope = PassScope::Whole,
                    .run = [](Op root, const PassOptions &) {
                      root.walk(
                          [](Op op) { op.def().dialect() == "tm_tensor" ? lowerTMTensor(op) : lowerMLProgram(op); });
                    }});

} // namespace
} // namespace shale
