// The memref ops that read and write memory.
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/shaped/Specs.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

namespace shale::memref {
namespace {

using namespace shaped;

template <typename View> void verifyIndices(View op) { requireIndices(op, op.memref(), op.indices()); }

/// `%m[%i, %j]`, whose type comes later.
struct ParsedAddress {
  explicit ParsedAddress(Parser &parser) : memref(parser.operand()), indices(parser.operands("[", "]")) {}
  /// Reads `separator` and the type. Returns the memref, then the indices.
  ValueList resolveAfter(StringRef separator, Parser &parser) const {
    parser.expect(separator);
    ValueList operands{parser.resolve(memref, parser.type())};
    operands.append(parser.resolve(indices, parser.context.index));
    return operands;
  }
  OperandRef memref;
  OperandRefs indices;
};

Printer &operator<<(Printer &printer, Address address) {
  return printer << address.memref << '[' << address.indices << ']';
}

void parsePrefetch(Parser &parser, OpState &state) {
  ParsedAddress address(parser);
  parser.expect(",");
  state.setNumber(Prefetch::isWriteField, parser.oneOf({"read", "write"}));
  parser.expect(",", "locality", "<");
  state.set(Prefetch::localityHintField, parser.attribute(parser.context.i32));
  parser.expect(">", ",");
  state.setNumber(Prefetch::isDataCacheField, parser.oneOf({"instr", "data"}));
  parser.attrDict(state);
  state.setOperands(address.resolveAfter(":", parser));
}

void printPrefetch(Prefetch op, Printer &printer) {
  printer << ' ' << Address{op.memref(), op.indices()} << (op.isWrite() ? ", write" : ", read") << ", locality<"
          << op.localityHint() << (op.isDataCache() ? ">, data" : ">, instr");
  printer.attrDict(op, {Prefetch::isWriteField, Prefetch::localityHintField, Prefetch::isDataCacheField})
      << " : " << op.memref().type();
}

void parseDmaStart(Parser &parser, OpState &state) {
  ParsedAddress source(parser);
  parser.expect(",");
  ParsedAddress target(parser);
  parser.expect(",");
  OperandRef count = parser.operand();
  parser.expect(",");
  ParsedAddress tag(parser);
  OperandRefs striding = parser.accept(",") ? parser.operands() : OperandRefs();
  parser.attrDict(state);
  ValueList operands = source.resolveAfter(":", parser);
  operands.append(target.resolveAfter(",", parser));
  operands.push_back(parser.resolve(count, parser.context.index));
  operands.append(tag.resolveAfter(",", parser));
  operands.append(parser.resolve(striding, parser.context.index));
  state.setOperands(operands);
}

void printDmaStart(DmaStart op, Printer &printer) {
  printer << ' ' << op.source() << ", " << op.target() << ", " << op.count() << ", " << op.tag();
  if (!op.striding().empty())
    printer << ", " << op.striding();
  (printer.attrDict(op) << " : ").types({op.source().memref, op.target().memref, op.tag().memref});
}

void verifyDmaStart(DmaStart op) {
  unsigned next = 0;
  auto take = [&](const TypeRule &rule, const char *role) {
    op.require(next < op.numOperands(), "has no operand for ", role);
    Type type = op.operand(next++).type();
    op.require(rule.accepts ? rule.accepts(type) : type.isIndex(), "needs ", rule.description, " as ", role,
               ", but has ", type);
    return type.rank();
  };
  auto takeAddress = [&](const char *role) {
    for (unsigned rank = take(rule::RankedMemRef, role); rank > 0; --rank)
      take(rule::Index, "a subscript");
  };
  takeAddress("the source");
  takeAddress("the target");
  take(rule::Index, "the number of elements");
  takeAddress("the tag");
  if (next < op.numOperands()) {
    take(rule::Index, "the stride");
    take(rule::Index, "the number of elements for each stride");
  }
  op.require(next == op.numOperands(), "has ", op.numOperands(), " operands, but needs ", next);
}

void verifyAtomicBody(GenericAtomicRMW op) {
  Type element = op.result().type();
  Block &body = op.entryBlock();
  op.require(body.arguments().types() == Types{element}, "needs a body with one argument, of type ", element);
  body.back().require(body.back().operand(0).type() == element, "must yield ", element);
  body.walk(
      [](Op inner) { inner.require(isEffectFree(inner), "may have effects, so cannot be part of an atomic update"); });
}

bool copyBeforeCasts(Copy op) {
  bool changed = false;
  for (Use &use : op.operandUses())
    if (Value source = sourceOfLooseningCast(use.get());
        source && shapesMayEqual(source.type(), op.operand(1 - use.index()).type())) {
      use.set(source);
      changed = true;
    }
  return changed;
}

bool eraseIdleCopy(Copy op, Rewriter &rewriter) {
  auto isEmpty = [](Value buffer) { return llvm::is_contained(buffer.type().shape(), 0); };
  return (op.source() == op.target() || llvm::any_of(op.operands(), isEmpty)) && rewriter.erase(op);
}

} // namespace

const Def<Load> load({
    .name = "memref.load",
    .syntax = "$memref `[` $indices `]` attr-dict `:` type($memref)",
    .verify = verifyIndices<Load>,
    .foldInPlace = skipMemRefCasts,
});

const Def<Store> store({
    .name = "memref.store",
    .syntax = "$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)",
    .verify = verifyIndices<Store>,
    .foldInPlace = [](Store op) { return absorbMemRefCasts(op, op.value()); },
});

const Def<Copy> copy({
    .name = "memref.copy",
    .syntax = "$source `,` $target attr-dict `:` type($source) `to` type($target)",
    .verify =
        [](Copy op) {
          Type from = op.source().type(), to = op.target().type();
          op.require(from.element() == to.element() && shapesMayEqual(from, to),
                     "needs one shape and one element type, but copies ", from, " to ", to);
        },
    .foldInPlace = copyBeforeCasts,
    .simplify = {eraseIdleCopy},
});

const Def<Prefetch> prefetch({
    .name = "memref.prefetch",
    .parse = parsePrefetch,
    .print = printPrefetch,
    .verify =
        [](Prefetch op) {
          verifyIndices(op);
          op.require(op.localityHint() >= 0 && op.localityHint() <= 3, "needs a locality from 0 to 3, but has ",
                     op.localityHint());
        },
    .foldInPlace = skipMemRefCasts,
});

const Def<AtomicRMW> atomicRMW({
    .name = "memref.atomic_rmw",
    .syntax = "$kind $value `,` $memref `[` $indices `]` attr-dict `:` `(` type($value) `,` type($memref) `)` `->` "
              "type($result)",
    .verify =
        [](AtomicRMW op) {
          verifyIndices(op);
          if (!arith::combines(op.kind(), op.value().type()))
            op.fail("cannot apply ", arith::atomicKinds.spell(int64_t(op.kind())), " to ", op.value().type());
        },
    .foldInPlace = skipMemRefCasts,
});

const Def<GenericAtomicRMW> genericAtomicRMW({
    .name = "memref.generic_atomic_rmw",
    .parse =
        [](Parser &parser, OpState &state) {
          state.setOperands(ParsedAddress(parser).resolveAfter(":", parser));
          parser.region(state.region());
          parser.attrDict(state);
        },
    .print =
        [](GenericAtomicRMW op, Printer &printer) {
          printer << ' ' << Address{op.memref(), op.indices()} << " : " << op.memref().type() << ' ';
          printer.region(op.body()).attrDict(op);
        },
    .terminator = &atomicYield,
    .verify = verifyIndices<GenericAtomicRMW>,
    .verifyRegions = verifyAtomicBody,
});

const Def<AtomicYield> atomicYield({
    .name = "memref.atomic_yield",
    .traits = Pure | Terminator | ReturnLike,
    .syntax = "$value attr-dict `:` type($value)",
    .parents = {"memref.generic_atomic_rmw"},
});

const Def<DmaStart> dmaStart({
    .name = "memref.dma_start",
    .parse = parseDmaStart,
    .print = printDmaStart,
    .verify = verifyDmaStart,
    .foldInPlace = skipMemRefCasts,
});

const Def<DmaWait> dmaWait({
    .name = "memref.dma_wait",
    .syntax = "$tag `[` $indices `]` `,` $count attr-dict `:` type($tag)",
    .verify = [](DmaWait op) { requireIndices(op, op.tag(), op.indices()); },
    .foldInPlace = skipMemRefCasts,
});

} // namespace shale::memref
