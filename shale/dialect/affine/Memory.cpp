// The affine ops that access memory: their syntax and rules.
#include "shale/dialect/affine/Simplify.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace shale::affine {
namespace {

/// `%memref[subscripts]`, whose memref is resolved once its type has been read.
struct ParsedAccess {
  ParsedAccess(Parser &parser, OpState &state, FieldId mapField) : memref(parser.operand()) {
    state.set(mapField, parser.affineMapOfValues(inputs));
  }
  Type finish(Parser &parser, OpState &state, FieldId memrefField, FieldId inputsField) const {
    Type type = parser.type<MemRefType>("a ranked memref type");
    state.add(memrefField, parser.resolve(memref, type));
    state.add(inputsField, inputs);
    return type;
  }

  OperandRef memref;
  ValueList inputs;
};

Printer &operator<<(Printer &printer, const Access &access) {
  return (printer << access.memref << '[').affineMapOfValues(access.map, access.inputs) << ']';
}

/// From the memref on. Returns the type of the value that is loaded or stored.
template <typename View> Type parseLoadOrStore(Parser &parser, OpState &state) {
  ParsedAccess access(parser, state, View::mapField);
  parser.attrDict(state);
  parser.expect(":");
  Type memref = access.finish(parser, state, View::memrefField, View::inputsField);
  if (&state.def == &load || &state.def == &store)
    return memref.element();
  parser.expect(",");
  return parser.type<VectorType>("a vector type");
}

template <typename View> void printLoadOrStore(View op, Printer &printer, Type accessed) {
  (printer << Access{op.memref(), op.map(), op.inputs()}).attrDict(op, View::mapField) << " : " << op.memref().type();
  if (op.is(vectorLoad, vectorStore))
    printer << ", " << accessed;
}

void verifyAccess(Op op, const Access &access) {
  Type type = access.memref.type();
  op.require(type.is<MemRefType>(), "needs a ranked memref, but has ", type);
  op.require(access.map.numResults() == type.rank() || op.is(dmaStart, dmaWait), "has ",
             counted(access.map.numResults(), "subscript"), " for ", type);
  requireInputs(op, access.map.numInputs(), access.inputs);
  size_t dims = op.is(prefetch, dmaStart, dmaWait) ? access.inputs.size() : access.map.numDims();
  requireAffine(op, access.inputs.takeFront(dims), access.inputs.dropFront(dims));
}

template <typename View> void verifyLoadOrStore(View op, Type accessed) {
  verifyAccess(op, {op.memref(), op.map(), op.inputs()});
  bool isVector = op.is(vectorLoad, vectorStore);
  op.require(!isVector || (accessed.isVector() && accessed.rank() != 0), "needs a vector of rank 1 or more, but has ",
             accessed);
  op.require((isVector ? accessed.element() : accessed) == op.memref().type().element(), "accesses ", accessed, " in ",
             op.memref().type(), ", whose elements differ");
}

OpSpec loadLike(StringRef name, bool isVector) {
  return {.name = name,
          .parse = [](Parser &parser, OpState &state) { state.resultTypes = {parseLoadOrStore<Load>(parser, state)}; },
          .print = [](Load op, Printer &printer) { printLoadOrStore(op, printer << ' ', op.result().type()); },
          .infer = [](OpState &state) { state.resultTypes = {state.get(Load::memrefField).front().type().element()}; },
          .verify = [](Load op) { verifyLoadOrStore(op, op.result().type()); },
          .fold = isVector ? nullptr : Hook<Folded(Op)>(foldLoad),
          .foldInPlace = isVector ? nullptr : Hook<bool(Op)>(foldMemRefCasts),
          .simplify = {composeInputs}};
}

OpSpec storeLike(StringRef name, bool isVector) {
  return {
      .name = name,
      .parse =
          [](Parser &parser, OpState &state) {
            OperandRef value = parser.operand();
            parser.expect(",");
            state.add(Store::valueField, parser.resolve(value, parseLoadOrStore<Store>(parser, state)));
          },
      .print = [](Store op,
                  Printer &printer) { printLoadOrStore(op, printer << ' ' << op.value() << ", ", op.value().type()); },
      .verify = [](Store op) { verifyLoadOrStore(op, op.value().type()); },
      .foldInPlace = isVector ? nullptr : Hook<bool(Op)>(foldMemRefCasts),
      .simplify = {composeInputs}};
}

void parsePrefetch(Parser &parser, OpState &state) {
  ParsedAccess access(parser, state, Prefetch::mapField);
  parser.expect(",");
  state.setNumber(Prefetch::isWriteField, parser.oneOf({"read", "write"}));
  parser.expect(",", "locality", "<");
  parser.field(state, Prefetch::localityField);
  parser.expect(">", ",");
  state.setNumber(Prefetch::isDataCacheField, parser.oneOf({"instr", "data"}));
  parser.attrDict(state);
  parser.expect(":");
  access.finish(parser, state, Prefetch::memrefField, Prefetch::inputsField);
}

void printPrefetch(Prefetch op, Printer &printer) {
  printer << ' ' << accessesOf(op).front() << (op.isWrite() ? ", write" : ", read") << ", locality<" << op.locality()
          << (op.isDataCache() ? ">, data" : ">, instr");
  printer.attrDict(op,
                   {Prefetch::mapField, Prefetch::isWriteField, Prefetch::localityField, Prefetch::isDataCacheField});
  printer << " : " << op.memref().type();
}

/// A DMA op's first field is its operands, and each of the others is the map of an access.
SmallVector<FieldId, 3> dmaMaps(const OpDef &def) {
  return llvm::map_to_vector<3>(def.fields.drop_front(), [&](const Field &field) { return def.idOf(field); });
}

void parseDma(Parser &parser, OpState &state) {
  SmallVector<ParsedAccess, 3> accesses;
  for (FieldId map : dmaMaps(state.def)) {
    accesses.emplace_back(parser, state, map);
    parser.expect(",");
  }
  OperandRefs counts = parser.operands();
  parser.accept(",");
  parser.attrDict(state);
  for (ParsedAccess &access : accesses) {
    parser.expect(&access == accesses.begin() ? ":" : ",");
    access.finish(parser, state, DmaStart::allField, DmaStart::allField);
  }
  state.add(DmaStart::allField, parser.resolve(counts, parser.context.index));
}

size_t accessOperandCount(Op op) {
  size_t count = 0;
  for (FieldId map : dmaMaps(op.def()))
    count += 1 + op.attribute(map).cast<AffineMap>().numInputs();
  return count;
}

void printDma(Op op, Printer &printer) {
  SmallVector<Access, 3> accesses = accessesOf(op);
  (printer << ' ').commaList(accesses, [&](const Access &access) { printer << access; });
  (printer << ", " << op.operands().dropFront(accessOperandCount(op)) << " : ")
      .commaList(accesses, [&](const Access &access) { printer << access.memref.type(); });
}

void verifyDma(Op op) {
  size_t needed = accessOperandCount(op) + 1;
  op.require(op.numOperands() == needed || (op.is(dmaStart) && op.numOperands() == needed + 2), "needs ", needed,
             " operands", op.is(dmaStart) ? ", or 2 more for a stride" : "", ", but has ", op.numOperands());
  for (const Access &access : accessesOf(op))
    verifyAccess(op, access);
}

void dmaEffects(Op op, AddEffect add) {
  for (auto [index, access] : llvm::enumerate(accessesOf(op)))
    add(op.is(dmaStart) && index == 0 ? Effect::Read : index == 1 ? Effect::Write : Effect::ReadWrite, access.memref);
}

OpSpec dmaLike(StringRef name) {
  return {.name = name,
          .traits = NoProperties,
          .parse = parseDma,
          .print = printDma,
          .verify = verifyDma,
          .effects = dmaEffects,
          .foldInPlace = foldMemRefCasts};
}

} // namespace

