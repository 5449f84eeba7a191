// The ops between a vector and the list of all its elements.
#include "shale/dialect/vector/Common.h"

namespace shale::vector {
namespace {

void verifyElements(Op op, Values elements, Type type) {
  op.require(int64_t(elements.size()) == laneCount(type), "has ", counted(elements.size(), "element"), " for the ",
             laneCount(type), " of ", type);
  for (Value element : elements)
    op.require(element.type() == type.element(), "has an element of type ", element.type(), " for ", type);
}

Folded foldFromElements(FromElements op) {
  ToElements parts = op.operand(0).producer(toElements);
  if (parts && parts.source().type() == op.result().type() && parts.elements().equals(op.elements()))
    return parts.source();
  SmallVector<Attr> constants;
  for (Value element : op.elements())
    if (!constants.emplace_back(element.constant()).is<IntegerAttr, FloatAttr>())
      return {};
  return Attr(DenseAttr::get(op.result().type(), constants));
}

bool broadcastElement(FromElements op, Rewriter &rewriter) {
  return llvm::all_equal(op.elements()) && rewriter.replace(op, broadcast, {op.operand(0), op.result().type()});
}

/// All the elements of one inner vector, in order, are a reshape of it.
bool reshapeExtracted(FromElements op, Rewriter &rewriter) {
  Extract first = op.operand(0).producer(extract);
  if (!first || !isFixed(first.source().type()) || !isKnown(staticsOf(first)) || wrapsScalar(first))
    return false;
  ArrayRef<int64_t> lengths = lengthsOf(first.source().type()), outer = staticsOf(first);
  int64_t start = laneAt(outer, lengths), count = 1;
  for (; !outer.empty() && outer.back() == 0 && count < op.numOperands(); outer = outer.drop_back())
    count *= lengths[outer.size() - 1];
  if (count != op.numOperands())
    return false;
  for (auto [index, element] : llvm::enumerate(op.elements())) {
    Extract next = element.producer(extract);
    if (!next || next.source() != first.source() || !isKnown(staticsOf(next)) ||
        laneAt(staticsOf(next), lengths) != start + int64_t(index))
      return false;
  }
  return rewriter.replace(op, shapeCast, {extractAt(rewriter, first.source(), outer), op.result().type()});
}

void inferElements(OpState &state) {
  Type type = state.operands().front().type();
  if (!type.isVector() || laneCount(type) > limits::foldedElements)
    fail(state.location, "'vector.to_elements' needs a vector of at most ", limits::foldedElements, " lanes, not ",
         type);
  state.resultTypes.assign(laneCount(type), type.element());
}

bool foldToElements(ToElements op, SmallVectorImpl<Folded> &results) {
  if (FromElements list = op.source().producer(fromElements))
    results.assign(list.elements().begin(), list.elements().end());
  else if (Value scalar = splatSource(op.source()))
    results.assign(op.numResults(), scalar);
  return !results.empty();
}

bool elementsOfBroadcast(ToElements op, Rewriter &rewriter) {
  Cast producer = op.source().producer(broadcast);
  if (!producer || !isFixed(producer.source().type()))
    return false;
  ToElements fewer = rewriter.create(toElements, {producer.source()});
  return rewriter.replace(op, pickLanes(producer, fewer.elements()));
}

} // namespace

const Def<FromElements> fromElements({
    .name = "vector.from_elements",
    .traits = Pure,
    .syntax = "$elements attr-dict `:` type($result)",
    .verify = [](FromElements op) { verifyElements(op, op.elements(), op.result().type()); },
    .fold = foldFromElements,
    .simplify = {broadcastElement, reshapeExtracted},
});

const Def<ToElements> toElements({
    .name = "vector.to_elements",
    .traits = Pure,
    .syntax = "$source attr-dict `:` type($source)",
    .infer = inferElements,
    .verify = [](ToElements op) { verifyElements(op, op.elements(), op.source().type()); },
    .foldAll = foldToElements,
    .simplify = {elementsOfBroadcast},
});

} // namespace shale::vector
