// The affine ops that access memory: their syntax and rules.
#include "shale/dialect/affine/Simplify.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace shale::affine {
namespace {

/// `%memref[subscripts]`, whose memref is resolved once its type has been read.
struct ParsedAccess {
  ParsedAccess(Parser &p, OpState &state, FieldId mapField) : memref(p.operand()) {
    state.set(mapField, p.affineMapOfValues(inputs));
  }
  Type finish(Parser &p, OpState &state, FieldId memrefField, FieldId inputsField) const {
    Type type = p.type<MemRefType>("a ranked memref type");
    state.add(memrefField, p.resolve(memref, type));
    state.add(inputsField, inputs);
    return type;
  }

  OperandRef memref;
  ValueList inputs;
};

Printer &operator<<(Printer &p, const Access &access) {
  return (p << access.memref << '[').affineMapOfValues(access.map, access.inputs) << ']';
}

/// From the memref on. Returns the type of the value that is loaded or stored.
template <typename View> Type parseLoadOrStore(Parser &p, OpState &state) {
  ParsedAccess access(p, state, View::mapField);
  p.attrDict(state);
  p.expect(":");
  Type memref = access.finish(p, state, View::memrefField, View::inputsField);
  if (&state.def == &load || &state.def == &store)
    return memref.element();
  p.expect(",");
  return p.type<VectorType>("a vector type");
}

template <typename View> void printLoadOrStore(View op, Printer &p, Type accessed) {
  (p << Access{op.memref(), op.map(), op.inputs()}).attrDict(op, View::mapField) << " : " << op.memref().type();
  if (op.is(vectorLoad, vectorStore))
    p << ", " << accessed;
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
          .parse = [](Parser &p, OpState &state) { state.resultTypes = {parseLoadOrStore<Load>(p, state)}; },
          .print = [](Load op, Printer &p) { printLoadOrStore(op, p << ' ', op.result().type()); },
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
          [](Parser &p, OpState &state) {
            OperandRef value = p.operand();
            p.expect(",");
            state.add(Store::valueField, p.resolve(value, parseLoadOrStore<Store>(p, state)));
          },
      .print = [](Store op, Printer &p) { printLoadOrStore(op, p << ' ' << op.value() << ", ", op.value().type()); },
      .verify = [](Store op) { verifyLoadOrStore(op, op.value().type()); },
      .foldInPlace = isVector ? nullptr : Hook<bool(Op)>(foldMemRefCasts),
      .simplify = {composeInputs}};
}

void parsePrefetch(Parser &p, OpState &state) {
  ParsedAccess access(p, state, Prefetch::mapField);
  p.expect(",");
  state.setNumber(Prefetch::isWriteField, p.oneOf({"read", "write"}));
  p.expect(",", "locality", "<");
  p.field(state, Prefetch::localityField);
  p.expect(">", ",");
  state.setNumber(Prefetch::isDataCacheField, p.oneOf({"instr", "data"}));
  p.attrDict(state);
  p.expect(":");
  access.finish(p, state, Prefetch::memrefField, Prefetch::inputsField);
}

void printPrefetch(Prefetch op, Printer &p) {
  p << ' ' << accessesOf(op).front() << (op.isWrite() ? ", write" : ", read") << ", locality<" << op.locality()
    << (op.isDataCache() ? ">, data" : ">, instr");
  p.attrDict(op, {Prefetch::mapField, Prefetch::isWriteField, Prefetch::localityField, Prefetch::isDataCacheField});
  p << " : " << op.memref().type();
}

/// A DMA op's first field is its operands, and each of the others is the map of an access.
SmallVector<FieldId, 3> dmaMaps(const OpDef &def) {
  return llvm::map_to_vector<3>(def.fields.drop_front(), [&](const Field &field) { return def.idOf(field); });
}

void parseDma(Parser &p, OpState &state) {
  SmallVector<ParsedAccess, 3> accesses;
  for (FieldId map : dmaMaps(state.def)) {
    accesses.emplace_back(p, state, map);
    p.expect(",");
  }
  OperandRefs counts = p.operands();
  p.accept(",");
  p.attrDict(state);
  for (ParsedAccess &access : accesses) {
    p.expect(&access == accesses.begin() ? ":" : ",");
    access.finish(p, state, DmaStart::allField, DmaStart::allField);
  }
  state.add(DmaStart::allField, p.resolve(counts, p.context.index));
}

size_t accessOperandCount(Op op) {
  size_t count = 0;
  for (FieldId map : dmaMaps(op.def()))
    count += 1 + op.attribute(map).cast<AffineMap>().numInputs();
  return count;
}

void printDma(Op op, Printer &p) {
  SmallVector<Access, 3> accesses = accessesOf(op);
  (p << ' ').commaList(accesses, [&](const Access &access) { p << access; });
  (p << ", " << op.operands().dropFront(accessOperandCount(op)) << " : ")
      .commaList(accesses, [&](const Access &access) { p << access.memref.type(); });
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
