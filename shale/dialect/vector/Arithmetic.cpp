// The vector ops that compute: fma, reductions, scans, outer products and contractions.
#include "shale/dialect/vector/Common.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

namespace shale::vector {
namespace {

const EnumCases combiners{{"add", "mul", "minui", "minsi", "minnumf", "maxui", "maxsi", "maxnumf", "and", "or", "xor",
                           "minimumf", "maximumf"}};
const EnumCases iterators{{"parallel", "reduction"}};

/// What is left of `source` once these dimensions are reduced: a scalar if no dimension is.
Type reducedType(VectorType source, ArrayRef<int64_t> dimensions) {
  return innerType(withDimensions(source, otherDimensions(source.rank(), dimensions)), 0);
}

void verifyReduction(Reduction op) {
  op.require(op.source().type().rank() <= 1, "reduces vectors of rank 0 or 1, not ", op.source().type());
  requireKind(op.location(), op.kind(), op.result().type());
}

void verifyMultiReduction(MultiReduction op) {
  for (int64_t dim : op.dimensions())
    op.require(dim >= 0 && dim < op.source().type().rank(), "reduces dimension ", dim, " of ", op.source().type());
  requireResultType(op, reducedType(vectorType(op.source()), op.dimensions()));
}

/// Replaces a reduction that has one element for each result, and the vector.mask around it if there is one.
bool replaceByOneStep(Op op, Rewriter &rewriter, Value acc, function_ref<Value(Value element)> combineWithAcc) {
  Mask masking = maskOf(op);
  Type type = op.result().type();
  if ((masking && !acc) || (acc && type.element().isInteger() && !type.element().isSignless()))
    return false;
  auto flatten = [&](Value value, Type to) -> Value {
    if (to.isVector())
      return rewriter.create(shapeCast, {value, to});
    return rewriter.create(extract, {value, MixedList(value.type().rank())});
  };
  if (masking)
    rewriter.moveBefore(masking);
  Value isOn = masking ? flatten(masking.mask(), type.withElement(op.context().i1)) : Value();
  Value result = flatten(op.operand(0), type);
  if (acc)
    result = combineWithAcc(result);
  return masking ? rewriter.replace(masking, arith::select, {isOn, result, acc}) : rewriter.replace(op, result);
}

bool reduceOneLane(Reduction op, Rewriter &rewriter) {
  return sameLaneCount(op.source().type(), op.result().type()) &&
         replaceByOneStep(op, rewriter, op.acc(), [&](Value element) {
           return combine(rewriter, op.kind(), element, op.acc(), op.fastmath());
         });
}

bool reduceUnitDimensions(MultiReduction op, Rewriter &rewriter) {
  return sameLaneCount(op.source().type(), op.result().type()) && atomicKind(op.kind(), op.acc().type().element()) &&
         replaceByOneStep(op, rewriter, op.acc(),
                          [&](Value element) { return combine(rewriter, op.kind(), op.acc(), element); });
}

void verifyScan(Scan op) {
  VectorType type = vectorType(op.source());
  op.require(op.dimension() >= 0 && op.dimension() < type.rank(), "scans dimension ", op.dimension(), " of ", type);
  Type expected = withDimensions(type, otherDimensions(type.rank(), op.dimension()));
  op.require(op.initial().type().shape() == expected.shape() && op.initial().type().element() == type.element(),
             "needs an initial value of type ", expected, ", but has ", op.initial().type());
  requireKind(op.location(), op.kind(), type.element());
}

Type outerProductType(Type lhs, Type rhs) {
  if (!OneDimensional.accepts(lhs) || !OneDimensional.accepts(rhs))
    return lhs;
  return VectorType::get({lhs.size(0), rhs.size(0)}, lhs.element(), {isScalable(lhs), isScalable(rhs)});
}

void parseOuterProduct(Parser &parser, OpState &state) {
  OperandRefs operands = parser.operands();
  parser.attrDict(state);
  Types types = parser.colonTypes();
  if (types.size() != 2 || operands.size() < 2 || operands.size() > 3)
    fail(state.location, "'vector.outerproduct' takes two or three operands, and the types of the first two");
  state.resultTypes = {outerProductType(types[0], types[1])};
  types.resize(operands.size(), state.resultTypes[0]);
  state.setOperands(parser.resolve(operands, types));
}

/// With an accumulator, the kind is written even when it is the default. Without one, it does not matter.
void printOuterProduct(OuterProduct op, Printer &printer) {
  printer << ' ' << op.operands();
  if (op.acc())
    printer.attrDict(op, {OuterProduct::kindField},
                     {{StringAttr::get(op.context(), "kind"), op.attribute(OuterProduct::kindField)}});
  printer << " : " << op.lhs().type() << ", " << op.rhs().type();
}

void verifyOuterProduct(OuterProduct op) {
  Type lhs = op.lhs().type(), rhs = op.rhs().type();
  op.require(rhs == lhs.element() || OneDimensional.accepts(rhs), "multiplies ", lhs,
             " by one element or a vector of rank 1, not by ", rhs);
  op.require(!rhs.isVector() || isScalable(rhs) || !isScalable(lhs), "needs a scalable second operand beside ", lhs);
  requireSameElements(op, op.lhs(), op.rhs());
  requireResultType(op, outerProductType(lhs, rhs));
  requireKind(op.location(), op.kind(), lhs.element());
}

/// The custom form has strings for the iterator types.
Attr iteratorsFromStrings(Attr list) {
  if (!list.is<ArrayAttr>())
    return list;
  SmallVector<Attr> converted(list.children<Attr>());
  for (Attr &entry : converted)
    if (auto value = entry.is<StringAttr>() ? iterators.valueOf(entry.bytes()) : std::nullopt)
      entry = enumAttr(list.context(), iteratorAttr, *value);
  return ArrayAttr::get(list.context(), converted);
}

void parseContract(Parser &parser, OpState &state) {
  for (NamedAttr entry : parser.attribute<DictAttr>("a dictionary of maps and iterator types").entries())
    state.setAttr(entry.name, entry.value);
  OperandRefs operands = parser.operands();
  parser.attrDict(state);
  state.set(Contract::iteratorsField, iteratorsFromStrings(state.attribute(Contract::iteratorsField)));
  Types types = parser.colonTypes();
  parser.expect("into");
  state.resultTypes = {parser.type()};
  if (operands.size() != 3 || types.size() < 2)
    fail(state.location, "'vector.contract' takes three operands, the types of the first two, and the result's");
  state.setOperands(parser.resolve(operands, {types[0], types[1], state.resultTypes[0]}));
}

void printContract(Contract op, Printer &printer) {
  printer << " {indexing_maps = " << op.indexingMaps() << ", iterator_types = [";
  printer.commaList(op.iterators(), [&](Attr iterator) { printer.string(iterators.names[enumValue(iterator)]); });
  printer << "], kind = " << op.attribute(Contract::kindField) << "} " << op.operands();
  printer.attrDict(op.extraAttrs().entries())
      << " : " << op.lhs().type() << ", " << op.rhs().type() << " into " << op.result().type();
}

void verifyContract(Contract op) {
  Type element = op.lhs().type().element(), acc = op.acc().type();
  requireSameElements(op, op.lhs(), op.rhs());
  op.require(!element.isInteger() || element.isSignless(), "needs signless integers, but has ", element);
  op.require(op.maps().size() == 3, "needs 3 indexing maps, but has ", op.maps().size());
  unsigned rank = op.iterators().size();
  for (auto [map, operand] : llvm::zip(op.maps(), op.operands()))
    op.require(map.numDims() == rank && map.numResults() == operand.type().rank() && map.isProjectedPermutation(),
               "needs a map that picks ", operand.type().rank(), " different ones of its ", counted(rank, "iterator"),
               " for ", operand.type(), ", but has ", map);
  bool contracts = false, contractsAll = true;
  for (unsigned dim : llvm::seq(rank)) {
    std::optional<unsigned> inLhs = op.maps()[0].resultOfDim(dim), inRhs = op.maps()[1].resultOfDim(dim);
    op.require(inLhs || inRhs, "uses iterator ", dim, " in neither of its factors");
    contractsAll &= inLhs && inRhs && op.reduces(dim);
    if (!inLhs || !inRhs)
      continue;
    Size left = op.lhs().type().size(*inLhs), right = op.rhs().type().size(*inRhs);
    op.require(left == right, "pairs a dimension of ", left, " with one of ", right, " in iterator ", dim);
    contracts |= op.reduces(dim);
  }
  op.require(contracts, "needs a reduction iterator that both factors use");
  op.require(acc.isVector() != contractsAll,
             "needs a scalar accumulator exactly if it contracts every iterator, but has ", acc);
  Type expected = innerType(withDimensions(op.domain(acc.element()), op.maps()[2].dimPositions()), 0);
  if (acc.shape() != expected.shape() || acc.isShaped() != acc.isVector())
    requireResultType(op, expected);
  requireKind(op.location(), op.kind(), acc.element());
}

/// Adding to a sum of products that starts from zero is starting from the addend.
bool accumulateInContraction(Op add, Rewriter &rewriter) {
  for (unsigned side : {0, 1}) {
    Contract product = add.operand(side).producer(contract);
    if (product && product.kind() == Combiner::Add && arith::is(product.acc(), arith::Special::Zero)) {
      Op copy = rewriter.clone(product);
      copy.setOperand(2, add.operand(1 - side));
      return rewriter.replace(add, copy);
    }
  }
  return false;
}

const ExtraPattern additionToContraction({&arith::addI, &arith::addF}, accumulateInContraction);

} // namespace

VectorType Contract::domain(Type element) const {
  Sizes shape(iterators().size());
  SmallVector<bool> scalable(shape.size());
  for (unsigned side : {0, 1})
    for (auto [index, dim] : llvm::enumerate(maps()[side].dimPositions()))
      std::tie(shape[dim], scalable[dim]) = extentOf(operand(side).type(), index);
  return VectorType::get(shape, element, scalable);
}

const NodeDef combinerAttr({.name = "#vector.kind", .cases = &combiners});
const NodeDef iteratorAttr({.name = "#vector.iterator_type", .cases = &iterators});

const Def<Fma> fma({
    .name = "vector.fma",
    .traits = Pure | Elementwise,
    .syntax = "$lhs `,` $rhs `,` $acc attr-dict `:` type($lhs)",
    .rules = {{"lhs", {"a vector of floats", [](Type type) { return type.isVector() && type.element().isFloat(); }}}},
});

const Def<Reduction> reduction({
    .name = "vector.reduction",
    .traits = Pure,
    .syntax =
        "$kind `,` $source (`,` $acc^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($source) `into` type($result)",
    .verify = verifyReduction,
    .simplify = {reduceOneLane},
});

const Def<MultiReduction> multiReduction({
    .name = "vector.multi_reduction",
    .traits = Pure,
    .syntax = "$kind `,` $source `,` $acc attr-dict $dimensions `:` type($source) `to` type($result)",
    .verify = verifyMultiReduction,
    .simplify = {reduceUnitDimensions},
});

const Def<Scan> scan({
    .name = "vector.scan",
    .traits = Pure,
    .syntax = "$kind `,` $source `,` $initial attr-dict `:` type($source) `,` type($initial)",
    .nameValues =
        [](Scan op, NameValue name) {
          name(op.scanned(), "dest");
          name(op.accumulated(), "accumulated_value");
        },
    .verify = verifyScan,
});

const Def<OuterProduct> outerProduct({
    .name = "vector.outerproduct",
    .traits = Pure,
    .parse = parseOuterProduct,
    .print = printOuterProduct,
    .verify = verifyOuterProduct,
});

const Def<Contract> contract({
    .name = "vector.contract",
    .traits = Pure,
    .parse = parseContract,
    .print = printContract,
    .verify = verifyContract,
});

} // namespace shale::vector
