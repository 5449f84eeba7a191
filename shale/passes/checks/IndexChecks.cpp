// What slices, loads, stores and affine maps require of their indices at run time.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/passes/Loops.h"
#include "shale/passes/checks/Checker.h"

namespace shale {
namespace {

using arith::IntPredicate;
using llvm::Twine;

void requireIndices(Checker &c, Value shaped, Values indices) {
  for (auto [dimension, index] : llvm::enumerate(c.forms.of(indices)))
    c.requireIndex(shaped, dimension, index);
}

void requireWindow(Checker &c, Value whole, const shaped::Window &window) {
  for (unsigned dimension : llvm::seq(whole.type().rank())) {
    Linear first = c.forms.of(window.offsets[dimension]), count = c.forms.of(window.sizes[dimension]);
    Linear stride = c.forms.of(window.strides[dimension]), size = c.forms.sizeOf(whole, dimension);
    c.requireAtMost(0, count, "has the negative size {} for dimension " + Twine(dimension), count);
    auto requireAtMost = [&](const Linear &lesser, const Linear &greater, Checker::Guards guards) {
      c.requireAtMost(lesser, greater,
                      "takes {} elements from offset {} with stride {}, but dimension " + Twine(dimension) +
                          " has size {}",
                      {count, first, stride, size}, guards);
    };
    Linear last = first + c.forms.multiply(count - 1, stride);
    requireAtMost(0, first, {});
    requireAtMost(last + 1, size, count - 1);
    if (!c.forms.provesNonNegative(stride)) {
      requireAtMost(0, last, count - 1);
      requireAtMost(first + 1, size, count - 1);
    }
    // An empty slice may start at the end.
    requireAtMost(first, size, count * -1);
  }
}

void checkInsertSlice(tensor::InsertSlice op, Checker &c) {
  requireWindow(c, op.dest(), op.window());
  for (auto [dimension, size] : llvm::enumerate(shaped::without(op.sizes(), op.dropped())))
    c.requireEqual(c.forms.sizeOf(op.source(), dimension), c.forms.of(size),
                   "inserts a tensor whose dimension " + Twine(dimension) + " is {} into a slice of {}");
}

/// tensor.gather and tensor.scatter: the last dimension of `coordinates` has an index for each of `dims`.
void requireCoordinates(Checker &c, Value tensor, Value coordinates, ArrayRef<int64_t> dims) {
  Builder builder = c.builder();
  MixedList sizes = shaped::sizesOf(builder, coordinates);
  forEachIndex(builder, ArrayRef(sizes).drop_back(), [&](Builder &inside, Values counters) {
    for (auto [position, dimension] : llvm::enumerate(dims)) {
      ValueList place = counters.toList();
      place.push_back(inside.indexConstant(position));
      Value index =
          arith::convert(inside, inside.create(tensor::extract, {coordinates, place}), inside.context().index);
      Value size = shaped::createDim(inside, tensor, dimension);
      c.require(inside, inside.create(arith::cmpI, {IntPredicate::Ult, index, size}), Checker::outside(dimension),
                {index, size});
    }
  });
}

void requireDivisors(Checker &c, AffineMap map, Values inputs) {
  for (AffineExpr result : map.results()) {
    if (result.isPureAffine())
      continue;
    result.walk([&](AffineExpr expr) {
      if (!expr.isBinary() || expr.isSum() || expr.isProduct())
        return;
      Linear divisor = c.forms.evaluate(expr.rhs(), c.forms.of(inputs), map.numDims());
      c.requireAtMost(1, divisor, "divides by {}, but needs a divisor above zero", divisor);
    });
  }
}

void checkAffineAccess(Op op, Checker &c) {
  affine::Access access = affine::accessesOf(op).front();
  requireDivisors(c, access.map, access.inputs);
  SmallVector<Linear, 4> inputs = c.forms.of(access.inputs), indices;
  for (AffineExpr expr : access.map.results())
    indices.push_back(c.forms.evaluate(expr, inputs, access.map.numDims()));
  requireAccess(c, access.memref, indices, (op.numResults() ? op.result() : op.operand(0)).type());
}

} // namespace

void addIndexRules(CheckRules &rules) {
  rules.add({&tensor::extractSlice, &memref::subView},
            [](shaped::Slice op, Checker &c) { requireWindow(c, op.source(), op.window()); });
  rules.add({&tensor::insertSlice, &tensor::parallelInsertSlice}, checkInsertSlice);
  rules.add({&tensor::extract, &memref::load, &memref::genericAtomicRMW},
            [](Op op, Checker &c) { requireIndices(c, op.operand(0), op.operands().dropFront()); });
  rules.add({&tensor::insert, &memref::store, &memref::atomicRMW},
            [](Op op, Checker &c) { requireIndices(c, op.operand(1), op.operands().dropFront(2)); });
  rules.add({&affine::load, &affine::store, &affine::vectorLoad, &affine::vectorStore}, checkAffineAccess);
  rules.add({&affine::apply, &affine::min, &affine::max},
            [](affine::Apply op, Checker &c) { requireDivisors(c, op.map(), op.inputs()); });
  rules.add({&affine::delinearize}, [](affine::Delinearize op, Checker &c) {
    MixedList basis = op.basis();
    for (Mixed size : llvm::drop_begin(basis, op.hasOuterBound()))
      c.requireAtMost(1, c.forms.of(size), "divides by {}, but needs a divisor above zero", c.forms.of(size));
  });
  rules.add({&tensor::gather},
            [](tensor::Gather op, Checker &c) { requireCoordinates(c, op.source(), op.indices(), op.dims()); });
  rules.add({&tensor::scatter},
            [](tensor::Scatter op, Checker &c) { requireCoordinates(c, op.dest(), op.indices(), op.dims()); });
}

} // namespace shale
