// The canonicalization patterns of the structured ops.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/linalg/Family.h"
#include "shale/dialect/linalg/Patterns.h"
#include "shale/dialect/shaped/Specs.h"
#include "shale/dialect/tensor/Patterns.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace shale::linalg {
namespace {

bool eraseEmptyNest(Structured op, Rewriter &rewriter) {
  auto isEmpty = [](Value operand) {
    return operand.type().isMemRef() && llvm::is_contained(operand.type().shape(), 0);
  };
  return llvm::any_of(op.operands(), isEmpty) && llvm::is_contained(op.staticLoopSizes(), 0) && rewriter.erase(op);
}

/// Whether the op would still be valid with these operand types.
bool sizesWouldAgree(Structured op, ArrayRef<Type> types) {
  Sizes loops(op.numLoops(), Size::dynamic());
  for (auto [type, map] : llvm::zip(types, op.maps()))
    for (auto [expr, size] : llvm::zip(map.results(), type.shape())) {
      if (!expr.isDim() || size.isDynamic())
        continue;
      if (!loops[expr.position()].mayEqual(size))
        return false;
      loops[expr.position()] = size;
    }
  if (!isStatic(loops) || llvm::is_contained(loops, 0))
    return true;
  SmallVector<int64_t> lasts = llvm::map_to_vector(loops, [](Size size) { return size.value() - 1; });
  for (auto [type, map] : llvm::zip(types, op.maps()))
    for (auto [expr, size] : llvm::zip(map.results(), type.shape()))
      if (size.isStatic() && indexOutside(expr, size.value(), lasts))
        return false;
  return true;
}

/// Replaces `op` by one like it whose operands are cast to `types`. Returns the new op.
Op retype(Structured op, Rewriter &rewriter, ArrayRef<Type> types) {
  ValueList operands;
  for (auto [operand, type] : llvm::zip(op.operands(), types))
    operands.push_back(shaped::castTo(rewriter, operand, type));
  Op retyped = rewriter.rebuild(op, operands, types.take_back(op.numResults()));
  ValueList results;
  for (auto [result, old] : llvm::zip(retyped.results(), op.results()))
    results.push_back(shaped::castTo(rewriter, result, old.type()));
  rewriter.replace(op, results);
  return retyped;
}

/// A loop's size that one operand knows becomes part of the others' types.
bool spreadStaticSizes(Structured op, Rewriter &rewriter) {
  if (llvm::all_of(op.operands(), [](Value operand) { return operand.type().hasStaticShape(); }) || !op.isOnTensors() ||
      !llvm::all_of(op.maps(), [](AffineMap map) { return map.isProjectedPermutation(); }))
    return false;
  Sizes loops = op.staticLoopSizes();
  Types types = op.operands().types();
  auto fits = [&](AffineMap map) { return shaped::isValidShape(map.permute<Size>(loops)); };
  if (!sizesWouldAgree(op, types) || !llvm::all_of(op.maps(), fits))
    return false;
  for (auto [type, map] : llvm::zip(types, op.maps()))
    if (!type.hasStaticShape())
      type = type.withShape(map.permute<Size>(loops));
  return types != op.operands().types() && retype(op, rewriter, types);
}

bool computeBeforeCasts(Structured op, Rewriter &rewriter) {
  if (llvm::none_of(op.operands(), [](Value operand) { return bool(operand.producer(tensor::cast)); }))
    return false;
  Types types;
  for (Value operand : op.operands()) {
    Value source = shaped::sourceOfLooseningCast(operand);
    types.push_back((source ? source : operand).type());
  }
  return sizesWouldAgree(op, types) && tensor::updateBeforeCasts(op, rewriter);
}

/// A cast that adds sizes to a result goes on its init instead.
bool castInitInstead(tensor::Cast cast, Rewriter &rewriter) {
  Structured op = Structured::of(cast.source().producer());
  // In another block, the cast might never run.
  if (!op || op.block() != cast.block() || !shaped::isTighteningCast(cast))
    return false;
  unsigned result = cast.source().index();
  Types types = op.operands().types();
  types[op.numInputs() + result] = cast.result().type();
  if (!sizesWouldAgree(op, types))
    return false;
  rewriter.startAt(op);
  return rewriter.replace(cast, retype(op, rewriter, types).result(result));
}

bool eraseSelfCopy(Copy op, Rewriter &rewriter) {
  return op.inputs()[0] == op.inits()[0] && rewriter.replace(op, op.inputs().takeFront(op.numResults()));
}

bool mergeTransposes(Transpose op, Rewriter &rewriter) {
  Transpose inner = op.input().producer(transpose);
  return inner && rewriter.replace(op, transpose,
                                   {inner.input(), op.init(), llvm::map_to_vector(op.permutation(), [&](int64_t from) {
                                      return inner.permutation()[from];
                                    })});
}

bool transposeBeforeBroadcast(Transpose op, Rewriter &rewriter) {
  Broadcast inner = op.input().producer(broadcast);
  if (!inner || !op.input().hasOneUse())
    return false;
  AffineMap placement = Structured(inner).maps().front();
  SmallVector<int64_t> added, order;
  for (int64_t dimension : inner.dimensions())
    added.push_back(llvm::find(op.permutation(), dimension) - op.permutation().begin());
  MixedList sizes = shaped::sizesOf(rewriter, inner.input()), permuted;
  for (int64_t dimension : op.permutation())
    if (std::optional<unsigned> source = placement.resultOfDim(dimension)) {
      order.push_back(*source);
      permuted.push_back(sizes[*source]);
    }
  Value init = tensor::createEmpty(rewriter, permuted, inner.input().type().element());
  return rewriter.replace(op, broadcast, {rewriter.create(transpose, {inner.input(), init, order}), op.init(), added});
}

bool mergeBroadcasts(Broadcast op, Rewriter &rewriter) {
  Broadcast inner = op.input().producer(broadcast);
  if (!inner)
    return false;
  SmallVector<int64_t> added(op.dimensions());
  for (int64_t dimension : inner.dimensions())
    added.push_back(Structured(op).maps().front().dimPosition(dimension));
  llvm::sort(added);
  return rewriter.replace(op, broadcast, {inner.input(), op.init(), added});
}

// Users of a fill.

/// The scalar that a linalg.fill made all of `tensor`'s elements; otherwise null.
Value fillerOf(Value tensor) { return tensor.producer(fill) ? tensor.producer().operand(0) : Value(); }
Value beforeFill(Value filled) { return filled.producer().operand(1); }

/// A reshape or concatenation of tensors filled alike is a fill.
bool fillAfterRearranging(Op op, Rewriter &rewriter) {
  unsigned count = op.is(tensor::concat) ? op.numOperands() : 1;
  Value filler = fillerOf(op.operand(0));
  if (!filler || !llvm::all_of(op.operands().takeFront(count), [&](Value part) { return fillerOf(part) == filler; }))
    return false;
  ValueList operands = op.operands().toList();
  for (Value &operand : llvm::make_range(operands.begin(), operands.begin() + count))
    operand = beforeFill(operand);
  Op init = rewriter.rebuild(op, operands, op.result().type());
  init.setExtraAttrs({});
  return rewriter.replace(op, fill, {filler, init.result()});
}

bool extractFiller(Op op, Rewriter &rewriter) {
  Value filler = fillerOf(op.operand(0));
  return filler && rewriter.replace(op, filler);
}

/// For a copy, transpose or pack.
bool fillInPlaceOfMove(Op op, Rewriter &rewriter) {
  Value filler = fillerOf(op.operand(0)), init = op.operand(1);
  if (!filler || filler.type() != init.type().element())
    return false;
  if (Pack packing = op.as(pack))
    if (!init.hasOneUse() || (packing.padding() && packing.padding() != filler))
      return false;
  return rewriter.replace(op, fill, {filler, init});
}

bool skipOverwrittenFill(Copy op, Rewriter &rewriter) {
  return fillerOf(op.inits()[0]) && rewriter.setOperand(op.operandUses()[1], beforeFill(op.inits()[0]));
}

bool fillInPlaceOfPad(tensor::Pad op, Rewriter &rewriter) {
  Value filler = fillerOf(op.source());
  if (!filler || filler != op.uniformValue())
    return false;
  MixedList sizes = shaped::foldConstants(*shaped::resolveSizes(rewriter, op.result()), /*nonNegative=*/true);
  if (!shaped::isValidShape(staticsOf(sizes)))
    return false;
  TensorType type = op.result().type().cast<TensorType>();
  Value filled = rewriter.create(fill, {filler, tensor::createEmpty(rewriter, sizes, type.element(), type.encoding())});
  return rewriter.replace(op, shaped::castTo(rewriter, filled, type));
}

/// Padding need not be inserted where the destination already holds its value.
bool insertWithoutPadding(tensor::InsertSlice op, Rewriter &rewriter) {
  constexpr unsigned maxSkipped = 64; // Keeps a chain of insertions linear.
  tensor::Pad pad = op.source().producer(tensor::pad);
  if (!pad || tensor::crops(pad) || op.source().type().rank() != op.dest().type().rank())
    return false;
  shaped::Window window = op.window();
  Value dest = op.dest();
  for (unsigned skipped = 0; skipped < maxSkipped; ++skipped)
    if (tensor::InsertSlice earlier = dest.producer(tensor::insertSlice);
        earlier && earlier.window().isDisjointFrom(window))
      dest = earlier.dest();
  if (!fillerOf(dest) || fillerOf(dest) != pad.uniformValue() || llvm::is_contained(pad.source().type().shape(), 0) ||
      !dynamicsOf(window.strides).empty())
    return false;
  AffineExprs dims = affineDims(op.context(), 2);
  for (auto [offset, low, stride] : llvm::zip(window.offsets, pad.low(), window.strides))
    offset = affine::foldedApply(rewriter, dims[0] * stride.literal() + dims[1], {low, offset});
  window.sizes = shaped::sizesOf(rewriter, pad.source());
  window = shaped::withAcceptedOffsets(rewriter, window, op.dest().type().shape());
  return rewriter.replace(op, tensor::createInsertSlice(rewriter, pad.source(), op.dest(), window));
}

using AddPattern = function_ref<void(const OpDef &, Pattern)>;

void listFillPatterns(AddPattern add) {
  for (const OpDef *def :
       std::initializer_list<const OpDef *>{&tensor::concat, &tensor::collapseShape, &tensor::expandShape})
    add(*def, fillAfterRearranging);
  for (const OpDef *def : std::initializer_list<const OpDef *>{&copy, &transpose, &pack})
    add(*def, fillInPlaceOfMove);
  add(copy, skipOverwrittenFill);
  add(tensor::extract, extractFiller);
  add(tensor::pad, fillInPlaceOfPad);
  add(tensor::insertSlice, insertWithoutPadding);
}

[[maybe_unused]] const bool areAttached = [] {
  auto attach = [](const OpDef &def, Pattern pattern) { (void)ExtraPattern(def, pattern); };
  attach(tensor::cast, castInitInstead);
  attach(generic, eraseIdentity);
  attach(broadcast, eraseIdentity);
  attach(broadcast, mergeBroadcasts);
  attach(copy, eraseSelfCopy);
  listFillPatterns(attach);
  attach(transpose, mergeTransposes);
  attach(transpose, transposeBeforeBroadcast);
  return true;
}();

} // namespace

