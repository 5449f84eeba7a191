// Constants, and scalar ops on every element of a shaped value.
#include "shale/interpreter/Machine.h"

#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/builtin/Ops.h"
#include "shale/dialect/index/Ops.h"

namespace shale::interpreter {
namespace {

SmallVector<View, 2> evaluateEach(const Evaluation &evaluation, ArrayRef<View> operands, unsigned numResults,
                                  Values described = {}) {
  ArrayRef<int64_t> sizes;
  for (const View &operand : operands) {
    if (!sizes.empty() && operand.rank() > 0 && ArrayRef(operand.sizes) != sizes)
      undefined("has operands whose sizes disagree: ", describe(sizes), " and ", describe(operand.sizes));
    sizes = operand.rank() > 0 ? operand.sizes : sizes;
  }
  bool isUniform = llvm::all_of(operands, [](const View &operand) { return operand.isUniform(); });
  int64_t count = isUniform ? 1 : countOf(sizes);
  spend(count);

  std::shared_ptr<Buffer> copies[Evaluator::maxOperands];
  Lanes lanes[Evaluator::maxOperands];
  for (auto [index, operand] : llvm::enumerate(operands)) {
    operand.check(false);
    bool isLinear = operand.isUniform() || operand.isPacked();
    const Buffer &buffer = isLinear ? *operand.buffer : *(copies[index] = operand.copied().buffer);
    int64_t offset = isLinear && count > 0 ? operand.offset : 0, step = operand.isUniform() ? 0 : operand.elementBytes;
    lanes[index] = {buffer.data + offset, step, buffer.taints ? buffer.taints + offset : nullptr, step};
  }
  SmallVector<View, 2> results;
  char *to[Evaluator::maxResults];
  for (unsigned index = 0; index < numResults; ++index)
    to[index] =
        results.emplace_back(View::allocate(evaluation.result(index).bytes, isUniform ? ArrayRef<int64_t>() : sizes))
            .data();
  SmallVector<uint8_t, 64> taints;
  taints.resize_for_overwrite(count);
  bool isTainted = runLanes(evaluation, described, count, lanes, to, taints.data());
  for (View &result : results) {
    for (int64_t lane = 0; isTainted && lane < count; ++lane)
      result.buffer->setTaint(lane * result.elementBytes, result.elementBytes, taints[lane]);
    if (isUniform)
      result = result.broadcast(sizes);
  }
  return results;
}

Datum poisonOf(Type type) {
  bool hasElements = type.isScalar() ? bytesOf(type) > Datum::inlineBytes : type.isRanked() && !type.isMemRef();
  if (!hasElements || !type.hasStaticShape())
    return Datum::of(0, Poison);
  return View::allocate(bytesOf(type.element()), {}, Poison).broadcast(lengthsOf(type));
}

const Meaning select(arith::select, [](arith::Select op, Machine &machine) {
  if (op.condition().type().isShaped())
    return runElementwise(op, machine);
  Datum condition = machine[op.condition()], chosen = machine.take(op.operand(condition.words[0] & 1 ? 1 : 2));
  if (condition.taint != Clean && chosen.view && !op.result().type().isMemRef())
    chosen = View::allocate(chosen.view->elementBytes, {}, condition.taint).broadcast(chosen.view->sizes);
  else if (condition.taint != Clean)
    chosen = Datum::of(0, condition.taint);
  machine[op.result()] = std::move(chosen);
});

/// A memref stays a view of the same memory.
const Meaning bitcast(arith::bitcast,
                      [](Op op, Machine &machine) { machine[op.result()] = machine.take(op.operand(0)); });

const Meaning sizeOf(indexes::sizeOf,
                     [](Op op, Machine &machine) { machine[op.result()] = Datum::of(op.result().type().width()); });

const Meaning unreachable(ub::unreachable, [](Op, Machine &) { undefined("was reached"); });

/// Only between types that are stored alike, such as i32 and si32.
const Meaning unrealizedCast(builtin::unrealizedCast, [](Op op, Machine &machine) {
  auto areAlike = [](Type a, Type b) {
    Type x = a.element(), y = b.element();
    return a == b || (x.isIntOrIndex() && y.isIntOrIndex() && x.width() == y.width() && a.withElement(y) == b);
  };
  if (!llvm::equal(op.operands().types(), op.results().types(), areAlike))
    unsupported("has no meaning from (", op.operands().types(), ") to (", op.results().types(), ")");
  machine.set(op.results(), machine.take(op.operands()));
});

} // namespace

Datum constantOf(Attr value, Type type) {
  if (ub::isPoison(value))
    return poisonOf(type);
  if (DenseAttr dense = toDense(value)) {
    auto buffer = std::make_shared<Buffer>(dense.blob()->bytes());
    int64_t bytes = bytesOf(type.element());
    return dense.isSplat() ? View::over(buffer, 0, bytes, {}).broadcast(lengthsOf(type))
                           : View::over(buffer, 0, bytes, lengthsOf(type));
  }
  if (auto resource = value.as<ResourceAttr>())
    unsupported("needs the resource '", resource.resource()->name, "', whose data the file leaves out");
  std::optional<Int> bits = scalarBits(value);
  if (!bits || !type.isScalar())
    unsupported("holds ", value, ", which is not made of numbers");
  Encoding encoding(type);
  Datum datum = encoding.bytes > Datum::inlineBytes ? View::allocate(encoding.bytes, {}) : Datum();
  encoding.storeBits(*bits, const_cast<char *>(datum.bytes()));
  return datum;
}

bool runLanes(const Evaluation &evaluation, Values operands, size_t count, const Lanes *lanes, char *const *results,
              uint8_t *taints) {
  try {
    return evaluation.run(count, lanes, results, taints);
  } catch (const UndefinedLane &failure) {
    Stop stop{Ending::Undefined, failure.reason};
    for (auto [index, operand] : llvm::enumerate(operands)) {
      Int bits = evaluation.operand(index).loadBits(lanes[index].data + int64_t(failure.lane) * lanes[index].step);
      uint8_t taint = lanes[index].taint(failure.lane);
      stop.notes.push_back(
          {{},
           concat(operand.type().isShaped() ? concat("element ", failure.lane, " of ") : "", operand, " is ",
                  taint ? describe(taint) : concat(scalarFromBits(operand.type().element(), bits)))});
    }
    throw stop;
  }
}

void runElementwise(Op op, Machine &machine) {
  SmallVector<View, 3> operands;
  for (Value operand : op.operands()) {
    if (!operand.type().element().isScalar() || operand.type().isMemRef())
      unsupported("has no meaning on ", operand.type());
    operands.push_back(machine.elements(operand));
  }
  for (auto [index, result] : llvm::enumerate(evaluateEach(Evaluation(op), operands, op.numResults(), op.operands())))
    machine.setElements(op.result(index), std::move(result));
}

View mapElements(const OpDef &def, ArrayRef<View> operands, ArrayRef<Type> types, Type result) {
  return evaluateEach(Evaluation(*def.evaluator, types, result ? result : types[0]), operands, 1)[0];
}

View selectElements(const View &mask, const View &ifTrue, const View &ifFalse, Type element) {
  return mapElements(arith::select, {mask, ifTrue, ifFalse}, {element.context().i1, element, element}, element);
}

View reduceElements(const OpDef &combiner, Type element, const View &source, ArrayRef<int64_t> dimensions,
                    std::optional<View> accumulator, std::optional<View> mask) {
  Indices order(dimensions);
  llvm::sort(order);
  order.append(dimensionsOf(source.rank(), dimensions));
  View slices = source.permuted(order);
  Evaluation combine(*combiner.evaluator, {element, element}, element);
  forEachIndex(ArrayRef(slices.sizes).take_front(dimensions.size()), [&](ArrayRef<int64_t> index) {
    View next = accumulator ? evaluateEach(combine, {*accumulator, slices.at(index)}, 1)[0] : slices.at(index);
    accumulator = mask ? selectElements(mask->permuted(order).at(index), next, *accumulator, element) : next;
  });
  return *accumulator;
}

} // namespace shale::interpreter