const Def<Load> load(loadLike("affine.load", false));
const Def<Load> vectorLoad(loadLike("affine.vector_load", true));
const Def<Store> store(storeLike("affine.store", false));
const Def<Store> vectorStore(storeLike("affine.vector_store", true));
const Def<DmaStart> dmaStart(dmaLike("affine.dma_start"));
const Def<DmaWait> dmaWait(dmaLike("affine.dma_wait"));

const Def<Prefetch> prefetch({
    .name = "affine.prefetch",
    .parse = parsePrefetch,
    .print = printPrefetch,
    .verify =
        [](Prefetch op) {
          op.require(op.locality() >= 0 && op.locality() <= 3, "needs a locality from 0 to 3, but has ", op.locality());
          verifyAccess(op, accessesOf(op).front());
        },
    .foldInPlace = foldMemRefCasts,
    .simplify = {composeInputs},
});

SmallVector<Access, 3> accessesOf(Op op) {
  if (auto view = op.as<Load>())
    return {{view.memref(), view.map(), view.inputs()}};
  if (auto view = op.as<Store>())
    return {{view.memref(), view.map(), view.inputs()}};
  if (auto view = op.as<Prefetch>())
    return {{view.memref(), view.map(), view.inputs()}};
  SmallVector<Access, 3> accesses;
  if (!op.is(dmaStart, dmaWait))
    return accesses;
  Values rest = op.operands();
  for (FieldId field : dmaMaps(op.def())) {
    auto map = op.attribute(field).cast<AffineMap>();
    accesses.push_back({rest.front(), map, rest.slice(1, map.numInputs())});
    rest = rest.dropFront(1 + map.numInputs());
  }
  return accesses;
}

} // namespace shale::affine
