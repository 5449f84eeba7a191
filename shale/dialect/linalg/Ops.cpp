// The structured ops with a syntax of their own: generic, map, reduce, transpose and broadcast; and yield and index.
#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/linalg/Family.h"
#include "shale/text/Generic.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

namespace shale::linalg {

static const EnumCases iteratorKinds{{"parallel", "reduction"}};
const NodeDef iteratorAttr({.name = "#linalg.iterator_type", .cases = &iteratorKinds});

void parseInsAndOuts(Parser &parser, OpState &state) {
  auto group = [&](StringRef keyword) {
    if (!parser.accept(keyword))
      return ValueList();
    parser.expect("(");
    ValueList values = parser.typedValues();
    parser.expect(")");
    return values;
  };
  if (parser.accept("<")) {
    parser.attrDict(state);
    parser.expect(">");
  }
  parser.attrDict(state);
  ValueList inputs = group("ins"), inits = group("outs");
  state.infersResults = false;
  if (state.def.numVariadicOperands == 2) {
    state.add(Generic::inputsField, inputs);
    state.add(Generic::initsField, inits);
    return;
  }
  size_t wanted = &state.def == &reduce ? inputs.size() : 1;
  if (inits.size() != wanted)
    fail(state.location, "'", state.def.name, "' needs ", counted(wanted, "init"), ", but has ", inits.size());
  addResultsFor(state, inits);
  inputs.append(inits);
  state.setOperands(inputs);
}

void printInsAndOuts(Structured op, Printer &printer) {
  if (Values inputs = op.inputs(); !inputs.empty())
    (printer << " ins(").typedValues(inputs) << ')';
  if (Values inits = op.inits(); !inits.empty())
    (printer << " outs(").typedValues(inits) << ')';
}

DictAttr allAttributes(Op op) {
  SmallVector<NamedAttr> attrs(op.extraAttrs().entries());
  for (const Field &field : op.def().fields)
    if (Attr value = holdsAttribute(field.kind) ? op.attribute(op.def().idOf(field)) : Attr())
      attrs.push_back({StringAttr::get(op.context(), field.irName), value});
  return DictAttr::get(op.context(), attrs);
}

void verifyDistinctDims(Op op, ArrayRef<int64_t> dimensions, Type type) {
  SmallBitVector seen(type.rank());
  for (int64_t dimension : dimensions) {
    op.require(dimension >= 0 && dimension < type.rank(), "names dimension ", dimension, ", which ", type, " lacks");
    op.require(!seen.test(dimension), "names dimension ", dimension, " twice");
    seen.set(dimension);
  }
}

namespace {

void nameArguments(Structured op, StringRef initName, NameValue name) {
  unsigned numInputs = op.numInputs();
  for (Value argument : op.region().arguments())
    name(argument, argument.index() < numInputs ? "in" : initName);
}

// linalg.generic

/// The custom form writes iterator types as strings.
ArrayAttr iteratorsFromStrings(Parser &parser, ArrayAttr strings) {
  return remembered(parser.context, {keyOf(&iteratorAttr), keyOf(strings), 0}, [&] {
    Iterators iterators;
    for (Attr name : strings) {
      std::optional<int64_t> kind = name.is<StringAttr>() ? iteratorKinds.valueOf(name.bytes()) : std::nullopt;
      if (!kind)
        fail(parser.location(), "expected \"parallel\" or \"reduction\" among the iterator types, but found ", name);
      iterators.push_back(Iterator(*kind));
    }
    return iteratorsAttr(parser.context, iterators);
  });
}

void parseGeneric(Parser &parser, OpState &state) {
  for (NamedAttr entry : parser.attribute<DictAttr>("a dictionary").entries()) {
    if (entry.name.text() == "indexing_maps")
      state.set(Generic::indexingMapsField, entry.value);
    else if (entry.name.text() == "iterator_types" && entry.value.is<ArrayAttr>())
      state.set(Generic::iteratorTypesField, iteratorsFromStrings(parser, entry.value.cast<ArrayAttr>()));
    else
      state.setAttr(entry.name, entry.value);
  }
  if (!state.attribute(Generic::iteratorTypesField))
    fail(state.location, "'linalg.generic' needs a list of iterator_types");
  parseInsAndOuts(parser, state);
  if (parser.accept("attrs")) {
    parser.expect("=");
    parser.attrDict(state);
  }
  parser.region(state.region());
  state.resultTypes = parser.optionalArrowTypes();
}

void printGeneric(Generic op, Printer &printer) {
  printer << " {";
  if (op.doc())
    printer << "doc = " << op.doc() << ", ";
  printer << "indexing_maps = " << op.indexingMaps() << ", iterator_types = [";
  printer.commaList(op.iteratorTypes(),
                    [&](Attr kind) { printer << '"' << iteratorKinds.names[enumValue(kind)] << '"'; });
  printer << ']';
  if (op.libraryCall())
    printer << ", library_call = " << op.libraryCall();
  printer << '}';
  printInsAndOuts(Structured(op), printer);
  if (!op.extraAttrs().empty())
    (printer << " attrs = ").attrDict(op.extraAttrs().entries());
  (printer << ' ').region(op.payload()).optionalArrowTypes(op.results().types());
}

// linalg.map and linalg.reduce, whose body may be written short, as `{ arith.addf }`.

/// The operands of the one op in a short body: a map's inputs, or a reduction's last init and then the rest.
ValueList shortOperands(const OpDef &def, Values arguments) {
  ValueList operands = arguments.dropBack().toList();
  if (&def == &reduce)
    operands.insert(operands.begin(), arguments.back());
  return operands;
}

/// The op that the body can be written short as, or null.
Op shortBody(Structured op) {
  Block &body = op.body();
  Op only = body.front();
  bool isShort = only.next() == body.back() && only.numOperands() != 0 && only.numResults() == 1 &&
                 only.regions().empty() && op.yielded().equals(only.results()) &&
                 only.operands().equals(shortOperands(op.def(), body.arguments()));
  return isShort ? only : Op();
}

void parseDimensions(Parser &parser, OpState &state, FieldId field) {
  parser.expect(state.def.fields[field.index].name, "=");
  state.set(field, DenseArrayAttr::ofI64(parser.context, parser.integers()));
}

void printDimensions(Op op, Printer &printer, FieldId field) {
  (printer << ' ' << op.def().fields[field.index].name << " = [" << encoded(op.statics(field)) << "] ")
      .attrDict(op, field);
}

void parseWithPayload(Parser &parser, OpState &state) {
  std::optional<OpState> only;
  if (parser.accept("{")) {
    Location at = parser.location();
    locatingErrors(at, [&] {
      only.emplace(parser.context, genericOpDef(parser.context, parser.keywordOrString()), state.location);
    });
    parser.attrDict(*only);
    parser.expect("}");
  }
  parseInsAndOuts(parser, state);
  if (&state.def == &reduce)
    parseDimensions(parser, state, Reduce::dimensionsField);
  parser.attrDict(state);
  if (!only) {
    RegionArguments arguments;
    if (parser.at("("))
      parser.list("(", ")", [&] { arguments.push_back(parser.typedArgument(true)); });
    return parser.region(state.region(), arguments);
  }
  if (state.operands().empty())
    fail(state.location, "'", state.def.name, "' needs operands");
  Block &body = state.region().addBlock();
  for (Value operand : state.operands())
    body.addArgument(operand.type().element(), state.location);
  only->setOperands(shortOperands(state.def, body.arguments()));
  only->resultTypes = {body.arguments().back().type()};
  Builder builder = Builder(parser.context, state.location).atEnd(body);
  builder.create(yield, {builder.create(*only).results()});
}

void printWithPayload(Structured op, Printer &printer) {
  Op only = shortBody(op);
  if (only) {
    DictAttr attrs = allAttributes(only);
    if (arith::fastMathOf(only) == arith::FastMath::None)
      attrs = attrs.with(op.context(), "fastmath", {});
    (printer << " { " << only.opName()).attrDict(attrs.entries()) << " }";
  }
  printInsAndOuts(op, printer);
  if (op.is(reduce))
    printDimensions(op, printer, Reduce::dimensionsField);
  else
    printer.attrDict(op);
  if (only)
    return;
  printer.indent(1).newline() << '(';
  printer.commaList(op.body().arguments(), [&](Value argument) { printer.argument(argument); }) << ") ";
  printer.region(op.region(), {.entryArguments = false}).indent(-1);
}

void nameWithPayload(Structured op, NameValue name) {
  if (op.numResults() != 0)
    name(op.result(), op.is(map) ? "mapped" : "reduced");
  nameArguments(op, "init", name);
}

// The ops whose operands' shapes must match exactly, once permuted or with dimensions left out.

SmallVector<int64_t> otherDims(unsigned rank, ArrayRef<int64_t> excluded) {
  SmallBitVector others(rank, true);
  for (int64_t dimension : excluded)
    others.reset(dimension);
  return SmallVector<int64_t>(others.set_bits_begin(), others.set_bits_end());
}

/// The operands on one side of the op have every loop, and those on the other side the loops that `partial` gives.
ArrayAttr mapsOfDimensions(Structured op, Attr dimensions, function_ref<AffineMap(unsigned rank)> partial) {
  unsigned rank = (op.is(reduce) ? op.operands().front() : op.operands().back()).type().rank();
  return remembered(op.context(), {keyOf(&op.def()), keyOf(dimensions), uintptr_t{rank} << 32 | op.numOperands()}, [&] {
    AffineMap whole = AffineMap::identity(op.context(), rank);
    Maps maps(op.numInputs(), op.is(reduce) ? whole : partial(rank));
    maps.append(op.numInits(), op.is(reduce) ? partial(rank) : whole);
    return mapsAttr(op.context(), maps);
  });
}

FieldId dimensionsField(const OpDef &def) {
  return &def == &reduce ? Reduce::dimensionsField : Broadcast::dimensionsField;
}

ArrayAttr permutingMaps(Structured op) {
  return mapsOfDimensions(op, op.attribute(Transpose::permutationField), [&](unsigned) {
    return AffineMap::permutation(op.context(), Transpose(op).permutation()).inversePermutation();
  });
}

ArrayAttr droppingMaps(Structured op) {
  FieldId field = dimensionsField(op.def());
  return mapsOfDimensions(op, op.attribute(field), [&](unsigned rank) {
    return AffineMap::ofDims(op.context(), rank, otherDims(rank, encoded(op.statics(field))));
  });
}

/// A dynamic size matches only another.
void verifyExactShapes(Structured op) {
  Shape loops = (op.is(reduce) ? op.operands().front() : op.operands().back()).type().shape();
  for (auto [operand, map] : llvm::zip(op.operands(), op.maps())) {
    SmallVector<Size> wanted = op.is(linalg::map) ? SmallVector<Size>(loops) : map.permute(loops);
    op.require(operand.type().shape() == Shape(wanted), "needs the sizes [", wanted, "] for ", operand, ", which is ",
               operand.type());
  }
  verifyShapes(op);
  if (op.is(linalg::map, reduce))
    verifyArguments(op);
}

void verifyReduce(Reduce op) {
  op.require(op.numOperands() != 0 && op.numOperands() % 2 == 0, "needs inputs, and an init for each");
  op.require(llvm::is_sorted(op.dimensions()), "needs its dimensions in rising order, but has ", op.dimensions());
  verifyDistinctDims(op, op.dimensions(), op.operand(0).type());
  verifyExactShapes(Structured(op));
}

// A transpose or a broadcast is a move.

void parseMove(Parser &parser, OpState &state) {
  parseInsAndOuts(parser, state);
  parseDimensions(parser, state, Broadcast::dimensionsField);
  parser.attrDict(state);
}

void printMove(Structured op, Printer &printer) {
  printInsAndOuts(op, printer);
  printDimensions(op, printer, Broadcast::dimensionsField);
}

void verifyMove(Broadcast op) {
  Type type = op.init().type();
  verifyDistinctDims(op, op.dimensions(), type);
  if (op.is(transpose) && op.dimensions().size() != type.rank())
    op.fail("permutes ", counted(op.dimensions().size(), "dimension"), ", but ", type, " has ", type.rank());
  verifyFormula(Structured(op));
  verifyExactShapes(Structured(op));
}

void inferFromLastOperand(OpState &state) { addResultsFor(state, state.operands().takeBack(1)); }

OpSpec moveSpec(StringRef name, StringRef resultName, const Family &family, Hook<Folded(Op)> fold = {}) {
  static_assert(Transpose::permutationField.index == Broadcast::dimensionsField.index);
  return structuredSpec(family, {.name = name,
                                 .parse = parseMove,
                                 .print = printMove,
                                 .resultName = resultName,
                                 .infer = inferFromLastOperand,
                                 .verify = verifyMove,
                                 .fold = fold});
}

Folded foldTranspose(Transpose op) {
  bool isIdentity = op.numResults() == 1 && llvm::is_sorted(op.permutation()) && op.input().type() == op.init().type();
  return isIdentity ? op.input() : Folded();
}

Structured requireStructuredParent(Op op) {
  Structured parent = Structured::of(op.parent());
  op.require(bool(parent), "must be directly inside a structured linalg op");
  return parent;
}

void parseYield(Parser &parser, OpState &state) {
  OperandRefs values = parser.operands();
  parser.attrDict(state);
  if (!values.empty())
    state.add(Yield::valuesField, parser.resolve(values, parser.colonTypes()));
}

void printYield(Yield op, Printer &printer) {
  if (op.numOperands() == 0)
    printer.attrDict(op);
  else
    ((printer << ' ' << op.values()).attrDict(op) << " : ").types(op.values());
}

void verifyYield(Yield op) {
  Values inits = requireStructuredParent(op).inits();
  if (op.numOperands() != inits.size())
    op.fail("has ", counted(op.numOperands(), "value"), " for ", counted(inits.size(), "init"));
  for (unsigned position = 0; position < inits.size(); ++position)
    op.require(op.operand(position).type() == inits[position].type().element(), "gives ", op.operand(position).type(),
               " to an init of type ", inits[position].type());
}

void verifyIndex(LoopIndex op) {
  int64_t numLoops = requireStructuredParent(op).numLoops();
  if (op.loop() < 0 || op.loop() >= numLoops)
    op.fail("names loop ", op.loop(), " of an op with ", counted(numLoops, "loop"));
}

Folded foldIndex(LoopIndex op) {
  Structured parent = Structured::of(op.parent());
  if (!parent)
    return {};
  OperandDim source = parent.loopSources()[op.loop()];
  return parent.operand(source.operand).type().size(source.dimension) == 1 ? IntegerAttr::get(op.context().index, 0)
                                                                           : Folded();
}

const Family genericFamily{[](Structured op) { return Generic(op).indexingMaps(); }};
const Family mapFamily{pointwiseMaps};
const Family reduceFamily{droppingMaps};
const Family transposeFamily{permutingMaps, Formula::Forward};
const Family broadcastFamily{droppingMaps, Formula::Forward};

} // namespace

const Def<Generic> generic(
    structuredSpec(genericFamily, {.name = "linalg.generic",
                                   .parse = parseGeneric,
                                   .print = printGeneric,
                                   .nameValues = [](Structured op, NameValue name) { nameArguments(op, "out", name); },
                                   .verify = verifyShapes,
                                   .foldInPlace = absorbBufferCasts}));

const Def<Map> map(structuredSpec(mapFamily, {.name = "linalg.map",
                                              .parse = parseWithPayload,
                                              .print = printWithPayload,
                                              .nameValues = nameWithPayload,
                                              .infer = inferFromLastOperand,
                                              .verify = verifyExactShapes}));

const Def<Reduce> reduce(structuredSpec(
    reduceFamily,
    {.name = "linalg.reduce",
     .parse = parseWithPayload,
     .print = printWithPayload,
     .nameValues = nameWithPayload,
     .infer = [](OpState &state) { addResultsFor(state, state.operands().takeBack(state.operands().size() / 2)); },
     .verify = verifyReduce}));

const Def<Transpose> transpose(moveSpec("linalg.transpose", "transposed", transposeFamily, foldTranspose));
const Def<Broadcast> broadcast(moveSpec("linalg.broadcast", "broadcasted", broadcastFamily));

const Def<Yield> yield({
    .name = "linalg.yield",
    .traits = Pure | Terminator | ReturnLike,
    .parse = parseYield,
    .print = printYield,
    .verify = verifyYield,
});

const Def<LoopIndex> index({
    .name = "linalg.index",
    .traits = Pure,
    .syntax = "$loop attr-dict `:` type($result)",
    .verify = verifyIndex,
    .fold = foldIndex,
});

} // namespace shale::linalg
