// Rewrites the ops on large vectors as loops over tensors.
//
// Each op is rewritten by itself, with unrealized casts between vectors and tensors. Most of those cancel, and the rest
// become transfers. It runs after the checks are inserted, and takes vscale to be 1.
#include "shale/passes/lower/LargeVectors.h"

#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/builtin/Ops.h"
#include "shale/dialect/llvm/Lowering.h"
#include "shale/dialect/math/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/dialect/vector/Common.h"
#include "shale/dialect/vector/Expand.h"
#include "shale/passes/Loops.h"
#include "shale/passes/lower/Formula.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace shale {
namespace vector {
namespace {

using formula::Term;

/// Four times what the registers of AVX-512 hold of f32.
constexpr int64_t mostUnrolledLanes = 2048;
/// The multiply-adds of a contraction of 32x32 matrices.
constexpr int64_t mostUnrolledTerms = 32768;

bool isLarge(Value value) { return isLargeVector(value.type()); }
bool hasLargeVectors(Op op) { return llvm::any_of(op.operands(), isLarge) || llvm::any_of(op.results(), isLarge); }

// Between vectors and tensors. Scalars pass through both ways.

Type tensorFor(Type type) { return type.isVector() ? TensorType::get(type.shape(), type.element()) : type; }

Value castTo(Builder &b, Value value, Type type) {
  return value.type() == type ? value : b.create(builtin::unrealizedCast, {value, {type}});
}

Value asTensor(Builder &b, Value value) { return value ? castTo(b, value, tensorFor(value.type())) : value; }

bool finish(Op op, Rewriter &r, Values tensors) {
  ValueList results;
  for (auto [tensor, result] : llvm::zip(tensors, op.results()))
    results.push_back(castTo(r, tensor, result.type()));
  return r.replace(op, results);
}

/// Transfers `type` from or to the innermost dimensions of a tensor.
std::pair<AffineMap, ArrayAttr> innermost(Value tensor, Type type) {
  return {AffineMap::minorIdentity(type.context(), tensor.type().rank(), type.rank()),
          boolList(type.context(), SmallVector<bool>(type.rank(), true))};
}

Value readPart(Builder &b, Value tensor, Values start, Type type) {
  if (!type.isVector())
    return b.create(tensor::extract, {tensor, start});
  auto [map, inBounds] = innermost(tensor, type);
  return b.create(transferRead, {tensor, start, b.create(ub::poison, {.result = type.element()}), map, inBounds, type});
}

Value writePart(Builder &b, Value part, Value tensor, Values start) {
  if (!part.type().isVector())
    return b.create(tensor::insert, {part, tensor, start});
  auto [map, inBounds] = innermost(tensor, part.type());
  return b.create(transferWrite, {part, tensor, start, map, inBounds}).updated();
}

void materializeCast(Op cast) {
  llvmir::requireModestVectors(cast);
  Rewriter r(cast);
  Value source = cast.operand(0);
  Type type = cast.result().type();
  ValueList origin(type.rank(), r.indexConstant(0));
  r.replace(cast, type.isVector() ? readPart(r, source, origin, type)
                                  : writePart(r, source, r.create(tensor::empty, {{}, type}), origin));
}

// Loops over lanes.

Value laneOf(Builder &b, Value tensor, Values at) {
  return tensor.type().isTensor() ? b.create(tensor::extract, {tensor, at}) : tensor;
}

ValueList pick(Values all, ArrayRef<int64_t> positions) {
  return llvm::map_to_vector<6>(positions, [&](int64_t position) { return all[position]; });
}

/// A tensor for each of these vector types, which have one shape.
ValueList tabulate(Builder &b, ArrayRef<Type> types, function_ref<ValueList(Builder &, Values at)> lanes) {
  ValueList tensors;
  for (Type type : types)
    tensors.push_back(b.create(tensor::empty, {{}, tensorFor(type)}));
  return forEachIndex(b, MixedList(lengthsOf(types.front())), tensors, [&](Builder &inside, Values at, Values sofar) {
    ValueList next = lanes(inside, at);
    for (auto [lane, tensor] : llvm::zip(next, sofar))
      lane = writePart(inside, lane, tensor, at);
    return next;
  });
}

bool replaceByLanes(Op op, Rewriter &r, function_ref<Value(Builder &, Values at)> lane) {
  return finish(op, r, tabulate(r, op.result().type(), [&](Builder &b, Values at) { return ValueList{lane(b, at)}; }));
}

// Computing and rearranging lanes.

bool convertElementwise(Op op, Rewriter &r) {
  auto operands = llvm::map_to_vector(op.operands(), [&](Value operand) { return asTensor(r, operand); });
  Types types = op.results().types(), elements(llvm::map_range(types, [](Type type) { return type.element(); }));
  return finish(op, r, tabulate(r, types, [&](Builder &b, Values at) {
                  auto lanes = llvm::map_to_vector(operands, [&](Value operand) { return laneOf(b, operand, at); });
                  return op.is(fma) ? ValueList{arith::apply(b, math::fma, lanes)}
                                    : b.rebuild(op, lanes, elements).results().toList();
                }));
}

bool convertConstant(Op op, Rewriter &r) {
  Type type = tensorFor(op.result().type());
  if (op.is(ub::poison))
    return finish(op, r, r.create(tensor::empty, {{}, type}));
  DenseAttr value = toDense(op.result().constant());
  if (value && value.isSplat())
    return finish(op, r, r.create(tensor::splat, {r.constant(scalarOrSplat(value)), {}, type}));
  return value && finish(op, r, r.constant(value.reshaped(type)));
}

bool convertMaskOfSizes(Op op, Rewriter &r) {
  ValueList sizes = r.materialize(*maskSizesOf(op));
  return replaceByLanes(op, r, [&](Builder &b, Values at) {
    Term isOn{&b, arith::boolean(b, true)};
    for (auto [index, size] : llvm::zip(at, sizes))
      isOn = isOn & (Term{&b, index} < Term{&b, size});
    return isOn.value;
  });
}

bool convertBroadcast(Op op, Rewriter &r) {
  Value source = asTensor(r, op.operand(0));
  return replaceByLanes(op, r, [&](Builder &b, Values at) {
    ValueList from = at.takeBack(source.type().rank()).toList();
    for (auto [index, size] : llvm::zip(from, source.type().shape()))
      if (size == 1)
        index = b.indexConstant(0);
    return laneOf(b, source, from);
  });
}

bool convertTranspose(Transpose op, Rewriter &r) {
  Value source = asTensor(r, op.source());
  return replaceByLanes(op, r,
                        [&](Builder &b, Values at) { return laneOf(b, source, pick(at, inverted(op.permutation()))); });
}

bool convertShapeCast(Cast op, Rewriter &r) {
  auto wholeOf = [](Type type) { return shaped::Groups{shaped::Group(otherDimensions(type.rank(), {}))}; };
  Value tensor = asTensor(r, op.source());
  Type type = tensorFor(op.result().type());
  if (tensor.type().rank() > 1)
    tensor = shaped::createCollapse(r, tensor, wholeOf(tensor.type()));
  return finish(op, r, type.rank() > 1 ? shaped::createExpand(r, tensor, wholeOf(type), type) : tensor);
}

/// Where the part that an extract or insert moves lies in the whole. A position outside gives poison, so any will do.
shaped::Window windowOf(Op op, Builder &b, Type whole, Type part) {
  MixedList sizes(whole.rank() - part.rank(), 1);
  llvm::append_range(sizes, lengthsOf(part));
  shaped::Window window = shaped::Window::atOrigin(sizes);
  if (op.is(extractSlice, insertSlice)) {
    llvm::copy(op.findAttr("offsets").cast<ArrayAttr>().toIntegers(), window.offsets.begin());
    return window;
  }
  MixedList position = op.is(extract) ? Extract(op).position() : Insert(op).position();
  for (auto [offset, at, length] : llvm::zip(window.offsets, position, lengthsOf(whole)))
    offset = Mixed(b.createOrFold(arith::minUI, {b.materialize(at), b.indexConstant(length - 1)})).folded();
  return window;
}

bool convertExtract(Op op, Rewriter &r) {
  Value whole = asTensor(r, op.operand(0));
  Type type = op.result().type();
  shaped::Window window = windowOf(op, r, whole.type(), type);
  if (!isLargeVector(type))
    return r.replace(op, readPart(r, whole, r.materialize(window.offsets), type));
  return finish(op, r, shaped::createSlice(r, whole, window, tensorFor(type)));
}

bool convertInsert(Op op, Rewriter &r) {
  Value part = op.operand(0), whole = asTensor(r, op.operand(1));
  shaped::Window window = windowOf(op, r, whole.type(), part.type());
  return finish(op, r,
                isLarge(part) ? tensor::createInsertSlice(r, asTensor(r, part), whole, window)
                              : writePart(r, part, whole, r.materialize(window.offsets)));
}

// Reductions.

bool isLargeReduction(Op op) {
  return op.is(reduction, multiReduction, contract, outerProduct) &&
         (hasLargeVectors(op) || termsOf(op).domain.lanes() > mostUnrolledTerms);
}

/// `whole` is `op`, or the vector.mask around it.
bool convertReduction(Op whole, Op op, Value mask, Rewriter &r) {
  Terms terms = termsOf(op);
  Type type = op.result().type(), element = type.element();
  Value acc = asTensor(r, terms.acc.value);
  bool accumulates = acc || !op.is(outerProduct);
  if (!accumulates)
    acc = r.create(tensor::empty, {{}, tensorFor(type)});
  else if (!acc) // A sum of no lanes is +0.
    acc = mask && terms.kind == Combiner::Add ? arith::zero(r, element) : neutral(r, terms.kind, element);
  mask = asTensor(r, mask);
  for (Factor &factor : terms.factors)
    factor.value = asTensor(r, factor.value);
  // A contraction runs along the accumulator's rows innermost, where LLVM can vectorise it.
  ArrayRef<int64_t> rows = ArrayRef(terms.acc.dimensions).take_back(op.is(contract) ? 1 : 0);
  Position order = otherDimensions(terms.domain.rank(), rows);
  llvm::append_range(order, rows);

  auto accumulate = [&](Builder &b, Values counters, Values sofar) {
    ValueList at = pick(counters, inverted(order)), place = pick(at, terms.acc.dimensions), lanes;
    for (const Factor &factor : terms.factors)
      lanes.push_back(arith::convert(b, laneOf(b, factor.value, pick(at, factor.dimensions)), element));
    Value old = laneOf(b, sofar[0], place), next = lanes[0];
    if (terms.fuses()) {
      next = arith::apply(b, math::fma, {lanes[0], lanes[1], old});
    } else {
      if (lanes.size() == 2)
        next = combine(b, Combiner::Mul, lanes[0], lanes[1]);
      if (accumulates)
        next = combine(b, terms.kind, old, next, arith::fastMathOf(op));
    }
    if (mask && accumulates)
      next = b.create(arith::select, {laneOf(b, mask, at), next, old});
    return ValueList{type.isVector() ? writePart(b, next, sofar[0], place) : next};
  };
  return finish(whole, r, forEachIndex(r, MixedList(withDimensions(terms.domain, order).lengths()), acc, accumulate));
}

bool convertMask(Mask op, Rewriter &r) {
  Op masked = op.masked();
  if (masked && isLargeReduction(masked))
    return convertReduction(op, masked, op.mask(), r);
  Expansion results = hasLargeVectors(op) || (masked && hasLargeVectors(masked)) ? expandMask(r, op) : std::nullopt;
  return results && r.replace(op, *results);
}

// Memory.

/// Moves each lane from or to where `locate` puts a cursor. `data` is what is written, or what a read leaves alone.
bool moveLanes(Op op, Rewriter &r, Value base, Value data, bool writes,
               function_ref<Cursor(Builder &, Values)> locate) {
  Type type = (writes ? data : op.result()).type();
  if (base.type().element() != type.element())
    return false;
  data = asTensor(r, data);
  if (!writes)
    return replaceByLanes(
        op, r, [&](Builder &b, Values at) { return locate(b, at).load(b, data ? laneOf(b, data, at) : Value()); });
  Values updated = Values(base).takeFront(op.numResults());
  return r.replace(op, forEachIndex(r, MixedList(lengthsOf(type)), updated, [&](Builder &b, Values at, Values sofar) {
                     Value next = locate(b, at).store(b, laneOf(b, data, at), sofar.empty() ? Value() : sofar[0]);
                     return ValueList(sofar.size(), next);
                   }));
}

bool convertTransfer(Op op, Rewriter &r) {
  Transfer transfer(op);
  Value mask = asTensor(r, transfer.mask);
  bool writes = op.is(transferWrite);
  Position moving = maskDimensions(transfer.map);
  Value data = writes ? op.operand(0) : TransferRead(op).padding();
  return moveLanes(op, r, transfer.base, data, writes, [&](Builder &b, Values at) {
    Cursor cursor(transfer.base, transfer.indices);
    for (int64_t dim : moving)
      cursor.advance(b, transfer.map.dimPosition(dim), at[dim], !transfer.isInBounds(dim));
    if (mask)
      cursor.require(b, laneOf(b, mask, moving.empty() ? ValueList{b.indexConstant(0)} : pick(at, moving)));
    return cursor;
  });
}

template <typename View>
bool convertAccess(View op, Rewriter &r, Value data, bool writes, Value mask = {}, Value offsets = {}) {
  unsigned rank = op.indices().size();
  if (rank < (offsets ? 1 : (data ? data : op.result()).type().rank()) ||
      (offsets && !offsets.type().element().isSignless() && !offsets.type().element().isIndex()))
    return false;
  mask = asTensor(r, mask);
  offsets = asTensor(r, offsets);
  return moveLanes(op, r, op.base(), data, writes, [&](Builder &b, Values at) {
    Cursor cursor(op.base(), op.indices());
    ValueList distances =
        offsets ? ValueList{arith::convert(b, laneOf(b, offsets, at), b.context().index)} : at.toList();
    for (auto [dim, distance] : llvm::enumerate(distances))
      cursor.advance(b, rank - distances.size() + dim, distance, false);
    if (mask)
      cursor.require(b, laneOf(b, mask, at));
    return cursor;
  });
}

// Control flow.

bool carriesTensors(Op op) {
  return op.is(scf::for_, scf::if_, scf::while_, scf::indexSwitch, scf::executeRegion, affine::for_, affine::if_);
}

/// Makes tensors of the large vectors that flow through the op's regions.
void convertFlows(Op op) {
  Rewriter r(op);
  llvm::SmallSetVector<Value, 4> targets;
  op.def().flows(op, [&](Uses from, Values to) {
    for (auto [use, target] : llvm::zip(from, to))
      if (isLarge(target)) {
        Builder before = r.before(use.user());
        use.set(asTensor(before, use.get()));
        targets.insert(target);
      }
  });
  for (Value target : targets) {
    Type type = target.type();
    target.setType(tensorFor(type));
    r.moveAfterDefinition(target);
    Value cast = castTo(r, target, type);
    r.replaceUsesExcept(target, cast, cast.producer());
  }
}

PatternSet makePatterns() {
  PatternSet patterns;
  auto add = [&](std::initializer_list<const OpDef *> defs, Hook<bool(Op, Rewriter &)> convert) {
    for (const OpDef *def : defs)
      patterns.addErased(*def,
                         [=](Op op, Rewriter &r) { return hasLargeVectors(op) && !maskOf(op) && convert(op, r); });
  };
  for (const OpDef *def : OpDef::all())
    if (def->has(Elementwise) || def == &fma)
      add({def}, convertElementwise);
  add({&arith::constant, &ub::poison}, convertConstant);
  add({&createMask, &constantMask}, convertMaskOfSizes);
  add({&step}, [](Op op, Rewriter &r) { return replaceByLanes(op, r, [](Builder &, Values at) { return at[0]; }); });
  add({&broadcast}, convertBroadcast);
  add({&transpose}, convertTranspose);
  add({&shapeCast}, convertShapeCast);
  add({&extract, &extractSlice}, convertExtract);
  add({&insert, &insertSlice}, convertInsert);
  add({&transferRead, &transferWrite}, convertTransfer);
  add({&load}, [](Load op, Rewriter &r) { return convertAccess(op, r, {}, false); });
  add({&store}, [](Store op, Rewriter &r) { return convertAccess(op, r, op.value(), true); });
  add({&maskedLoad},
      [](MaskedLoad op, Rewriter &r) { return convertAccess(op, r, op.passThrough(), false, op.mask()); });
  add({&maskedStore}, [](MaskedStore op, Rewriter &r) { return convertAccess(op, r, op.value(), true, op.mask()); });
  add({&gather},
      [](Gather op, Rewriter &r) { return convertAccess(op, r, op.passThrough(), false, op.mask(), op.offsets()); });
  add({&scatter},
      [](Scatter op, Rewriter &r) { return convertAccess(op, r, op.value(), true, op.mask(), op.offsets()); });
  add({&print}, [](Print op, Rewriter &r) { return expandPrint(r, op, true) && r.erase(op); });
  for (const OpDef *def : std::initializer_list<const OpDef *>{&reduction, &multiReduction, &contract, &outerProduct})
    patterns.addErased(*def, [](Op op, Rewriter &r) {
      return !maskOf(op) && isLargeReduction(op) && convertReduction(op, op, {}, r);
    });
  patterns.add(mask, convertMask);
  return patterns;
}

} // namespace
} // namespace vector