std::vector<Pattern> structuredPatterns() { return {eraseEmptyNest, spreadStaticSizes, computeBeforeCasts}; }

Value beforeMemRefCast(Value value) {
  shaped::Cast cast = value.producer(shaped::memrefOps.cast);
  return cast && cast.source().type().isRanked() ? cast.source() : value;
}

bool absorbBufferCasts(Structured op) {
  if (llvm::all_of(op.operands(), [](Value operand) { return beforeMemRefCast(operand) == operand; }))
    return false;
  Types types(llvm::map_range(op.operands(), [](Value operand) { return beforeMemRefCast(operand).type(); }));
  return sizesWouldAgree(op, types) && shaped::absorbMemRefCasts(op);
}

void addDialectPatterns(PatternSet &patterns) {
  patterns.addWhere(Structured::describes, Pattern(eraseEmptyNest))
      .addWhere(Structured::describes, Pattern(spreadStaticSizes));
  patterns.add(tensor::cast, castInitInstead).add(pack, tileBeforeCasts).add(unpack, tileBeforeCasts);
}

void addFillPatterns(PatternSet &patterns) {
  listFillPatterns([&](const OpDef &def, Pattern pattern) { patterns.addErased(def, pattern); });
}

bool eraseIdentity(Structured op, Rewriter &rewriter) {
  if (!llvm::all_equal(op.maps()) || !op.body().hasOneOp())
    return false;
  if (op.numResults() == 0 && (op.numInputs() != 1 || !op.inputs().equals(op.inits())))
    return false;
  ValueList sources;
  for (auto [element, init] : llvm::zip(op.yielded(), op.initUses())) {
    if (!element.isArgument() || element.block() != &op.body())
      return false;
    Value source = sources.emplace_back(op.operand(element.index()));
    bool isSame = op.numResults() == 0
                      ? source == init.get()
                      : source.type().isTensor() && shaped::areCastCompatible(source.type(), init.get().type());
    if (!isSame || (source != init.get() && !op.covers(init)))
      return false;
  }
  for (auto [source, result] : llvm::zip(sources, op.results()))
    source = shaped::castTo(rewriter, source, result.type());
  return rewriter.replace(op, Values(sources).takeFront(op.numResults()));
}

} // namespace shale::linalg