bool isLargeVector(Type type) { return type.isVector() && vector::laneCount(type) > vector::mostUnrolledLanes; }

bool convertLargeVectorsToTensors(Op module) {
  static const PatternSet patterns = vector::makePatterns();
  bool hasChanged = false;
  module.walkPreorder([&](Op function) {
    if (!function.has(FunctionLike))
      return Walk::Continue;
    bool isSmall = function.walkPreorder([](Op op) {
      return vector::hasLargeVectors(op) || vector::isLargeReduction(op) ? Walk::Stop : Walk::Continue;
    });
    // A kernel's vectors are chosen to suit the registers.
    if (isSmall || function.findAttr(llvmir::kernelAttr))
      return Walk::SkipRegions;
    hasChanged = true;
    function.walk([](Op op) {
      if (vector::carriesTensors(op))
        vector::convertFlows(op);
    });
    applyOnce(function, patterns);
    llvmir::reconcileCasts(function);
    function.walk([](Op op) {
      if (!op.is(builtin::unrealizedCast) || op.numOperands() != 1 || op.numResults() != 1)
        return;
      Type from = op.operand(0).type(), to = op.result().type();
      if (from.isVector() != to.isVector() && vector::tensorFor(from) == vector::tensorFor(to))
        vector::materializeCast(op);
    });
    return Walk::SkipRegions;
  });
  return hasChanged;
}

} // namespace shale
